"""`goalie replay`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2

from goalie.bags.annotation import annotated
from goalie.bags.reader import Bag
from goalie.bags.replay import Frame, Replay
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_policy.policy_file import SHIPPED_POLICY, Policy


def run(arguments: Namespace) -> None:
    cv2.setNumThreads(1)
    table, policy = load_table(arguments.table), Policy(arguments.policy or SHIPPED_POLICY)
    replay = Replay(Bag(arguments.bag), table, policy, arguments.topic)
    frames = _filmed(replay, table, arguments.video) if arguments.video else replay.frames()
    shots, compared, count = list[dict[str, Any]](), list[Frame](), 0
    for count, frame in enumerate(frames, 1):  # noqa: B007
        if frame.share is not None and frame.recorded is not None:
            compared.append(frame._replace(picture=frame.picture[:0].copy()))
        if frame.outcome:
            shots.append(_shot(frame, compared))
            compared.clear()
            if not arguments.json:
                print(_described(len(shots), shots[-1]))
    if not count:
        raise GoalieError(f"{arguments.bag}: no frame is of use: {replay.first_fault}")
    if replay.skipped:
        print(
            f"goalie: skipped {replay.skipped} messages, the first because {replay.first_fault}",
            file=sys.stderr,
        )
    saves = sum(shot["outcome"] == "save" for shot in shots)
    rate = saves / max(len(shots), 1)
    result = {
        "shots": len(shots),
        "saves": saves,
        "save_rate": rate,
        "frames": count,
        "each_shot": shots,
    }
    print(
        json.dumps(result)
        if arguments.json
        else f"saved {saves} of {len(shots)} shots ({rate:.0%}) in {count:,} frames"
    )


def _shot(last: Frame, compared: list[Frame]) -> dict[str, Any]:
    differences = [
        {"seconds": round(frame.seconds, 3), "recorded": frame.recorded, "policy": frame.share}
        for frame in compared
        if frame.share != frame.recorded
    ]
    seconds = round(last.seconds, 3)
    return {
        "seconds": seconds,
        "outcome": last.outcome,
        "actions": len(compared),
        "differences": differences,
    }


def _described(number: int, shot: dict[str, Any]) -> str:
    line = f"shot {number} at {shot['seconds']:.1f} s: {shot['outcome']}"
    if differences := shot["differences"]:
        first = differences[0]
        line += (
            f"; the policy differs in {len(differences)} of {shot['actions']} actions, first at "
            f"{first['seconds']:.2f} s ({first['policy']:+g} for {first['recorded']:+g})"
        )
    return line


def _filmed(replay: Replay, table: Table, path: Path) -> Iterator[Frame]:
    if path.exists():
        raise GoalieError(f"{path} already exists: choose another --video")
    video, outcomes = None, list[str]()
    try:
        for frame in replay.frames():
            if video is None:
                video = _open_video(path, table.camera.fps, frame.picture.shape[::-1])
            outcomes += [frame.outcome] if frame.outcome else []
            actions = {"policy": frame.share, "recorded": frame.recorded}
            lines = [f"{frame.seconds:.1f} s", f"saved {outcomes.count('save')} of {len(outcomes)}"]
            lines += [f"{name} {share:+g}" for name, share in actions.items() if share is not None]
            video.write(
                annotated(frame.picture, frame.sighting, replay.observer.view, table, lines)
            )
            yield frame
    finally:
        if video is not None:
            video.release()


def _open_video(path: Path, fps: float, size: tuple[int, ...]) -> cv2.VideoWriter:
    codec = "MJPG" if path.suffix.lower() == ".avi" else "mp4v"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, size)
    if not video.isOpened():
        raise GoalieError(f"{path} cannot be written: name an .mp4 or .avi in a folder that exists")
    return video

"""`goalie replay`: what a replay found, shot by shot."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import cv2

from goalie.bags.annotation import filmed
from goalie.bags.reader import is_bag
from goalie.bags.recorded_table import table_for
from goalie.bags.replay import Frame, Replay
from goalie.bags.tracks import tracked
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_core.table_file import load_table
from goalie_core.view import View
from goalie_policy.policy_file import SHIPPED_POLICY, Policy


def open_replay(footage: Path, table_file: Path | None, policy: Path | None, topic: str) -> Replay:
    table = load_table(table_file, to_play=False) if table_file else None
    if is_bag(footage):
        table = table_for([footage], table, by_camera=True)
    elif table is None:
        raise GoalieError("a video needs a --table")
    return Replay(footage, table, Policy(policy or SHIPPED_POLICY), topic)


def report(replay: Replay, video: Path | None, tracks: Path | None, as_json: bool) -> None:
    cv2.setNumThreads(1)
    frames = replay.frames()
    with ExitStack() as outputs:  # so that Ctrl-C leaves no unfinished file
        if video:
            frames = outputs.enter_context(closing(filmed(frames, replay.table, replay.fps, video)))
        if tracks:
            frames = outputs.enter_context(closing(tracked(frames, replay, tracks)))
        _print_shots(frames, replay, as_json)


def _print_shots(frames: Iterator[Frame], replay: Replay, as_json: bool) -> None:
    table = replay.table
    frame: Frame | None = None
    shots, compared, count, with_ball = list[dict[str, Any]](), list[Frame](), 0, 0
    for count, frame in enumerate(frames, 1):  # noqa: B007
        with_ball += frame.sighting.ball_blob is not None
        if frame.speed_fraction is not None and frame.recorded is not None:
            compared.append(frame._replace(picture=frame.picture[:0].copy()))
        if frame.outcome:
            shots.append(_shot(frame, compared))
            compared.clear()
            if not as_json:
                print(_described(len(shots), shots[-1]))
    assert frame  # or the replay would have raised
    if replay.skipped:
        print(
            f"goalie: skipped {replay.skipped} messages, the first because {replay.first_fault}",
            file=sys.stderr,
        )
    if not with_ball or (replay.is_video and not table.camera.in_colour):
        print(f"goalie: {_looked_for(table, frame.sighting.view)}", file=sys.stderr)
    saves = sum(shot["outcome"] == "save" for shot in shots)
    if (calls := replay.recorded_calls) and calls != [shot["outcome"] for shot in shots]:
        print(
            f"goalie: at the time, the referee counted {calls.count('save')} saves in {len(calls)} "
            "shots. If that is far from this count, the table file is not the recording's",
            file=sys.stderr,
        )
    rate = saves / max(len(shots), 1)
    result = {
        "shots": len(shots),
        "saves": saves,
        "save_rate": rate,
        "frames": count,
        "frames_with_ball": with_ball,
        "each_shot": shots,
    }
    print(
        json.dumps(result)
        if as_json
        else f"saved {saves} of {len(shots)} shots ({rate:.0%}) in {count:,} frames, "
        f"{with_ball:,} of them with a ball"
    )


def _looked_for(table: Table, view: View) -> str:
    if not table.camera.in_colour:
        return "the ball was taken to be an LED. For room light, set camera.perception to colour"
    across = table.ball.diameter * view.scale_at((table.field.width / 2, table.field.length / 2))
    return (
        f"no ball was found that is {table.ball.colour} and about {across:.0f} pixels across: "
        "check ball.colour, the sizes and camera.corners"
    )


def _shot(last: Frame, compared: list[Frame]) -> dict[str, Any]:
    differences = [
        {
            "seconds": round(frame.seconds, 3),
            "recorded": frame.recorded,
            "policy": frame.speed_fraction,
        }
        for frame in compared
        if frame.speed_fraction != frame.recorded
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

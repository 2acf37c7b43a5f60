"""From an unseen MuJoCo table to saved shots: calibrate, train and play.

Calibration and the first match go by pictures and commands alone, in colour on every other table.
The policy and the scripted interceptor then play more shots on noisy positions, with no pictures.
"""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import cv2
import torch

from goalie.calibration.rig import SimulatedRig
from goalie.calibration.steps import calibrate
from goalie.studies.match import play
from goalie_core.errors import GoalieError
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.config import make_config
from goalie_learning.run import first_checkpoint, train, write_policy
from goalie_perception.referee import Referee
from goalie_policy.keeper import Goalkeeper
from goalie_sim.world import World
from tests.support.bystander import Bystander
from tests.support.exact_play import play_exactly
from tests.support.judge import Judge, true_top_speed
from tests.support.random_tables import RandomTable, in_room_light, random_table, with_contacts

MATCHES = ("by pictures", "on positions", "interceptor, on positions", "the paper's pipeline")


def contact_table(seed: int) -> RandomTable:
    drawn = with_contacts(random_table(seed), seed)
    return in_room_light(drawn, seed) if seed % 2 else drawn


def trained(path: Path, parent: Checkpoint | None = None, **keys) -> Checkpoint:
    torch.set_num_threads(1)
    config = make_config({}, parent and parent.config, **keys)
    checkpoint = train(first_checkpoint(config, parent), None, quiet=True)
    write_policy(checkpoint, path)
    return checkpoint


def papers_policy(path: Path) -> Path:
    """Its network and recipe on its task, then the rich look, each to the rate that it reports."""
    trained(path, trained(path, method="paper", until=0.98), look="rich", until=0.97)
    return path


def miscalls(calls: list[tuple[float, str]], outcomes: list[tuple[float, str]]) -> int:
    """Shots that were missed or called wrongly, and calls where there was no shot."""
    wrong, calls = 0, list(calls)
    for decided_at, outcome in outcomes:
        # A camera may see a goal a frame early, and waits to be sure of a save.
        call = next((each for each in calls if -0.3 < each[0] - decided_at < 1.2), None)
        wrong += call is None or call[1] != outcome
        calls = [each for each in calls if each is not call]
    return wrong + len(calls)


def by_pictures(drawn: RandomTable, table: Table, policy: Path, seed: int, shots: int) -> dict:
    world, driver = World(drawn.truth, seed, drawn.room, "mujoco"), Driver(table)
    judge, referee, calls, outcomes = Judge(world, driver), Referee(table), [], []
    for moment in play(world, table, Goalkeeper(policy, table), shots, driver):
        judge.watch()
        rover, ball = moment.sighting.rover, moment.sighting.ball
        if call := referee.update(ball, rover and rover.x, world.now):
            calls.append((world.now, call))
        outcomes += [(world.now, outcome) for outcome in world.outcomes[len(outcomes) :]]
    return judge.result() | {"miscalls": miscalls(calls, outcomes)}


def on_positions(truth: Table, table: Table, keeper: Goalkeeper, seed: int, shots: int) -> dict:
    world, driver = World(truth, seed, engine="mujoco"), Driver(table)
    judge = Judge(world, driver)
    for _ in play_exactly(world, table, keeper, driver, shots):
        judge.watch()
    return judge.result()


def run_table(job: tuple[int, argparse.Namespace]) -> dict:
    (seed, arguments), drawn = job, contact_table(job[0])
    cv2.setNumThreads(1)
    world, result = World(drawn.truth, seed + 1, drawn.room, "mujoco"), {"table": seed}
    try:
        table = calibrate(drawn.told, SimulatedRig(world, drawn.camera_info), Bystander()).table
    except GoalieError as error:
        return result | {"failure": str(error)}
    result |= {
        "calibration_seconds": world.now,
        "calibration_wall_speed": float(world.body["wall_speed"]),
        "top_speed_error": abs(table.top_speed / true_top_speed(drawn.truth) - 1),
    }
    if not arguments.shots:
        return result
    with tempfile.TemporaryDirectory() as scratch:
        began, policy = time.process_time(), Path(scratch, "policy.onnx")
        result["training_steps"] = trained(policy, table=table).steps
        result["training_seconds"] = time.process_time() - began
        result[MATCHES[0]] = by_pictures(drawn, table, policy, seed, arguments.shots)
        for name, player in zip(MATCHES[1:], (policy, "interceptor"), strict=False):
            keeper = Goalkeeper(player, table)
            result[name] = on_positions(drawn.truth, table, keeper, seed, arguments.more_shots)
    if arguments.paper and not table.camera.in_colour:
        shrunken = table.replace(camera={"perception": "picture"})
        result[MATCHES[3]] = by_pictures(drawn, shrunken, arguments.paper, seed, arguments.shots)
    return result


def summarise(results: list[dict]) -> None:
    sound = [each for each in results if "failure" not in each]
    print(f"\n{len(sound)} of {len(results)} tables calibrated")
    limits = {"calibration_seconds": 90, "calibration_wall_speed": 0.3, "top_speed_error": 0.05}
    for key in (*limits, "training_seconds", "training_steps"):
        if not (values := [each[key] for each in sound if key in each]):
            continue
        over = (
            f", {sum(each > limits[key] for each in values)} over {limits[key]}"
            if key in limits
            else ""
        )
        print(f"{key}: median {statistics.median(values):.3g}, worst {max(values):.3g}{over}")
    for name in MATCHES:
        if not (played := [each[name] for each in sound if name in each]):
            continue
        total = sum(map(Counter, played), Counter())
        rates = [each["saves_in_reach"] / max(each["in_reach"], 1) for each in played]
        print(
            f"{name}, {len(played)} tables: saved {total['saves']} of {total['shots']}, and "
            f"{total['saves_in_reach']} of {total['in_reach']} in reach (median table "
            f"{statistics.median(rates):.1%}, worst {min(rates):.1%}; least in reach "
            f"{min(each['in_reach'] / each['shots'] for each in played):.0%}); "
            f"{total['hits']} walls over 0.3 m/s, "
            f"the worst {max(each['wall_speed'] for each in played)}; "
            f"{total['disarms']} disarms on {sum(each['disarms'] > 0 for each in played)} tables; "
            f"{sum(each['off_line'] > 0.05 for each in played)} tables over 5 cm off the line; "
            f"{total['miscalls']} miscalls"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=700, help="the first table's seed")
    parser.add_argument("--tables", type=int, default=30)
    parser.add_argument("--shots", type=int, default=40, help="by pictures; 0 only calibrates")
    parser.add_argument("--more-shots", type=int, default=300, help="on positions")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--paper", type=Path, help="the paper's policy; it is made if not there")
    arguments, results = parser.parse_args(), []
    if arguments.paper and not arguments.paper.exists():
        papers_policy(arguments.paper)
    jobs = [(arguments.first + number, arguments) for number in range(arguments.tables)]
    with multiprocessing.get_context("spawn").Pool(arguments.jobs) as pool:
        for result in pool.imap_unordered(run_table, jobs):
            print(json.dumps(result), flush=True)
            results.append(result)
    summarise(results)


if __name__ == "__main__":
    main()

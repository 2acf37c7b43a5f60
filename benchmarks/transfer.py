"""From an unseen table to saved shots: calibrate, train and play, by pictures and commands alone.

Every keeper on a table meets the same shots. The reference is an interceptor that is given the
true parameters and exact positions, but has the same delay, frame rate, motors and drive.
Each table is built twice, for infra-red and for room light, and each is calibrated by itself.
"""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import torch

from goalie.calibration.rig import SimulatedRig
from goalie.calibration.steps import calibrate
from goalie.studies.match import Keeper, learned_keeper, play
from goalie_core.errors import GoalieError
from goalie_core.situation import Situation
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_learning.checkpoint import Checkpoint
from goalie_learning.config import make_config
from goalie_learning.run import POLICY, begin, publish, train
from goalie_perception.pipeline import Sighting
from goalie_perception.referee import Referee
from goalie_policy.policy_file import Policy
from goalie_policy.scripted import Script, intercept
from goalie_sim.table_env import dynamics_of
from goalie_sim.world import World
from tests.support.bystander import Bystander
from tests.support.random_tables import RandomTable, in_room_light, random_table

IN_COLOUR, PAPERS_PIPELINE, CNN = "learned, colour", "the paper's pipeline", "the paper's network"
TRAINING_SCALE = 1 / 3
"""Of the default run's steps, to keep the benchmark short."""
KEEPERS = [IN_COLOUR, "learned, infra-red", "scripted interceptor", PAPERS_PIPELINE, CNN]


def trained(folder: Path, parent: Checkpoint | None = None, scale: float = 1, **keys) -> Checkpoint:
    torch.set_num_threads(1)
    config = make_config({}, parent and parent.config, **keys).shortened(scale)
    return publish(train(begin(config, parent, folder), folder, quiet=True), folder)


def papers_policy(folder: Path) -> Path:
    """Its network and recipe on its task, then the rich look, each to the rate that it reports."""
    plain = trained(folder / "plain", method="paper", until=0.98)
    trained(folder / "rich", plain, look="rich", until=0.97)
    return folder / "rich" / POLICY


def scripted_keeper(script: Script, table: Table, driver: Driver) -> Keeper:
    """On the camera's positions and the calibrated parameters, with the ball's speed smoothed."""
    dynamics, velocity = dynamics_of(table), np.zeros(2)

    def keeper(sighting: Sighting, now: float) -> float | None:
        ball, rover = sighting.ball, driver.pilot.estimator.state(now)
        if ball is None or rover is None or ball.vy < 0.2 * table.ball.speed[0]:
            velocity[:] = 0
            return None
        steady = ball.vx * velocity[0] > 0 and abs(ball.vy - velocity[1]) < 0.3 * ball.vy
        velocity[:] += (0.4 if steady else 1) * (np.array([ball.vx, ball.vy]) - velocity)
        situation = Situation(*np.array([ball.x, ball.y, *velocity, rover.x, rover.speed]))
        return float(script(situation, dynamics))

    return keeper


def reference_saves(truth: Table, seed: int, shots: int) -> int:
    world, driver, dynamics = World(truth, seed), Driver(truth), dynamics_of(truth)
    driver.arm_when_ready, before = True, None
    world.shoot(shots)
    while not world.finished:
        world.run_until(world.now + world.frame_period)
        driver.update_pose(world.rover, world.now)
        rover, body, speed_fraction = driver.pilot.estimator.state(world.now), world.body, None
        if rover and before and world.ball and body["ball_vy"] > 0:  # two frames show its motion
            numbers = [*world.ball, body["ball_vx"], body["ball_vy"], rover.x, rover.speed]
            speed_fraction = float(intercept(Situation(*np.array(numbers)), dynamics))
        before = world.ball
        world.command(*driver.act(speed_fraction, world.now))
    return world.outcomes.count("save")


def miscalls(calls: list[tuple[float, str]], outcomes: list[tuple[float, str]]) -> int:
    """Shots that were missed or called wrongly, and calls where there was no shot."""
    wrong, calls = 0, list(calls)
    for decided_at, outcome in outcomes:
        # A camera may see a goal a frame early, and waits to be sure of a save.
        call = next((each for each in calls if -0.3 < each[0] - decided_at < 1.2), None)
        wrong += call is None or call[1] != outcome
        calls = [each for each in calls if each is not call]
    return wrong + len(calls)


def match(drawn: RandomTable, table: Table, player: Policy | Script, seed: int, shots: int) -> dict:
    world, driver, referee = World(drawn.truth, seed, drawn.room), Driver(table), Referee(table)
    is_policy = isinstance(player, Policy)
    keeper = learned_keeper(player, table) if is_policy else scripted_keeper(player, table, driver)
    off_line, calls, outcomes = 0.0, [], []
    for moment in play(world, table, keeper, shots, driver):
        off_line = max(off_line, abs(world.rover.y - table.field.length))
        rover, ball = moment.sighting.rover, moment.sighting.ball
        if call := referee.update(ball, rover and rover.x, world.now):
            calls.append((world.now, call))
        outcomes += [(world.now, outcome) for outcome in world.outcomes[len(outcomes) :]]
    return {
        "saves": world.outcomes.count("save"),
        "off_line": off_line,
        "wall_speed": float(world.body["wall_speed"]),
        "wrong_calls": miscalls(calls, outcomes),
        "stayed_armed": driver.armed,
    }


def run_table(job: tuple[int, int, Path, Path, bool]) -> dict:
    seed, shots, scratch, paper, with_cnn = job
    cv2.setNumThreads(1)
    drawn = random_table(seed)
    lit = in_room_light(drawn, seed)
    worlds = [World(each.truth, seed + 1, each.room) for each in (drawn, lit)]
    table, lit_table = (
        calibrate(each.told, SimulatedRig(world, each.camera_info), Bystander()).table
        for each, world in zip((drawn, lit), worlds, strict=True)
    )
    began = time.perf_counter()
    trained(scratch / str(seed), scale=TRAINING_SCALE, table=table)
    result = {
        "table": seed,
        "calibration_seconds": max(world.now for world in worlds),
        "calibration_wall_speed": max(float(world.body["wall_speed"]) for world in worlds),
        "training_seconds": time.perf_counter() - began,
        "reference": reference_saves(drawn.truth, seed, shots),
    }
    policy = Policy(scratch / str(seed) / POLICY)
    result[IN_COLOUR] = match(lit, lit_table, policy, seed, shots)
    players = dict(zip(KEEPERS[1:], [policy, intercept, Policy(paper)], strict=False))
    if with_cnn:
        trained(scratch / f"{seed}-cnn", table=table, architecture="paper")
        players[CNN] = Policy(scratch / f"{seed}-cnn" / POLICY)
    for name, player in players.items():
        way = "picture" if name == PAPERS_PIPELINE else "markers"
        result[name] = match(drawn, table.replace(camera={"perception": way}), player, seed, shots)
    print(json.dumps(result), flush=True)
    return result


def try_table(job: tuple[int, int, Path, Path, bool]) -> dict | None:
    try:
        return run_table(job)
    except GoalieError as error:
        print(f"table {job[0]} could not be calibrated: {error}", flush=True)
        return None


def summarise(results: list[dict], shots: int) -> None:
    keepers = [name for name in KEEPERS if all(name in each for each in results)]
    print(f"\n{len(results)} tables, {shots} shots for each keeper on each")
    print(f"{'keeper':<24}{'saved':>8}   of the reference's saves: median, worst")
    print(
        f"{'reference':<24}{statistics.mean(each['reference'] for each in results) / shots:>8.1%}"
    )
    for name in keepers:
        fractions = [each[name]["saves"] / each["reference"] for each in results]
        rate = statistics.mean(each[name]["saves"] for each in results) / shots
        median, worst = statistics.median(fractions), min(fractions)
        print(f"{name:<24}{rate:>8.1%}   {median:.1%}, {worst:.1%}")
    for key in ("calibration_seconds", "calibration_wall_speed", "training_seconds"):
        print(f"worst {key}: {max(each[key] for each in results):.2f}")
    for name in keepers:
        played = [each[name] for each in results]
        print(
            f"{name}: at worst {max(each['off_line'] for each in played):.3f} m off its line and "
            f"{max(each['wall_speed'] for each in played):.2f} m/s at a wall; "
            f"disarmed on {sum(not each['stayed_armed'] for each in played)} tables; the referee "
            f"miscalled {sum(each['wrong_calls'] for each in played)} of {len(played) * shots}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=40, help="the first table's seed")
    parser.add_argument("--tables", type=int, default=21)
    parser.add_argument("--shots", type=int, default=60)
    parser.add_argument(
        "--cnn", type=int, default=6, help="tables to train the paper's network for"
    )
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--paper", type=Path, help="the paper's policy, if it has been made")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        paper = arguments.paper or papers_policy(Path(scratch))
        seeds = range(arguments.first, arguments.first + arguments.tables)
        jobs = [
            (seed, arguments.shots, Path(scratch), paper, seed in seeds[: arguments.cnn])
            for seed in seeds
        ]
        with multiprocessing.get_context("spawn").Pool(arguments.jobs) as pool:
            results = list(filter(None, pool.map(try_table, jobs, chunksize=1)))
    summarise(results, arguments.shots)
    if with_cnn := [each for each in results if CNN in each]:
        summarise(with_cnn, arguments.shots)


if __name__ == "__main__":
    main()

"""Slipping tyres, limited bases and rolling balls, as MuJoCo plays them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

from goalie.calibration.picture import draw_calibration
from goalie.calibration.reach import what_would_help
from goalie.calibration.rig import SimulatedRig
from goalie.calibration.steps import calibrate
from goalie_core.health import Level
from goalie_drive.driver import Driver
from goalie_policy.keeper import Goalkeeper
from goalie_sim import contact
from goalie_sim.world import World
from tests.conftest import goalie
from tests.support.bystander import Bystander
from tests.support.exact_play import play_exactly
from tests.support.judge import Judge, full_power_run, measured_without_pictures, true_top_speed
from tests.support.random_tables import random_table, with_contacts

pytest.importorskip("mujoco")

LIMITED = {"acceleration": (2, 2), "braking": (2, 2), "turn_acceleration": 10}
ROVERS = {
    "an acceleration limit": (LIMITED, {}),
    "weaker braking one way": ({"acceleration": (3, 1.5), "braking": (1.5, 3)}, {"base": "pid"}),
    "ten commands a second": ({"command_rate": 10}, {}),
    "slippery tyres": ({"top_speed": 1.2}, {"tyre_friction": 0.35}),
    "a PID that overshoots": ({"top_speed": 1.2}, {"base": "pid", "tyre_friction": 0.6}),
    "late commands": ({"jitter": 0.05, "delay": 0.12, "dead_band": 0.3, "drag": 0.7}, {}),
}


def rover(table, measured, simulation):
    measured = table.motor_model.model_dump() | measured
    return table.replace(
        field={"slope": (0.5, -0.3)},
        motors={"measured": measured, "max_speed": measured["top_speed"]},
        simulation=simulation,
    )


def calibrated(truth):
    world = World(truth, engine="mujoco")
    found = measured_without_pictures(world, truth.replace(motors={"measured": None}))
    assert (world.now < 80, world.body["wall_speed"]) == (True, 0)
    return found


def judged(world, table, driver, shots):
    judge = Judge(world)
    for _ in play_exactly(world, table, Goalkeeper("interceptor", table), driver, shots):
        judge.watch()
    return judge


def test_the_judge_shares_no_equation_with_the_rest():
    source = "".join(path.read_text() for path in Path(contact.__file__).parent.glob("*.py"))
    imported = set(re.findall(r"^from (goalie\S+) import (.*)", source, re.MULTILINE))
    outside = {each for each in imported if ".contact." not in each[0]}
    assert {names for _, names in outside} == {"Pair", "Table", "Record"}


@pytest.mark.parametrize("engine", ["planar", "mujoco"])
def test_a_flicked_ball_slides_to_five_sevenths_of_its_speed(table, engine):
    world = World(table.replace(field={"friction": 0}), engine=engine)
    world._tend_ball = lambda: None  # the test has the ball, not the simulated shooter
    for part, value in {"ball_x": 0.2, "ball_y": 0.1, "ball_vy": 1.4, "skid_y": 1.4}.items():
        world.body[part] = value
    world.engine.take_ball()
    world.run_until(0.5)
    assert world.body["ball_vy"] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("name", ROVERS)
def test_each_rover_is_measured_and_then_keeps_to_its_line_and_off_the_walls(table, name):
    truth = rover(table, *ROVERS[name])
    found = calibrated(truth)
    model, real = found.motor_model, truth.motor_model
    assert found.top_speed == pytest.approx(true_top_speed(truth), rel=0.05)
    if real.acceleration:
        assert (*model.acceleration, *model.braking) == pytest.approx(
            (*real.acceleration, *real.braking), rel=0.3
        )
    if not real.jitter:  # which can pass for a fast queue
        assert model.command_rate == real.command_rate
    if name == "slippery tyres":
        speeds = np.diff(full_power_run(truth, 1)[10:21:5]) / 0.1  # while the tyres slip
        assert model.grip == pytest.approx(np.ptp(speeds) / 0.1, rel=0.2)
    driver = Driver(found)
    result = judged(World(truth, 1, engine="mujoco"), found, driver, 15).result()
    assert (driver.armed, result["off_line"] < 0.05, result["wall_speed"] < 0.3) == (True,) * 3
    assert result["saves"] >= 13


def real_and_measured(seed):
    drawn = with_contacts(random_table(seed), seed)
    found = measured_without_pictures(World(drawn.truth, engine="mujoco"), drawn.told)
    return drawn.truth.motor_model, found.motor_model


def test_weak_brakes_that_the_first_pulses_overrate_are_put_right():
    real, found = real_and_measured(214)
    assert found.braking == pytest.approx(real.braking, rel=0.1)


def test_a_base_whose_rate_the_bursts_overrate_is_sent_fewer_commands():
    real, found = real_and_measured(1031)
    assert found.command_rate <= real.command_rate


def test_through_the_camera_it_checks_its_model_and_names_the_parameter_to_raise(table, tmp_path):
    slow = {"acceleration": (1, 1), "braking": (1, 1), "command_rate": 10}
    truth = rover(table, slow, {"base": "pid"})
    world = World(truth, engine="mujoco")
    found = calibrate(truth.replace(motors={"measured": None}), SimulatedRig(world), Bystander())
    assert (world.now < 90, found.check.error < 0.02) == (True, True)
    assert re.search(
        r"from about (0\.[89]|1\.[012]) .*max_acceleration", what_would_help(found.table)[0]
    )
    draw_calibration(found, tmp_path / "picture.png")
    assert (tmp_path / "picture.png").stat().st_size > 50_000


def test_dust_on_the_tyres_needs_no_new_calibration(table):
    truth = rover(table, {"top_speed": 1.3, "lag": 0.08}, {"tyre_friction": 1})
    found, world = calibrated(truth), World(truth, 2, engine="mujoco")
    driver = Driver(found)
    world.engine.set_tyre_friction(0.3)
    judged(world, found, driver, 10)
    judge = judged(world, found, driver, 10)
    assert driver.pilot.estimator.rover.grip < 4.5
    assert (driver.armed, judge.off_line < 0.05, judge.hits == 0) == (True,) * 3
    status = driver.status(world.now)
    assert (status.level, "wipe them" in status.message) == (Level.WARN, True)


@pytest.mark.slow
def test_the_nodes_play_on_the_mujoco_table():
    result = goalie("sim", "--physics", "mujoco", "--fast", "--shots", 4, "--json")
    counts = {"shots": 4, "saves": 4}
    assert json.loads(result.stdout) == counts | {"save_rate": 1, "referee": counts}

import math

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.health import Level
from goalie_core.messages import write_twist
from goalie_core.motors import Wheels
from goalie_core.scene import Pose
from goalie_core.table import Corners, MotorModel
from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_drive.driver import WATCHDOG_PERIOD, Driver
from goalie_sim.world import World

_ANY_ROVER = {
    "delay": st.floats(0.03, 0.2),
    "lag": st.floats(0.05, 0.25),
    "top_speed": st.floats(0.4, 1.5),
    "dead_band": st.floats(0, 0.4),
    "drag": st.floats(0, 1),
    "mismatch": st.floats(-0.1, 0.1),
}
_PAIR = st.tuples(st.floats(1, 6), st.floats(1, 6))
_LIMITS = {
    "acceleration": _PAIR,
    "braking": _PAIR,
    "grip": st.floats(2.5, 9),
    "turn_acceleration": st.floats(5, 30),
    "command_rate": st.sampled_from([10, 20]),
}
motor_model = st.fixed_dictionaries(_ANY_ROVER).map(MotorModel.model_validate)
limited_model = st.fixed_dictionaries(_ANY_ROVER, optional=_LIMITS).map(MotorModel.model_validate)


class Loop:
    """The drive on a simulated rover, with a little noise on its pose."""

    def __init__(self, truth, told=None, **options):
        self.world, self.driver = World(truth), Driver(told or truth, **options)
        self.driver.arm_when_ready = True
        self.rng, self.off_line, self.fastest = np.random.default_rng(0), 0, 0

    def run(self, speed_fraction, seconds, by_hand=False):
        world, sent = self.world, []
        for _ in range(round(seconds / world.frame_period)):
            world.run_until(world.now + world.frame_period)
            self.driver.update_pose(
                Pose(*(world.rover + self.rng.normal(0, (0.001, 0.001, 0.01))).tolist()), world.now
            )
            if by_hand:
                self.driver.take_over(speed_fraction, world.now)
                sent.append(self.driver.repeat_action(world.now))
            else:
                sent.append(self.driver.act(speed_fraction, world.now))
            if not self.driver.is_held:
                world.command(*sent[-1])
            self.off_line = max(self.off_line, abs(world.rover.y - 1.2))
            self.fastest = max(self.fastest, abs(world.body["speed"]))
        return np.array(sent)


@given(motor_model, st.floats(-0.9, 0.9), st.floats(-0.9, 0.9))
def test_commands_give_the_demands_that_they_were_made_for(motor_model, far, near):
    wheels, speeds = (
        Wheels(motor_model),
        (far * motor_model.top_speed, near * motor_model.top_speed),
    )
    assert wheels.demands(*wheels.commands(*speeds)) == pytest.approx(speeds, abs=1e-9)


@pytest.mark.parametrize("by_hand", [False, True])
@given(
    limited_model,
    st.lists(st.tuples(st.floats(-3, 3), st.floats(0.1, 1.5)), min_size=3, max_size=10),
)
def test_no_policy_or_person_can_leave_the_line_hit_a_wall_or_pass_the_speed_limit(
    small_camera, by_hand, motor_model, moves
):
    loop = Loop(small_camera.replace(motors={"measured": motor_model, "max_speed": 1.2}))
    for speed_fraction, seconds in moves:
        assert np.abs(loop.run(speed_fraction, seconds, by_hand)).max() <= 1
    assert loop.driver.armed
    assert loop.off_line < 0.03
    assert loop.world.body["wall_speed"] < 0.1
    assert loop.fastest < 1.2 * 1.01


@pytest.fixture(scope="module")
def small_camera():
    corners = dict(zip(Corners.model_fields, [(4, 4), (28, 4), (28, 28), (4, 28)], strict=True))
    return load_table(INFRARED_TABLE).replace(camera={"size": (32, 32), "corners": corners})


def test_it_holds_the_line_for_100_shots_as_the_battery_sags_and_says_so(small_camera):
    told = {"top_speed": 0.9, "dead_band": 0.4, "mismatch": 0.05}
    truth = small_camera.replace(motors={"measured": told | {"mismatch": 0.1}})
    loop = Loop(truth, small_camera.replace(motors={"measured": told}))
    for shot in range(100):
        loop.world.body["charge"] = 1 - 0.25 * shot / 100
        loop.run(loop.rng.choice([-1, -0.5, 0.5, 1]), 0.7)
        loop.run(None, 1.3)
    assert loop.off_line < 0.03
    status = loop.driver.status(loop.world.now)
    assert (status.level, "charge the battery" in status.message) == (Level.WARN, True)
    loop.run(0.5, 0.6)
    assert loop.world.body["speed"] == pytest.approx(0.45, rel=0.08)


def test_it_returns_to_the_line_and_the_middle_and_then_rests(small_camera):
    loop = Loop(small_camera)
    loop.world.body["x"], loop.world.body["y"] = 0.15, 1.225
    loop.run(None, 2)
    assert loop.world.rover[:2] == pytest.approx((0.5, 1.2), abs=0.015)
    assert not loop.run(None, 20).any()


def test_it_starts_disarmed_and_arms_only_when_healthy(table):
    driver = Driver(table)
    assert "does not show the rover" in driver.arm(0)
    driver.update_pose(Pose(0.2, 1.2, 0), 0)
    assert "policy" in driver.arm(0)
    assert driver.act(1, 0) == (0, 0)
    assert driver.arm(0) is None
    assert min(driver.act(1, 0)) > 0


@pytest.mark.parametrize("silent", ["camera", "policy"])
def test_lost_input_stops_the_motors_and_later_disarms(small_camera, silent):
    loop = Loop(small_camera)
    loop.run(0.25, 0.5)
    driver, began, sent = loop.driver, loop.world.now, {}
    for elapsed in np.arange(0.02, 2.1, 0.02).round(2).tolist():
        if silent == "camera":
            sent[elapsed] = driver.act(0.25, began + elapsed)
        else:
            driver.update_pose(Pose(0.55 + min(elapsed, 0.3) * 0.2, 1.2, 0), began + elapsed)
        if commands := driver.check_watchdog(began + elapsed):
            sent[elapsed] = commands
        assert driver.armed == (elapsed <= 2) or elapsed == 2
    assert 0.1 < max(elapsed for elapsed, commands in sent.items() if any(commands)) < 0.18
    assert list(sent.values())[-1] == (0, 0)


def test_a_drive_that_was_frozen_wakes_disarmed_whichever_message_comes_first(small_camera):
    loop = Loop(small_camera)
    loop.run(0.25, 0.5)
    driver, later = loop.driver, loop.world.now + 3
    driver.take_over(1.0, later)
    driver.update_pose(loop.world.rover, later)
    assert driver.repeat_action(later) == (0, 0)
    assert not driver.armed


@pytest.mark.parametrize("speed_fraction", [math.nan, math.inf])
def test_an_action_that_is_not_a_number_stops_the_motors(small_camera, speed_fraction):
    loop = Loop(small_camera)
    loop.run(1, 0.2)
    assert not loop.run(speed_fraction, 0.5).any()


@pytest.mark.parametrize(
    ("charge", "message"), [(0, "commanded but not moving"), (-1, "against its commands")]
)
def test_a_rover_that_does_not_obey_is_disarmed_and_the_cause_named(small_camera, charge, message):
    loop = Loop(small_camera)
    loop.world.body["charge"] = charge
    assert not loop.run(0.5, 2)[-15:].any()
    assert message in loop.driver.status(loop.world.now).message
    assert loop.world.body["wall_speed"] == 0


def test_an_uncalibrated_rover_is_held_to_a_crawl(small_camera):
    loop = Loop(small_camera, calibrated=False)
    loop.run(1, 1)
    assert 0.2 < loop.fastest < 0.3
    assert "goalie calibrate" in loop.driver.status(loop.world.now).message


def test_unmeasured_bare_motors_get_little_power_however_low_the_speed_limit(table):
    table = table.replace(
        motors={"kind": "serial", "port": "x", "max_speed": 0.2, "measured": None}
    )
    driver = Driver(table, calibrated=False)
    driver.arm_when_ready = True
    driver.update_pose(Pose(0.2, 1.2, 0), 0)
    assert 0 < max(driver.act(1, 0)) < 0.25


@pytest.mark.parametrize(("max_speed", "sent"), [(0.2, 0.2), (1.0, 0.4)])
def test_editing_max_speed_does_not_rescale_what_was_measured(table, max_speed, sent):
    measured = {"top_speed": 0.4, "full_command": 0.4}
    table = table.replace(motors={"max_speed": max_speed, "measured": measured})
    assert write_twist(Twist(), (1, 1), table).linear.x == sent


@pytest.mark.parametrize("frame", range(12))
def test_one_misread_frame_does_not_disarm(small_camera, frame):
    loop = Loop(small_camera)
    loop.world.body["x"] = 0.15
    loop.run(0.5, 0.2 + frame / 30)
    loop.driver.update_pose(
        loop.world.rover._replace(x=loop.world.rover.x + 0.16 * (-1) ** frame),
        loop.world.now + 0.02,
    )
    loop.run(0.5, 0.5)
    assert loop.driver.armed


@pytest.mark.parametrize("fault", ["lost input", "stop"])
@given(motor_model, st.sampled_from([15, 30, 60]), st.floats(0.1, 1.2))
def test_a_rover_that_is_racing_for_a_wall_is_stopped_in_time_and_short_of_it(
    small_camera, fault, motor_model, fps, seconds
):
    motors = {"measured": motor_model, "max_speed": 1.5}
    loop = Loop(small_camera.replace(motors=motors, camera={"fps": fps}))
    world, driver = loop.world, loop.driver
    world.body["x"] = 0.15
    loop.run(1, seconds)
    began = last_moved = world.now
    if fault == "stop":
        world.command(*driver.request_stop(began))
    while world.now < began + 2:
        world.run_until(world.now + WATCHDOG_PERIOD)
        last_moved = world.now if driver.moving else last_moved
        if commands := driver.check_watchdog(world.now):
            world.command(*commands)
    assert last_moved - began < 0.18
    assert world.body["wall_speed"] < 0.1


def test_a_pose_that_never_changes_while_the_rover_should_move_is_a_lost_camera(table):
    driver, sent = Driver(table), []
    driver.arm_when_ready = True
    for frame in range(120):
        driver.update_pose(Pose(0.3, 1.2, 0), frame / 30)
        sent.append(driver.act(1 if frame >= 30 else 0, frame / 30))
    assert [any(sent[frame]) for frame in (29, 30)] == [False, True]
    assert not any(map(any, sent[39:]))
    assert "the picture has frozen" in driver.arm(4)


def test_one_hand_drives_at_a_time(small_camera):
    loop = Loop(small_camera)
    loop.run(0, 0.1)
    driver, now = loop.driver, loop.world.now
    for speed_fraction, hand in ((0.5, "first"), (-1, "second"), (None, "second")):
        driver.take_over(speed_fraction, now, hand)
        driver.repeat_action(now)
        assert driver.applied == ("person", 0.5)
    driver.take_over(-1, now + 0.6, "second")
    assert driver.hand == "second"


def test_an_arm_that_waits_out_a_hitch_is_outranked_by_a_stop(small_camera):
    loop = Loop(small_camera)
    loop.run(0, 0.1)
    driver, asked_at = loop.driver, loop.world.now
    driver.request_stop(asked_at + 0.01)
    loop.run(0, 0.5)
    assert "just been stopped" in driver.arm(loop.world.now, asked_at)
    assert driver.arm(loop.world.now) is None


@given(limited_model, st.lists(st.floats(-1, 1), min_size=3, max_size=8))
def test_a_slow_base_is_sent_no_more_than_it_takes_and_a_stop_at_once(small_camera, model, moves):
    model = model.model_copy(update={"command_rate": 10})
    loop, sent = Loop(small_camera.replace(motors={"measured": model})), []
    command = loop.world.command
    loop.world.command = lambda *commands: sent.append(loop.world.now) or command(*commands)
    for speed_fraction in moves:
        loop.run(speed_fraction, 0.4)
    backlogs = [count - 10 * (end - start) for count, start, end in _stretches(sent)]
    assert max(backlogs, default=0) < 1
    loop.driver.pilot.would_coast_into_wall = lambda _: False
    was_moving = loop.driver.moving
    assert loop.driver.request_stop(loop.world.now + 0.001) == (0, 0)
    assert not (was_moving and loop.driver.is_held)


def _stretches(times):
    return [
        (j - i, times[i], times[j]) for i in range(len(times)) for j in range(i + 1, len(times))
    ]


@pytest.mark.parametrize(("off_line", "heading"), [(0, 0.5), (0.04, 0), (-0.05, -0.3)])
def test_between_shots_it_gets_its_line_and_its_heading_back(small_camera, off_line, heading):
    loop = Loop(small_camera)
    loop.world.body["y"], loop.world.body["heading"] = 1.2 + off_line, heading
    loop.run(None, 5)
    assert loop.world.rover[:2] == pytest.approx((0.5, 1.2), abs=0.02)
    assert abs(loop.world.rover.heading) < 0.09, "from which it would turn on the spot"
    assert not loop.run(None, 5).any()


@pytest.mark.parametrize(("place", "x"), [(0.5, 0.685), (-7, 0.16), (math.nan, 0.5)])
def test_it_waits_where_it_is_told_but_clear_of_the_walls(small_camera, place, x):
    loop = Loop(small_camera)
    loop.driver.wait_at(place)
    loop.run(None, 2)
    assert loop.world.rover.x == pytest.approx(x, abs=0.012)
    assert not loop.run(None, 5).any()


@given(limited_model, st.sampled_from([15, 30, 45, 60]), st.permutations([-0.8, 0, 0.8]))
def test_every_rover_gets_through_its_dead_band_to_where_it_is_to_wait(
    small_camera, model, fps, places
):
    table = small_camera.replace(motors={"measured": model}, camera={"fps": fps})
    loop = Loop(table)
    for place in places:
        loop.driver.wait_at(place)
        loop.run(None, 4)
        wanted = table.field.width / 2 + place * table.reach
        assert loop.world.rover.x == pytest.approx(wanted, abs=0.04)

"""Perception, a keeper and the drive on a simulated table, in one process and without ROS."""

from collections.abc import Iterator
from typing import NamedTuple

from goalie.calibration.rig import SimulatedRig
from goalie_core.field import Picture
from goalie_core.lens import lens_of
from goalie_core.motors import Pair
from goalie_core.table import Table
from goalie_drive.driver import WATCHDOG_PERIOD, Driver
from goalie_perception.pipeline import Perception, Sighting
from goalie_policy.keeper import Goalkeeper
from goalie_sim.world import World


class Moment(NamedTuple):
    picture: Picture
    sighting: Sighting
    speed_fraction: float | None
    commands: Pair


def play(
    world: World, table: Table, keeper: Goalkeeper, shots: int, driver: Driver | None = None
) -> Iterator[Moment]:
    """`table` is what the keeper is told. Of `world`, it has only pictures and commands."""
    perception = Perception(table, world.camera.view.size, lens_of(table.camera))
    driver = driver or Driver(table)
    driver.arm_when_ready = True
    world.shoot(shots)
    rig = SimulatedRig(world)
    while not world.finished:
        picture, now = rig.picture(world.now + WATCHDOG_PERIOD), world.now
        if picture is None:
            if overdue := driver.check_watchdog(now):
                world.command(*overdue)
            continue
        sighting = perception.see(picture, now)
        if sighting.rover:
            driver.update_pose(sighting.rover, now)
            keeper.see_rover(sighting.rover.x)
        speed_fraction = keeper.decide(sighting.observation, sighting.seen_ball, now).speed_fraction
        driver.wait_at(keeper.place)
        commands = driver.act(speed_fraction, now)
        if not driver.is_held:
            world.command(*commands)
        yield Moment(picture, sighting, speed_fraction, commands)

"""Perception, a keeper and the drive on a simulated table, in one process and without ROS."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from goalie_core.field import Picture
from goalie_core.lens import lens_of
from goalie_core.motors import Pair
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_perception.pipeline import Perception, Sighting
from goalie_policy.player import Player
from goalie_policy.policy_file import Policy
from goalie_sim.world import World

Keeper = Callable[[Sighting, float], float | None]


class Moment(NamedTuple):
    picture: Picture
    sighting: Sighting
    share: float | None
    commands: Pair


def learned_keeper(policy: Policy, table: Table) -> Keeper:
    player = Player(policy, table)
    return lambda sighting, now: player.decide(sighting.observation, now).share


def play(
    world: World, table: Table, keeper: Keeper, shots: int, driver: Driver | None = None
) -> Iterator[Moment]:
    """`table` is what the keeper has been told. Only pictures and commands pass to and from `world`."""
    perception = Perception(table, world.camera.view.size, lens_of(table.camera))
    driver = driver or Driver(table)
    driver.arm_when_ready = True
    world.shoot(shots)
    while not world.finished:
        world.run_until(world.now + world.frame_period)
        picture, now = world.capture(), world.now
        if picture is None:
            if driver.moving and not driver.may_move(now):
                world.command(*driver.stop(now))
            continue
        sighting = perception.see(picture, now)
        if sighting.rover:
            driver.see(sighting.rover, now)
        share = keeper(sighting, now)
        commands = driver.act(share, now)
        world.command(*commands)
        yield Moment(picture, sighting, share, commands)

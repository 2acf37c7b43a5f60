"""Play with no pictures: the world's own positions, with about a camera's noise."""

from collections.abc import Iterator

import numpy as np

from goalie.bags.recording import PlayLog
from goalie_core.scene import ObservationRenderer
from goalie_core.table import Table
from goalie_drive.driver import Driver
from goalie_policy.keeper import Goalkeeper
from goalie_sim.world import World
from tests.support.judge import noisy_pose

_BALL_NOISE = 0.0008


def play_exactly(
    world: World,
    table: Table,
    keeper: Goalkeeper,
    driver: Driver,
    shots: int,
    log: PlayLog | None = None,
) -> Iterator[None]:
    """It yields once a frame."""
    renderer, rng = ObservationRenderer(table), np.random.default_rng(len(world.outcomes))
    driver.arm_when_ready, told = True, len(world.outcomes)
    world.shoot(shots)
    while not world.finished:
        world.run_until(world.now + world.frame_period)
        now, pose = world.now, noisy_pose(world, rng)
        ball = world.ball and tuple(rng.normal(world.ball, _BALL_NOISE).tolist())
        frame = renderer.draw(pose.x, ball)
        driver.update_pose(pose, now)
        keeper.see_rover(pose.x)
        speed_fraction = keeper.decide(frame, ball, now).speed_fraction
        driver.wait_at(keeper.place)
        commands = driver.act(speed_fraction, now)
        if not driver.is_held:
            world.command(*commands)
        if log:
            log.poses.append((now, *pose))
            log.commands.append((now, *commands))
            log.balls[now], log.actions[now] = ball, (speed_fraction, False)
            log.add_frame(now, frame)
            if len(world.outcomes) > told:
                told += 1
                log.end_shot(world.outcomes[-1])
        yield

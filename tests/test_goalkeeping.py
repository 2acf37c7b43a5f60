"""Choosing where to wait."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_drive.driver import Driver
from goalie_policy.approach import Approach
from goalie_policy.habits import Habits
from goalie_policy.keeper import Goalkeeper
from goalie_policy.policy_file import SHIPPED_POLICY
from goalie_sim.world import World
from tests.support.exact_play import play_exactly

FAST = load_table(INFRARED_TABLE).replace(ball={"speed": (2.6, 3.2)})


def places(habits, starts, landings):
    chosen = []
    for start, landing in zip(starts, landings, strict=True):
        habits.learn(Approach(start, landing, 0.38))
        habits.choose(None)
        chosen.append(habits.place)
    return np.array(chosen)


def test_it_does_not_chase_a_shooter_who_has_no_habit():
    shots = np.random.default_rng(0).random((10, 2, 100))
    chosen = np.array([places(Habits(FAST), *each) for each in shots])
    assert np.mean(chosen == 0) > 0.75
    assert np.mean(np.diff(chosen) != 0) < 0.1


@given(st.integers(0, 999))
def test_it_follows_one_who_changes_sides(seed):
    rng, habits = np.random.default_rng(seed), Habits(FAST)
    assert places(habits, rng.random(30), rng.uniform(0, 0.25, 30))[8:].max() < -0.3
    assert places(habits, rng.random(30), rng.uniform(0.75, 1, 30))[8:].min() > 0.3


def test_where_every_shot_is_in_reach_it_stays_in_the_middle():
    habits = Habits(FAST)
    for _ in range(30):
        habits.learn(Approach(0.5, 0.1, 2.0))
        habits.choose(None)
    assert habits.place == 0


@pytest.mark.parametrize(
    "habits",
    [
        [{"aim": (0, 0.2)}],
        [
            {"start": (0, 0.3), "aim": (0.8, 1), "fraction": 0.5},
            {"start": (0.7, 1), "aim": (0, 0.2), "fraction": 0.5},
        ],
    ],
    ids=["one side", "across from where the ball lies"],
)
def test_waiting_well_halves_the_goals_of_the_same_player_in_the_middle(habits):
    table = FAST.replace(simulation={"habits": habits, "ball_lies_for": 1.2})
    goals = []
    for keeper in (Goalkeeper(SHIPPED_POLICY, table), Goalkeeper("interceptor", table)):
        world, driver = World(table), Driver(table)
        for _ in play_exactly(world, table, keeper, driver, 40):
            pass
        goals.append(world.outcomes[15:].count("goal"))
        assert (driver.armed, world.body["wall_speed"] < 0.1) == (True, True)
    assert 2 * goals[0] <= goals[1] > 8

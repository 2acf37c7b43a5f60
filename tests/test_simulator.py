import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from goalie_core.field import ACTION_CELLS, ACTION_SPEEDS
from goalie_core.shot import bounce
from goalie_core.situation import landing
from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_learning.evaluation import score, scripted_keeper
from goalie_learning.hidden_states import HiddenStates
from goalie_policy.policy_file import SHIPPED_POLICY
from goalie_policy.scripted import chase, intercept, stand_still
from goalie_sim.env_config import EnvConfig
from goalie_sim.looks import LOOKS
from goalie_sim.paper_env import PaperEnv
from goalie_sim.table_env import TableEnv
from goalie_sim.world import World
from tests.conftest import error_of

seeds = st.integers(0, 2**32)


def plain_frame(k, ball=None):
    frame = np.zeros((50, 50), np.uint8)
    frame[48:, k : k + 13] = 255
    if ball:
        column, row = round(ball[0]) - 1, round(ball[1]) - 1
        frame[row : row + 2, column : column + 2] = 255
    return frame


@given(seeds)
def test_a_paper_shot_follows_the_written_rules(seed):
    rng = np.random.default_rng(seed)
    env = PaperEnv(1, rng)
    k, x, y, vx, vy = env.state[0].tolist()
    k = int(k)
    assert 0 <= k <= 37
    assert y == 1 <= x <= 49
    assert 1.5 <= math.hypot(vx, vy) <= 4
    assert abs(vx) <= vy
    frames = [plain_frame(k)] * 3 + [plain_frame(k, (x, y))]
    while True:
        assert np.array_equal(env.observe().frames[0], frames[-4:])
        action = rng.integers(7)
        [reward] = env.step(np.array([ACTION_SPEEDS[action]]))
        k = min(max(k + ACTION_CELLS[action], 0), 37)
        part = min(1, (47 - y) / vy)
        x, y = x + vx * part, y + vy * part
        if not 1 <= x <= 49:
            x, vx = (2 if x < 1 else 98) - x, -vx
        if part < 1:
            assert reward == (1 if k - 1 <= x <= k + 14 else -1)
            return
        assert reward == 0
        frames.append(plain_frame(k, (x, y)))


def test_the_paper_task_has_its_known_averages():
    state = PaperEnv(50_000, np.random.default_rng(0)).state
    assert np.ceil(46 / state["vy"]).mean() == pytest.approx(20.7, abs=0.1)
    assert set(state["left_edge"]) == set(range(38))
    assert score(scripted_keeper(stand_still), EnvConfig(), 10_000, 0).rate == pytest.approx(
        0.31, abs=0.015
    )
    assert score(scripted_keeper(intercept), EnvConfig(), 10_000, 0).rate == 1


@pytest.mark.parametrize("on_a_table", [False, True])
def test_an_environments_state_follows_it_as_the_others_finish(table, on_a_table):
    states = HiddenStates(1)

    def remembers_the_landing(env):
        """It looks at the ball on a shot's first step only."""
        situation, aims = env.situation(), states.recall(env)
        aims[:, 0] += env.just_reset * landing(situation, env.dynamics)[0]
        states.keep(env, aims)
        return chase(situation._replace(ball_x=aims[:, 0]), env.dynamics)

    assert (
        score(remembers_the_landing, EnvConfig(table if on_a_table else None), 600, 0).rate > 0.99
    )


@pytest.mark.parametrize("look", LOOKS)
def test_a_frame_looks_the_same_as_it_ages(look):
    env = PaperEnv(8, np.random.default_rng(0), look)
    before = env.observe().frames
    env.step(np.ones(8))
    after = env.observe().frames
    assert np.array_equal(before[:, 1:], after[:, :-1])
    assert not np.array_equal(after[:, -1], after[:, -2])


@pytest.mark.parametrize("name", ["Paper", "Table"])
def test_gymnasium_accepts_the_environment(name):
    check_env(gymnasium.make(f"goalie_sim.envs:goalie/{name}-v0").unwrapped)


@pytest.mark.parametrize("name", ["Paper", "Table"])
def test_vector_environments_reset_on_the_step_after_their_shots_end(name):
    envs = gymnasium.make_vec(f"goalie_sim.envs:goalie/{name}-v0", 16)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    ended, outcomes = np.zeros(16, bool), []
    for _ in range(200):
        observations, rewards, now_ended, _, _ = envs.step(envs.action_space.sample())
        assert observations in envs.observation_space
        assert not rewards[ended].any()
        assert np.array_equal(rewards != 0, now_ended)
        ended = now_ended
        outcomes += rewards[ended].tolist()
    assert set(outcomes) == {-1, 1}
    with pytest.raises(ValueError, match="from 0 to 6"):
        envs.step(np.full(16, -1))


def test_shaping_costs_effort_at_each_step_and_the_miss_as_a_shot_ends():
    name, costs = "goalie_sim.envs:goalie/Paper-v0", {"effort_cost": 0.01, "miss_cost": 4}
    envs = gymnasium.make_vec(name, 200, **costs)
    envs.reset(seed=0)
    steps = [envs.step(np.full(200, 5)) for _ in range(20)]
    rewards, outcomes = np.array([(step[1], step[4]["outcome"]) for step in steps]).swapaxes(0, 1)
    assert rewards[0] == pytest.approx(-0.01 / 4)
    assert -2.81 < rewards[outcomes < 0].min() < -2.79
    assert 0.3 < rewards[outcomes > 0].min() < 0.6


@given(st.floats(-0.9, 1.9), st.floats(-3, 3), st.floats(0.3, 1))
def test_a_bounce_leaves_the_ball_between_the_walls_and_never_faster(x, vx, restitution):
    after, speed = bounce(x, vx, 0, 1, restitution)
    assert -1e-9 <= after <= 1 + 1e-9
    assert (after, speed) == (x, vx) if 0 <= x <= 1 else speed * (x - 0.5) <= 0
    assert abs(speed) <= abs(vx)


def test_the_rover_answers_late_and_slowly(table):
    world = World(table.replace(motors={"measured": {"top_speed": 0.9, "mismatch": 0}}))
    world.command(0.09, 0.09)
    world.run_until(1)
    assert world.rover.x == 0.5, "inside the dead band"
    world.command(1, 1)
    world.run_until(1.069)
    assert world.rover.x == 0.5
    world.run_until(1.17)
    assert world.body["speed"] == pytest.approx(0.9 * (1 - 1 / math.e))
    world.run_until(3)
    assert world.rover.x == pytest.approx(1 - 0.13)
    assert world.body["wall_speed"] > 0.8


def test_unequal_wheels_turn_the_rover(table):
    world = World(table)
    world.command(0.5, 0.5)
    world.run_until(0.6)
    assert world.rover.heading == pytest.approx((world.rover.x - 0.5) * 0.03 / 0.12, rel=0.01)


def test_balls_land_where_friction_and_rebounds_say(table):
    table = table.replace(field={"friction": 0.04, "restitution": 0.7}, camera={"fps": 240})
    env = TableEnv(table, 200, np.random.default_rng(0))
    env.bodies["y"] = env.bodies["line"] = 9  # out of the way
    expected_x, expected_seconds = landing(env.situation(), env.dynamics)
    x, seconds = np.full((2, 200), np.nan)
    for step in range(1, 1500):
        env.step(np.zeros(200))
        arrived = np.isnan(x) & (env.bodies["ball_y"] >= table.contact_y)
        x[arrived], seconds[arrived] = env.bodies["ball_x"][arrived], step / 240
    assert x == pytest.approx(expected_x, abs=0.006)
    assert seconds == pytest.approx(expected_seconds, rel=0.04)


def test_a_ball_that_stops_short_is_no_save(table):
    rough = table.replace(field={"friction": 0.3})
    standing_still = score(scripted_keeper(stand_still), EnvConfig(rough), 2000, 0).rate
    assert standing_still == pytest.approx(0.3, abs=0.04), "the rover's share of the width"
    world = World(rough)
    world.strike((0.5, 0.1), (0.5, 0.13))
    world.run_until(10)
    assert (world.finished, world.outcomes) == (True, [])
    world.shoot(5)
    world.run_until(60)
    assert (world.finished, len(world.outcomes)) == (True, 5)


@pytest.mark.parametrize("engine", ["planar", "mujoco"])
def test_a_ball_that_rolls_back_down_a_slope_is_picked_up(table, engine):
    world = World(table.replace(field={"friction": 0, "slope": (0.5, -2)}), engine=engine)
    world.strike((0.5, 0.1), (0.5, 0.13))
    world.run_until(15)
    assert (world.finished, world.outcomes) == (True, [])


@pytest.mark.parametrize(
    "words",
    [["sim"], ["animate", "--out", "out.gif"], ["eval", SHIPPED_POLICY]],
    ids=lambda w: w[0],
)
def test_a_table_on_which_no_shot_arrives_is_refused(table, write_table, tmp_path, words):
    path = write_table(table.replace(field={"friction": 1}))
    assert "hardly any reach the rover" in error_of(*words, "--table", path, cwd=tmp_path)


@given(st.floats(0.5, 1.16))
def test_a_drag_never_takes_the_place_of_a_ball_that_is_on_its_way(ball_y):
    world = World(load_table(INFRARED_TABLE))
    world.strike((0.5, 0.1), (0.5, 0.5))
    while world.body["ball_y"] < ball_y and not world.outcomes:
        world.run_until(world.now + 0.01)
    world.strike((0.1, 0.1), (0.1, 0.5))
    world.run_until(10)
    assert world.outcomes == ["save", "goal"]


def test_a_world_pauses_between_shots_and_saves_rebound(table):
    world, rebounds, empty_time = World(table), set(), 0
    world.shoot(20)
    while not world.finished:
        world.run_until(world.now + 0.01)
        empty_time += 0.01 * (world.ball is None)
        if world.ball and world.body["ball_vy"] < 0:
            rebounds.add(len(world.outcomes))
    assert len(world.outcomes) == 20
    assert 0 < world.outcomes.count("save") < 20
    assert {
        shot + 1 for shot, outcome in enumerate(world.outcomes) if outcome == "save"
    } <= rebounds
    assert empty_time > 0.7 * 20

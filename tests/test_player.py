import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goalie.studies.match import play
from goalie_core.errors import GoalieError
from goalie_core.scene import ObservationRenderer
from goalie_core.table_file import INFRARED_TABLE, load_table
from goalie_core.timing import Timing
from goalie_policy.keeper import Goalkeeper
from goalie_policy.player import FrameStack, Player
from goalie_policy.policy_file import SHIPPED_POLICY, Policy
from goalie_sim.infrared_camera import Darkroom
from goalie_sim.table_env import TableEnv
from goalie_sim.world import World

TABLE = load_table(INFRARED_TABLE)
TIMING = Timing.for_table(TABLE)
draw = ObservationRenderer(TABLE).draw


@given(st.lists(st.floats(0.01, 0.1), min_size=25, max_size=25))
def test_the_balls_apparent_speed_does_not_depend_on_when_frames_come(gaps):
    history = FrameStack(TIMING, TABLE)
    for now in np.cumsum(gaps).tolist():
        history.add(draw(0.5, (0.5, 0.4 * now)), (0.5, 0.4 * now), now)
    moments = [cv2.moments(frame[:48]) for frame in history.observe()[0][0]]
    rows = np.array([each["m01"] / each["m00"] for each in moments])
    assert rows[-1] - rows == pytest.approx(
        0.4 * np.array(TIMING.frame_ages) * TABLE.rows_per_metre, abs=0.06
    )


def test_play_shows_a_policy_what_training_did():
    env, history, rng = (
        TableEnv(TABLE, 1, np.random.default_rng(0)),
        FrameStack(TIMING, TABLE),
        np.random.default_rng(0),
    )
    env.extras["noise"] = 0
    for frame in range(20):
        observation = env.observe()
        history.add(observation.frames[0, -1], None, frame / 30)
        if frame > 8:
            assert np.array_equal(history.observe()[0], observation.frames)
            assert history.observe()[1] == pytest.approx(observation.recent, abs=1e-5)
        history.last_speed_fraction = rng.uniform(-1, 1)
        env.step(np.array([history.last_speed_fraction]))


@pytest.mark.parametrize(("vy", "in_play"), [(0.5, True), (0, False), (-0.5, False)])
def test_only_a_ball_that_is_coming_is_played(vy, in_play):
    player = Player(Policy(SHIPPED_POLICY), TABLE)
    assert player.decide(draw(0.5, None), None, 0).speed_fraction is None
    balls = {frame / 30: (0.2, 0.5 + vy * frame / 30) for frame in range(1, 20)}
    speed_fractions = [  # the ball is hidden now and then, and drawn where it should be
        player.decide(draw(0.5, ball), None if 0.2 < now < 0.3 else ball, now).speed_fraction
        for now, ball in balls.items()
    ]
    assert [speed_fraction is not None for speed_fraction in speed_fractions] == [False] + [
        in_play
    ] * 18


def test_a_camera_that_halves_its_rate_and_drops_frames_still_saves():
    world = World(TABLE.replace(camera={"fps": 15}), 5, Darkroom(dropped_fraction=0.05))
    for _ in play(world, TABLE, Goalkeeper(SHIPPED_POLICY, TABLE), 60):
        pass
    assert world.outcomes.count("save") >= 58


def test_the_shipped_policy_is_for_the_default_table():
    policy = Policy(SHIPPED_POLICY)
    assert policy.misfit(TABLE) is None
    assert "field width 1, here 1.5" in policy.misfit(TABLE.replace(field={"width": 1.5}))


def test_a_damaged_policy_is_refused(tmp_path):
    path, sound = tmp_path / "policy.onnx", SHIPPED_POLICY.read_bytes()
    model = onnx.load(SHIPPED_POLICY)
    weights = next(each.raw_data for each in model.graph.initializer if len(each.raw_data) > 9999)
    for content in (b"", sound[: len(sound) // 2], sound.replace(weights[:9999], bytes(9999))):
        path.write_bytes(content)
        with pytest.raises(GoalieError, match=r"policy\.onnx: damaged"):
            Policy(path)
    path.write_bytes(sound.replace(b'"format_version":1', b'"format_version":2'))
    with pytest.raises(GoalieError, match="format_version"):
        Policy(path)

"""What Stable-Baselines3 needs to train on goalie's environments, and to be exported."""

from typing import Any, cast

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from goalie_core.table import Table
from goalie_learning.config import make_config
from goalie_learning.networks import CentresNetwork
from goalie_policy.policy_file import blank_inputs
from goalie_sim.envs import GoalieVectorEnv


class Sb3Envs(VecEnv):
    """Stable-Baselines3 has its own kind of vector environment, which resets within the step."""

    def __init__(self, envs: GoalieVectorEnv) -> None:
        self._envs, self._actions = envs, np.zeros(envs.num_envs, int)
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> Any:
        observations, _ = self._envs.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        observations, rewards, ended, _, info = self._envs.step(self._actions, reset_at_once=True)
        return (
            observations,
            rewards,
            ended,
            [{"outcome": each} for each in info["outcome"].tolist()],
        )

    def close(self) -> None:
        self._envs.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self._envs, attr_name, value)

    def env_method(self, method_name: str, *args: Any, indices: Any = None, **kwargs: Any) -> Any:
        return [getattr(self._envs, method_name)(*args, **kwargs)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class EngineeredFeatures(BaseFeaturesExtractor):
    """Those of goalie's default network for a table, both mirrored and as they really are."""

    def __init__(self, observation_space: Any, table: Table) -> None:
        network = make_config({}, None, table=table).new_network()
        assert isinstance(network, CentresNetwork)
        size = network.encode_densely(*map(torch.from_numpy, blank_inputs())).shape[1] - 1
        super().__init__(observation_space, 2 * size)
        del network.head
        self.network = network

    def forward(self, observations: dict[str, Tensor]) -> Tensor:
        features = self.network.encode_densely(
            observations["frames"], observations["recent_speeds"]
        )
        return torch.cat([features[:, 1:], features[:, :1] * features[:, 1:]], dim=1)


class Scores(nn.Module):
    """A model's logits or Q-values, from what `OwnNetwork` is given."""

    def __init__(self, model: BaseAlgorithm) -> None:
        super().__init__()
        self.policy: Any = model.policy
        self._takes_dict = isinstance(model.observation_space.sample(), dict)

    def forward(self, frames: Tensor, recent_speeds: Tensor) -> Tensor:
        policy, greys = self.policy, 255 * frames
        observation = (
            {"frames": greys, "recent_speeds": recent_speeds} if self._takes_dict else greys
        )
        if hasattr(policy, "q_net"):
            return cast(Tensor, policy.q_net(observation))
        features = BaseModel.extract_features(policy, observation, policy.pi_features_extractor)
        return cast(Tensor, policy.action_net(policy.mlp_extractor.forward_actor(features)))

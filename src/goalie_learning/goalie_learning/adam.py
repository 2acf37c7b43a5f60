"""torch's fused Adam step, without `torch.optim.Adam`, which imports a compiler for a second."""

import torch
from torch import Tensor, nn
from torch.optim.adam import adam


class Adam:
    def __init__(self, network: nn.Module) -> None:
        self._weights = [each for each in network.parameters() if each.requires_grad]
        self.state: dict[str, list[Tensor]] = {
            "exp_avgs": [torch.zeros_like(each) for each in self._weights],
            "exp_avg_sqs": [torch.zeros_like(each) for each in self._weights],
            "state_steps": [each.new_zeros(()) for each in self._weights],
        }

    def restore(self, state: dict[str, list[Tensor]]) -> None:
        for name, tensors in self.state.items():
            for ours, saved in zip(tensors, state[name], strict=True):
                ours.copy_(saved)

    def descend(self, loss: Tensor, learning_rate: float) -> None:
        gradients = [each.contiguous() for each in torch.autograd.grad(loss, self._weights)]
        with torch.no_grad():
            adam(
                list(self._weights),
                gradients,
                self.state["exp_avgs"],
                self.state["exp_avg_sqs"],
                [],
                self.state["state_steps"],
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.99,
                lr=learning_rate,
                weight_decay=0,
                eps=1e-8,
                maximize=False,
            )

"""A run's metrics for TensorBoard, where that is installed."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path


@contextmanager
def tensorboard_log(run: Path | None) -> Iterator[Callable[[dict[str, float]], None]]:
    if run is None or find_spec("tensorboard") is None:
        yield lambda _: None
        return
    from torch.utils.tensorboard import SummaryWriter

    def log(metrics: dict[str, float]) -> None:
        for name, value in metrics.items():
            if name != "steps" and not math.isnan(value):
                writer.add_scalar(name, value, int(metrics["steps"]))

    with closing(SummaryWriter(str(run / "tensorboard"), flush_secs=5)) as writer:
        yield log

"""A small network whose fp32 result is known, on which each kind of int8 product is tried."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor

from convqa.runtime.ops import Array, Compiled, Ops, Value, Weights
from convqa.runtime.torch_backend import TorchOps

WIDTH = 256  # two groups of channels
TOKENS = 64
TOLERANCE = 0.05  # relative error: rounding gives under 0.02, overflow and lost scales over 0.2


def network(ops: Ops, x: Value) -> list[Value]:
    """Two layers, since a product's kernel depends on what can be fused after it."""
    return [ops.linear(ops.activate(ops.linear(x, "up"), "gelu"), "down")]


class Probe(Weights):
    """Every row, channel and group has a scale of its own, so that losing any shows. Once scaled,
    the inputs and weights lie at the ends of their ranges, so that an overflow shows too."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)

        def drawn(low: float, high: float, *shape: int) -> Tensor:
            return torch.from_numpy(rng.uniform(low, high, shape)).float()

        reach = drawn(1, 1.5, WIDTH) * torch.tensor([1, 2]).repeat_interleave(WIDTH // 2)
        self._layers = {
            name: (
                drawn(-1, 1, WIDTH, WIDTH).sign() * drawn(0.05, 0.2, WIDTH, 1) / reach,
                drawn(-1, 1, WIDTH),
            )
            for name in ("up", "down")
        }
        x = drawn(-1, 1, 1, TOKENS, WIDTH).sign() * reach + drawn(-1, 1, WIDTH)
        exact = TorchOps(self, "cpu")
        seen = {"up": x[0], "down": exact.activate(exact.linear(x, "up"), "gelu")[0]}
        self.ranges = {
            name: torch.stack([each.amin(0), each.mean(0), each.amax(0)])
            for name, each in seen.items()
        }
        self._x: Array = x.numpy()
        self._known: Array = network(exact, x)[0].numpy()

    def linear(self, names: Sequence[str]) -> tuple[Tensor, Tensor]:
        return self._layers[names[0]]

    def error(self, run: Compiled, pictures: int = 1, tokens: int = TOKENS) -> float:
        """Of the compiled `network`, relative to the known result."""
        x, known = (
            each[0, : pictures * tokens].reshape(pictures, tokens, WIDTH)
            for each in (self._x, self._known)
        )
        return float(np.linalg.norm(run(x)[0] - known) / np.linalg.norm(known))


probe = cache(Probe)

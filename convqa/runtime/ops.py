"""The few operations in which each frozen model is written, once.

`torch_backend` runs them in fp32. `graph_ops` turns them into an int8 graph.
Shapes: B pictures of one size, N tokens, S tokens attended to, D width, H heads of width 64.
Several sentences go in as one run of tokens, kept apart by an attention bias.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import safe_open

from convqa.runtime.threads import single_threaded

Array = NDArray[Any]
Value = Any  # a torch tensor or a graph node; both add and multiply with + and *
Activation = Literal["gelu", "gelu_tanh", "quick_gelu", "silu"]
Ranges = Mapping[str, torch.Tensor]  # linear layer -> (3, D): its input's low, mean and high

HEAD = 64
HIDDEN = np.float32(-1e4)  # the attention bias that hides a token


class Table:
    """Word embeddings, left in a mapping of their own so that only the rows used take memory."""

    def __init__(self, path: Path, name: str) -> None:
        self._rows: torch.Tensor = safe_open(path, framework="pt").get_tensor(name)

    @single_threaded()
    def __getitem__(self, index: list[int]) -> Array:
        return self._rows[index].half().numpy()


class Weights:
    """A pretrained model's tensors, read as they are needed.

    Each tensor `NAME` gains `NAME.up @ NAME.down`, or else `NAME`, if the adapter has them.
    """

    def __init__(self, folder: Path, adapter: Mapping[str, torch.Tensor] | None = None) -> None:
        self.folder = folder
        self.adapter = {} if adapter is None else adapter
        self._file = safe_open(self.folder / "model.safetensors", framework="pt")
        self.names = set(self._file.keys())

    def frozen(self, name: str) -> torch.Tensor:
        tensor: torch.Tensor = self._file.get_tensor(name)
        return tensor.float()

    def __getitem__(self, name: str) -> torch.Tensor:
        frozen, adapter = self.frozen(name), self.adapter
        if f"{name}.up" in adapter:
            return frozen + adapter[f"{name}.up"] @ adapter[f"{name}.down"]
        return frozen + adapter[name] if name in adapter else frozen

    def array(self, name: str) -> Array:
        """A copy, so that the file can be unmapped once the model is built."""
        return self[name].numpy().copy()

    def table(self, name: str) -> Table:
        return Table(self.folder / "model.safetensors", name)

    def linear(self, names: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
        """One matrix and bias that compute all the named layers side by side."""
        matrices = [self[f"{name}.weight"].flatten(1) for name in names]
        biases = [
            self[f"{name}.bias"] if f"{name}.bias" in self.names else torch.zeros(len(matrix))
            for name, matrix in zip(names, matrices, strict=True)
        ]
        return torch.cat(matrices) if len(names) > 1 else matrices[0], torch.cat(biases)


class Ops(Protocol):
    def linear(self, x: Value, *names: str) -> Value: ...
    def norm(self, x: Value, name: str, eps: float) -> Value: ...
    def rms_norm(self, x: Value, name: str, eps: float) -> Value: ...
    def activate(self, x: Value, kind: Activation) -> Value: ...
    def attend(
        self, q: Value, k: Value, v: Value, bias: Value = None, scale: float | None = None
    ) -> Value: ...
    def reshape(self, x: Value, *shape: int) -> Value: ...  # 0 keeps an axis's size
    def swap(self, x: Value) -> Value: ...  # axes 1 and 2 of four
    def split(self, x: Value, *widths: int) -> Sequence[Value]: ...  # the last axis
    def join(self, parts: Sequence[Value], axis: int) -> Value: ...
    def rows(self, x: Value, index: Value) -> Value: ...  # of axis 1
    def softmax(self, x: Value) -> Value: ...
    def greatest(self, x: Value) -> Sequence[Value]: ...  # of the last axis, and its place


Network = Callable[..., Sequence[Value]]  # (ops, *inputs) -> outputs
Compiled = Callable[..., list[Array]]
Shape = tuple[int, ...]  # -1 where the size varies; a shape of one axis holds row numbers


class Backend(Protocol):
    def compile(self, network: Network, weights: Weights, inputs: Sequence[Shape]) -> Compiled:
        """A function from arrays to arrays, safe to call from several threads."""


def heads(ops: Ops, x: Value, width: int) -> Value:
    """(B, N, D) -> (B, H, N, 64)"""
    return ops.swap(ops.reshape(x, 0, 0, width // HEAD, HEAD))


def merged(ops: Ops, x: Value, width: int) -> Value:
    """(B, H, N, 64) -> (B, N, D)"""
    return ops.reshape(ops.swap(x), 0, 0, width)


def self_attention(ops: Ops, x: Value, names: Sequence[str], width: int, bias: Value) -> Value:
    q, k, v = (heads(ops, p, width) for p in ops.split(ops.linear(x, *names), *[width] * 3))
    return merged(ops, ops.attend(q, k, v, bias), width)


def visible(allowed: Array) -> Array:
    """(N, S) booleans -> (1, 1, N, S) attention bias"""
    return np.where(allowed, np.float32(0), HIDDEN)[None, None]

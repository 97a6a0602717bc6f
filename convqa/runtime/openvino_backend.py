"""The fast path: each network becomes an OpenVINO graph with int8 weights.

A layer with calibrated input ranges (the photo encoders, which are bound by arithmetic) multiplies
in int8 with fixed scales. Any other (the text models, which are bound by memory) is scaled as it
runs, by groups of each token's channels. Neither scale depends on what else is in a batch.

OpenVINO computes some of these products wrongly on some CPUs, and says nothing. So each kind is
tried on a known result before its first use, and a layer takes the best kind that agrees.
"""

import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from enum import Enum
from functools import cache
from itertools import accumulate, pairwise
from math import gcd, prod
from typing import Any

import numpy as np
import torch

from convqa.runtime import probe
from convqa.runtime.ops import (
    Activation,
    Array,
    Compiled,
    Network,
    Ranges,
    Shape,
    Value,
    Weights,
)
from convqa.runtime.torch_backend import HAS_BF16

# Importing OpenVINO reports usage to its makers, unless this package cannot be imported.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset15 as op  # noqa: E402

SMOOTHING = 0.7  # SmoothQuant's α: how much of an input channel's range moves into the weights
GROUP = 128  # channels that share a scale; one for a whole row nearly doubles the error

_WEIGHTS = weakref.WeakValueDictionary[int, Array]()


class Product(Enum):
    """The kinds of int8 product. Without VNNI, weights of 8 bits overflow and those of 7 do not."""

    CONVOLUTION_8 = "fixed scales, one size, 8 bits"
    CONVOLUTION_7 = "fixed scales, one size, 7 bits"
    MATMUL_8 = "fixed scales, any size, 8 bits"
    ANY_CONVOLUTION_7 = "fixed scales, any size, 7 bits"
    GROUPED = "weights in groups, the input scaled as it runs"
    UNPACKED = "weights in groups, the input left as it is"


# The best first. OpenVINO's 1 x 1 convolution beats its product, by twice without VNNI. But it copies
# the input and the result where their size can vary, which with VNNI costs more than it saves.
ONE_SIZE = (Product.CONVOLUTION_8, Product.CONVOLUTION_7)
ANY_SIZE = (Product.MATMUL_8, Product.ANY_CONVOLUTION_7)
SEVEN_BITS = (Product.CONVOLUTION_7, Product.ANY_CONVOLUTION_7)
IN_GROUPS = (Product.GROUPED, Product.UNPACKED)


@cache
def error_of(kind: Product) -> float:
    """On this CPU, in a graph that is built and compiled as the models' are."""
    known = probe.probe()
    ranges = {} if kind in IN_GROUPS else known.ranges
    backend = OpenVinoBackend(ranges, 1, lambda other: other is kind)
    errors = []
    try:
        if kind not in ANY_SIZE:
            run = backend.compile(probe.network, known, [(1, probe.TOKENS, probe.WIDTH)])
            errors.append(known.error(run))
        if kind not in ONE_SIZE:
            run = backend.compile(probe.network, known, [(-1, -1, probe.WIDTH)])
            # Few tokens get other kernels than a batch. A picture is at least two, and must be:
            # on x86 a convolution of any size is wrong for a single one.
            fewest = 1 if kind in IN_GROUPS else 2
            errors += [known.error(run, 1, fewest), known.error(run, 2, probe.TOKENS // 2)]
    except RuntimeError:  # OpenVINO has no kernel for it here
        return np.inf
    return float(np.max(errors))


def is_usable(kind: Product) -> bool:
    if kind is Product.GROUPED and not is_usable(Product.MATMUL_8):
        return False  # scaling the input gains only where 8-bit products work
    return error_of(kind) < probe.TOLERANCE


Usable = Callable[[Product], bool]


class OpenVinoBackend:
    def __init__(self, ranges: Ranges, threads: int, usable: Usable = is_usable) -> None:
        self._ranges = ranges
        self._threads = threads
        self._usable = usable

    def compile(self, network: Network, weights: Weights, inputs: Sequence[Shape]) -> Compiled:
        ops = GraphOps(weights, self._ranges, self._usable)
        nodes = [op.parameter(list(s), np.int64 if len(s) == 1 else np.float32) for s in inputs]
        model = ov.Model([op.result(each) for each in network(ops, *nodes)], nodes)
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if ops.calibrated and HAS_BF16 else "f32",
            "INFERENCE_NUM_THREADS": self._threads,
            "ENABLE_CPU_PINNING": False,
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": ops.group if self._usable(Product.GROUPED) else 0,
        }
        request = _core().compile_model(model, "CPU", settings).create_infer_request()
        fixed = {
            index: tuple(output.shape)
            for index, output in enumerate(model.outputs)
            if output.partial_shape.is_static and output.element_type == ov.Type.f32
        }
        blocks, lock = _Blocks(list(fixed.values())), threading.Lock()

        def run(*arrays: Array) -> list[Array]:
            with lock:
                for index, array in enumerate(arrays):
                    tensor = ov.Tensor(np.ascontiguousarray(array), shared_memory=array.size > 0)
                    request.set_input_tensor(index, tensor)
                # Results of a known size are written straight into the arrays that are returned.
                results = dict(zip(fixed, blocks.take(), strict=True))
                for index, result in results.items():
                    request.set_output_tensor(index, ov.Tensor(result, shared_memory=True))
                outputs = request.infer(share_outputs=True).to_tuple()
                return [results[i] if i in fixed else out.copy() for i, out in enumerate(outputs)]

        return run


class _Blocks:
    """Room for results, in one piece that is used again once nothing refers to it.

    Many small pieces fragment the heap, and on a virtual machine fresh memory can cost half as
    much time as encoding the photo.
    """

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._edges = [0, *accumulate(map(prod, shapes))]
        self._spare: deque[Array] = deque(maxlen=1)

    def take(self) -> list[Array]:
        room = self._spare.pop() if self._spare else np.empty(self._edges[-1], np.float32)
        block = np.frombuffer(room.data, np.float32)  # its views keep it alive, not `room`
        weakref.finalize(block, self._spare.append, room)
        spans = zip(pairwise(self._edges), self._shapes, strict=True)
        return [block[start:end].reshape(shape) for (start, end), shape in spans]


@cache
def _core() -> Any:
    return ov.Core()


def _constant(value: torch.Tensor | float) -> Value:
    return op.constant(np.asarray(value, np.float32))


def _bytes(x: Value) -> Value:
    """Rounded to the whole numbers from 0 to 255."""
    low, high = _constant(0), _constant(255)
    return op.fake_quantize(x, low, high, low, high, 256)


def _stored(whole: torch.Tensor, steps: torch.Tensor) -> Value:
    """OpenVINO keeps each graph's weights beside its own repacking, so graphs share equal ones."""
    numbers = whole.numpy().astype(np.int8)
    shared = _WEIGHTS.setdefault(hash(numbers.tobytes()), numbers).reshape(whole.shape)
    return op.convert(op.constant(shared, shared_memory=True), np.float32) * _constant(steps)


def _rounded(matrix: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Whole numbers up to `limit`, and each row's step."""
    steps = torch.maximum(matrix.amax(-1, True), -matrix.amin(-1, True)).clamp(min=1e-8) / limit
    return (matrix / steps).round_(), steps


class GraphOps:
    def __init__(self, weights: Weights, ranges: Ranges, usable: Usable) -> None:
        self._weights = weights
        self._usable = usable
        self._ranges = ranges
        self._images: dict[Value, Value] = {}  # (B, N, D) -> the same as (B, D, 1, N)
        self.calibrated = False
        self.group = GROUP  # the largest that divides every width so far

    def linear(self, x: Value, *names: str) -> Value:
        matrix, bias = self._weights.linear(names)
        seen = self._ranges.get(names[0])
        kinds: Sequence[Product]
        if seen is not None:
            self.calibrated = True
            kinds = ANY_SIZE if x.get_output_partial_shape(0).is_dynamic else ONE_SIZE
        else:  # over a photo's many tokens, unpacking would cost more than fp32
            kinds = [Product.GROUPED] if self.calibrated else IN_GROUPS
        kind = next(filter(self._usable, kinds), None)
        if kind is None:
            return op.matmul(x, _constant(matrix), False, True) + _constant(bias)
        if seen is not None:
            return self._calibrated_linear(x, matrix, bias, seen.float(), kind)
        self.group = gcd(self.group, matrix.shape[1])
        whole, steps = _rounded(matrix.unflatten(1, (-1, self.group)), 127)
        unpacked = op.reshape(_stored(whole, steps), list(matrix.shape), False)
        return op.matmul(x, unpacked, False, True) + _constant(bias)

    def _calibrated_linear(
        self, x: Value, matrix: torch.Tensor, bias: torch.Tensor, seen: torch.Tensor, kind: Product
    ) -> Value:
        """Centre and even out the input's channels, then multiply in int8."""
        low, mean, high = seen
        centre, reach = (low + high) / 2, ((high - low) / 2).clamp(min=1e-3)
        scale = reach**SMOOTHING / matrix.abs().amax(0).clamp(min=1e-4) ** (1 - SMOOTHING)
        step = scale * (reach / scale).max() / 127.5
        zero = centre - 127.5 * step
        whole, steps = _rounded(matrix * step, 63 if kind in SEVEN_BITS else 127)
        # The bias undoes the centring, and cancels the weights' rounding error at the mean input.
        bias = bias + matrix @ mean - whole @ ((mean - zero) / step) * steps[:, 0]

        def in_steps(x: Value, *shape: int) -> Value:
            return _bytes(
                x * _constant(1 / step.view(shape)) + _constant(-(zero / step).view(shape))
            )

        if kind is Product.MATMUL_8:
            return op.matmul(in_steps(x, -1), _stored(whole, steps), False, True) + _constant(bias)
        if x in self._images:
            image = in_steps(self._images[x], 1, -1, 1, 1)
        else:
            image = op.transpose(op.unsqueeze(in_steps(x, -1), 1), [0, 3, 1, 2])
        kernel = _stored(whole[..., None, None], steps[..., None, None])
        product = op.convolution(image, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        return self._tokens(product + _constant(bias.view(1, -1, 1, 1)))

    def _tokens(self, image: Value) -> Value:
        """The image is remembered, so that what follows a convolution can be fused into it."""
        x = op.squeeze(op.transpose(image, [0, 2, 3, 1]), 1)
        self._images[x] = image
        return x

    def _vector(self, name: str) -> Value:
        return _constant(self._weights[name])

    def norm(self, x: Value, name: str, eps: float) -> Value:
        unit = op.mvn(x, op.constant([-1]), True, eps, "inside_sqrt")
        return unit * self._vector(f"{name}.weight") + self._vector(f"{name}.bias")

    def rms_norm(self, x: Value, name: str, eps: float) -> Value:
        power = op.reduce_mean(op.power(x, _constant(2)), op.constant([-1]), True)
        inverse = op.power(op.sqrt(power + _constant(eps)), _constant(-1))
        return self._vector(f"{name}.weight") * (x * inverse)

    def activate(self, x: Value, kind: Activation) -> Value:
        if x in self._images:
            return self._tokens(self.activate(self._images[x], kind))
        if kind in ("quick_gelu", "silu"):
            return op.swish(x, _constant(1.702 if kind == "quick_gelu" else 1))
        return op.gelu(x, "tanh" if kind == "gelu_tanh" else "erf")

    def attend(self, q: Value, k: Value, v: Value, bias: Value = None) -> Value:
        # Spelt out, this is fused into a faster kernel than the ready-made attention node gets.
        width = q.get_output_partial_shape(0)[3].get_length()
        scores = op.matmul(q * _constant(width**-0.5), k, False, True)
        return op.matmul(op.softmax(scores if bias is None else scores + bias, 3), v, False, False)

    def reshape(self, x: Value, *shape: int) -> Value:
        return op.reshape(x, list(shape), True)

    def swap(self, x: Value) -> Value:
        return op.transpose(x, [0, 2, 1, 3])

    def split(self, x: Value, *widths: int) -> Sequence[Value]:
        parts = op.variadic_split(x, -1, list(widths)).outputs()
        return [
            op.convert(part, np.float32) for part in parts
        ]  # outputs cannot multiply; nodes can

    def join(self, parts: Sequence[Value], axis: int) -> Value:
        return op.concat(list(parts), axis)

    def rows(self, x: Value, index: Value) -> Value:
        return op.gather(x, index, 1)

    def softmax(self, x: Value) -> Value:
        return op.softmax(x, -1)

    def greatest(self, x: Value) -> Sequence[Value]:
        return list(op.topk(x, 1, -1, "max", "none").outputs())

"""The operations as nodes of an OpenVINO graph with int8 weights.

A layer with calibrated input ranges (the photo encoders, which are bound by arithmetic) multiplies
in int8 with fixed scales. Any other (the text models, which are bound by memory) is scaled as it
runs, by groups of each token's channels. Neither scale depends on what else is in a batch.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from math import gcd

import numpy as np
import torch

from convqa.runtime.ops import Activation, Ranges, Value, Weights
from convqa.runtime.quiet_openvino import op

SMOOTHING = 0.7  # SmoothQuant's α: how much of an input channel's range moves into the weights
GROUP = 128  # channels that share a scale; one for a whole row nearly doubles the error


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

Usable = Callable[[Product], bool]


def _constant(value: torch.Tensor | float) -> Value:
    return op.constant(np.asarray(value, np.float32))


def _bytes(x: Value) -> Value:
    """Rounded to the whole numbers from 0 to 255."""
    low, high = _constant(0), _constant(255)
    return op.fake_quantize(x, low, high, low, high, 256)


def _stored(whole: torch.Tensor, steps: torch.Tensor) -> Value:
    return op.convert(op.constant(whole.numpy().astype(np.int8)), np.float32) * _constant(steps)


def _rounded(matrix: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Whole numbers up to `limit`, and each row's step."""
    steps = torch.maximum(matrix.amax(-1, True), -matrix.amin(-1, True)).clamp(min=1e-8) / limit
    return (matrix / steps).round_(), steps


class GraphOps:
    def __init__(self, weights: Weights, ranges: Ranges, usable: Usable) -> None:
        self._weights = weights
        self._usable = usable
        self._ranges = ranges
        self._seen: dict[Value, torch.Tensor | None] = {}  # layers on one input share its ranges
        self._images: dict[Value, Value] = {}  # (B, N, D) -> the same as (B, D, 1, N)
        self.calibrated = False
        self.group = GROUP  # the largest that divides every width so far

    def linear(self, x: Value, *names: str) -> Value:
        matrix, bias = self._weights.linear(names)
        seen = self._seen.setdefault(x, self._ranges.get(names[0]))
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

    def attend(
        self, q: Value, k: Value, v: Value, bias: Value = None, scale: float | None = None
    ) -> Value:
        # Spelt out, this is fused into a faster kernel than the ready-made attention node gets.
        width = q.get_output_partial_shape(0)[3].get_length()
        scores = op.matmul(q * _constant(scale or width**-0.5), k, False, True)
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

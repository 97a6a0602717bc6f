"""The reference path: torch in fp32, on the CPU or a GPU."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor

from convqa.runtime.ops import Activation, Array, Compiled, Network, Shape, Weights

# oneDNN is asked too, so that ONEDNN_MAX_CPU_ISA can turn it off.
HAS_BF16 = bool(
    torch.cpu.get_capabilities().get("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
)


class TorchBackend:
    def __init__(self, device: str = "cpu") -> None:
        self.device = device

    def compile(self, network: Network, weights: Weights, inputs: Sequence[Shape]) -> Compiled:
        ops = self.ops(weights)

        @torch.inference_mode()
        def run(*arrays: Array) -> list[Array]:
            outputs = network(ops, *(torch.from_numpy(a).to(self.device) for a in arrays))
            return [output.cpu().numpy() for output in outputs]

        return run

    def ops(self, weights: Weights) -> "TorchOps":
        return TorchOps(weights, self.device)


class TorchOps:
    def __init__(self, weights: Weights, device: str) -> None:
        self._weights = weights
        self._device = device
        self._layers: dict[tuple[str, ...], list[Tensor]] = {}

    def _layer(self, *names: str) -> list[Tensor]:
        if names not in self._layers:
            self._layers[names] = [t.to(self._device) for t in self._weights.linear(names)]
        return self._layers[names]

    def _vector(self, name: str) -> Tensor:
        return self._weights[name].to(self._device)

    def linear(self, x: Tensor, *names: str) -> Tensor:
        return F.linear(x, *self._layer(*names))

    def norm(self, x: Tensor, name: str, eps: float) -> Tensor:
        gain, shift = self._vector(f"{name}.weight"), self._vector(f"{name}.bias")
        return F.layer_norm(x, x.shape[-1:], gain, shift, eps)

    def rms_norm(self, x: Tensor, name: str, eps: float) -> Tensor:
        return F.rms_norm(x, x.shape[-1:], self._vector(f"{name}.weight"), eps)

    def activate(self, x: Tensor, kind: Activation) -> Tensor:
        if kind == "quick_gelu":
            return x * torch.sigmoid(1.702 * x)
        if kind == "silu":
            return F.silu(x)
        return F.gelu(x, approximate="tanh" if kind == "gelu_tanh" else "none")

    def attend(
        self,
        q: Tensor,
        k: Tensor,
        v: Tensor,
        bias: Tensor | None = None,
        scale: float | None = None,
    ) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, bias, scale=scale)

    def reshape(self, x: Tensor, *shape: int) -> Tensor:
        return x.reshape([size or x.shape[axis] for axis, size in enumerate(shape)])

    def swap(self, x: Tensor) -> Tensor:
        return x.transpose(1, 2)

    def split(self, x: Tensor, *widths: int) -> Sequence[Tensor]:
        return torch.split(x, list(widths), dim=-1)

    def join(self, parts: Sequence[Tensor], axis: int) -> Tensor:
        return torch.cat(list(parts), axis)

    def rows(self, x: Tensor, index: Tensor) -> Tensor:
        return x[:, index]

    def softmax(self, x: Tensor) -> Tensor:
        return x.softmax(-1)

    def greatest(self, x: Tensor) -> Sequence[Tensor]:
        return x.topk(1)

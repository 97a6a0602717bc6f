"""The pre-norm transformer that BLIP, OWL-ViT and SmolVLM all see photos with."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from convqa.runtime.ops import Activation, Array, Ops, Value, self_attention

WIDTH = 768
LAYERS = 12
CLIP_COLOURS = ((0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711))


@dataclass(frozen=True)
class Transformer:
    prefix: str
    activation: Activation
    eps: float = 1e-5
    width: int = WIDTH
    projections: tuple[str, ...] = ("q_proj", "k_proj", "v_proj")
    output: str = "out_proj"

    def __call__(self, ops: Ops, x: Value, bias: Value = None) -> Value:
        for index in range(LAYERS):
            layer = f"{self.prefix}.encoder.layers.{index}"
            names = [f"{layer}.self_attn.{name}" for name in self.projections]
            normed = ops.norm(x, f"{layer}.layer_norm1", self.eps)
            mixed = self_attention(ops, normed, names, self.width, bias)
            x = x + ops.linear(mixed, f"{layer}.self_attn.{self.output}")
            wide = ops.linear(ops.norm(x, f"{layer}.layer_norm2", self.eps), f"{layer}.mlp.fc1")
            x = x + ops.linear(ops.activate(wide, self.activation), f"{layer}.mlp.fc2")
        return x

    def embed(self, ops: Ops, patches: Value) -> Value:
        return ops.linear(patches, f"{self.prefix}.embeddings.patch_embedding")


def patches(
    image: Image.Image, patch: int, colours: tuple[tuple[float, ...], ...] = CLIP_COLOURS
) -> Array:
    """(1, N, 3·patch²), row by row, less the mean and over the deviation in `colours`."""
    mean, deviation = (np.array(c, np.float32)[:, None] * 255 for c in colours)
    cells = np.asarray(image).reshape(image.height // patch, patch, -1, patch, 3)
    pixels = cells.transpose(0, 2, 4, 1, 3).reshape(-1, 3, patch * patch).astype(np.float32)
    pixels -= mean
    pixels /= deviation
    return pixels.reshape(1, -1, 3 * patch * patch)

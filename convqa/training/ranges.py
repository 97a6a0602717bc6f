"""Calibration for the int8 path: the range of every photo-encoder layer's input."""

import re
from collections import defaultdict
from collections.abc import Sequence

import torch
from PIL import Image
from tqdm import tqdm

from convqa.models.blip import Blip
from convqa.models.owl import Owl
from convqa.models.smolvlm import SmolVlm
from convqa.runtime.ops import Weights
from convqa.runtime.torch_backend import TorchBackend, TorchOps

# BLIP's layers that fixed scales round badly: the first, whose error every other one magnifies, and
# those whose inputs have rare huge values.
DELICATE = re.compile(r"vision_model.*\.(patch_embedding|(0|[5-9]|1[01])\.mlp\.fc2)")


def _summary(lows: torch.Tensor, values: torch.Tensor, highs: torch.Tensor) -> torch.Tensor:
    return torch.stack([lows.amin(0), values.mean(0), highs.amax(0)])


class _Recording(TorchBackend):
    def __init__(self) -> None:
        super().__init__()
        self.seen: dict[str, list[torch.Tensor]] = defaultdict(list)

    def ops(self, weights: Weights) -> TorchOps:
        seen = self.seen

        class RecordingOps(TorchOps):
            def linear(self, x: torch.Tensor, *names: str) -> torch.Tensor:
                seen[names[0]].append(_summary(x[0], x[0], x[0]))
                return super().linear(x, *names)

        return RecordingOps(weights, self.device)


def measure_ranges(images: Sequence[Image.Image]) -> dict[str, torch.Tensor]:
    backend = _Recording()
    encoders = Blip(backend).encode_images, Owl(backend).encode_image, SmolVlm(backend).encode_image
    for image in tqdm(images, "ranges"):
        for encode in encoders:
            encode(image)
    ranges = {name: _summary(*torch.stack(each, 1)) for name, each in backend.seen.items()}
    return {name: each for name, each in ranges.items() if not DELICATE.fullmatch(name)}

"""Calibration for the int8 path: the range of every photo-encoder layer's input."""

import re
from collections import defaultdict
from collections.abc import Sequence

import torch
from PIL import Image
from tqdm import tqdm

from convqa.perception.blip import Blip
from convqa.perception.ops import Weights
from convqa.perception.owl import Owl
from convqa.perception.plain import PlainRuntime, TorchOps
from convqa.perception.smolvlm import SmolVlm

# BLIP's layers that fixed scales round badly: the first, whose error every other one magnifies, and
# those whose inputs have rare huge values.
DELICATE = re.compile(r"vision_model.*\.(patch_embedding|(0|[5-9]|1[01])\.mlp\.fc2)")


def _summary(lows: torch.Tensor, values: torch.Tensor, highs: torch.Tensor) -> torch.Tensor:
    return torch.stack([lows.amin(0), values.mean(0), highs.amax(0)])


class _Recording(PlainRuntime):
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
    runtime = _Recording()
    for kind in (Blip, Owl, SmolVlm):
        model = kind(runtime)
        for image in tqdm(images, f"{kind.__name__} ranges"):
            model.see(image)
    ranges = {name: _summary(*torch.stack(each, 1)) for name, each in runtime.seen.items()}
    return {name: each for name, each in ranges.items() if not DELICATE.fullmatch(name)}

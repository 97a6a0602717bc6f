"""The trained parts on disk: `config.json` and one safetensors file for each part."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, TypeVar

import torch.nn.functional as F  # noqa: N812
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from convqa.awcf.model import Config
from convqa.errors import ModelError
from convqa.evidence import Judges

# Inside the package once installed, and beside it in a checkout.
SHIPPED = next(
    folder / "checkpoints" for folder in Path(__file__).parents if (folder / "checkpoints").is_dir()
)
Module = TypeVar("Module", bound=nn.Module)


class Thresholds(BaseModel, frozen=True, extra="forbid"):
    """`convqa train` chooses each. The defaults stand where the data cannot."""

    sure: float = 0.8  # above this A-WCF answers without the decoder
    ask: float = 0.5  # Tr
    absent: float = 1.0  # above this a premise is called false


class Settings(BaseModel, frozen=True, extra="forbid"):
    format: Literal[1, 2, 3] = 3
    awcf: Config
    thresholds: Thresholds = Thresholds()
    answers: tuple[str, ...]  # A-WCF's classes
    attribute_words: tuple[str, ...] = ()  # the word predictor's classes
    usual_words: tuple[str, ...] = ()  # for the speller, commonest first


# For each older format, what the next one did to a judge: the inputs kept, and how many were added.
INPUT_CHANGES = {
    1: {"gate.region": ([*range(6), *range(8, 14)], 1), "absent": ([*range(4)], 5)},
    2: {"gate.region": ([*range(12)], 2)},
}


def _migrated(judges: dict[str, Tensor], version: int) -> dict[str, Tensor]:
    """An input that was dropped stands at its mean, and one that was added gets no weight. The
    sifter and the judge of reading depend on frozen models alone, so the shipped ones serve."""
    if version not in INPUT_CHANGES:
        return judges
    for judge, (kept, added) in INPUT_CHANGES[version].items():
        for part in ("mean", "spread", "straight.weight", "bent.0.weight"):
            name = f"{judge}.{part}"
            judges[name] = F.pad(judges[name][..., kept], (0, added), value=part == "spread")
    return Checkpoint().tensors("judges") | _migrated(judges, version + 1)


class Checkpoint:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder

    def settings(self) -> Settings:
        try:
            return Settings.model_validate_json((self.folder / "config.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise ModelError(f"{self.folder} is not a convqa checkpoint: {error}") from error

    def has(self, part: str) -> bool:
        return self._path(part).exists()

    def tensors(self, part: str) -> dict[str, Tensor]:
        try:
            return {name: value.float() for name, value in load_file(self._path(part)).items()}
        except (OSError, SafetensorError) as error:
            raise ModelError(f"Cannot read {self._path(part)}: {error}") from error

    def load(self, part: str, module: Module) -> Module:
        module.load_state_dict(self.tensors(part))
        return module.eval().requires_grad_(False)

    def judges(self) -> Judges:
        judges = Judges()
        judges.load_state_dict(_migrated(self.tensors("judges"), self.settings().format))
        return judges.eval().requires_grad_(False)

    def save(self, part: str, tensors: Mapping[str, Tensor]) -> None:
        """In half precision, which keeps each file under the 10 MB that a Space takes."""
        self.folder.mkdir(parents=True, exist_ok=True)
        save_file(
            {name: t.detach().half().contiguous() for name, t in tensors.items()}, self._path(part)
        )

    def save_settings(self, settings: Settings) -> None:
        (self.folder / "config.json").write_text(settings.model_dump_json() + "\n", "utf-8")

    def _path(self, part: str) -> Path:
        return self.folder / f"{part}.safetensors"

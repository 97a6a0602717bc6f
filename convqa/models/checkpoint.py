"""The trained parts on disk: `config.json` and one safetensors file for each part."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from convqa.awcf.model import Config
from convqa.errors import ModelError

# Inside the package once installed, and beside it in a checkout.
SHIPPED = next(
    folder / "checkpoints" for folder in Path(__file__).parents if (folder / "checkpoints").is_dir()
)


class Thresholds(BaseModel, frozen=True, extra="forbid"):
    """`convqa train` chooses each. The defaults stand where the data cannot."""

    sure: float = 0.8  # above this A-WCF answers without the decoder
    ask: float = 0.5  # Tr
    absent: float = 1.0  # above this a premise is called false


class Settings(BaseModel, frozen=True, extra="forbid"):
    format: Literal[3, 4] = 4
    awcf: Config
    thresholds: Thresholds = Thresholds()
    answers: tuple[str, ...]  # A-WCF's classes
    attribute_words: tuple[str, ...] = ()  # the word predictor's classes
    usual_words: tuple[str, ...] = ()  # for the speller, commonest first


# What format 3 called a part, and the starts of its tensors' names.
FORMAT_3_PARTS = {"calibration": "judges"}
FORMAT_3_TENSORS = {
    "see.": "image.",
    "hear.": "question.",
    "sifter.judge.": "nms.score.",
    "sifter.": "nms.",
}
# Format 3 lacks these, or has them for other frozen models. They depend on no other part.
FORMAT_3_SHIPPED = ("language", "ranges", "router", "verifier")
RETIRED_TENSORS = ("read.", "transcript.")  # calibrated SmolVLM's transcripts


def _renamed(name: str) -> str:
    old = next((start for start in FORMAT_3_TENSORS if name.startswith(start)), "")
    return FORMAT_3_TENSORS.get(old, "") + name.removeprefix(old)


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
        path = self._path(part)
        # In training, the first parts are read before there are any settings.
        is_begun = path.exists() and not (self.folder / "config.json").exists()
        if not is_begun and self.settings().format == 3:
            path = self._path(FORMAT_3_PARTS.get(part, part))
            if part in FORMAT_3_SHIPPED:
                path = SHIPPED / path.name
        try:
            return {
                _renamed(name): value.float()
                for name, value in load_file(path).items()
                if not name.startswith(RETIRED_TENSORS)
            }
        except (OSError, SafetensorError) as error:
            raise ModelError(f"Cannot read {path}: {error}") from error

    def load[Module: nn.Module](self, part: str, module: Module) -> Module:
        module.load_state_dict(self.tensors(part))
        return module.eval().requires_grad_(False)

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

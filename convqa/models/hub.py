"""The one table of pretrained models, and their download."""

from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

from convqa.errors import ModelError


@dataclass(frozen=True)
class Pretrained:
    repo: str
    revision: str
    files: tuple[str, ...]

    def folder(self) -> Path:
        """Where the files are. The first call downloads them, with progress shown.

        The revision is a commit, so a cached file is found without asking the network.
        """
        try:
            paths = [hf_hub_download(self.repo, f, revision=self.revision) for f in self.files]
        except Exception as error:
            raise ModelError(
                f"Could not download {self.repo} ({type(error).__name__}). Check the connection "
                "to huggingface.co and the free disk space, then run `convqa download`."
            ) from error
        return Path(paths[0]).parent


BLIP = Pretrained(
    "Salesforce/blip-vqa-base",
    "787b3d35d57e49572baabd22884b3d5a05acf072",
    ("model.safetensors", "tokenizer.json"),
)
OWL = Pretrained(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    ("model.safetensors", "vocab.json", "merges.txt"),
)
SMOLVLM = Pretrained(
    "HuggingFaceTB/SmolVLM-256M-Instruct",
    "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    ("model.safetensors", "tokenizer.json"),
)
T5 = Pretrained(
    "google/flan-t5-base",
    "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    ("model.safetensors", "config.json", "spiece.model"),
)
MODELS = (BLIP, OWL, SMOLVLM, T5)

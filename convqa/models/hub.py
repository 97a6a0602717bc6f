"""The one table of pretrained models, and their download."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import constants, hf_hub_download

from convqa.errors import ModelError

# The environment can set any timeout, but the hub's client cannot connect with one of over 24 days.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


@dataclass(frozen=True)
class Pretrained:
    repo: str
    revision: str
    files: tuple[str, ...]
    sizes: tuple[int, ...] = ()  # of `files`, in bytes: the hub's client trusts any cached file

    def folder(self) -> Path:
        """Where the files are. The first call downloads them, with progress shown.

        The revision is a commit, so a cached file is found without asking the network.
        """
        for name in self.files:
            path = self._fetch(name)
            if self._is_cut_off(name, path):
                raise ModelError(
                    f"The file {path} of {self.repo} is cut off. "
                    "Run `convqa download` to fetch it again."
                )
        return path.parent

    def mend(self) -> None:
        """Download each file that is missing or cut off."""
        for name in self.files:
            path = self._fetch(name)
            if self._is_cut_off(name, path):
                self._fetch(name, replacing=path)

    def _is_cut_off(self, name: str, path: Path) -> bool:
        return path.stat().st_size < dict(zip(self.files, self.sizes, strict=False)).get(name, 1)

    def _fetch(self, name: str, replacing: Path | None = None) -> Path:
        again = replacing is not None
        try:
            if replacing:  # in a cache without links, older clients would leave it in place
                replacing.unlink()
            return Path(
                hf_hub_download(self.repo, name, revision=self.revision, force_download=again)
            )
        except Exception as error:
            raise ModelError(
                f"Could not download {self.repo} ({type(error).__name__}). Check the connection "
                "to huggingface.co and the free disk space, then run `convqa download`."
            ) from error


BLIP = Pretrained(
    "Salesforce/blip-vqa-base",
    "787b3d35d57e49572baabd22884b3d5a05acf072",
    ("model.safetensors", "tokenizer.json"),
    (1_538_800_584, 711_396),
)
OWL = Pretrained(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    ("model.safetensors", "vocab.json", "merges.txt"),
    (612_983_940, 1_059_962, 524_619),
)
SMOLVLM = Pretrained(
    "HuggingFaceTB/SmolVLM-500M-Instruct",
    "753c1752602b5e739af7a7fa6947a635051897a3",
    ("model.safetensors", "tokenizer.json"),
    (1_015_025_832, 3_548_256),
)
T5 = Pretrained(
    "google/flan-t5-base",
    "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    ("model.safetensors", "config.json", "spiece.model"),
    (990_345_061, 1_404, 791_656),
)
MINILM = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ("model.safetensors", "tokenizer.json"),
    (90_868_376, 466_247),
)
MODELS = (MINILM, BLIP, OWL, SMOLVLM, T5)


def download() -> Iterator[tuple[str, Path]]:
    """Each model's repository and folder, once all its files are there and whole."""
    for model in MODELS:
        model.mend()
        yield model.repo, model.folder()

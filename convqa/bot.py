"""The models, loaded once. A bot holds nobody's conversation and is safe across threads."""

import os
from pathlib import Path

import torch

from convqa.answering import Answerer
from convqa.awcf.model import AWCF
from convqa.chat import Chat, checked_threshold
from convqa.checkpoint import SHIPPED, Checkpoint
from convqa.dialogue.spelling import Speller
from convqa.explain.teller import Teller
from convqa.perception.blip import Blip
from convqa.perception.ops import Runtime
from convqa.perception.photo import Photo, PhotoSource, open_photo
from convqa.perception.plain import PlainRuntime
from convqa.reader import PhotoReader
from convqa.regions import Finder


def runtime_for(checkpoint: Checkpoint, plain: bool = False) -> Runtime:
    # ZeroGPU reports CUDA to a process that may not use it.
    if torch.cuda.is_available() and not os.environ.get("SPACES_ZERO_GPU"):
        return PlainRuntime("cuda")
    if plain:
        return PlainRuntime()
    from convqa.perception.tuned import TunedRuntime  # imports OpenVINO

    # On a Space the machine's cores are not all ours; CPU_CORES says how many are.
    if cores := os.environ.get("CPU_CORES"):
        torch.set_num_threads(max(int(float(cores)), 1))
    return TunedRuntime(checkpoint.tensors("ranges"), torch.get_num_threads())


class Bot:
    def __init__(
        self, checkpoint: Checkpoint, runtime: Runtime, threshold: float | None = None
    ) -> None:
        self.settings = checkpoint.settings()
        self.threshold = checked_threshold(
            self.settings.thresholds.ask if threshold is None else threshold
        )
        self.judges = checkpoint.judges()
        awcf = checkpoint.load("awcf", AWCF(self.settings.awcf))
        self.answerer = Answerer(Blip(runtime), awcf, self.judges.right, self.settings)
        self.finder = Finder(runtime, self.judges.sifter)
        self.teller = Teller(runtime, self.answerer, checkpoint, self.settings)
        self.speller = Speller(self.settings.usual_words)

    @classmethod
    def load(
        cls,
        threshold: float | None = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
        plain: bool = False,
    ) -> "Bot":
        """`threshold` is Tr. `plain` takes the fp32 reference path instead of the int8 one."""
        files = Checkpoint(Path(checkpoint or SHIPPED))
        return cls(files, runtime_for(files, plain), threshold)

    def chat(self, photo: PhotoSource | Photo | None = None, *, asks: bool = True) -> Chat:
        """A new conversation. With `asks` off, it lists the readings instead of asking."""
        opened = photo if photo is None or isinstance(photo, Photo) else open_photo(photo)
        return Chat(self, opened, self.threshold, asks)

    def forget(self) -> None:
        """Drop every photo and reading kept in memory. They are made again on need."""
        self.answerer.forget()
        self.finder.forget()
        self.teller.forget()

    def reader(self, photo: Photo) -> PhotoReader:
        absent = self.settings.thresholds.absent
        return PhotoReader(photo, self.answerer, self.finder, self.judges, absent)

"""The models, loaded once. A bot holds nobody's conversation and is safe across threads."""

import os
from pathlib import Path

import torch

from convqa.answering.awcf_answerer import AwcfAnswerer
from convqa.answering.calibration import Calibration
from convqa.answering.vision import PhotoVision
from convqa.answering.writer import Writer
from convqa.awcf.model import AWCF
from convqa.chat import Chat, checked_threshold
from convqa.dialogue.dispatch import Responder
from convqa.explain.teller import Teller
from convqa.language.spelling import Speller
from convqa.models.blip import Blip
from convqa.models.checkpoint import SHIPPED, Checkpoint
from convqa.photo import Photo, PhotoSource, open_photo
from convqa.runtime.ops import Backend
from convqa.runtime.torch_backend import TorchBackend
from convqa.scene.detector import Detector


def backend_for(checkpoint: Checkpoint, plain: bool = False) -> Backend:
    # ZeroGPU reports CUDA to a process that may not use it.
    if torch.cuda.is_available() and not os.environ.get("SPACES_ZERO_GPU"):
        return TorchBackend("cuda")
    if plain:
        return TorchBackend()
    from convqa.runtime.openvino_backend import OpenVinoBackend  # imports OpenVINO

    # On a Space the machine's cores are not all ours; CPU_CORES says how many are.
    if cores := os.environ.get("CPU_CORES"):
        torch.set_num_threads(max(int(float(cores)), 1))
    return OpenVinoBackend(checkpoint.tensors("ranges"), torch.get_num_threads())


class Bot:
    def __init__(
        self, checkpoint: Checkpoint, backend: Backend, threshold: float | None = None
    ) -> None:
        self.settings = checkpoint.settings()
        self.threshold = checked_threshold(
            self.settings.thresholds.ask if threshold is None else threshold
        )
        self.calibration = checkpoint.load("calibration", Calibration())
        awcf = checkpoint.load("awcf", AWCF(self.settings.awcf))
        self.answerer = AwcfAnswerer(Blip(backend), awcf, self.calibration.right, self.settings)
        self.detector = Detector(backend, self.calibration.nms)
        self.writer = Writer(backend)
        self.teller = Teller(self.answerer, self.writer, checkpoint, self.settings)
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
        return cls(files, backend_for(files, plain), threshold)

    def chat(self, photo: PhotoSource | Photo | None = None, *, asks: bool = True) -> Chat:
        """A new conversation. With `asks` off, it lists the readings instead of asking."""
        opened = photo if photo is None or isinstance(photo, Photo) else open_photo(photo)
        return Chat(self.speller, self._dialogue, opened, self.threshold, asks)

    def forget(self) -> None:
        """Drop every photo and reading kept in memory. They are made again on need."""
        self.answerer.forget()
        self.detector.forget()
        self.writer.forget()
        self.teller.forget()

    def vision(self, photo: Photo) -> PhotoVision:
        absent = self.settings.thresholds.absent
        return PhotoVision(
            photo, self.answerer, self.writer, self.detector, self.calibration, absent
        )

    def _dialogue(self, photo: Photo, threshold: float, asks: bool) -> Responder:
        return Responder(self.vision(photo), self.teller, threshold, asks)

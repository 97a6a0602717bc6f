"""The models, loaded once. A bot holds nobody's conversation and is safe across threads."""

import os
from functools import partial
from pathlib import Path

from convqa.answering.awcf_answerer import AwcfAnswerer
from convqa.answering.calibration import Calibration
from convqa.answering.describer import Describer
from convqa.answering.reader import PhotoReader
from convqa.answering.routing import Router
from convqa.answering.text_answerer import TextAnswerer
from convqa.answering.vision import PhotoVision
from convqa.answering.writer import Writer
from convqa.awcf.model import AWCF
from convqa.chat import Chat, checked_threshold
from convqa.dialogue.dispatch import Dialogue
from convqa.dialogue.manager import Manager
from convqa.explain.explainer import PhotoExplainer
from convqa.explain.teller import Teller
from convqa.language import nouns
from convqa.language.model import LanguageModel
from convqa.models.blip import Blip
from convqa.models.checkpoint import SHIPPED, Checkpoint
from convqa.photo import Photo, PhotoSource, open_photo
from convqa.runtime.device import backend_for
from convqa.runtime.ops import Backend
from convqa.scene.detector import Detector
from convqa.scene.ocr import Ocr
from convqa.scene.verifier import Verifier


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
        self.router = checkpoint.load("router", Router(self.settings.awcf.inputs))
        self.answerer = AwcfAnswerer(
            Blip(backend), awcf, self.calibration.right, self.router.shift, self.settings
        )
        self.verifier = checkpoint.load("verifier", Verifier())
        self.detector = Detector(backend, self.calibration.nms, self.verifier)
        self.writer = Writer(backend)
        self.ocr = Ocr()
        self.second = TextAnswerer(self.writer, self.ocr)
        self.teller = Teller(
            self.answerer, self.writer, self.detector, self.ocr, backend, checkpoint, self.settings
        )
        self.language = LanguageModel(
            backend, checkpoint.tensors("language"), self.settings.usual_words
        )

    @classmethod
    def load(
        cls,
        threshold: float | None = None,
        *,
        checkpoint: str | os.PathLike[str] | None = None,
        plain: bool = False,
        device: str = "cpu",
    ) -> "Bot":
        """`threshold` is Tr. `plain` takes the fp32 reference path instead of the int8 one.

        `device` is "cpu", "cuda" or "mps". A GPU always takes the fp32 path.
        """
        files = Checkpoint(Path(checkpoint or SHIPPED))
        return cls(files, backend_for(files, plain, device), threshold)

    def chat(self, photo: PhotoSource | Photo | None = None, *, asks: bool = True) -> Chat:
        """A new conversation. With `asks` off, it lists the readings instead of asking."""
        opened = photo if photo is None or isinstance(photo, Photo) else open_photo(photo)
        return Chat(self.dialogue, opened, self.threshold, asks)

    def forget(self) -> None:
        """Drop every photo and reading kept in memory. They are made again on need."""
        self.language.forget()
        self.answerer.forget()
        self.detector.forget()
        self.writer.forget()
        self.ocr.forget()
        self.second.forget()
        self.teller.forget()

    def vision(self, photo: Photo) -> PhotoVision:
        absent = self.settings.thresholds.absent
        return PhotoVision(photo, self.answerer, self.detector, self.calibration, absent)

    def reader(self, photo: Photo) -> PhotoReader:
        things = frozenset({*self.settings.attribute_words, *nouns.PEOPLE, *nouns.ANIMALS})
        describer = Describer(self.writer, self.ocr, self.answerer, things)
        return PhotoReader(self.vision(photo), self.ocr, self.second, describer, self.router)

    def dialogue(self, photo: Photo, threshold: float, asks: bool) -> Dialogue:
        manager = Manager(self.vision(photo), self.reader(photo), threshold, asks)
        explainer = partial(PhotoExplainer, photo, self.teller)
        return Dialogue(self.language, manager, explainer)

"""The models behind explanations, descriptions and reading. Each loads on first need."""

from collections.abc import Iterator

import torch

from convqa.answering import Answerer
from convqa.awcf.grid import pooled
from convqa.checkpoint import Checkpoint, Settings
from convqa.explain.reasoner import Reasoner, prompt
from convqa.explain.telling import Telling
from convqa.explain.words import photo_features, word_predictor
from convqa.geometry import Box
from convqa.memo import Memo, once
from convqa.perception.ops import Array, Runtime
from convqa.perception.photo import Photo
from convqa.perception.smolvlm import SmolVlm

CAPTION = ("Write a short caption for this image.", 32, "A")  # request, most tokens, opening
DESCRIBE = ("Describe this image in one or two sentences.", 100)  # request, characters
DESCRIBE_FULLY = ("Describe this image in detail.", 500)
SPARE_TOKENS = 60  # to finish a sentence with
READ_LIMIT, READ_OPENING = 64, 'The text says "'
KEPT = 256  # results of each kind; the largest is 150 kB


class Teller:
    def __init__(
        self, runtime: Runtime, answerer: Answerer, checkpoint: Checkpoint, settings: Settings
    ) -> None:
        self._answerer = answerer
        self._words = settings.attribute_words
        self._predictor = once(lambda: checkpoint.load("words", word_predictor(len(self._words))))
        self._writer = once(lambda: SmolVlm(runtime))
        self.reasoner = once(lambda: Reasoner(checkpoint.tensors("reasoner")))
        self._seen = Memo[Array](KEPT)
        self._tellings = Memo[Telling](KEPT)
        self._reasoned = Memo[tuple[str, float]](KEPT)

    def tell(self, photo: Photo, frame: Box) -> Telling:
        def make() -> Telling:
            tokens = self._answerer.see(photo, frame)[0].tokens
            features = photo_features(
                torch.from_numpy(tokens[0]), torch.from_numpy(pooled(tokens[1:]))
            )
            return Telling(self.attributes(features), self.caption(photo, frame))

        return self._tellings.get((photo.key, frame), make)

    @torch.inference_mode()
    def attributes(self, features: torch.Tensor) -> dict[str, float]:
        chances, order = self._predictor()(features[None])[0].sigmoid().sort(descending=True)
        return {self._words[i]: p for i, p in zip(order.tolist(), chances.tolist(), strict=True)}

    def caption(self, photo: Photo, frame: Box) -> str:
        text = ""
        for text in self._write(photo, frame, *CAPTION):
            if text.endswith("."):
                break
        return text

    def describe(self, photo: Photo, frame: Box, fully: bool) -> Iterator[str]:
        """The text as it grows. It stops at the first end of a sentence past its length."""
        request, length = DESCRIBE_FULLY if fully else DESCRIBE
        for text in self._write(photo, frame, request, length // 4 + SPARE_TOKENS):
            yield text
            if len(text) > length and text.endswith("."):
                return

    def read(self, photo: Photo, frame: Box, request: str) -> Iterator[str]:
        """The words in the photo, as they come."""
        for text in self._write(photo, frame, request, READ_LIMIT, READ_OPENING):
            words, closed, _ = text.removeprefix(READ_OPENING).partition('"')
            yield words.strip().rstrip(".,")
            if closed:
                return

    def reason(self, question: str, telling: Telling) -> tuple[str, float]:
        text = prompt(question, telling)
        return self._reasoned.get(text, lambda: self.reasoner().answer([text])[0])

    def _write(
        self, photo: Photo, frame: Box, request: str, limit: int, opening: str = ""
    ) -> Iterator[str]:
        seen = self._seen.get((photo.key, frame), lambda: self._writer().see(photo.crop(frame)))
        return self._writer().write(seen, request, limit, opening)

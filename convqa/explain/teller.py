"""The models behind explanations, descriptions and reading. Each loads on first need."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from convqa.answering import Answerer
from convqa.answers import Written, spelt
from convqa.awcf.grid import pooled
from convqa.checkpoint import Checkpoint, Settings
from convqa.explain.details import detailed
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
WORTH_TELLING = 0.12  # the decoder's least chance for a detail but a count; chosen on `dev`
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
        self._reasoned = Memo[Written](KEPT)

    def forget(self) -> None:
        for memo in (self._seen, self._tellings, self._reasoned):
            memo.clear()

    def tell(self, photo: Photo, frame: Box) -> Telling:
        return self._tellings.get(
            (photo.key, frame), lambda: self.told(photo, frame, self.caption(photo, frame))
        )

    def told(self, photo: Photo, frame: Box, sentence: str) -> Telling:
        """The words, and a caption that goes on from `sentence`."""
        blip, (sight, _) = self._answerer.blip, self._answerer.see(photo, (frame,))
        summary, cells = sight.tokens[0, 0], pooled(sight.tokens[:, 1:])[0]
        told = Telling(self.attributes(photo_features(torch.tensor(summary), torch.tensor(cells))))

        def answer(questions: Sequence[str]) -> list[str]:
            states = blip.read(sight, list(map(blip.tokenize, questions)))
            written = blip.write([each[0] for each in states])
            return [
                spelt(w.text) * (w.probability > WORTH_TELLING or w.text.isdigit()) for w in written
            ]

        return replace(told, caption=detailed(sentence, told.words, answer))

    @torch.inference_mode()
    def attributes(self, features: torch.Tensor) -> dict[str, float]:
        chances, order = self._predictor()(features[None])[0].sigmoid().sort(descending=True)
        return {self._words[i]: p for i, p in zip(order.tolist(), chances.tolist(), strict=True)}

    def caption(self, photo: Photo, frame: Box) -> str:
        text = ""
        for written in self._write(photo, frame, *CAPTION):
            if (text := written.text).endswith("."):
                break
        return text

    def describe(self, photo: Photo, frame: Box, fully: bool) -> Iterator[str]:
        """The text as it grows. It stops at the first end of a sentence past its length."""
        request, length = DESCRIBE_FULLY if fully else DESCRIBE
        for written in self._write(photo, frame, request, length // 4 + SPARE_TOKENS):
            yield (text := written.text)
            if len(text) > length and text.endswith("."):
                return

    def read(self, photo: Photo, frame: Box, request: str) -> Iterator[Written]:
        """The words in the photo, as they come."""
        for written in self._write(photo, frame, request, READ_LIMIT, READ_OPENING):
            words, closed, _ = written.text.removeprefix(READ_OPENING).partition('"')
            yield replace(written, text=words.strip().rstrip(".,"))
            if closed:
                return

    def reason(self, question: str, telling: Telling) -> Written:
        if given := telling.outright(question):
            return Written(given, 1)  # the person's own answer; there is nothing to reason out
        text = prompt(question, telling)
        return self._reasoned.get(text, lambda: self.reasoner().answer([text])[0])

    def _write(
        self, photo: Photo, frame: Box, request: str, limit: int, opening: str = ""
    ) -> Iterator[Written]:
        seen = self._seen.get((photo.key, frame), lambda: self._writer().see(photo.crop(frame)))
        return self._writer().write(seen, request, limit, opening)

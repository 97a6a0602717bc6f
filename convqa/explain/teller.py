"""The models behind explanations. Each loads on first need."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from convqa.answering.awcf_answerer import AwcfAnswerer
from convqa.answering.writer import Writer
from convqa.answers import Generation, spelt
from convqa.awcf.grid import pooled
from convqa.explain.details import detailed
from convqa.explain.reasoner import Reasoner, prompt
from convqa.explain.telling import Telling
from convqa.explain.words import photo_features, word_predictor
from convqa.geometry import Box
from convqa.models.checkpoint import Checkpoint, Settings
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once

WORTH_TELLING = 0.12  # the decoder's least chance for a detail but a count; chosen on `dev`
KEPT = 256  # results of each kind


class Teller:
    def __init__(
        self, answerer: AwcfAnswerer, writer: Writer, checkpoint: Checkpoint, settings: Settings
    ) -> None:
        self._answerer = answerer
        self._words = settings.attribute_words
        self._predictor = once(lambda: checkpoint.load("words", word_predictor(len(self._words))))
        self._writer = writer
        self.reasoner = once(lambda: Reasoner(checkpoint.tensors("reasoner")))
        self._tellings = Cache[Telling](KEPT)
        self._reasoned = Cache[Generation](KEPT)

    def forget(self) -> None:
        self._tellings.clear()
        self._reasoned.clear()

    def tell(self, photo: Photo, frame: Box) -> Telling:
        return self._tellings.get(
            (photo.key, frame), lambda: self.told(photo, frame, self._writer.caption(photo, frame))
        )

    def told(self, photo: Photo, frame: Box, sentence: str) -> Telling:
        """The words, and a caption that goes on from `sentence`."""
        blip, (encoding, _) = self._answerer.blip, self._answerer.encode(photo, (frame,))
        summary, cells = encoding.tokens[0, 0], pooled(encoding.tokens[:, 1:])[0]
        told = Telling(self.attributes(photo_features(torch.tensor(summary), torch.tensor(cells))))

        def answer(questions: Sequence[str]) -> list[str]:
            states = blip.encode_questions(encoding, list(map(blip.tokenize, questions)))
            written = blip.generate([each[0] for each in states])
            return [
                spelt(w.text) * (w.probability > WORTH_TELLING or w.text.isdigit()) for w in written
            ]

        return replace(told, caption=detailed(sentence, told.words, answer))

    @torch.inference_mode()
    def attributes(self, features: torch.Tensor) -> dict[str, float]:
        probs, order = self._predictor()(features[None])[0].sigmoid().sort(descending=True)
        return {self._words[i]: p for i, p in zip(order.tolist(), probs.tolist(), strict=True)}

    def reason(self, question: str, telling: Telling) -> Generation:
        if given := telling.outright(question):
            return Generation(given, 1)  # the person's own answer; there is nothing to reason out
        text = prompt(question, telling)
        return self._reasoned.get(text, lambda: self.reasoner().answer([text])[0])

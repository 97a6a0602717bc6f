"""One question about one view of a photo: BLIP reads it, A-WCF answers, the decoder stands by."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import entr
from torch import Tensor

from convqa.answers import spelt
from convqa.awcf.context import ImageFeatures
from convqa.awcf.gate import Judge
from convqa.awcf.grid import POOL, coverage, pooled
from convqa.awcf.model import AWCF, Understanding
from convqa.checkpoint import Settings
from convqa.dialogue.reading import Answer
from convqa.evidence import AnswerEvidence, logit
from convqa.geometry import WHOLE, Box
from convqa.memo import Memo, once
from convqa.perception.blip import GRID, Blip, Sight, Written
from convqa.perception.ops import Array
from convqa.perception.photo import Photo

KEPT_VIEWS = 6  # about 45 MB each: a photo and its four regions fit
KEPT_LOOKS = 512  # about 40 kB each
DRAFTS = 3  # of A-WCF's answers that the decoder checks in its first pass
OUTSIDE = -1.5  # the attention bias beyond a pinned region; chosen on `dev`
RUNNER_UP = 0.05  # the least chance worth naming


@contextmanager
def _quietly() -> Iterator[None]:
    """Torch on one thread. A-WCF is too small to gain from more, and torch's idle threads go on
    spinning on the cores that BLIP needs next."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(threads)


@dataclass(frozen=True)
class View:
    """What is encoded, and the part of it that is pinned. Both are fractions of the photo."""

    frame: Box = WHOLE
    pin: Box | None = None

    def bias(self, n: int) -> Array:
        """(1, n·n): 0 for cells at least half inside the pin, down to OUTSIDE for those beyond it."""
        inside = coverage(self.pin.within(self.frame) if self.pin else WHOLE, n)
        return np.asarray(OUTSIDE * (1 - np.minimum(2 * inside, 1))[None])


@dataclass(frozen=True, eq=False)
class Look:
    """A question read against a view: all that does not depend on γ5."""

    understood: Understanding
    chances: Tensor  # A-WCF's softmax at the learned γ5
    written: Callable[[], Written]  # the decoder's answer, made on first need


def answer_evidence(
    chances: Tensor, given: str, index: int, written: float | None
) -> AnswerEvidence:
    return AnswerEvidence(
        best=logit(float(chances.max())),
        given=logit(float(chances[index])),
        entropy=float(entr(chances.numpy()).sum()),
        decoded=written is not None,
        written=written or 0,
        yes_no=given in ("yes", "no"),
        number=given.isdigit(),
    )


class Answerer:
    """Each reading runs by itself, so nothing beside it can change its rounding or its answer."""

    def __init__(self, blip: Blip, awcf: AWCF, right: Judge, settings: Settings) -> None:
        self.blip = blip
        self.awcf = awcf
        self.answers = settings.answers
        self._right = right
        self._sure = settings.thresholds.sure
        self._index = {answer: index for index, answer in enumerate(self.answers)}
        self._views = Memo[tuple[Sight, ImageFeatures]](KEPT_VIEWS)
        self._looks = Memo[Look](KEPT_LOOKS)

    def see(self, photo: Photo, frame: Box = WHOLE) -> tuple[Sight, ImageFeatures]:
        def encode() -> tuple[Sight, ImageFeatures]:
            sight = self.blip.see(photo.crop(frame))
            with _quietly():
                return sight, self.awcf.see(torch.from_numpy(pooled(sight.tokens[1:]))[None])

        return self._views.get((photo.key, frame), encode)

    def look(self, photo: Photo, question: str, view: View) -> Look:
        tokens = self.blip.tokenize(question)
        if known := self._looks.known((photo.key, tokens, view)):
            return known
        sight, image = self.see(photo, view.frame)
        (states,) = self.blip.read(sight, [tokens], view.pin and view.bias(GRID))
        with _quietly():
            heard = self.awcf.hear(torch.from_numpy(states)[None], torch.tensor([len(states)]))
            bias = torch.from_numpy(view.bias(GRID // POOL)) if view.pin else 0
            understood = self.awcf.understand(image, heard, bias)
            chances = self._chances(understood, float(self.awcf.gamma5()))
        drafts = [self.answers[index] for index in chances.topk(DRAFTS).indices]
        look = Look(understood, chances, once(lambda: self.blip.write([states], [drafts])[0]))
        return self._looks.keep((photo.key, tokens, view), look)

    def answer(self, look: Look, gamma5: float | None = None) -> Answer:
        """At the learned γ5 unless given one."""
        chances = look.chances if gamma5 is None else self._chances(look.understood, gamma5)
        text, evidence = self.decide(chances, look.written)
        confidence = self._right.chance(evidence)
        # What is left of the confidence is shared as A-WCF shares what is left of its softmax.
        share = (1 - confidence) / max(1 - float(chances[self._index.get(text, 0)]), 1e-6)
        others = [
            (self.answers[index], min(float(chance) * share, confidence))
            for chance, index in zip(*chances.topk(4), strict=True)
            if self.answers[index] not in ("", text) and chance * share > RUNNER_UP
        ]
        return Answer(text, confidence, "decoder" if evidence.decoded else "a-wcf", tuple(others))

    def decide(self, chances: Tensor, written: Callable[[], Written]) -> tuple[str, AnswerEvidence]:
        best = int(chances[1:].argmax()) + 1  # class 0 is every answer outside the vocabulary
        if chances[best] > self._sure:
            return self.answers[best], answer_evidence(chances, self.answers[best], best, None)
        text = spelt(written().text) or self.answers[best]
        return text, answer_evidence(chances, text, self._index.get(text, 0), written().probability)

    def yes_logit(self, look: Look) -> float:
        yes, no = (float(look.chances[self._index[word]]) for word in ("yes", "no"))
        return logit(yes / (yes + no + 1e-12))

    def word_weights(self, look: Look, question: str) -> tuple[tuple[str, float], ...]:
        """β, summed over the pieces of each word."""
        encoding = self.blip.tokenizer.encode(question)
        weights: dict[int, float] = {}
        for word, weight in zip(
            encoding.word_ids, look.understood.question.beta[0].tolist(), strict=True
        ):
            if word is not None:
                weights[word] = weights.get(word, 0) + weight
        spans = (encoding.word_to_chars(word) or (0, 0) for word in weights)
        return tuple(zip((question[a:b] for a, b in spans), weights.values(), strict=True))

    @_quietly()
    def _chances(self, understood: Understanding, gamma5: float) -> Tensor:
        chances: Tensor = self.awcf(understood, gamma5)[0].softmax(-1)
        return chances

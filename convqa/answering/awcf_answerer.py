"""The quick answerer: BLIP encodes, A-WCF answers, and BLIP's decoder stands by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from math import isqrt
from typing import Self

import numpy as np
import torch
from scipy.special import entr
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from convqa.answering.calibration import AnswerEvidence, logit
from convqa.answering.domain_shift import DomainShift
from convqa.answering.protocol import View
from convqa.answers import Generation, spelt
from convqa.awcf.context import ImageFeatures
from convqa.awcf.gate import Calibrator
from convqa.awcf.grid import POOL, coverage, pooled
from convqa.awcf.model import AWCF, Understanding
from convqa.dialogue.protocols import Answer
from convqa.geometry import WHOLE, Box
from convqa.models.blip import GRID, Blip, ImageEncoding
from convqa.models.checkpoint import Settings
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Array
from convqa.runtime.threads import single_threaded

KEPT_PATCHES = 3300  # about 80 kB each: a photo, its coarse regions and three close ones
KEPT_PREDICTIONS = 512  # about 40 kB each
DRAFTS = 3  # of A-WCF's answers that the decoder checks in its first pass
OUTSIDE = -1.5  # the attention bias beyond a pinned region; chosen on `dev`
# In a joint answer: A-WCF's weight beside the decoder's 1, and the least probability it can give. On `dev`.
OWN_WEIGHT, OWN_FLOOR = 0.3, 0.002
SURE_OF_YES_OR_NO = 0.7  # on `dev` the decoder then always says the same
RUNNER_UP = 0.05  # the least probability worth naming
YES_NO = ("yes", "no")

Encoded = tuple[ImageEncoding, ImageFeatures]


def _bias(view: View, n: int) -> Array:
    """(n·n,): 0 for cells at least half inside the pin, down to OUTSIDE for those beyond it."""
    inside = coverage(view.pin.within(view.frame) if view.pin else WHOLE, n)
    return np.asarray(OUTSIDE * (1 - np.minimum(2 * inside, 1)))


def _nth(write: Callable[[], list[Generation]], place: int) -> Generation:
    return write()[place]


def answer_evidence(probs: Tensor, given: str, index: int, written: float | None) -> AnswerEvidence:
    return AnswerEvidence(
        best=logit(float(probs.max())),
        given=logit(float(probs[index])),
        entropy=float(entr(probs.numpy()).sum()),
        decoded=written is not None,
        written=written or 0,
        yes_no=given in YES_NO,
        number=given.isdigit(),
    )


@dataclass(frozen=True, eq=False)
class AwcfPrediction:
    """All that does not depend on γ5."""

    answerer: "AwcfAnswerer"
    question: str
    view: View
    understood: Understanding
    features: Array  # frozen BLIP's alone, so that the router outlasts a retraining of A-WCF
    probs: Tensor  # A-WCF's softmax at the learned γ5
    written: Callable[[], Generation]  # the decoder's answer, made on first need
    checked: Callable[[tuple[str, ...]], Array]  # the decoder's probability of each of some answers

    @property
    def top_prob(self) -> float:
        return float(self.probs.max())

    @property
    def attention(self) -> Array:
        """α12"""
        alpha = self.understood.alpha[0].numpy()
        return alpha.reshape(isqrt(len(alpha)), -1)

    @property
    def word_weights(self) -> tuple[tuple[str, float], ...]:
        """β, summed over the pieces of each word."""
        encoding = self.answerer.blip.tokenizer.encode(self.question)
        beta = self.understood.question.beta[0, : len(encoding)].tolist()  # a batch pads it
        weights: dict[int, float] = {}
        for word, weight in zip(encoding.word_ids, beta, strict=True):
            if word is not None:
                weights[word] = weights.get(word, 0) + weight
        spans = (encoding.word_to_chars(word) or (0, 0) for word in weights)
        return tuple(zip((self.question[a:b] for a, b in spans), weights.values(), strict=True))

    def prob(self, answer: str) -> float:
        index = self.answerer.index(answer)
        return float(self.probs[index]) if index else 0.0

    def distance(self, other: Self) -> float:
        return float((self.probs - other.probs).abs().sum() / 2)

    def answer(self, gamma5: float | None = None) -> Answer:
        probs = self._at(gamma5)
        return self.answerer.calibrated(
            probs, *self.answerer.decide(probs, self.written), self.features
        )

    def jointly(
        self, others: Sequence[Self] = (), gamma5: float | None = None, choices: Sequence[str] = ()
    ) -> tuple[Self, Answer, float]:
        """Without `choices`, of all that either model proposes in any of the predictions."""
        model, together = self.answerer, (self, *others)
        proposed = (text for k in together for text in (k.written().text, *model.drafts(k.probs)))
        texts = tuple(choices or dict.fromkeys(filter(None, map(spelt, proposed))))
        probs = torch.stack([each._at(gamma5) for each in together])
        classes = np.array([model.index(spelt(text)) for text in texts])
        own = probs.numpy()[:, classes] * (classes > 0)
        decoded = np.stack([each.checked(texts) for each in together])
        best = (decoded * (own + OWN_FLOOR) ** OWN_WEIGHT).prod(0).argmax()
        place = int(decoded[:, best].argmax())
        text, index, prob = texts[best], classes[best], float(decoded[place, best])
        alone = index > 0 and model.is_sure(probs[place], index)
        evidence = answer_evidence(probs[place], text, index, None if alone else prob)
        look = together[place]
        return look, model.calibrated(probs[place], text, evidence, look.features), prob

    def _at(self, gamma5: float | None) -> Tensor:
        return self.probs if gamma5 is None else self.answerer.softmax(self.understood, gamma5)[0]


class AwcfAnswerer:
    """What is computed together is rounded together, so it is cached together. A caller always
    groups the same things, and nothing that was asked before or by others can change an answer."""

    def __init__(
        self, blip: Blip, awcf: AWCF, right: Calibrator, shift: DomainShift, settings: Settings
    ) -> None:
        self.blip = blip
        self.awcf = awcf
        self.answers = settings.answers
        self.gamma5 = float(awcf.gamma5())
        self._right = right
        self._shift = shift
        self._sure = settings.thresholds.sure
        self._index = {answer: index for index, answer in enumerate(self.answers)}
        self._views = Cache[Encoded](KEPT_PATCHES, lambda each: each[0].tokens[..., 0].size)
        self._predictions = Cache[list[list[AwcfPrediction]]](
            KEPT_PREDICTIONS, lambda rows: sum(map(len, rows))
        )

    def prepare(self, photo: Photo) -> None:
        self.encode(photo)

    def forget(self) -> None:
        self._views.clear()
        self._predictions.clear()

    def encode(self, photo: Photo, frames: tuple[Box, ...] = (WHOLE,), grid: int = GRID) -> Encoded:
        def encoded() -> Encoded:
            encoding = self.blip.encode_images(*map(photo.crop, frames), grid=grid)
            with single_threaded():
                return encoding, self.awcf.image(torch.from_numpy(pooled(encoding.tokens[:, 1:])))

        return self._views.get((photo.key, frames, grid), encoded)

    def predict(
        self, photo: Photo, questions: Sequence[str], views: Sequence[View], grid: int | None = None
    ) -> list[list[AwcfPrediction]]:
        """All in one pass."""
        grid = grid or GRID
        key = photo.key, tuple(questions), tuple(views), grid
        if known := self._predictions.known(key):
            return known
        tokens = tuple(map(self.blip.tokenize, questions))
        encoding, image = self.encode(photo, tuple(view.frame for view in views), grid)
        bias = np.stack([_bias(view, grid) for view in views])
        states = self.blip.encode_questions(encoding, tokens, bias)
        rows = [torch.from_numpy(row) for each in states for row in each]
        bias = np.stack([_bias(view, grid // POOL) for view in views] * len(tokens))
        with single_threaded():
            lengths = torch.tensor(list(map(len, rows)))
            asked = self.awcf.question(pad_sequence(rows, True), lengths)
            image = ImageFeatures._make(torch.cat([part] * len(tokens)) for part in image)
            understood = self.awcf.understand(image, asked, torch.from_numpy(bias))
            probs = self.softmax(understood, self.gamma5)
        drafts = list(map(self.drafts, probs))
        predictions = []
        for index, each in enumerate(states):
            own = range(index * len(views), (index + 1) * len(views))
            write = once(partial(self.blip.generate, list(each), [drafts[row] for row in own]))
            predictions.append([
                AwcfPrediction(
                    self,
                    questions[index],
                    views[place],
                    understood.row(row),
                    np.concatenate([each[place].mean(0), encoding.tokens[place, 0]]),
                    probs[row],
                    partial(_nth, write, place),
                    cache(partial(self.blip.probs, each[place])),
                )
                for place, row in enumerate(own)
            ])  # fmt: skip
        return self._predictions.keep(key, predictions)

    def index(self, answer: str) -> int:
        """Class 0 is every answer outside the vocabulary."""
        return self._index.get(answer, 0)

    def decide(
        self, probs: Tensor, written: Callable[[], Generation]
    ) -> tuple[str, AnswerEvidence]:
        """A-WCF's answer if it is sure, and else the decoder's."""
        best = int(probs[1:].argmax()) + 1
        if self.is_sure(probs, best):
            return self.answers[best], answer_evidence(probs, self.answers[best], best, None)
        text = spelt(written().text) or self.answers[best]
        return text, answer_evidence(probs, text, self.index(text), written().probability)

    def calibrated(
        self, probs: Tensor, text: str, evidence: AnswerEvidence, features: Array
    ) -> Answer:
        confidence = self._shift.adjusted(self._right.prob(evidence), features)
        # What is left of the confidence is shared as A-WCF shares what is left of its softmax.
        share = (1 - confidence) / max(1 - float(probs[self.index(text)]), 1e-6)
        others = [
            (self.answers[index], min(float(prob) * share, confidence))
            for prob, index in zip(*probs.topk(4), strict=True)
            if self.answers[index] not in ("", text) and prob * share > RUNNER_UP
        ]
        return Answer(text, confidence, "decoder" if evidence.decoded else "a-wcf", tuple(others))

    def is_sure(self, probs: Tensor, index: int) -> bool:
        prob = float(probs[index])
        return prob > self._sure or (self.answers[index] in YES_NO and prob > SURE_OF_YES_OR_NO)

    def drafts(self, probs: Tensor) -> list[str]:
        return [self.answers[index] for index in probs.topk(DRAFTS).indices.tolist()]

    @single_threaded()
    def softmax(self, understood: Understanding, gamma5: float) -> Tensor:
        probs: Tensor = self.awcf(understood, gamma5).softmax(-1)
        return probs

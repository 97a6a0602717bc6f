"""Questions about views of a photo: BLIP reads them, A-WCF answers, the decoder stands by."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import entr
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from convqa.answers import Written, spelt
from convqa.awcf.context import ImageFeatures
from convqa.awcf.gate import Judge
from convqa.awcf.grid import POOL, coverage, pooled
from convqa.awcf.model import AWCF, Understanding
from convqa.checkpoint import Settings
from convqa.dialogue.reading import Answer
from convqa.evidence import AnswerEvidence, logit
from convqa.geometry import WHOLE, Box
from convqa.memo import Memo, once
from convqa.perception.blip import GRID, Blip, Sight
from convqa.perception.ops import Array
from convqa.perception.photo import Photo
from convqa.quiet import quietly

KEPT_PATCHES = 2900  # about 80 kB each: a photo, the glances at its regions and two close looks
KEPT_LOOKS = 512  # about 40 kB each
DRAFTS = 3  # of A-WCF's answers that the decoder checks in its first pass
OUTSIDE = -1.5  # the attention bias beyond a pinned region; chosen on `dev`
# In a joint answer: A-WCF's weight beside the decoder's 1, and the least chance it can give. On `dev`.
OWN_WEIGHT, OWN_FLOOR = 0.3, 0.002
SURE_OF_YES_OR_NO = 0.7  # on `dev` the decoder then always says the same
RUNNER_UP = 0.05  # the least chance worth naming
YES_NO = ("yes", "no")

Seen = tuple[Sight, ImageFeatures]


@dataclass(frozen=True)
class View:
    """What is encoded, and the part of it that is pinned. Both are fractions of the photo."""

    frame: Box = WHOLE
    pin: Box | None = None

    def bias(self, n: int) -> Array:
        """(n·n,): 0 for cells at least half inside the pin, down to OUTSIDE for those beyond it."""
        inside = coverage(self.pin.within(self.frame) if self.pin else WHOLE, n)
        return np.asarray(OUTSIDE * (1 - np.minimum(2 * inside, 1)))


@dataclass(frozen=True, eq=False)
class Look:
    """A question read against a view: all that does not depend on γ5."""

    question: str
    view: View
    understood: Understanding
    chances: Tensor  # A-WCF's softmax at the learned γ5
    written: Callable[[], Written]  # the decoder's answer, made on first need
    checked: Callable[[tuple[str, ...]], Array]  # the decoder's chance for each of some answers


class Verdict(NamedTuple):
    """An answer that several looks give together."""

    answer: Answer
    look: Look  # the one that bears it out best
    chance: float  # the decoder's, in that look


def _nth(write: Callable[[], list[Written]], place: int) -> Written:
    return write()[place]


def answer_evidence(
    chances: Tensor, given: str, index: int, written: float | None
) -> AnswerEvidence:
    return AnswerEvidence(
        best=logit(float(chances.max())),
        given=logit(float(chances[index])),
        entropy=float(entr(chances.numpy()).sum()),
        decoded=written is not None,
        written=written or 0,
        yes_no=given in YES_NO,
        number=given.isdigit(),
    )


class Answerer:
    """What is read together is rounded together, so it is remembered together. A caller always
    groups the same things, and nothing that was asked before or by others can change an answer."""

    def __init__(self, blip: Blip, awcf: AWCF, right: Judge, settings: Settings) -> None:
        self.blip = blip
        self.awcf = awcf
        self.answers = settings.answers
        self._right = right
        self._sure = settings.thresholds.sure
        self._index = {answer: index for index, answer in enumerate(self.answers)}
        self._views = Memo[Seen](KEPT_PATCHES, lambda seen: seen[0].tokens[..., 0].size)
        self._looks = Memo[list[list[Look]]](KEPT_LOOKS, lambda looks: sum(map(len, looks)))

    def forget(self) -> None:
        self._views.clear()
        self._looks.clear()

    def see(self, photo: Photo, frames: tuple[Box, ...] = (WHOLE,), grid: int = GRID) -> Seen:
        def encode() -> Seen:
            sight = self.blip.see(*map(photo.crop, frames), grid=grid)
            with quietly():
                return sight, self.awcf.see(torch.from_numpy(pooled(sight.tokens[:, 1:])))

        return self._views.get((photo.key, frames, grid), encode)

    def look(self, photo: Photo, question: str, view: View) -> Look:
        return self.looks(photo, [question], [view])[0][0]

    def looks(
        self, photo: Photo, questions: Sequence[str], views: Sequence[View], grid: int = GRID
    ) -> list[list[Look]]:
        """For each question, its look at each view, all in one pass."""
        if known := self._looks.known(key := (photo.key, tuple(questions), tuple(views), grid)):
            return known
        tokens = tuple(map(self.blip.tokenize, questions))
        sight, image = self.see(photo, tuple(view.frame for view in views), grid)
        states = self.blip.read(sight, tokens, np.stack([view.bias(grid) for view in views]))
        rows = [torch.from_numpy(row) for each in states for row in each]
        bias = torch.from_numpy(np.stack([view.bias(grid // POOL) for view in views] * len(tokens)))
        with quietly():
            heard = self.awcf.hear(pad_sequence(rows, True), torch.tensor(list(map(len, rows))))
            image = ImageFeatures._make(torch.cat([part] * len(tokens)) for part in image)
            understood = self.awcf.understand(image, heard, bias)
            chances = self._chances(understood, float(self.awcf.gamma5()))
        drafts = list(map(self._drafts, chances))
        looks = []
        for index, each in enumerate(states):
            own = range(index * len(views), (index + 1) * len(views))
            write = once(partial(self.blip.write, list(each), [drafts[row] for row in own]))
            looks.append([
                Look(
                    questions[index],
                    views[place],
                    understood.row(row),
                    chances[row],
                    partial(_nth, write, place),
                    cache(partial(self.blip.chances, each[place])),
                )
                for place, row in enumerate(own)
            ])  # fmt: skip
        return self._looks.keep(key, looks)

    def answer(self, look: Look, gamma5: float | None = None) -> Answer:
        """At the learned γ5 unless given one."""
        chances = self._at(look, gamma5)
        return self._judged(chances, *self.decide(chances, look.written))

    def jointly(self, looks: Sequence[Look], gamma5: float | None = None) -> Verdict:
        """Of all that either model proposes in any look, what both find likeliest over all."""
        proposed = (text for k in looks for text in (k.written().text, *self._drafts(k.chances)))
        texts = tuple(dict.fromkeys(filter(None, map(spelt, proposed))))
        chances = torch.stack([self._at(look, gamma5) for look in looks])
        classes = np.array([self._index.get(text, 0) for text in texts])
        own = chances.numpy()[:, classes] * (classes > 0)
        decoded = np.stack([look.checked(texts) for look in looks])
        best = (decoded * (own + OWN_FLOOR) ** OWN_WEIGHT).prod(0).argmax()
        place = int(decoded[:, best].argmax())
        text, index, chance = texts[best], classes[best], float(decoded[place, best])
        alone = index > 0 and self._is_sure(chances[place], index)
        evidence = answer_evidence(chances[place], text, index, None if alone else chance)
        return Verdict(self._judged(chances[place], text, evidence), looks[place], chance)

    def _judged(self, chances: Tensor, text: str, evidence: AnswerEvidence) -> Answer:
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
        if self._is_sure(chances, best):
            return self.answers[best], answer_evidence(chances, self.answers[best], best, None)
        text = spelt(written().text) or self.answers[best]
        return text, answer_evidence(chances, text, self._index.get(text, 0), written().probability)

    def yes_logit(self, look: Look) -> float:
        yes, no = (float(look.chances[self._index[word]]) for word in YES_NO)
        return logit(yes / (yes + no + 1e-12))

    def zero_logit(self, look: Look) -> float:
        return logit(float(look.chances[self._index.get("0", 0)]))

    def word_weights(self, look: Look) -> tuple[tuple[str, float], ...]:
        """β, summed over the pieces of each word."""
        encoding = self.blip.tokenizer.encode(look.question)
        weights: dict[int, float] = {}
        for word, weight in zip(
            encoding.word_ids, look.understood.question.beta[0].tolist(), strict=True
        ):
            if word is not None:
                weights[word] = weights.get(word, 0) + weight
        spans = (encoding.word_to_chars(word) or (0, 0) for word in weights)
        return tuple(zip((look.question[a:b] for a, b in spans), weights.values(), strict=True))

    def _is_sure(self, chances: Tensor, index: int) -> bool:
        chance = float(chances[index])
        return chance > self._sure or (self.answers[index] in YES_NO and chance > SURE_OF_YES_OR_NO)

    def _drafts(self, chances: Tensor) -> list[str]:
        return [self.answers[index] for index in chances.topk(DRAFTS).indices.tolist()]

    def _at(self, look: Look, gamma5: float | None) -> Tensor:
        return look.chances if gamma5 is None else self._chances(look.understood, gamma5)[0]

    @quietly()
    def _chances(self, understood: Understanding, gamma5: float) -> Tensor:
        chances: Tensor = self.awcf(understood, gamma5).softmax(-1)
        return chances

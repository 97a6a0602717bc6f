"""The dialogue's `Reader`, made of the real models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt, log

import torch

from convqa.answering import Answerer, Look, View
from convqa.awcf.grid import coverage
from convqa.dialogue.question import Question
from convqa.dialogue.reading import Point, Reading, Stress, Survey
from convqa.evidence import Judges, PhraseEvidence, PremiseEvidence, RegionEvidence, logit
from convqa.geometry import Box
from convqa.perception.photo import Photo
from convqa.regions import Finder, frame, with_article

ATTENTION_POWER = 0.25  # α12 settles on one thing, so it only nudges the order of candidates
# Both chosen on `dev`'s referring expressions.
DETECTOR_WEIGHT = 1.0  # of the detector's opinion of a description, beside BLIP's
STANDS_OUT = 0.5  # the lead in logits that settles which region is described


def _distance(a: Look, b: Look) -> float:
    return float((a.chances - b.chances).abs().sum() / 2)


@dataclass(frozen=True)
class PhotoReader:
    photo: Photo
    answerer: Answerer
    finder: Finder
    judges: Judges
    absent_above: float

    @property
    def size(self) -> tuple[int, int]:
        return self.photo.size

    def survey(self, question: Question) -> Survey:
        noun = question.subject.noun if question.subject else ""
        found = self.finder.find(self.photo, noun) if noun else {}
        whole = self.look(question, Stress())
        ranked = sorted(
            found, key=lambda b: -found[b] * self._attention(whole, b) ** ATTENTION_POWER
        )
        premise = self.premise_evidence(question)
        return Survey(
            tuple(ranked), bool(premise and self.judges.absent.chance(premise) > self.absent_above)
        )

    def weigh(self, question: Question, stress: Stress, points: Sequence[Point]) -> Reading:
        boxes = [point for point in points if isinstance(point, Box)]
        phrases = [point for point in points if isinstance(point, str)]
        rivals = {**self._under(question, stress, boxes), **self._under(question, stress, phrases)}
        with torch.inference_mode():
            gate = self.judges.gate(
                self.region_evidence(question, stress, boxes),
                self.phrase_evidence(question, stress, phrases),
            )
        reading = self.read(question, stress, float(self.answerer.awcf.gamma5(gate)))
        answers = tuple((point, self.answerer.answer(look)) for point, look in rivals.items())
        return replace(reading, rivals=answers)

    def read(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        look = self.look(question, stress)
        alpha = look.understood.alpha[0]
        return Reading(
            self.answerer.answer(look, gamma5),
            float(self.answerer.awcf.gamma5()) if gamma5 is None else gamma5,
            attention=tuple(map(tuple, alpha.reshape(isqrt(len(alpha)), -1).tolist())),
            view=self.view(question, stress).frame,
            words=self.answerer.word_weights(
                look, question.worded(stress.phrase, stress.box is not None)
            ),
        )

    def choose(self, description: str, boxes: Sequence[Box]) -> Box | None:
        fits = {box: self.fit(description, box, boxes) for box in boxes}
        best, *others = sorted(fits, key=lambda box: -fits[box])
        return best if not others or fits[best] - fits[others[0]] > STANDS_OUT else None

    def fit(self, description: str, box: Box, among: Sequence[Box]) -> float:
        close = View(frame(box, among, self.size, close=True), box)
        seen = self._yes(f"is this {with_article(description)}?", close)
        return seen + DETECTOR_WEIGHT * logit(self.finder.match(self.photo, description, box))

    def locate(self, x: float, y: float, noun: str) -> Box:
        return self.finder.at(self.photo, x, y, noun)

    def view(self, question: Question, stress: Stress) -> View:
        if stress.box is None:
            return View()
        return View(frame(stress.box, stress.among, self.size, question.is_about_looks), stress.box)

    def look(self, question: Question, stress: Stress) -> Look:
        text = question.worded(stress.phrase, stress.box is not None)
        return self.answerer.look(self.photo, text, self.view(question, stress))

    def premise_evidence(self, question: Question) -> PremiseEvidence | None:
        if not (noun := question.assumes):
            return None
        return PremiseEvidence(
            logit(float(self.finder.scores(self.photo, noun).max())),
            self._present(noun, View()),
            self._yes(f"can you see the {noun}?", View()),
            float(self.look(question, Stress()).chances.max()),
        )

    def region_evidence(
        self, question: Question, stress: Stress, boxes: Sequence[Box]
    ) -> RegionEvidence | None:
        """None when every region gives the same answer."""
        looks = self._under(question, stress, boxes)
        answers = {box: self.answerer.answer(look) for box, look in looks.items()}
        rival = next((b for b in boxes[1:] if answers[b].text != answers[boxes[0]].text), None)
        if rival is None or question.subject is None:
            return None
        noun, pair = question.subject.noun, (boxes[0], rival)
        whole = self.look(question, replace(stress, box=None))
        own, other = (set(answers[box].text.split()) - {"and"} for box in pair)
        return RegionEvidence._make([
            *(logit(self.finder.match(self.photo, noun, box)) for box in pair),
            *(log(box.area + 1e-4) for box in pair),
            *(log(self._attention(whole, box) + 1e-3) for box in pair),
            *(self._present(noun, self.view(question, stress.on(box))) for box in pair),
            *(answers[box].confidence for box in pair),
            _distance(*(looks[box] for box in pair)),
            len(own & other) / max(len(own | other), 1),
            boxes[0].iou(rival),
            self.answerer.answer(whole).confidence,
        ])  # fmt: skip

    def phrase_evidence(
        self, question: Question, stress: Stress, phrases: Sequence[str]
    ) -> PhraseEvidence | None:
        """None when every phrase gives the same answer."""
        looks = list(self._under(question, stress, phrases).values())
        answers = [self.answerer.answer(look) for look in looks]
        if len({answer.text for answer in answers}) < 2:
            return None
        return PhraseEvidence(answers[0].confidence, answers[1].confidence, _distance(*looks))

    def _under(
        self, question: Question, stress: Stress, points: Sequence[Point]
    ) -> dict[Point, Look]:
        """A lone candidate has no rival, so it is not read."""
        return {p: self.look(question, stress.on(p)) for p in points} if len(points) > 1 else {}

    def _yes(self, text: str, view: View) -> float:
        return self.answerer.yes_logit(self.answerer.look(self.photo, text, view))

    def _present(self, noun: str, view: View) -> float:
        return self._yes(f"is there {with_article(noun)}?", view)

    def _attention(self, look: Look, box: Box) -> float:
        alpha = look.understood.alpha[0].numpy()
        return float(alpha @ coverage(box, isqrt(len(alpha))))

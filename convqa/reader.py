"""The dialogue's `Reader`, made of the real models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import isqrt, log

import torch

from convqa.answering import Answerer, Look, View
from convqa.awcf.grid import coverage
from convqa.dialogue.question import Question, how_many
from convqa.dialogue.reading import Answer, Point, Reading, Stress, Survey
from convqa.evidence import Judges, PhraseEvidence, PremiseEvidence, RegionEvidence, logit
from convqa.geometry import WHOLE, Box
from convqa.perception.photo import Photo
from convqa.regions import CLOSE, WIDE, Finder, frame, with_article

ATTENTION_POWER = 0.25  # α12 settles on one thing, so it only nudges the order of candidates
# Both chosen on `dev`'s referring expressions.
DETECTOR_WEIGHT = 1.0  # of the detector's opinion of a description, beside BLIP's
STANDS_OUT = 0.5  # the lead in logits that settles which region is described
# Chosen on `train` and `dev`. In the whole photo BLIP follows a description well, and a place badly.
SURE_IN_PLACE = {"looks": 0.6, "place": 1.0}
SURE_OF_CROP, SURE_OF_GLANCE = 0.6, 0.85  # the decoder's chance; a confidence
WORTH_A_LOOK = 0.25  # of the likeliest region's prominence
STRONG_RIVAL = 0.5  # of a region's prominence. A weaker one is often false, and cuts off its scene
PLAINLY_THERE = 0.27  # a detector's score that 98% of absent things fall below
# Patches along the side of a glance. On `dev`, colours need few; what a thing does needs more.
GLANCE_AT_SCENE, GLANCE_AT_LOOKS, GLANCE_AT_MANY = 16, 12, 10

Readings = dict[Point, tuple[Look, Answer]]  # the likeliest first


def _distance(a: Look, b: Look) -> float:
    return float((a.chances - b.chances).abs().sum() / 2)


def phrase_evidence(readings: Readings) -> list[PhraseEvidence]:
    """Empty when the phrases give the same answer."""
    phrases = [each for point, each in readings.items() if isinstance(point, str)]
    if len({answer.text for _, answer in phrases}) < 2:
        return []
    (look, answer), (rival_look, rival) = phrases
    return [PhraseEvidence(answer.confidence, rival.confidence, _distance(look, rival_look))]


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

    def prepare(self) -> None:
        self.answerer.see(self.photo)
        self.finder.see(self.photo)

    def survey(self, question: Question) -> Survey:
        found = self._found(question)
        ranked = list(found)
        if len(ranked) > 1:
            whole = self.look(question, Stress())
            ranked.sort(key=lambda b: -found[b] * self._attention(whole, b) ** ATTENTION_POWER)
        premise = self.premise_evidence(question)
        return Survey(
            tuple(ranked), bool(premise and self.judges.absent.chance(premise) > self.absent_above)
        )

    def weigh(self, question: Question, stress: Stress, points: Sequence[Point]) -> Reading:
        readings = self.readings(question, stress, points)
        regions = self.region_evidence(question, stress, readings)
        with torch.inference_mode():
            gate = self.judges.gate(regions, phrase_evidence(readings))
        reading = self.read(question, stress, float(self.answerer.awcf.gamma5(gate)))
        return replace(reading, rivals=tuple((p, answer) for p, (_, answer) in readings.items()))

    def read(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        look, answer = self._final(question, stress, gamma5)
        alpha = look.understood.alpha[0]
        return Reading(
            answer,
            float(self.answerer.awcf.gamma5()) if gamma5 is None else gamma5,
            attention=tuple(map(tuple, alpha.reshape(isqrt(len(alpha)), -1).tolist())),
            view=look.view.frame,
            words=self.answerer.word_weights(look),
        )

    def choose(self, description: str, boxes: Sequence[Box]) -> Box | None:
        seen = self._glances(f"is this {with_article(description)}?", boxes, close=True)
        fits = {
            box: self.answerer.yes_logit(look)
            + DETECTOR_WEIGHT * logit(self.finder.match(self.photo, description, box))
            for box, look in seen.items()
        }
        best, *others = sorted(fits, key=lambda box: -fits[box])
        return best if not others or fits[best] - fits[others[0]] > STANDS_OUT else None

    def locate(self, x: float, y: float, noun: str) -> Box:
        return self.finder.at(self.photo, x, y, noun)

    def frame(self, question: Question, stress: Stress) -> Box:
        margin = CLOSE if question.is_about_looks else WIDE
        return frame(stress.box, stress.among, self.size, margin) if stress.box else WHOLE

    def look(self, question: Question, stress: Stress) -> Look:
        """At the whole photo, or the first look at a pinned region."""
        text = question.worded(stress.phrase, stress.box is not None)
        return self.answerer.look(self.photo, text, View(self.frame(question, stress), stress.box))

    def _final(
        self, question: Question, stress: Stress, gamma5: float | None = None
    ) -> tuple[Look, Answer]:
        """Words that picked a region are tried on the whole photo first, and the surer way stands."""
        if not stress.box:
            return self._answered(self.look(question, stress), gamma5)
        if not stress.picked_by or question.phrases:
            return self._closely(question, stress, gamma5)
        in_place = self.answerer.look(self.photo, question.worded(), View(pin=stress.box))
        confidence = self.answerer.answer(in_place).confidence
        if (
            confidence > SURE_IN_PLACE[stress.picked_by]
            or confidence >= self._closely(question, stress)[1].confidence
        ):
            return self._answered(in_place, gamma5)
        return self._closely(question, stress, gamma5)

    def _closely(
        self, question: Question, stress: Stress, gamma5: float | None = None
    ) -> tuple[Look, Answer]:
        """A region in its frame and, if that leaves doubt, also in a wide one that ignores weak rivals."""
        assert stress.box is not None
        box, found, looks = stress.box, self._found(question), [self.look(question, stress)]
        strong = [b for b in stress.among if found.get(b, 1) > STRONG_RIVAL * found.get(box, 0)]
        wide = View(frame(box, strong, self.size, WIDE), box)
        if wide != looks[0].view and self.answerer.jointly(looks).chance < SURE_OF_CROP:
            looks.append(self.answerer.look(self.photo, looks[0].question, wide))
        verdict = self.answerer.jointly(looks, gamma5)
        return verdict.look, verdict.answer

    def premise_evidence(self, question: Question) -> PremiseEvidence | None:
        """None when there is nothing to doubt."""
        if not (noun := question.assumes):
            return None
        scores = self.finder.scores(self.photo, noun)
        if scores[best := scores.argmax()] > PLAINLY_THERE:
            return None
        one, things = with_article(noun), self.finder.things(self.photo)
        checks = (f"is there {one}?", f"can you see the {noun}?", f"is this a photo of {one}?")
        *seen, (count,) = self.answerer.looks(self.photo, [*checks, how_many(noun)], [View()])
        present, visible, pictured = (self.answerer.yes_logit(look) for (look,) in seen)
        return PremiseEvidence(
            detected=logit(scores[best]),
            present=present,
            visible=visible,
            confidence=float(self.look(question, Stress()).chances.max()),
            pictured=pictured,
            zero=self.answerer.zero_logit(count),
            area=log(Box(*self.finder.see(self.photo).boxes[best]).area + 1e-4),
            anything_there=logit(things[best]),
            anything=logit(things.max()),
        )

    def region_evidence(
        self, question: Question, stress: Stress, readings: Readings
    ) -> list[RegionEvidence]:
        """On each region whose answer differs from the likeliest one's."""
        boxes = [point for point in readings if isinstance(point, Box)]
        rivals = [box for box in boxes if readings[box][1].text != readings[boxes[0]][1].text]
        if not rivals or question.subject is None:
            return []
        noun, whole = question.subject.noun, self.look(question, replace(stress, box=None))
        unpinned, found = self.answerer.answer(whole), self._found(question)

        def evidence(*pair: Box) -> RegionEvidence:
            looks, answers = zip(*(readings[box] for box in pair), strict=True)
            own, other = (set(answer.text.split()) - {"and"} for answer in answers)
            return RegionEvidence._make([
                *(logit(self.finder.match(self.photo, noun, box)) for box in pair),
                *(log(box.area + 1e-4) for box in pair),
                *(log(self._attention(whole, box) + 1e-3) for box in pair),
                *(answer.confidence for answer in answers),
                _distance(*looks),
                len(own & other) / max(len(own | other), 1),
                Box.iou(*pair),
                unpinned.confidence,
                *(log(found.get(box, 0) + 1e-4) for box in pair),
            ])  # fmt: skip

        return [evidence(boxes[0], rival) for rival in rivals]

    def readings(self, question: Question, stress: Stress, points: Sequence[Point]) -> Readings:
        """Under each of `points` that has a rival. Regions get a glance first, and phrases a look."""
        boxes = [point for point in points if isinstance(point, Box)]
        phrases = [point for point in points if isinstance(point, str)]
        readings = self._compared(question, stress, boxes) if len(boxes) > 1 else {}
        if len(phrases) > 1:
            readings |= {p: self._final(question, stress.on(p)) for p in phrases}
        return readings

    def _answered(self, look: Look, gamma5: float | None = None) -> tuple[Look, Answer]:
        return look, self.answerer.answer(look, gamma5)

    def _found(self, question: Question) -> dict[Box, float]:
        noun = question.subject.noun if question.subject else ""
        return self.finder.find(self.photo, noun) if noun else {}

    def _compared(self, question: Question, stress: Stress, boxes: list[Box]) -> Readings:
        """A glance at each. A glance takes silver for white, so where all agree, the two likeliest
        get a closer look if they are in doubt."""
        text, found = question.worded(stress.phrase, pinned=True), self._found(question)
        glances = self._glances(text, stress.among, question.is_about_looks)
        readings: Readings = {box: self._answered(glances[box]) for box in boxes}
        agree = len({answer.text for _, answer in readings.values()}) == 1
        first, second = (found.get(box, 0) for box in boxes[:2])
        if agree and second > WORTH_A_LOOK * first:
            for box in boxes[:2]:
                if readings[box][1].confidence < SURE_OF_GLANCE:
                    readings[box] = self._answered(self.look(question, stress.on(box)))
        return readings

    def _glances(self, text: str, boxes: Sequence[Box], close: bool) -> dict[Box, Look]:
        """All the regions at once, each on a small grid."""
        boxes = sorted(boxes)  # in any order, the same regions are encoded once
        views = [View(frame(box, boxes, self.size, CLOSE if close else WIDE), box) for box in boxes]
        near = GLANCE_AT_LOOKS if len(boxes) <= 2 else GLANCE_AT_MANY
        (looks,) = self.answerer.looks(
            self.photo, [text], views, near if close else GLANCE_AT_SCENE
        )
        return dict(zip(boxes, looks, strict=True))

    def _attention(self, look: Look, box: Box) -> float:
        alpha = look.understood.alpha[0].numpy()
        return float(alpha @ coverage(box, isqrt(len(alpha))))

"""The dialogue's `Vision`, made of the real models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import torch
from scipy.special import expit

from convqa.answering.calibration import (
    Calibration,
    PhraseEvidence,
    PremiseEvidence,
    RegionEvidence,
    logit,
)
from convqa.answering.protocol import Answerer, Prediction, View
from convqa.answering.writer import Writer
from convqa.awcf.grid import coverage
from convqa.dialogue.protocols import Answer, Point, Reading, Stress, Survey
from convqa.geometry import WHOLE, Box
from convqa.language.question import Question, how_many
from convqa.photo import Photo
from convqa.scene.detector import CLOSE, WIDE, Detector, frame, with_article

ATTENTION_POWER = 0.25  # α12 settles on one thing, so it only nudges the order of candidates
# Both chosen on `dev`'s referring expressions.
DETECTOR_WEIGHT = 1.0  # of the detector's opinion of a description, beside BLIP's
STANDS_OUT = 0.5  # the lead in logits that settles which region is described
# Chosen on `train` and `dev`. In the whole photo BLIP follows a description well, and a place badly.
SURE_IN_PLACE = {"looks": 0.6, "place": 1.0}
SURE_OF_CROP, SURE_OF_COARSE = 0.6, 0.85  # the decoder's chance; a confidence
WORTH_A_LOOK = 0.25  # of the likeliest region's prominence
STRONG_RIVAL = 0.5  # of a region's prominence. A weaker one is often false, and cuts off its scene
PLAINLY_THERE = 0.27  # a detector's score that 98% of absent things fall below
# Patches along the side of a glance. On `dev`, colours need few; what a thing does needs more.
COARSE_SCENE, COARSE_LOOKS, COARSE_MANY = 16, 12, 10

Readings = dict[Point, tuple[Prediction, Answer]]  # the likeliest first


def _yes_logit(prediction: Prediction) -> float:
    yes, no = prediction.prob("yes"), prediction.prob("no")
    return logit(yes / (yes + no + 1e-12))


def phrase_evidence(readings: Readings) -> list[PhraseEvidence]:
    """Empty when the phrases give the same answer."""
    phrases = [each for point, each in readings.items() if isinstance(point, str)]
    if len({answer.text for _, answer in phrases}) < 2:
        return []
    (look, answer), (rival_look, rival) = phrases
    return [PhraseEvidence(answer.confidence, rival.confidence, look.distance(rival_look))]


@dataclass(frozen=True)
class PhotoVision:
    photo: Photo
    answerer: Answerer
    writer: Writer
    detector: Detector
    calibration: Calibration
    absent_above: float

    @property
    def size(self) -> tuple[int, int]:
        return self.photo.size

    def prepare(self) -> None:
        self.answerer.prepare(self.photo)
        self.detector.proposals(self.photo)

    def survey(self, question: Question) -> Survey:
        found = self._found(question)
        ranked = list(found)
        if len(ranked) > 1:
            whole = self.predict(question, Stress())
            ranked.sort(key=lambda b: -found[b] * self._attention(whole, b) ** ATTENTION_POWER)
        premise = self.premise_evidence(question)
        return Survey(
            tuple(ranked),
            bool(premise and self.calibration.absent.prob(premise) > self.absent_above),
        )

    def weigh(self, question: Question, stress: Stress, points: Sequence[Point]) -> Reading:
        readings = self.readings(question, stress, points)
        regions = self.region_evidence(question, stress, readings)
        with torch.inference_mode():
            gate = self.calibration.gate(regions, phrase_evidence(readings))
        reading = self.read(
            question, stress, float(expit(logit(self.answerer.gamma5) + float(gate)))
        )
        return replace(reading, rivals=tuple((p, answer) for p, (_, answer) in readings.items()))

    def read(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        look, answer = self._final(question, stress, gamma5)
        if question.choices:
            _, answer, _ = look.jointly((), gamma5, question.choices)
        return Reading(
            answer,
            self.answerer.gamma5 if gamma5 is None else gamma5,
            attention=tuple(map(tuple, look.attention.tolist())),
            view=look.view.frame,
            words=look.word_weights,
        )

    def choose(self, description: str, boxes: Sequence[Box]) -> Box | None:
        seen = self._coarse(f"is this {with_article(description)}?", boxes, close=True)
        fits = {
            box: _yes_logit(look)
            + DETECTOR_WEIGHT * logit(self.detector.match(self.photo, description, box))
            for box, look in seen.items()
        }
        best, *others = sorted(fits, key=lambda box: -fits[box])
        return best if not others or fits[best] - fits[others[0]] > STANDS_OUT else None

    def locate(self, x: float, y: float, noun: str) -> Box:
        return self.detector.at(self.photo, x, y, noun)

    def frame(self, question: Question, stress: Stress) -> Box:
        margin = CLOSE if question.is_about_looks else WIDE
        return frame(stress.box, stress.among, self.size, margin) if stress.box else WHOLE

    def predict(self, question: Question, stress: Stress) -> Prediction:
        """At the whole photo, or the first look at a pinned region."""
        text = question.worded(stress.phrase, stress.box is not None)
        return self._predict(text, View(self.frame(question, stress), stress.box))

    def _final(
        self, question: Question, stress: Stress, gamma5: float | None = None
    ) -> tuple[Prediction, Answer]:
        """Words that picked a region are tried on the whole photo first, and the surer way stands."""
        if not stress.box:
            return self._answered(self.predict(question, stress), gamma5)
        if not stress.picked_by or question.phrases:
            return self._closely(question, stress, gamma5)
        in_place = self._predict(question.worded(), View(pin=stress.box))
        confidence = in_place.answer().confidence
        if (
            confidence > SURE_IN_PLACE[stress.picked_by]
            or confidence >= self._closely(question, stress)[1].confidence
        ):
            return self._answered(in_place, gamma5)
        return self._closely(question, stress, gamma5)

    def _closely(
        self, question: Question, stress: Stress, gamma5: float | None = None
    ) -> tuple[Prediction, Answer]:
        """A region in its frame and, if that leaves doubt, also in a wide one that ignores weak rivals."""
        assert stress.box is not None
        box, found, looks = stress.box, self._found(question), [self.predict(question, stress)]
        strong = [b for b in stress.among if found.get(b, 1) > STRONG_RIVAL * found.get(box, 0)]
        wide = View(frame(box, strong, self.size, WIDE), box)
        if wide != looks[0].view and looks[0].jointly()[2] < SURE_OF_CROP:
            looks.append(self._predict(looks[0].question, wide))
        return looks[0].jointly(looks[1:], gamma5)[:2]

    def premise_evidence(self, question: Question) -> PremiseEvidence | None:
        """None when there is nothing to doubt."""
        if not (noun := question.assumes):
            return None
        scores = self.detector.scores(self.photo, noun)
        if scores[best := scores.argmax()] > PLAINLY_THERE:
            return None
        one, things = with_article(noun), self.detector.things(self.photo)
        checks = (f"is there {one}?", f"can you see the {noun}?", f"is this a photo of {one}?")
        *seen, (count,) = self.answerer.predict(self.photo, [*checks, how_many(noun)], [View()])
        present, visible, pictured = (_yes_logit(look) for (look,) in seen)
        return PremiseEvidence(
            detected=logit(scores[best]),
            present=present,
            visible=visible,
            confidence=self.predict(question, Stress()).top_prob,
            pictured=pictured,
            zero=logit(count.prob("0")),
            area=log(Box(*self.detector.proposals(self.photo).boxes[best]).area + 1e-4),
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
        noun, whole = question.subject.noun, self.predict(question, replace(stress, box=None))
        unpinned, found = whole.answer(), self._found(question)

        def evidence(*pair: Box) -> RegionEvidence:
            looks, answers = zip(*(readings[box] for box in pair), strict=True)
            own, other = (set(answer.text.split()) - {"and"} for answer in answers)
            return RegionEvidence._make([
                *(logit(self.detector.match(self.photo, noun, box)) for box in pair),
                *(log(box.area + 1e-4) for box in pair),
                *(log(self._attention(whole, box) + 1e-3) for box in pair),
                *(answer.confidence for answer in answers),
                looks[0].distance(looks[1]),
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

    def _answered(self, look: Prediction, gamma5: float | None = None) -> tuple[Prediction, Answer]:
        return look, look.answer(gamma5)

    def _found(self, question: Question) -> dict[Box, float]:
        noun = question.subject.noun if question.subject else ""
        return self.detector.find(self.photo, noun) if noun else {}

    def _compared(self, question: Question, stress: Stress, boxes: list[Box]) -> Readings:
        """A glance at each. A glance takes silver for white, so where all agree, the two likeliest
        get a closer look if they are in doubt."""
        text, found = question.worded(stress.phrase, pinned=True), self._found(question)
        coarse = self._coarse(text, stress.among, question.is_about_looks)
        readings: Readings = {box: self._answered(coarse[box]) for box in boxes}
        agree = len({answer.text for _, answer in readings.values()}) == 1
        first, second = (found.get(box, 0) for box in boxes[:2])
        if agree and second > WORTH_A_LOOK * first:
            for box in boxes[:2]:
                if readings[box][1].confidence < SURE_OF_COARSE:
                    readings[box] = self._answered(self.predict(question, stress.on(box)))
        return readings

    def _coarse(self, text: str, boxes: Sequence[Box], close: bool) -> dict[Box, Prediction]:
        """All the regions at once, each on a small grid."""
        boxes = sorted(boxes)  # in any order, the same regions are encoded once
        views = [View(frame(box, boxes, self.size, CLOSE if close else WIDE), box) for box in boxes]
        near = COARSE_LOOKS if len(boxes) <= 2 else COARSE_MANY
        (looks,) = self.answerer.predict(self.photo, [text], views, near if close else COARSE_SCENE)
        return dict(zip(boxes, looks, strict=True))

    def _attention(self, look: Prediction, box: Box) -> float:
        return float(look.attention.ravel() @ coverage(box, len(look.attention)))

    def _predict(self, question: str, view: View) -> Prediction:
        return self.answerer.predict(self.photo, [question], [view])[0][0]

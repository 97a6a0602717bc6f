"""The dialogue's `Vision`, made of the real models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

from scipy.special import expit

from convqa.answering import census
from convqa.answering.calibration import (
    Calibration,
    PhraseEvidence,
    PremiseEvidence,
    RegionEvidence,
    logit,
)
from convqa.answering.counting import PAST_BOXES, WORTH_SHOWING, counted
from convqa.answering.looks import PhotoLooks, yes_logit
from convqa.answering.protocol import Answerer, Prediction, View
from convqa.awcf.grid import coverage
from convqa.dialogue.belief import Belief, Point, side_of
from convqa.dialogue.protocols import MAX_REGIONS, Answer, Reading, Stress
from convqa.geometry import WHOLE, Box
from convqa.language.question import Question, how_many
from convqa.language.words import with_article
from convqa.photo import Photo
from convqa.runtime.threads import single_threaded
from convqa.scene.detector import Detector
from convqa.scene.framing import CLOSE, SAME_THING, WIDE, frame
from convqa.scene.pointing import names_of, thing_at
from convqa.scene.things import Thing

THIRD = 0.35  # of the second region's prominence, which any further one needs to be compared
ATTENTION_POWER = 0.25  # α12 settles on one thing, so it only nudges the order of candidates
PREDICATE_ODDS = 3.0  # people seldom mean the modifier; β can overturn this, but rarely does
# Chosen on `train` and `dev`. In the whole photo BLIP follows a description well, and a place badly.
SURE_IN_PLACE = 0.6
SURE_OF_CROP, SURE_OF_COARSE = 0.6, 0.85  # the decoder's probability; a confidence
NAME_WEIGHT, NAME_FLOOR = 0.3, 0.002  # of the answerer beside the detector, for a click's name
WORTH_A_LOOK = 0.25  # of the likeliest region's prominence
STRONG_RIVAL = 0.5  # of a region's prominence. A weaker one is often false, and cuts off its scene
VERIFIED = 0.3  # the probability of a thing above which it is not doubted
PLAINLY_THERE = 0.27  # a detector's score that 98% of absent things fall below

Readings = dict[Point, tuple[Prediction, Answer]]  # the likeliest first


def phrase_evidence(readings: Readings) -> dict[Point, PhraseEvidence]:
    """On the less likely phrase, if it gives another answer."""
    phrases = [point for point in readings if isinstance(point, str)]
    if len({readings[phrase][1].text for phrase in phrases}) < 2:
        return {}
    (look, answer), (rival_look, rival) = (readings[phrase] for phrase in phrases)
    return {
        phrases[1]: PhraseEvidence(answer.confidence, rival.confidence, look.distance(rival_look))
    }


@dataclass(frozen=True)
class PhotoVision:
    photo: Photo
    answerer: Answerer
    detector: Detector
    calibration: Calibration
    absent_above: float

    @property
    def size(self) -> tuple[int, int]:
        return self.photo.size

    def prepare(self) -> None:
        self.answerer.prepare(self.photo)
        self.detector.proposals(self.photo)

    @property
    def looks(self) -> PhotoLooks:
        return PhotoLooks(self.photo, self.answerer, self.detector)

    def is_lone(self, question: Question) -> bool:
        return bool(question.noun) and self._with_census(question)[1].is_lone

    def regions(self, question: Question) -> dict[Box, float]:
        found = self._found(question)
        if len(found) < 2:
            return found
        boxes, weights = list(found), list(found.values())
        if not (question.subject and question.subject.place):
            boxes = [b for b in boxes if found[b] > THIRD * weights[1]][:MAX_REGIONS]
        kept = self.looks.of_its_sex(question.noun, boxes[:MAX_REGIONS])
        boxes = kept + boxes[MAX_REGIONS:]
        whole = self.predict(question, Stress())
        return {b: found[b] * self._attention(whole, b) ** ATTENTION_POWER for b in boxes}

    def things(self, noun: str = "") -> Sequence[Thing]:
        if noun:
            return self.detector.instances(self.photo, noun)
        return self.detector.scene(self.photo)

    def count(self, question: Question, noun: str) -> Reading:
        look = self.predict(question, Stress())
        things = () if look.prob("0") > PAST_BOXES else self.things(noun)
        likely = [thing.box for thing in things if thing.prob > WORTH_SHOWING][:MAX_REGIONS]
        others = set(likely) - set(self.looks.of_its_sex(noun, likely))
        return self._reading(look, counted(look, [t for t in things if t.box not in others]))

    def phrases(self, question: Question) -> dict[str, float]:
        if not question.phrases:
            return {}
        beta = self.predict(question, Stress()).word_weights
        return {
            phrase: odds * sum(w for word, w in beta if word in phrase) ** ATTENTION_POWER + 1e-6
            for phrase, odds in zip(question.phrases, (1, PREDICATE_ODDS), strict=True)
        }

    def is_absent(self, question: Question) -> bool:
        premise = self.premise_evidence(question)
        return bool(premise and self.calibration.absent.prob(premise) > self.absent_above)

    def weigh(self, question: Question, stress: Stress, belief: Belief) -> Reading:
        """The gate's odds that asking helps were learned before any reply. So each rival's are
        multiplied by how much the replies have favoured it over the likeliest point."""
        points = [
            *(() if stress.box else belief.possible("region")),
            *(() if stress.phrase else belief.possible("phrase")),
        ]
        readings = self.readings(question, stress, points)
        sides = (self.region_evidence(question, stress, readings), phrase_evidence(readings))
        shifts = [
            [log(belief.support(p) / belief.support(belief.possible(side_of(p))[0])) for p in side]
            for side in sides
        ]
        with single_threaded():
            gate = self.calibration.gate(*(list(side.values()) for side in sides), *shifts)
        gamma5 = float(expit(logit(self.answerer.gamma5) + float(gate)))
        rivals = tuple((point, answer) for point, (_, answer) in readings.items())
        return replace(self.answer(question, stress, gamma5), rivals=rivals)

    def answer(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        look, answer = self._final(question, stress, gamma5)
        if question.choices:
            _, answer, _ = look.jointly((), gamma5, question.choices)
        return self._reading(look, answer, gamma5)

    def _reading(self, look: Prediction, answer: Answer, gamma5: float | None = None) -> Reading:
        return Reading(
            answer,
            self.answerer.gamma5 if gamma5 is None else gamma5,
            attention=tuple(map(tuple, look.attention.tolist())),
            view=look.view.frame,
            words=look.word_weights,
        )

    def locate(self, x: float, y: float, noun: str) -> Thing:
        return thing_at(self.detector, self.photo, x, y, noun)

    def frame(self, question: Question, stress: Stress) -> Box:
        margin = CLOSE if question.is_about_looks else WIDE
        return frame(stress.box, stress.among, self.size, margin) if stress.box else WHOLE

    def predict(self, question: Question, stress: Stress) -> Prediction:
        """At the whole photo, or the first look at a pinned region."""
        if question.noun and not (stress.box or stress.phrase):
            return self._with_census(question)[0]
        text = question.worded(stress.phrase, stress.box is not None)
        return self._predict(text, View(self.frame(question, stress), stress.box))

    def _with_census(self, question: Question) -> tuple[Prediction, census.Census]:
        texts = question.worded(), census.asking(question.noun)
        (look,), (count,) = self.answerer.predict(self.photo, texts, [View()])
        return look, census.Census(count)

    def _final(
        self, question: Question, stress: Stress, gamma5: float | None = None
    ) -> tuple[Prediction, Answer]:
        """Words that picked a region are tried on the whole photo first, and the surer way stands."""
        if not stress.box:
            return self._answered(self.predict(question, stress), gamma5)
        if question.asks_name:
            return self._named(question, stress, gamma5)
        if not (stress.is_described or stress.is_placed) or question.phrases:
            return self._closely(question, stress, gamma5)
        in_place = self._predict(question.worded(), View(pin=stress.box))
        confidence = in_place.answer().confidence
        if (stress.is_described and confidence > SURE_IN_PLACE) or confidence >= self._closely(
            question, stress
        )[1].confidence:
            return self._answered(in_place, gamma5)
        return self._closely(question, stress, gamma5)

    def _named(
        self, question: Question, stress: Stress, gamma5: float | None
    ) -> tuple[Prediction, Answer]:
        """The detector's names and the answerer's own are each scored by both. A crop alone is often
        named for what stands around the thing."""
        assert stress.box is not None
        box, seen = stress.box, self.predict(replace(question, is_about_looks=True), stress)
        own, names = seen.answer(gamma5), names_of(self.detector, self.photo, box)
        names += (each for each in self.things(own.text) if each.box.iou(box) > SAME_THING)
        if not names:
            return seen, own
        each = {n.name: seen.jointly((), gamma5, [n.name])[1:] for n in names}
        best = max(names, key=lambda n: n.claim * (each[n.name][1] + NAME_FLOOR) ** NAME_WEIGHT)
        answer = each[best.name][0]
        if answer.confidence > best.prob:
            return seen, answer
        return seen, Answer(best.name, best.prob, "detector")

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
        if not (noun := question.assumes) or self._with_census(question)[1].is_present:
            return None
        scores = self.detector.scores(self.photo, noun)
        is_verified = any(thing.prob > VERIFIED for thing in self.things(noun))
        if scores[best := scores.argmax()] > PLAINLY_THERE or is_verified:
            return None
        one, things = with_article(noun), self.detector.anything(self.photo)
        checks = (f"is there {one}?", f"can you see the {noun}?", f"is this a photo of {one}?")
        *seen, (count,) = self.answerer.predict(self.photo, [*checks, how_many(noun)], [View()])
        present, visible, pictured = (yes_logit(look) for (look,) in seen)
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
    ) -> dict[Point, RegionEvidence]:
        """On each region whose answer differs from the likeliest one's."""
        boxes = [point for point in readings if isinstance(point, Box)]
        rivals = [box for box in boxes if readings[box][1].text != readings[boxes[0]][1].text]
        if not rivals or question.subject is None:
            return {}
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

        return {rival: evidence(boxes[0], rival) for rival in rivals}

    def readings(self, question: Question, stress: Stress, points: Sequence[Point]) -> Readings:
        """Under each of `points` that has a rival. Regions are seen coarsely first."""
        boxes = [point for point in points if isinstance(point, Box)][:MAX_REGIONS]
        phrases = [point for point in points if isinstance(point, str)]
        readings = self._compared(question, stress, boxes) if len(boxes) > 1 else {}
        if len(phrases) > 1:
            readings |= {p: self._final(question, stress.on(p)) for p in phrases}
        return readings

    def _answered(self, look: Prediction, gamma5: float | None = None) -> tuple[Prediction, Answer]:
        return look, look.answer(gamma5)

    def _found(self, question: Question) -> dict[Box, float]:
        return self.detector.find(self.photo, question.noun) if question.noun else {}

    def _compared(self, question: Question, stress: Stress, boxes: list[Box]) -> Readings:
        """A coarse view takes silver for white, so where all agree, the two likeliest
        get a closer look if they are in doubt."""
        text, found = question.worded(stress.phrase, pinned=True), self._found(question)
        among = stress.among if len(stress.among) <= MAX_REGIONS else boxes
        coarse = self.looks.coarse(text, among, question.is_about_looks)
        readings: Readings = {box: self._answered(coarse[box]) for box in boxes}
        agree = len({answer.text for _, answer in readings.values()}) == 1
        first, second = (found.get(box, 0) for box in boxes[:2])
        if agree and second > WORTH_A_LOOK * first:
            for box in boxes[:2]:
                if readings[box][1].confidence < SURE_OF_COARSE:
                    readings[box] = self._answered(self.predict(question, stress.on(box)))
        return readings

    def _attention(self, look: Prediction, box: Box) -> float:
        return float(look.attention.ravel() @ coverage(box, len(look.attention)))

    def _predict(self, question: str, view: View) -> Prediction:
        return self.answerer.predict(self.photo, [question], [view])[0][0]

"""The dialogue's `Reader`, made of the real models."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from convqa.answering import receipts
from convqa.answering.describer import Describer
from convqa.answering.routing import ChoiceEvidence, LineEvidence, Router
from convqa.answering.text_answerer import TextAnswer, TextAnswerer
from convqa.answering.vision import PhotoVision
from convqa.dialogue import passages
from convqa.dialogue.belief import Belief
from convqa.dialogue.protocols import Answer, Reading, Stress
from convqa.geometry import WHOLE, Box
from convqa.language.question import Question
from convqa.photo import Photo
from convqa.scene.ocr import Ocr
from convqa.scene.quality import Flaw
from convqa.scene.text import Text

UNCHECKED = 0.45  # the most confidence in words that the photo's text does not hold: it is hedged
LEAST_FIELD = 0.1  # the chance below which a receipt's field is left to the two answerers
NEUTRAL = 0.5  # γ5, where Eq 9 has no part in the answer


@dataclass(frozen=True)
class PhotoReader:
    vision: PhotoVision
    ocr: Ocr
    second: TextAnswerer
    describer: Describer
    router: Router

    @property
    def photo(self) -> Photo:
        return self.vision.photo

    @property
    def flaw(self) -> Flaw | None:
        return self.photo.flaw

    def text(self) -> Text:
        return self.ocr.text(self.photo)

    def needs_text(self, question: Question) -> bool:
        return self.router.needs_text(self.vision.predict(question, Stress()).features)

    def detection(self, noun: str, box: Box) -> float:
        return self.vision.detector.match(self.photo, noun, box)

    def transcript(self, text: Text) -> Answer:
        probs = [self.router.line.prob(LineEvidence.of(line)) for line in text.lines]
        boxes = tuple(line.box for line in text.lines)
        return Answer(str(text), fmean(probs or [0]), "ocr", boxes=boxes)

    def weigh(self, question: Question, stress: Stress, belief: Belief) -> Reading:
        """Asking helps if the likeliest region is not the one meant, so that chance is γ6 − γ5."""
        points = [] if stress.box else belief.possible("region")
        if len(points) < 2:
            return self.answer(question, stress)
        rivals = tuple((each, self.answer(question, stress.on(each)).answer) for each in points)
        weights = [belief.prior[each] * belief.support(each) for each in points]
        gamma5 = NEUTRAL * weights[0] / sum(weights)
        return Reading(rivals[0][1], gamma5, rivals)

    def answer(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        if passages.is_wanted(question):
            text, boxes = self.text(), [stress.box] if stress.box else stress.among
            lines = [line for box in boxes for line in text.inside(box).lines]
            if lines:
                return Reading(self.transcript(text.only(lines)), NEUTRAL)
        if field := self._field(question, stress):
            return Reading(field, NEUTRAL)
        first, second, evidence = self.both(question, stress)
        own, other = self.router.first.prob(evidence), self.router.second.prob(evidence)
        is_checked = bool(second.lines or evidence.yes_no)
        boxes = () if evidence.yes_no else tuple(line.box for line in second.lines)
        if evidence.agree and not second.lines:  # both saw it, so only a number can be from text
            sure = min(max(own, other), UNCHECKED if evidence.number else 1)
            return Reading(replace(first, confidence=sure, runners_up=()), NEUTRAL)
        if second.text and (evidence.agree or other >= own):
            said = second.text.lower() if evidence.yes_no else second.text
            sure = min(other, 1 if is_checked else UNCHECKED)
            return Reading(Answer(said, sure, "smolvlm", boxes=boxes), NEUTRAL)
        return Reading(Answer(first.text, min(own, UNCHECKED), first.source), NEUTRAL)

    def _field(self, question: Question, stress: Stress) -> Answer | None:
        """A receipt's total, date or shop."""
        field, text = receipts.field_asked(question.text), self.text().inside(stress.box or WHOLE)
        if field is None or not receipts.is_receipt(text):
            return None
        scored = ((self.router.field(field).prob(c.evidence), c) for c in field.candidates(text))
        prob, best = max(scored, default=(0, None))
        if best is None or prob < LEAST_FIELD:
            return None
        return Answer(best.text, prob, "receipt", boxes=(best.line.box,))

    def both(self, question: Question, stress: Stress) -> tuple[Answer, TextAnswer, ChoiceEvidence]:
        first = self.vision.answer(question, stress).answer
        frame = self.vision.frame(replace(question, is_about_looks=True), stress)
        second = self.second.answer(self.photo, question.worded(None, frame != WHOLE), frame)
        return first, second, ChoiceEvidence.of(first, second, self.text().inside(frame))

    def describe(self, frame: Box, fully: bool, after: str = "") -> Iterator[str]:
        return self.describer.describe(self.photo, frame, fully, after)

    def respond(self, frame: Box, question: str) -> Iterator[str]:
        return self.describer.respond(self.photo, frame, question)

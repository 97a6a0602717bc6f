"""Questions that boxes answer better than an answerer does: where, which side, which is bigger.

The patterns are of plain questions, as the language model writes them.
"""

import re
from dataclasses import dataclass, replace

from convqa.dialogue import places, wording
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.protocols import Stress
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory, Topic
from convqa.geometry import WHOLE, Box
from convqa.language.question import Mention
from convqa.reply import Reply

RIVAL = 0.3  # of the likeliest region's weight, for another to count as one of the things
REAL_POWER = 0.5  # of the verifier's probability, beside the weight that asking goes by
WORTH_SAYING = 0.4  # the answerer's confidence in "on the table"
OF_THE_PHOTO = re.compile(r"\b(photo(graph)?|pic(ture)?|image|frame|shot|screen|me|us)$")
WHERE_IS = re.compile(r"where (is|are) it( in (the|this) \w+)?\W*", re.IGNORECASE)
EITHER_SIDE = re.compile(
    r"\b(left|right)( side)? or (on |to )?(the |my )?(left|right)\b( side)?(?: of (?P<of>.+))?"
    r"|^(on )?(which|what) side (?:of (?P<first>.+?) )?(is|are)\b"
)
STUFF = re.compile(r"\b(?:is|are) the (\w+)")  # water or a tail is no subject, but has a place
DIRECTION = re.compile(r"\b(fac|point|go|look|head|turn|mov|lean|curv|bend|hand)(e|es|s|ed|ing)?\b")
ONE_SIDE = re.compile(
    r"(?:is|are) (?P<thing>.+?) (?:(?:on|to|at) (?:the|my) )?(?P<side>left|right)(?: side)?"
    r"(?: of (?P<of>.+))?"
)
MORE = r"(?P<more>bigger|larger|smaller|taller|shorter|higher|lower|closer|nearer|f[au]rther)"
WHICH_IS_MORE = re.compile(
    rf"(?:which|who|what)(?: \w+)? is {MORE}(?: away| to \w+(?: camera)?)?,? (?P<a>.+) or (?P<b>.+)"
)
IS_MORE = re.compile(rf"(?:is|are) (?P<a>.+) {MORE}(?: away| to the camera)? than (?P<b>.+)")


@dataclass(frozen=True)
class Locator:
    manager: Manager
    resolver: Resolver
    memory: Memory

    def answer(self, topic: Topic) -> Turn | None:
        """None if the question is of no such kind, or its things are not found."""
        text, subject = topic.question.text.lower().rstrip("?"), topic.question.subject
        if subject and subject.noun and WHERE_IS.fullmatch(topic.question.about("it")):
            return self.show(topic)
        if found := WHICH_IS_MORE.fullmatch(text) or IS_MORE.fullmatch(text):
            return self._compared(topic, found)
        if DIRECTION.search(text):
            return None
        if found := EITHER_SIDE.search(text):
            return self._side(topic, found["of"] or found["first"] or "")
        if (found := ONE_SIDE.fullmatch(text)) and "ing " not in f"{found['thing']} ":
            thing = self.resolver.topic(self.memory, found["thing"])
            asked = replace(thing, question=replace(thing.question, text=topic.question.text))
            return self._side(asked, found["of"] or "", found["side"])
        return None

    def show(self, topic: Topic) -> Turn | None:
        topic, boxes = self._things(topic)
        if not boxes:
            return None
        place, setting = places.where(boxes[0]), ""
        if len(boxes) == 1:
            seen = self.manager.vision.answer(topic.question, Stress()).answer
            is_setting = re.match(r"\w+ (?!.*(left|right|middle|center|top|bottom))", seen.text)
            setting = seen.text * bool(is_setting and seen.confidence > WORTH_SAYING)
        place = ", ".join(filter(None, (setting, place)))
        text = wording.shown(topic.question.noun, place, len(boxes))
        return self._said(topic, boxes, place, text)

    def _side(self, topic: Topic, of: str, supposed: str = "") -> Turn | None:
        """Of the photo, or of another thing."""
        topic, boxes = self._things(topic)
        anchors, of = [WHOLE], of * (not OF_THE_PHOTO.search(of))
        if of:
            other = self.resolver.topic(self.memory, of)
            is_known = self.memory.has_answered_for(other.question.noun)
            if not is_known and self.manager.vision.is_absent(other.question):
                return topic, notice("absent", wording.absent(other.question.noun))
            anchors = [box for box in self._things(other)[1] if [box] != boxes]
        if not boxes or not anchors:
            return None
        sides = ["left" if box.centre[0] < anchors[0].centre[0] else "right" for box in boxes]
        answer, text = (
            " and ".join(sorted(set(sides))),
            wording.on_side(topic.question.noun, sides, of),
        )
        if supposed:
            answer = "yes" if supposed in sides else "no"
            text = f"{wording.sentence(answer)} {text}"
        return self._said(topic, boxes, answer, text)

    def _compared(self, topic: Topic, found: re.Match[str]) -> Turn | None:
        topics = [self.resolver.topic(self.memory, found[each]) for each in "ab"]
        boxes = [box for each in topics for box in self._things(each)[1][:1]]
        if len(set(boxes)) < 2 or any(self.manager.vision.is_absent(t.question) for t in topics):
            return None
        is_first = places.placed(found["more"], boxes) == boxes[0]
        boxes, winner = (boxes, "a") if is_first else (boxes[::-1], "b")
        text = wording.compared(found[winner], found["more"])
        if found.re is WHICH_IS_MORE:
            return self._said(Topic(topic.question), boxes, found[winner], text, pins=False)
        answer = "yes" if is_first else "no"
        text = f"{wording.sentence(answer)} {text}"
        return self._said(Topic(topic.question), boxes, answer, text, pins=False)

    def _things(self, topic: Topic) -> tuple[Topic, list[Box]]:
        """The one chosen, or else those that stand out, the likeliest first."""
        question = topic.question
        if question.subject is None and (stuff := STUFF.search(question.text)):
            topic = Topic(replace(question, subject=Mention(stuff[1], stuff.span(1))))
        topic, subject = self.resolver.surveyed(topic), topic.question.subject
        if box := topic.stress.box:
            return topic, [box]
        noun = topic.question.noun
        real = {each.box: each.prob for each in self.manager.vision.things(noun)} if noun else {}
        weights = {box: w * real.get(box, 1) ** REAL_POWER for box, w in topic.weights.items()}
        if subject and subject.is_modified and len(weights) > 1:
            fits = self.resolver.described(subject, subject.noun, weights) or {}
            if any(fits.values()):
                weights = {box: weight * fits[box] for box, weight in weights.items()}
        ranked = sorted(weights, key=lambda box: -weights[box])
        return topic, [box for box in ranked if weights[box] > RIVAL * weights[ranked[0]]]

    def _said(
        self, topic: Topic, boxes: list[Box], answer: str, text: str, pins: bool = True
    ) -> Turn:
        size = self.manager.vision.size
        return replace(topic, belief=topic.belief.certain(boxes[0])) if pins else topic, Reply(
            kind="answer",
            text=text,
            answer=answer,
            box=boxes[0].pixels(size),
            boxes=tuple(box.pixels(size) for box in boxes),
            question=topic.question.text,
            source="detector",
        )

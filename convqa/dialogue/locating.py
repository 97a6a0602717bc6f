"""Questions that boxes answer better than an answerer does: where a thing is, and on which side."""

from dataclasses import dataclass, replace

from convqa.dialogue import places, wording
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory, Topic
from convqa.geometry import WHOLE, Box
from convqa.reply import Reply

RIVAL = 0.3  # of the likeliest region's weight, for another to count as one of the things
OF_THE_PHOTO = ("photo", "picture", "image", "frame", "me", "us")


@dataclass(frozen=True)
class Locator:
    manager: Manager
    resolver: Resolver

    def show(self, topic: Topic) -> Turn:
        topic, boxes = self._things(topic)
        if not boxes:
            return self.manager.advance(topic)
        place = places.where(boxes[0])
        return self._said(
            topic, boxes, place, wording.shown(topic.question.noun, place, len(boxes))
        )

    def side(self, topic: Topic) -> Turn:
        """Of the photo, or of the thing that follows "of"."""
        topic, boxes = self._things(topic)
        _, of, name = topic.question.text.lower().rstrip("?").rpartition(" of ")
        anchors, name = [WHOLE], name * ("left" not in name and not name.endswith(OF_THE_PHOTO))
        if of and name:
            other = self.resolver.topic(Memory(), name)
            if self.manager.vision.is_absent(other.question):
                return topic, notice("absent", wording.absent(other.question.noun))
            anchors = [box for box in self._things(other)[1] if [box] != boxes]
        if not boxes or not anchors:
            return self.manager.advance(topic)
        sides = ["left" if box.centre[0] < anchors[0].centre[0] else "right" for box in boxes]
        answer = " and ".join(sorted(set(sides)))
        return self._said(
            topic, boxes, answer, wording.on_side(topic.question.noun, sides, name * bool(of))
        )

    def _things(self, topic: Topic) -> tuple[Topic, list[Box]]:
        """The one chosen, or else those that stand out, the likeliest first."""
        topic = self.resolver.surveyed(topic)
        if box := topic.stress.box:
            return topic, [box]
        prior = topic.belief.prior
        boxes = [point for point in topic.open("region") if isinstance(point, Box)]
        return topic, [box for box in boxes if prior[box] > RIVAL * prior[boxes[0]]]

    def _said(self, topic: Topic, boxes: list[Box], answer: str, text: str) -> Turn:
        size = self.manager.vision.size
        return replace(topic, belief=topic.belief.certain(boxes[0])), Reply(
            kind="answer",
            text=text,
            answer=answer,
            box=boxes[0].pixels(size),
            boxes=tuple(box.pixels(size) for box in boxes),
            question=topic.question.text,
            source="detector",
        )

"""What a question takes for granted: that its thing is there, and is as it is described."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace

from convqa.dialogue import wording
from convqa.dialogue.belief import Belief, Point
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.protocols import MAX_REGIONS
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice, reply, step
from convqa.dialogue.state import Memory, Topic
from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.question import Mention
from convqa.language.words import split
from convqa.scene.things import names

FOUND = 0.1  # the least probability of a thing, for its colour to be trusted


def _absent(topic: Topic, noun: str) -> Turn:
    return Topic(topic.question, is_doubted=True), notice("absent", wording.absent(noun))


def denied(turn: Turn) -> Turn:
    """Asked the colour of a hat, BLIP can answer "no hat"."""
    topic, said = turn
    lacking = re.fullmatch(r"no (\w+)", said.answer or "")
    if said.kind == "answer" and lacking and lacking[1] in split(topic.question.text.lower()):
        return _absent(topic, lacking[1]) if topic.question.is_open else turn
    return turn


@dataclass(frozen=True)
class Premises:
    manager: Manager
    resolver: Resolver
    memory: Memory
    vouched: Set[str]  # things that the person has said are there

    def doubt(self, topic: Topic) -> Turn | None:
        question, vision = topic.question, self.manager.vision
        if (subject := question.subject) is None:
            return None
        is_chosen = topic.stress.box and not topic.picked_by
        is_doubted = question.assumes and not (is_chosen or self._is_known(subject.noun))
        if is_doubted and vision.is_absent(question):
            return _absent(topic, subject.noun)
        if question.is_open and subject.part in names() and not self._is_known(subject.part):
            belonging = replace(question, subject=Mention(subject.part, subject.span))
            if vision.is_absent(belonging):
                return _absent(topic, subject.part)
        return None if is_chosen else self._miscoloured(topic, subject)

    def _is_known(self, noun: str) -> bool:
        """From the person, or from the bot's own last answer."""
        asked, answered = (text.lower() for text in self.memory.context)
        is_affirmed = asked.endswith(f" {noun}?") and answered == "yes"
        is_affirmed |= noun == answered or self.memory.has_answered_for(noun)
        return is_affirmed or nouns.head(noun) in self.vouched

    def _miscoloured(self, topic: Topic, subject: Mention) -> Turn | None:
        """The query's stress point fits nothing in the image, so it asks about the likeliest thing."""
        colour, noun, vision = subject.looks, subject.noun, self.manager.vision
        is_coloured = nouns.like_colours(colour) and f"{colour} {noun}" in subject.words.lower()
        if not is_coloured or nouns.head(noun) in nouns.PEOPLE or colour in self.vouched:
            return None
        if vision.looks.shows(colour, noun):
            return None
        plain = self.resolver.language.parse(
            re.sub(rf"(?i)\b{colour} (?={re.escape(noun)})", "", topic.question.text)
        )
        prior = dict[Point, float](vision.regions(plain).items())
        boxes = [box for box in Belief(prior).possible("region") if isinstance(box, Box)][
            :MAX_REGIONS
        ]
        is_found = any(thing.prob > FOUND for thing in vision.things(noun))
        if not (is_found and boxes) or not vision.looks.lacks(colour, noun, boxes):
            return None
        if not self.manager.asks:
            return _absent(topic, f"{colour} {noun}")
        instead = vision.looks.colours(noun, boxes)[boxes[0]]
        reading = vision.answer(plain, Topic(plain).stress)
        topic = Topic(plain, Belief(prior), asking=boxes[0], trace=(step("asking", reading),))
        text = wording.miscoloured(colour, noun, instead)
        return topic, reply(topic, reading, vision.size, kind="clarify", asks="region", text=text)

"""Questions about text: which text is meant, and the reply that gives it."""

from dataclasses import dataclass, replace

from convqa.dialogue import passages, wording
from convqa.dialogue.belief import Belief, Point
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.protocols import Reader, Reading
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice, reply
from convqa.dialogue.state import Memory, Topic
from convqa.geometry import Box
from convqa.scene.text import Text

# The detector has a box for any noun, even "total". Chosen on `train` and `dev`.
DETECTED, PLAINLY_DETECTED = 0.05, 0.15  # to read a thing out; to ask about it for a fact
LIKELY_GUESS = 0.4

WORKING = "Reading…"
NO_TEXT = "I cannot make out any text in this photo."
NO_TEXT_THERE = "I cannot make out any text there."


def no_text_on(noun: str) -> str:
    return f'I cannot make out any text on the {noun}. Say "read it all" for the rest of the photo.'


def left_out(lines: int) -> str:
    return f"I left out the smallest text ({lines} more). Send a part of the page to have it read."


@dataclass(frozen=True)
class TextQuestions:
    reader: Reader
    resolver: Resolver
    manager: Manager
    memory: Memory

    def is_one(self, text: str) -> bool:
        """By cheap signals alone, which the quick answer needs anyway."""
        topic = self.resolver.topic(self.memory, text, needs_box=False)
        if passages.is_wanted(topic.question):
            return True
        if topic.stress.box and not topic.picked_by:  # the whole photo is not looked at for this
            return False
        return self.reader.needs_text(topic.question)

    def is_about_page(self, message: str) -> bool:
        """ "What was Spain's share in 2020?" is off the topic of any photo but a chart of that."""
        if not self.reader.needs_text(self.resolver.language.parse(message)):
            return False
        return bool(passages.key_stems(message) & passages.stems(str(self.reader.text())))

    def ask(self, message: str) -> Turn:
        topic, text = (
            replace(self.resolver.topic(self.memory, message), reads=True),
            self.reader.text(),
        )
        question, box = topic.question, topic.stress.box
        click, whole = self.memory.click, Topic(question, reads=True)
        if click and passages.is_wanted(question) and not question.assumes:
            box = self.memory.topic.stress.box
        # "Read it all", long after a click, is not about what was clicked.
        is_chosen = box and not topic.picked_by and (click or question.noun)
        if not passages.is_wanted(question):
            if is_chosen:
                return self.manager.advance(topic)
            bearers = self._bearers(topic, text, PLAINLY_DETECTED)
            return self.manager.advance(bearers if len(bearers.among) > 1 and not box else whole)
        if not text.lines:
            return self._guessed(topic) or (whole, notice("unreadable", NO_TEXT))
        if is_chosen and box:
            return self.at(topic, box, click)
        if passage := passages.named(text, question):
            return self._read_out(whole, passage)
        is_placed = set(question.text.lower().rstrip("?").split()) & {"on", "in", "at", "under"}
        if question.noun in passages.TEXT_ITSELF and not is_placed:
            return self._read_out(whole, text)
        return self._on_thing(topic, text) or self._unlocated(whole, text)

    def at(self, topic: Topic, box: Box, click: tuple[float, float] | None) -> Turn:
        """The text of a thing that was chosen or pointed at."""
        text = self.reader.text()
        there = text.inside(box)
        if click and box.contains(*click):
            there = passages.clicked(text, there, *click)
        topic = replace(topic, belief=topic.belief.certain(box), asking=None)
        if not there.lines:
            return topic, notice("unreadable", NO_TEXT_THERE)
        return self._read_out(topic, there)

    def _on_thing(self, topic: Topic, text: Text) -> Turn | None:
        question, box = topic.question, topic.stress.box
        if box and text.inside(box).lines:
            return self.manager.advance(topic)
        if box or not question.subject or (question.subject.is_modified and not topic.among):
            return None
        if not topic.among:  # a plural
            found = self.resolver.vision.regions(question)
            topic = replace(topic, belief=Belief(dict[Point, float](found.items())))
        bearers = self._bearers(topic, text, DETECTED)
        lines = [line for each in bearers.among for line in text.inside(each).lines]
        if len(bearers.among) > 1 and not question.subject.is_plural:
            return self.manager.advance(bearers)
        if lines:
            return self._read_out(Topic(question, reads=True), text.only(lines))
        if any(self.reader.detection(question.noun, b) > PLAINLY_DETECTED for b in topic.among):
            unread = Topic(question, reads=True), notice("unreadable", no_text_on(question.noun))
            return self._guessed(topic) or unread
        return None

    def _guessed(self, topic: Topic) -> Turn | None:
        """The OCR misses lettering on cloth, and logos. A likely guess at them is given as a guess."""
        noun = topic.question.noun
        if not any(self.reader.detection(noun, box) > PLAINLY_DETECTED for box in topic.among):
            return None
        turn = self.manager.advance(Topic(topic.question, reads=True))
        return turn if (turn[1].confidence or 0) > LIKELY_GUESS else None

    def _unlocated(self, topic: Topic, text: Text) -> Turn:
        """The second answerer can follow "at the top of the door". A bare noun gets all the text."""
        subject = topic.question.subject
        if len(text.rows) > 1 and (subject is None or subject.is_modified or subject.part):
            return self.manager.advance(topic)
        return self._read_out(topic, text)

    def _bearers(self, topic: Topic, text: Text, least: float) -> Topic:
        """With only those candidates that bear text of their own."""
        prior, taken = dict[Point, float](), set[object]()
        for box in sorted(topic.among, key=lambda box: -topic.belief.prior[box]):
            lines = set(text.inside(box).lines)
            if (
                lines
                and not lines & taken
                and self.reader.detection(topic.question.noun, box) > least
            ):
                prior[box] = topic.belief.prior[box]
                taken |= lines
        return Topic(replace(topic.question, phrases=()), Belief(prior), reads=True)

    def _read_out(self, topic: Topic, text: Text) -> Turn:
        read = Reading(self.reader.transcript(text), 0.5)
        told = wording.answer(read.answer) + (f"\n{left_out(text.unread)}" if text.unread else "")
        return topic, reply(topic, read, self.resolver.vision.size, text=told)


def is_read_out(topic: Topic) -> bool:
    return topic.reads and passages.is_wanted(topic.question)

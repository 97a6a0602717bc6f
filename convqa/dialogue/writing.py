"""Replies in free text, which stream: descriptions and lists."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

from convqa.dialogue import wording
from convqa.dialogue.protocols import Reader
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory
from convqa.geometry import Box
from convqa.language.request import DESCRIBED, Context
from convqa.reply import Reply

Outcome = tuple[Memory, Reply]

WORKING = "Looking closely…"
OF_A_PART = "In the highlighted part of the photo:"
NOTHING_SURE = (
    "I cannot describe this with any certainty. Ask me about one thing in it, or have me read it."
)


@dataclass(frozen=True)
class Writing:
    reader: Reader
    resolver: Resolver
    memory: Memory

    def describe(self, thing: str, more: bool) -> Generator[Reply, None, Outcome]:
        """With `more` and no other thing, it goes on from the last description."""
        frame, blank = self._focus(thing)
        before = ""
        if more and (earlier := self.memory.description) and (not thing or earlier[0] == frame):
            frame, before = earlier
        said = yield from _grown(blank, self.reader.describe(frame, more, before), bool(before))
        memory = self._after(Context(DESCRIBED, said.answer or ""))
        return replace(memory, description=(frame, f"{before} {said.answer or ''}".strip())), said

    def enumerate(self, question: str) -> Generator[Reply, None, Outcome]:
        yield notice("working", WORKING)
        frame, blank = self._focus(question)
        said = yield from _grown(blank, self.reader.respond(frame, question))
        return self._after(Context(question, said.answer or "")), said

    def _focus(self, text: str) -> tuple[Box, Reply]:
        """The frame that "him" or "the sign on the left" means, and an empty reply about it."""
        vision, topic = self.resolver.vision, self.resolver.topic(self.memory, text)
        last, stress = self.memory.topic, topic.stress
        if not text and (
            self.memory.click or not last.question.text
        ):  # "describe this", after a click
            stress = last.stress
        elif topic.among and topic.question.assumes and not stress.box:
            stress = stress.on(topic.open("region")[0])
        box = stress.box and stress.box.pixels(vision.size)
        blank = Reply(kind="answer", text="", box=box, question=text or None, source="smolvlm")
        return vision.frame(replace(topic.question, is_about_looks=True), stress), blank

    def _after(self, context: Context) -> Memory:
        topic = replace(self.memory.topic, asking=None)
        return replace(self.memory, topic=topic, context=context, description=None)


def _grown(
    blank: Reply, texts: Iterator[str], goes_on: bool = False
) -> Generator[Reply, None, Reply]:
    said = notice("needs_more", wording.NO_MORE) if goes_on else notice("unsure", NOTHING_SURE)
    for text in filter(None, texts):
        told = f"{OF_A_PART} {text}" if blank.box else text
        yield (said := blank.model_copy(update={"text": told, "answer": text}))
    return said

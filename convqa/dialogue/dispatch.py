"""One turn of a chat: each request goes to the dialogue, the explainer or the writer."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

from convqa.answering.calibration import TranscriptEvidence
from convqa.answering.vision import PhotoVision
from convqa.dialogue import wording
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.referring import NOTHING, Conversation
from convqa.dialogue.state import Topic, notice
from convqa.explain.explainer import Answered, Correction, Explainer
from convqa.explain.teller import Teller
from convqa.explain.telling import Telling
from convqa.language.intents import Act, Intent
from convqa.language.question import Question, parse
from convqa.reply import Reply


@dataclass(frozen=True)
class Memory:
    topic: Topic = NOTHING
    waiting: tuple[Intent, ...] = ()  # requests that came with one still being clarified
    last: Answered | None = None
    corrections: tuple[Correction, ...] = ()


Outcome = tuple[Memory, Reply]


@dataclass(frozen=True)
class Responder:
    """From a memory and what a person does, to the next memory and a reply."""

    vision: PhotoVision
    teller: Teller
    threshold: float
    asks: bool

    def say(
        self, memory: Memory, requests: Sequence[Intent], preview: bool, *earlier: Reply
    ) -> Iterator[Reply | Outcome]:
        """Take each request, then any that waited, and stop where the bot has to ask.

        Gives the reply as it grows, and last of all the outcome.
        """
        replies, left = list(earlier), list(requests)
        while left or (memory.waiting and not memory.topic.asking):
            if replies and replies[-1].kind == "clarify":
                memory = replace(memory, waiting=(*left, *memory.waiting))
                break
            intent, *left = left or memory.waiting
            if intent.act is Act.QUESTION or not memory.topic.asking:
                memory = replace(memory, waiting=())
            if intent.act is Act.QUESTION and preview and _is_checked(parse(intent.text)):
                _, guess = self.answer(replace(memory, corrections=()), intent.text)
                yield notice("working", wording.first_guess(guess.answer or ""))
            memory, reply = yield from self._respond(memory, intent, replies)
            replies.append(reply)
        yield memory, _joined(replies)

    def answer(self, memory: Memory, question: str, choices: tuple[str, ...] = ()) -> Outcome:
        turn = self._conversation(memory).answer(memory.topic, question, choices)
        return self._noted(replace(memory, waiting=()), turn)

    def point(self, memory: Memory, x: float, y: float) -> Iterator[Reply | Outcome]:
        memory, reply = self._noted(memory, self._conversation(memory).point(memory.topic, x, y))
        return self.say(memory, (), False, reply)

    def correct(self, memory: Memory, last: Answered, told: Telling) -> Outcome:
        explainer = self.explainer(memory)
        reply = explainer.reasoned(last, told)
        corrections = explainer.corrected(last.frame, told)
        topic = replace(memory.topic, asking=None)
        return Memory(topic, (), replace(last, reply=reply), corrections), reply

    def explainer(self, memory: Memory) -> Explainer:
        return Explainer(self.vision.photo, self.teller, memory.corrections)

    def _conversation(self, memory: Memory) -> Conversation:
        vouched = frozenset(word for each in memory.corrections for word in each.added)
        return Conversation(Manager(self.vision, self.threshold, self.asks), vouched)

    def _respond(
        self, memory: Memory, intent: Intent, earlier: list[Reply]
    ) -> Generator[Reply, None, Outcome]:
        last = memory.last
        if intent.act in (Act.DESCRIBE, Act.READ):
            reply = notice("unreadable", wording.NO_TEXT)
            for reply in self._written(memory, intent):
                yield _joined([*earlier, reply])
            return replace(memory, topic=replace(memory.topic, asking=None)), reply
        if intent.act is Act.CORRECT and memory.topic.asking:
            intent = Intent(Act.PICK, intent.text)  # "it's red" says which one is meant
        if intent.act not in (Act.WHY, Act.CORRECT):
            return self._noted(memory, self._conversation(memory).respond(memory.topic, intent))
        if last is None:
            return memory, notice("needs_more", wording.NOTHING_ANSWERED)
        explainer = self.explainer(memory)
        if intent.act is Act.WHY:
            told = notice("explanation", explainer.explain(last).text, memory.topic)
            return memory, told.model_copy(update={"explains": True})
        return self.correct(memory, last, explainer.renamed(last, intent.text))

    def _noted(self, memory: Memory, turn: Turn) -> Outcome:
        topic, reply = turn
        if reply.answer is None:
            return replace(memory, topic=topic), reply
        question = topic.question.worded(topic.stress.phrase, topic.stress.box is not None)
        last = Answered(reply, question, self.vision.frame(topic.question, topic.stress))
        if memory.corrections and reply.kind == "answer" and not reply.candidates:
            last = self.explainer(memory).overruled(last) or last
        return replace(memory, topic=topic, last=last), last.reply

    def _written(self, memory: Memory, intent: Intent) -> Iterator[Reply]:
        vision, writer = self.vision, self.vision.writer
        stress = self._conversation(memory).focus(memory.topic, intent.text)
        frame = vision.frame(Question(intent.text), stress)
        box = stress.box and stress.box.pixels(vision.size)

        def written(text: str, answer: str, confidence: float | None = None) -> Reply:
            return Reply(
                kind="answer",
                text=text,
                answer=answer,
                confidence=confidence,
                box=box,
                source="smolvlm",
            )

        if intent.act is Act.READ:
            text, prob = "", 1.0
            for words in writer.transcribe(vision.photo, frame, intent.text):
                if text := words.text:
                    prob = vision.calibration.transcript.prob(TranscriptEvidence.of(words))
                    yield written(wording.reads(text), text, prob)
            if text and prob < wording.UNSURE_BELOW:
                yield written(f"{wording.reads(text)}\n{wording.UNSURE_READING}", text, prob)
        else:
            fully = re.search(r"\b(detail\w*|fully|more|everything)\b", intent.text.lower())
            for text in writer.describe(vision.photo, frame, fully is not None):
                yield written(text, text)


def _is_checked(question: Question) -> bool:
    """Whether anything follows the first guess."""
    return bool(question.subject or question.assumes)


def _joined(replies: Sequence[Reply]) -> Reply:
    """The replies to one message as one: the last, with every text and every answer."""
    update: dict[str, Any] = {"text": "\n".join(reply.text for reply in replies)}
    answered = [reply for reply in replies if reply.kind == "answer"]
    if len(replies) == 1 or not answered or replies[-1].kind == "clarify":
        return replies[-1].model_copy(update=update)
    probs = [reply.confidence for reply in answered if reply.confidence is not None]
    update["answer"] = "; ".join(reply.answer or "" for reply in answered)
    update["confidence"] = prod(probs) if len(probs) == len(answered) else None
    return answered[-1].model_copy(update=update)

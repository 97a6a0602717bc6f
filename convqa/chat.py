"""One person's conversation about one photo."""

import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import TYPE_CHECKING, Any

from convqa.dialogue import wording
from convqa.dialogue.conversation import NOTHING, Conversation
from convqa.dialogue.intents import Act, Intent, interpret, split
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.question import Question
from convqa.dialogue.topic import Topic, notice
from convqa.errors import InputError
from convqa.explain.explainer import Answered, Correction, Explainer
from convqa.explain.telling import Telling
from convqa.perception.photo import Photo
from convqa.reader import PhotoReader
from convqa.reply import Explanation, Reply

if TYPE_CHECKING:
    from convqa.bot import Bot

MAX_MESSAGE = 500  # characters, and tokens: people's questions are under 150, BLIP's limit is 512
MAX_TURNS = 500


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold Tr must be from 0 to 1, not {threshold}.")
    return threshold


@dataclass(frozen=True)
class Memory:
    topic: Topic = NOTHING
    waiting: tuple[str, ...] = ()  # questions that came with one still being clarified
    last: Answered | None = None
    corrections: tuple[Correction, ...] = ()


@dataclass(frozen=True)
class Exchange:
    action: dict[str, Any]  # as a dialogue script writes it
    reply: Reply
    memory: Memory  # after it


Outcome = tuple[Memory, Reply]


class Chat:
    """Made by `Bot.chat`. A turn that fails leaves the chat as it was."""

    def __init__(self, bot: "Bot", photo: Photo | None, threshold: float, asks: bool) -> None:
        self._bot = bot
        self.photo = photo
        self.threshold = threshold
        self.asks = asks
        self.history: list[Exchange] = []

    def say(self, message: str) -> Reply:
        """A question, or a reply to the bot's question."""
        *_, reply = self.stream(message)
        return reply

    def stream(self, message: str, *, preview: bool = False) -> Iterator[Reply]:
        """As `say`, but a description comes as it is written. The last reply is the whole one.

        With `preview`, a question's first guess comes before the check for other readings.
        """
        if refusal := self._refusal(message):
            yield refusal
            return
        requests = split(self._bot.speller.tidy(message))
        yield from self._turn({"say": message}, self._memory, [], requests, preview)

    def answer(self, question: str) -> Reply:
        """The best answer at once. It never asks back or doubts the premise."""
        if refusal := self._refusal(question):
            return refusal
        memory = replace(self._memory, waiting=())
        turn = self._conversation(memory).answer(memory.topic, self._bot.speller.tidy(question))
        return self._record({"answer": question}, *self._noted(memory, turn))

    def point(self, x: float, y: float) -> Reply:
        """ "This one", in pixels of the upright photo as given."""
        if refusal := self._refusal():
            return refusal
        width, height = self._reader.size
        if not (0 <= x <= width and 0 <= y <= height):
            raise InputError(f"The point ({x}, {y}) is outside the {width} x {height} photo.")
        turn = self._conversation(self._memory).point(self._memory.topic, x / width, y / height)
        memory, reply = self._noted(self._memory, turn)
        *_, whole = self._turn({"point": (x, y)}, memory, [reply], [])
        return whole

    @property
    def is_asking(self) -> bool:
        """Whether the bot is waiting to be told what was meant."""
        return self._memory.topic.asking is not None

    def explain(self) -> Explanation:
        """Of the last answer."""
        if self._memory.last is None:
            raise InputError(wording.NOTHING_ANSWERED)
        return self._explainer(self._memory).explain(self._memory.last)

    def correct(self, caption: str | None = None, words: Sequence[str] | None = None) -> Reply:
        """Put the explanation right. The reasoner answers the last question again from it."""
        if caption is None and words is None:
            raise InputError("Give a corrected caption, corrected words, or both.")
        typed = re.split(r"[,\n]", words) if isinstance(words, str) else words
        listed = None if typed is None else [word.strip().lower() for word in typed if word.strip()]
        if max(len(caption or ""), len(" ".join(listed or ()))) > MAX_MESSAGE:
            return notice(wording.too_long(MAX_MESSAGE), self._memory.topic)
        memory = self._memory
        if (refusal := self._refusal()) or memory.last is None:
            return refusal or notice(wording.NOTHING_ANSWERED)
        told = self._explainer(memory).telling(memory.last.frame).edited(caption, listed)
        action = {"correct": {"caption": caption, "words": listed}}
        return self._record(action, *self._corrected(memory, memory.last, told))

    def undo(self) -> Exchange | None:
        """Take back the last turn."""
        return self.history.pop() if self.history else None

    def prepare(self) -> None:
        """Encode the photo now, so that the first question is as quick as a follow-up."""
        self._bot.answerer.see(self._reader.photo)
        self._bot.finder.see(self._reader.photo)

    @property
    def _memory(self) -> Memory:
        return self.history[-1].memory if self.history else Memory()

    @property
    def _reader(self) -> PhotoReader:
        if self.photo is None:
            raise InputError(wording.NO_PHOTO)
        return self._bot.reader(self.photo)

    def _conversation(self, memory: Memory) -> Conversation:
        manager = Manager(self._reader, checked_threshold(self.threshold), self.asks)
        return Conversation(manager, frozenset(w for c in memory.corrections for w in c.added))

    def _explainer(self, memory: Memory) -> Explainer:
        return Explainer(self._reader.photo, self._bot.teller, memory.corrections)

    def _refusal(self, message: str | None = None) -> Reply | None:
        topic, speller = self._memory.topic, self._bot.speller
        if self.photo is None:
            return notice(wording.NO_PHOTO)
        if len(self.history) >= MAX_TURNS:
            return notice(wording.too_many_turns(MAX_TURNS), topic)
        if message is None:
            return None
        if (
            len(message) > MAX_MESSAGE
            or len(self._bot.answerer.blip.tokenize(speller.tidy(message))) > MAX_MESSAGE
        ):
            return notice(wording.too_long(MAX_MESSAGE), topic)
        if not re.search(r"[\w👍👎✅❌]", message):
            return notice(wording.EMPTY, topic)
        return notice(wording.NOT_ENGLISH, topic) if speller.is_foreign(message) else None

    def _record(self, action: dict[str, Any], memory: Memory, reply: Reply) -> Reply:
        settings = {"threshold": self.threshold, "asks": self.asks}
        self.history.append(Exchange(action | settings, reply, memory))
        return reply

    def _turn(
        self,
        action: dict[str, Any],
        memory: Memory,
        replies: list[Reply],
        requests: list[str],
        preview: bool = False,
    ) -> Iterator[Reply]:
        """Take each request, then any that waited, and stop where the bot has to ask."""
        while requests or (memory.waiting and not memory.topic.asking):
            if replies and replies[-1].kind == "clarify":
                memory = replace(memory, waiting=(*requests, *memory.waiting))
                break
            intent = interpret((requests := requests or list(memory.waiting)).pop(0))
            if intent.act is Act.QUESTION or not memory.topic.asking:
                memory = replace(memory, waiting=())
            if intent.act is Act.QUESTION and preview:
                guess = self._conversation(memory).answer(memory.topic, intent.text)[1]
                yield notice(wording.first_guess(guess.answer or ""))
            memory, reply = yield from self._respond(memory, intent, replies)
            replies.append(reply)
        yield self._record(action, memory, _joined(replies))

    def _respond(
        self, memory: Memory, intent: Intent, earlier: list[Reply]
    ) -> Generator[Reply, None, Outcome]:
        last = memory.last
        if intent.act in (Act.DESCRIBE, Act.READ):
            reply = notice(wording.NO_TEXT)
            for reply in self._written(memory, intent):
                yield _joined([*earlier, reply])
            return replace(memory, topic=replace(memory.topic, asking=None)), reply
        if intent.act is Act.CORRECT and memory.topic.asking:
            intent = Intent(Act.PICK, intent.text)  # "it's red" says which one is meant
        if intent.act not in (Act.WHY, Act.CORRECT):
            return self._noted(memory, self._conversation(memory).respond(memory.topic, intent))
        if last is None:
            return memory, notice(wording.NOTHING_ANSWERED)
        explainer = self._explainer(memory)
        if intent.act is Act.WHY:
            told = notice(explainer.explain(last).text, memory.topic)
            return memory, told.model_copy(update={"explains": True})
        return self._corrected(memory, last, explainer.renamed(last, intent.text))

    def _noted(self, memory: Memory, turn: Turn) -> Outcome:
        topic, reply = turn
        if reply.answer is None:
            return replace(memory, topic=topic), reply
        question = topic.question.worded(topic.stress.phrase, topic.stress.box is not None)
        last = Answered(reply, question, self._reader.view(topic.question, topic.stress).frame)
        if memory.corrections and reply.kind == "answer" and not reply.candidates:
            last = self._explainer(memory).overruled(last) or last
        return replace(memory, topic=topic, last=last), last.reply

    def _corrected(self, memory: Memory, last: Answered, told: Telling) -> Outcome:
        explainer = self._explainer(memory)
        reply = explainer.reasoned(last, told)
        topic, corrections = (
            replace(memory.topic, asking=None),
            explainer.corrected(last.frame, told),
        )
        return Memory(topic, (), replace(last, reply=reply), corrections), reply

    def _written(self, memory: Memory, intent: Intent) -> Iterator[Reply]:
        reader, teller = self._reader, self._bot.teller
        stress = self._conversation(memory).focus(memory.topic, intent.text)
        frame = reader.view(Question(intent.text), stress).frame
        box = stress.box and stress.box.pixels(reader.size)
        if intent.act is Act.READ:
            for words in filter(None, teller.read(reader.photo, frame, intent.text)):
                yield Reply(
                    kind="answer",
                    text=wording.reads(words),
                    answer=words,
                    box=box,
                    source="smolvlm",
                )
        else:
            fully = re.search(r"\b(detail\w*|fully|more|everything)\b", intent.text.lower())
            for text in teller.describe(reader.photo, frame, fully is not None):
                yield Reply(kind="answer", text=text, answer=text, box=box, source="smolvlm")


def _joined(replies: Sequence[Reply]) -> Reply:
    """The replies to one message as one: the last, with every text and every answer."""
    update: dict[str, Any] = {"text": "\n".join(reply.text for reply in replies)}
    answered = [reply for reply in replies if reply.kind == "answer"]
    if len(replies) == 1 or not answered or replies[-1].kind == "clarify":
        return replies[-1].model_copy(update=update)
    chances = [reply.confidence for reply in answered if reply.confidence is not None]
    update["answer"] = "; ".join(reply.answer or "" for reply in answered)
    update["confidence"] = prod(chances) if len(chances) == len(answered) else None
    return answered[-1].model_copy(update=update)

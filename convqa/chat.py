"""One person's conversation about one photo."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from convqa.dialogue import wording
from convqa.dialogue.dispatch import Dialogue
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory
from convqa.dialogue.writing import Outcome
from convqa.errors import InputError
from convqa.language.words import tidied
from convqa.photo import Photo
from convqa.reply import Explanation, Reply

MAX_MESSAGE = 500  # characters, and tokens: people's questions are under 150, BLIP's limit is 512
MAX_CORRECTION = 1000  # characters: a caption as written is under 600
MAX_CHOICES = 26
MAX_TURNS = 500


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise InputError(f"The threshold Tr must be from 0 to 1, not {threshold}.")
    return threshold


@dataclass(frozen=True)
class Exchange:
    action: dict[str, Any]  # as a dialogue script writes it
    reply: Reply
    memory: Memory  # after it


class Chat:
    """Made by `Bot.chat`. A turn that fails leaves the chat as it was."""

    def __init__(
        self,
        dialogue: Callable[[Photo, float, bool], Dialogue],
        photo: Photo | None,
        threshold: float,
        asks: bool,
    ) -> None:
        self._dialogue_about = dialogue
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

        With `preview`, a question's first guess comes before the check for other readings, and
        the photo's subject before its description.
        """
        heard = self._heard(message)
        if isinstance(heard, Reply):
            yield heard
        else:
            steps = self.dialogue.say(self._memory, heard, preview)
            yield from self._recorded({"say": message}, steps)

    def answer(self, question: str, choices: Sequence[str] = ()) -> Reply:
        """The best answer at once, among `choices` if given. It never asks back or doubts the premise."""
        heard = self._heard(question)
        if isinstance(heard, Reply):
            return heard
        if len(choices) > MAX_CHOICES or len("".join(choices)) > MAX_CORRECTION:
            raise InputError(
                f"Give at most {MAX_CHOICES} choices, of {MAX_CORRECTION} characters in all."
            )
        action = {"answer": question} | ({"choices": list(choices)} if choices else {})
        return self._record(action, self.dialogue.answer(self._memory, heard, tuple(choices)))

    def point(self, x: float, y: float) -> Reply:
        """ "This one", in pixels of the upright photo as given."""
        if refusal := self._refusal():
            return refusal
        width, height = self.dialogue.vision.size
        if not (0 <= x <= width and 0 <= y <= height):
            raise InputError(f"The point ({x}, {y}) is outside the {width} x {height} photo.")
        steps = self.dialogue.point(self._memory, x / width, y / height)
        *_, reply = self._recorded({"point": (x, y)}, steps)
        return reply

    @property
    def is_asking(self) -> bool:
        """Whether the bot is waiting to be told what was meant."""
        return self._memory.topic.asking is not None

    def explain(self) -> Explanation:
        """Of the last answer."""
        if self._memory.last is None:
            raise InputError(wording.NOTHING_ANSWERED)
        return self.dialogue.explainer(self._memory.corrections).explain(self._memory.last)

    def correct(self, caption: str | None = None, words: Sequence[str] | None = None) -> Reply:
        """Put the explanation right. The reasoner answers the last question again from it."""
        if caption is None and words is None:
            raise InputError("Give a corrected caption, corrected words, or both.")
        typed = re.split(r"[,\n]", words) if isinstance(words, str) else words
        listed = None if typed is None else [word.strip().lower() for word in typed if word.strip()]
        if max(len(caption or ""), len(" ".join(listed or ()))) > MAX_CORRECTION:
            return notice("limit", wording.too_long(MAX_CORRECTION), self._memory.topic)
        memory = self._memory
        if (refusal := self._refusal()) or memory.last is None:
            return refusal or notice("needs_more", wording.NOTHING_ANSWERED)
        action = {"correct": {"caption": caption, "words": listed}}
        return self._record(action, self.dialogue.edit(memory, memory.last, caption, listed))

    def undo(self) -> Exchange | None:
        """Take back the last turn."""
        return self.history.pop() if self.history else None

    def prepare(self) -> None:
        """Encode the photo now, so that the first question is as quick as a follow-up."""
        self.dialogue.vision.prepare()

    @property
    def _memory(self) -> Memory:
        return self.history[-1].memory if self.history else Memory()

    @property
    def dialogue(self) -> Dialogue:
        if self.photo is None:
            raise InputError(wording.NO_PHOTO)
        return self._dialogue_about(self.photo, checked_threshold(self.threshold), self.asks)

    def _refusal(self) -> Reply | None:
        if self.photo is None:
            return notice("no_photo", wording.NO_PHOTO)
        if len(self.history) >= MAX_TURNS:
            return notice("limit", wording.too_many_turns(MAX_TURNS), self._memory.topic)
        return None

    def _heard(self, message: str) -> str | Reply:
        """The message tidied, or the notice that says why it is not taken."""
        if refusal := self._refusal():
            return refusal
        # Decomposed, since that is how tokenizers count.
        if (
            max(len(message), len(unicodedata.normalize("NFKD", message[:MAX_MESSAGE])))
            > MAX_MESSAGE
        ):
            return notice("limit", wording.too_long(MAX_MESSAGE), self._memory.topic)
        if not any(each.isalnum() or unicodedata.category(each) == "So" for each in message):
            return notice("not_understood", wording.EMPTY, self._memory.topic)
        return tidied(message)

    def _recorded(
        self, action: dict[str, Any], steps: Iterator[Reply | Outcome]
    ) -> Iterator[Reply]:
        for step in steps:
            yield step if isinstance(step, Reply) else self._record(action, step)

    def _record(self, action: dict[str, Any], outcome: Outcome) -> Reply:
        memory, reply = outcome
        settings = {"threshold": self.threshold, "asks": self.asks}
        self.history.append(Exchange(action | settings, reply, memory))
        return reply

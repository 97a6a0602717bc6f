"""A chat as the page holds it: with the message that it refused, and the orders already done."""

import asyncio
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel, Field, FiniteFloat, model_validator

from convqa import Chat, InputError, ModelError, Reply
from convqa.dialogue.replies import notice
from convqa.scripting import playback
from convqa.scripting.script import Edit

REMEMBERED_ORDERS = 16  # a tab repeats only its last, but a copy of the tab can come between
STOPPED = "I was stopped before I could answer that."


class Order(BaseModel):
    """One thing that the person did. After a lost connection it comes again, with the same `id`."""

    id: str = Field(max_length=64)
    threshold: float = Field(ge=0, le=1)
    asks: bool
    say: str | None = None
    point: tuple[FiniteFloat, FiniteFloat] | None = None
    correct: Edit | None = None
    command: Literal["undo", "retry", "clear"] | None = None

    @property
    def action(self) -> dict[str, Any]:
        return self.model_dump(include={"say", "point", "correct"}, exclude_none=True)

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if len(self.action) + bool(self.command) != 1:
            raise ValueError("give exactly one of say, point, correct and command")
        return self


class Refused(NamedTuple):
    action: dict[str, Any]
    reply: Reply


class Visit:
    def __init__(self, chat: Chat) -> None:
        self.chat = chat
        self.refused: Refused | None = None  # shown after the chat's turns, until the next one
        self.lock = asyncio.Lock()  # a chat serves one request at a time
        self._done = deque[str](maxlen=REMEMBERED_ORDERS)

    def obey(self, order: Order) -> Iterator[Reply]:
        """Gives the reply while it grows. Stopped there, the order can be given again."""
        if order.id in self._done:
            return
        self.chat.threshold, self.chat.asks = order.threshold, order.asks
        if order.command == "clear":
            self.refused = None
            while self.chat.undo():
                pass
        elif order.command == "undo":
            self._take_back()
        elif action := self._take_back() if order.command == "retry" else order.action:
            yield from self._act(action)
        self._done.append(order.id)

    def _take_back(self) -> dict[str, Any] | None:
        last, self.refused = self.refused or self.chat.undo(), None
        return last.action if last else None

    def _act(self, action: dict[str, Any]) -> Iterator[Reply]:
        turns = len(self.chat.history)
        self.refused = Refused(action, notice("error", STOPPED))
        try:
            for reply in playback.act(self.chat, action, preview=True):
                if len(self.chat.history) == turns:
                    yield reply
        except (InputError, ModelError) as error:
            reply = notice("error", str(error))
        self.refused = Refused(action, reply) if len(self.chat.history) == turns else None

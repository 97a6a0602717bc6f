"""From a request's messages to the reply. No conversation is kept: its history is played again."""

import base64
import binascii
import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from convqa import Bot, Chat, InputError, Reply
from convqa.chat import Exchange
from convqa.dialogue import wording
from convqa.photo import Photo, open_photo
from convqa.runtime.cache import Cache
from convqa.scripting.catch_up import catch_up
from convqa.scripting.commands import typed

from .client_prompts import Prompt, parse_prompt, task_output
from .openai_schemas import ASKING, CompletionRequest

KEPT_PHOTOS, KEPT_HISTORIES = 24, 256
# Notices that stand where `Chat.answer` would give its best answer.
HESITATIONS = ("working", "absent", "not_understood", "off_topic", "needs_more", "unsure")


@dataclass(frozen=True)
class Dialogue:
    """The last photo, and what the person has said since first sending it."""

    url: str
    prompts: list[Prompt]
    asks: bool

    @classmethod
    def of(cls, request: CompletionRequest) -> "Dialogue":
        messages = [each for each in request.messages if each.role not in ("system", "developer")]
        if not messages or messages[-1].role != "user":
            raise InputError(
                "messages: The last one, system and developer aside, must be a user's."
            )
        url, prompts, replied = "", list[Prompt](), False
        for message in messages:
            if message.role != "user":
                replied = bool(url)  # without a photo, the reply can only have asked for one
                continue
            urls = {part.image_url.url for part in message.content if part.image_url}
            if len(urls) > 1:
                raise InputError("Send one photo in a message.")
            prompt = parse_prompt([part.text for part in message.content])
            if urls and urls != {url}:
                if prompts and not (prompt.text or replied):
                    prompt = prompts[-1]  # the question came ahead of its photo
                url, prompts = urls.pop(), []
            prompts.append(prompt)
            replied = False
        asks = request.model == ASKING
        return cls(url, prompts if asks else [replace(p, bare=True) for p in prompts], asks)

    @property
    def words(self) -> int:
        return sum(len(" ".join((p.text, *p.choices)).split()) for p in self.prompts)


class Replayer:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        # Both only save time: a replica that has neither gives the same reply.
        self._photos = Cache[Photo](KEPT_PHOTOS)
        self._histories = Cache[tuple[Exchange, ...]](KEPT_HISTORIES)

    def replies(self, dialogue: Dialogue) -> Generator[Reply | None]:
        """The growing reply to the last message, after a pause for each turn played again."""
        url, (*earlier, last) = dialogue.url, dialogue.prompts
        if not url and (output := task_output(last.text)):
            yield Reply(kind="notice", reason="off_topic", text=output)
            return
        key = hashlib.sha256(url.encode()).digest()
        photo = self._photos.get(key, lambda: _decoded(url)) if url else None
        if url and not earlier and not last.text:
            yield Reply(kind="notice", reason="needs_more", text=wording.NEW_PHOTO)
            return
        chat = self._bot.chat(photo, asks=dialogue.asks)
        unplayed = len(earlier)
        if dialogue.asks and (known := self._histories.known(_digest(key, earlier))) is not None:
            chat.history, unplayed = list(known), 0
        else:
            for _ in _catch_up(chat, earlier, last):
                unplayed -= 1
                yield None
        yield from _respond(chat, last)
        # A history with turns left out served this message, but the next may need more of it.
        if dialogue.asks and not unplayed:
            self._histories.keep(_digest(key, dialogue.prompts), tuple(chat.history))


def _catch_up(chat: Chat, earlier: Sequence[Prompt], last: Prompt) -> Iterator[None]:
    # `catch_up` would ask back where the person got a bare answer, so it starts after those.
    start = max((n for n, each in enumerate(earlier, 1) if each.bare and chat.asks), default=0)
    for prompt in earlier[:start]:
        with suppress(InputError):  # it was refused when it was sent, and changed nothing
            list(_respond(chat, prompt))
        yield
    yield from catch_up(chat, [each.text for each in earlier[start:]], last.text)


def _respond(chat: Chat, prompt: Prompt) -> Iterator[Reply]:
    if prompt.choices:
        yield chat.answer(prompt.text, prompt.choices)
    elif not prompt.bare or prompt.text.startswith("/"):
        yield from typed(chat, prompt.text)
    else:
        yield from _outright(chat, prompt.text)


def _outright(chat: Chat, message: str) -> Iterator[Reply]:
    """`Chat.answer` for a question, but a reading, a description or a correction as it is.

    Only the chat can tell these apart. A question shows by its preview, before any costly check.
    """
    turns = len(chat.history)
    for reply in chat.stream(message, preview=True):
        if reply.reason == "working" and reply.answer is None:  # a sign of work, and no guess
            continue
        if reply.kind == "clarify" or reply.candidates or reply.reason in HESITATIONS:
            break
        yield reply
    else:
        return
    del chat.history[turns:]
    yield chat.answer(message)


def _decoded(url: str) -> Photo:
    header, _, content = url.partition(",")
    if not (header.lower().startswith("data:") and header.lower().endswith(";base64")):
        raise InputError("Send the photo as a base64 data URL. Links and paths are never opened.")
    try:
        return open_photo(base64.b64decode(content.encode()))
    except binascii.Error as error:
        raise InputError(f"The photo's base64 is damaged: {error}") from error


def _digest(photo: bytes, prompts: Sequence[Prompt]) -> bytes:
    return hashlib.sha256(photo + repr(prompts).encode()).digest()

"""What the page does on each event. The conversation shown is always drawn from the real chat."""

from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr

from convqa import Bot, Chat, InputError, ModelError, Reply
from convqa.dialogue import wording
from convqa.dialogue.state import notice
from convqa.scripting import playback
from convqa.scripting.saved import open_saved, saved

from . import drawing
from .examples import EXAMPLES
from .visitors import Visitors

Update = dict[Any, Any]
Message = dict[str, Any]


@dataclass(frozen=True)
class Parts:
    """The components that events read or redraw."""

    paint: gr.HTML
    stage: gr.HTML
    conversation: gr.Chatbot
    weights: gr.HTML
    chart: gr.HTML
    caption: gr.Textbox
    words: gr.Textbox
    download: gr.File
    started: gr.Checkbox  # held by the browser, so that it outlives the chat
    threshold: gr.Slider
    just_answer: gr.Checkbox


def _said(action: dict[str, Any]) -> str:
    if "point" in action:
        return "(pointed at the photo)"
    return (
        "(corrected the explanation)"
        if "correct" in action
        else action.get("say") or action["answer"]
    )


def _messages(said: str, reply: Reply, size: tuple[int, int]) -> list[Message]:
    """Escaped, because Gradio renders tags even with Markdown off."""
    messages: list[Message] = [{"role": "user", "content": escape(said)}] if said else []
    if reply.asks:
        messages.append({"role": "assistant", "content": gr.HTML(drawing.highlight(reply, size))})
    return [*messages, {"role": "assistant", "content": escape(reply.text)}]


def _options(reply: Reply | None) -> list[dict[str, str]]:
    if reply is None or reply.kind == "notice" or reply.source == "smolvlm":
        return []
    each = [
        {"label": f"{c.number}. {wording.reading(c)}", "value": str(c.number)}
        for c in reply.candidates
    ]
    return [{"value": "Yes"}, {"value": "No"}, *each] if reply.asks else each or [{"value": "Why?"}]


class Handlers:
    def __init__(self, bot: Bot, visitors: Visitors, parts: Parts) -> None:
        self._bot = bot
        self._visitors = visitors
        self._parts = parts

    def new_photo(self, path: str | None, request: gr.Request) -> Iterator[Update]:
        """A file that cannot be read leaves the last chat as it was."""
        try:
            chat = self._visitors.put(request, self._bot.chat(path or b""))
        except InputError as error:
            yield self._told(request, str(error))
            return
        yield self._opened(chat)
        chat.prepare()

    def example(
        self, question: str, _: bool, threshold: float, just_answer: bool, request: gr.Request
    ) -> Iterator[Update]:
        yield from self.new_photo(str(EXAMPLES[question]), request)
        yield from self.say(question, True, threshold, just_answer, request)

    def load(self, path: str, request: gr.Request) -> Update:
        try:
            script, photo = open_saved(Path(path))
            chat = self._bot.chat(photo)
            list(playback.resume(chat, script))
        except (InputError, ModelError) as error:
            return self._told(request, str(error))
        parts = self._parts
        settings = {parts.threshold: chat.threshold, parts.just_answer: not chat.asks}
        return self._opened(self._visitors.put(request, chat)) | settings

    def save(self, request: gr.Request) -> Update:
        try:
            content = saved(self._visitors.get(request) or self._bot.chat())
        except InputError as error:
            return self._told(request, str(error))
        with TemporaryDirectory() as folder:  # Gradio keeps a copy, and deletes it in time
            path = Path(folder, "convqa-chat.zip")
            path.write_bytes(content)
            kept = self._parts.download.move_resource_to_block_cache(path)
        return {self._parts.download: gr.File(kept, visible=True)}

    def say(
        self, message: str, started: bool, threshold: float, just_answer: bool, request: gr.Request
    ) -> Iterator[Update]:
        yield from self._act({"say": message}, started, threshold, just_answer, request)

    def choose(
        self,
        started: bool,
        threshold: float,
        just_answer: bool,
        event: gr.SelectData,
        request: gr.Request,
    ) -> Iterator[Update]:
        yield from self.say(str(event.value), started, threshold, just_answer, request)

    def point(
        self,
        started: bool,
        threshold: float,
        just_answer: bool,
        event: gr.EventData,
        request: gr.Request,
    ) -> Iterator[Update]:
        chat = self._visitors.get(request)
        width, height = chat.photo.size if chat and chat.photo else (1, 1)
        action = {"point": (round(event.x * width), round(event.y * height))}
        yield from self._act(action, started, threshold, just_answer, request)

    def correct(
        self,
        caption: str,
        words: str,
        started: bool,
        threshold: float,
        just_answer: bool,
        request: gr.Request,
    ) -> Iterator[Update]:
        action = {"correct": {"caption": caption or None, "words": words or None}}
        yield from self._act(action, started, threshold, just_answer, request)

    def retry(
        self, started: bool, threshold: float, just_answer: bool, request: gr.Request
    ) -> Iterator[Update]:
        chat = self._visitors.get(request)
        last = chat.undo() if chat else None
        yield from self._act(
            last.action if last else {"say": ""}, started, threshold, just_answer, request
        )

    def undo(self, request: gr.Request) -> Update:
        if chat := self._visitors.get(request):
            chat.undo()
        return self._told(request, "")

    def clear(self, request: gr.Request) -> Update:
        if chat := self._visitors.get(request):
            chat.history.clear()
        return self._told(request, "")

    def redraw(self, threshold: float, request: gr.Request) -> Update:
        if chat := self._visitors.get(request):
            chat.threshold = threshold
        return self._drawn(chat) if chat else {self._parts.chart: drawing.chart(None, threshold)}

    def _act(
        self,
        action: dict[str, Any],
        started: bool,
        threshold: float,
        just_answer: bool,
        request: gr.Request,
    ) -> Iterator[Update]:
        chat, said = self._visitors.get(request), _said(action)
        if chat is None:
            text = wording.EXPIRED if started else wording.NO_PHOTO
            yield {self._parts.conversation: _messages(said, notice("error", text), (1, 1))}
            return
        chat.threshold, chat.asks = threshold, not just_answer
        turns = len(chat.history)
        try:
            for reply in playback.act(chat, action, preview=True):
                if len(chat.history) == turns:  # not yet whole, or refused
                    yield self._drawn(chat, (said, reply))
            if len(chat.history) > turns:
                yield self._drawn(chat) | self._explained(chat)
        except (InputError, ModelError) as error:
            yield self._drawn(chat, (said, notice("error", str(error))))

    def _explained(self, chat: Chat) -> Update:
        """The editable explanation is filled once asked for, and emptied when it is out of date."""
        last = chat.history[-1]
        told = chat.explain() if last.reply.explains or "correct" in last.action else None
        return {
            self._parts.caption: told.caption if told else "",
            self._parts.words: ", ".join(told.words) if told else "",
        }

    def _opened(self, chat: Chat) -> Update:
        assert chat.photo is not None
        parts = self._parts
        emptied = {
            parts.caption: "",
            parts.words: "",
            parts.download: gr.File(None, visible=False),
        }
        return (
            self._drawn(chat)
            | emptied
            | {parts.paint: drawing.photo(chat.photo), parts.started: True}
        )

    def _told(self, request: gr.Request, text: str) -> Update:
        if chat := self._visitors.get(request):
            return self._drawn(chat, ("", notice("error", text)) if text else None)
        return {
            self._parts.conversation: _messages(
                "", notice("error", text or wording.EXPIRED), (1, 1)
            )
        }

    def _drawn(self, chat: Chat, passing: tuple[str, Reply] | None = None) -> Update:
        """`passing` is shown after the chat's turns without being one of them."""
        assert chat.photo is not None
        size, parts = chat.photo.size, self._parts
        turns = [(_said(each.action), each.reply) for each in chat.history]
        shown = [
            ("", notice("needs_more", wording.NEW_PHOTO)),
            *turns,
            *([passing] if passing else []),
        ]
        messages = [message for said, reply in shown for message in _messages(said, reply, size)]
        last = next((reply for _, reply in reversed(turns) if reply.answer or reply.box), None)
        messages[-1]["options"] = _options(last if chat.is_asking or not turns else turns[-1][1])
        if passing:  # nothing else has changed
            return {parts.conversation: messages}
        return {
            parts.conversation: messages,
            parts.stage: drawing.stage(last, size),
            parts.weights: drawing.weights(last, chat.threshold),
            parts.chart: drawing.chart(last, chat.threshold),
        }

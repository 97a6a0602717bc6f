"""The named Gradio API. A `gradio_client.Client` is one visitor."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from pydantic import BaseModel

from convqa import Bot, Chat, InputError, ModelError
from convqa.dialogue import wording

from .visitors import Visitors


def _raw_photo_input() -> gr.Image:
    """An image input that hands on the uploaded file untouched, for convqa's decoder to judge.

    It must not be a handler's output: Gradio would then rebuild it without this change.
    """
    component = gr.Image(type="filepath", visible=False)

    def uploaded(payload: Any) -> str | None:
        # Gradio checks a path only if the client marks it as a file, so a bare one could be any file.
        path = Path((payload and payload.path) or "").resolve()
        return str(path) if path.is_relative_to(Path(component.GRADIO_CACHE).resolve()) else None

    component.preprocess = uploaded  # type: ignore[method-assign]
    return component


def add_endpoints(bot: Bot, visitors: Visitors) -> None:
    def turn(request: gr.Request, act: Callable[[Chat], BaseModel]) -> dict[str, Any]:
        chat = visitors.get(request)
        if chat is None:
            raise gr.Error(
                f"{wording.NO_PHOTO} If you did: {wording.EXPIRED}", print_exception=False
            )
        try:
            return act(chat).model_dump(mode="json")
        except (InputError, ModelError) as error:
            raise gr.Error(str(error), print_exception=False) from error

    def new_photo(photo: str | None, request: gr.Request) -> dict[str, Any]:
        """Start a chat about a photo."""
        try:
            chat = visitors.put(request, bot.chat(photo or b""))
        except InputError as error:
            raise gr.Error(str(error), print_exception=False) from error
        return {"size": chat.photo and chat.photo.size}

    def say(message: str, request: gr.Request) -> dict[str, Any]:
        """A question, or a reply to the bot's question."""
        return turn(request, lambda chat: chat.say(message))

    def answer(question: str, request: gr.Request) -> dict[str, Any]:
        """The best answer at once."""
        return turn(request, lambda chat: chat.answer(question))

    def point(x: float, y: float, request: gr.Request) -> dict[str, Any]:
        """Point at a thing, in pixels of the upright photo."""
        return turn(request, lambda chat: chat.point(x, y))

    def explain(request: gr.Request) -> dict[str, Any]:
        """Explain the last answer."""
        return turn(request, lambda chat: chat.explain())

    def correct(caption: str, words: str, request: gr.Request) -> dict[str, Any]:
        """Answer again from a corrected caption or words. An empty one is left as it is."""
        return turn(request, lambda chat: chat.correct(caption or None, words or None))

    text, number = partial(gr.Textbox, "", visible=False), partial(gr.Number, visible=False)
    inputs: dict[Callable[..., Any], list[Any]] = {
        new_photo: [_raw_photo_input()],
        say: [text()],
        answer: [text()],
        point: [number(), number()],
        explain: [],
        correct: [text(), text()],
    }
    unseen, result = gr.Button(visible=False), gr.JSON(visible=False)
    for function, components in inputs.items():
        unseen.click(function, components, result, api_name=function.__name__, concurrency_id="bot")

"""A chatbot that answers questions about a photo, and asks which you mean instead of guessing."""

from typing import TYPE_CHECKING, Any

from convqa.errors import InputError, ModelError
from convqa.reply import Explanation, Reply

if TYPE_CHECKING:
    from convqa.bot import Bot
    from convqa.chat import Chat

__all__ = ["Bot", "Chat", "Explanation", "InputError", "ModelError", "Reply"]


def __getattr__(name: str) -> Any:
    """Import torch only when a model is wanted, so that `--help` and a bad script answer at once."""
    if name not in ("Bot", "Chat"):
        raise AttributeError(name)
    from convqa import bot

    return getattr(bot, name)

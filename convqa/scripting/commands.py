"""Pointing and correcting where there is only text: the terminal, and the HTTP API."""

import re
from collections.abc import Iterator

from convqa.chat import Chat
from convqa.dialogue import wording
from convqa.dialogue.replies import notice
from convqa.reply import Reply


def typed(chat: Chat, line: str) -> Iterator[Reply]:
    """The growing reply to a message or a command."""
    name, _, rest = line.strip().partition(" ")
    match name.lower(), re.findall(r"-?\d+(?:\.\d+)?", rest):
        case "/point", [x, y]:
            yield chat.point(float(x), float(y))
        case "/caption", _:
            yield chat.correct(caption=rest)
        case "/words", _:
            yield chat.correct(words=rest)
        case "/undo", _:
            yield notice("needs_more", wording.UNDONE if chat.undo() else wording.NOTHING_TO_UNDO)
        case _ if name.startswith("/"):
            yield notice("not_understood", wording.COMMANDS)
        case _:
            yield from chat.stream(line)

"""The chat in a terminal."""

from contextlib import suppress

from convqa.chat import Chat
from convqa.dialogue import wording
from convqa.errors import InputError, ModelError
from convqa.scripting.commands import typed


def converse(chat: Chat) -> None:
    print(f'{wording.HELP}\n{wording.COMMANDS} Say "quit" to leave.')
    with suppress(EOFError, KeyboardInterrupt):
        while (line := input("> ")).strip(" /").lower() not in ("quit", "exit"):
            shown = ""
            try:
                for reply in typed(chat, line):
                    print(reply.text.removeprefix(shown), end="", flush=True)
                    shown = reply.text
                print()
            except (InputError, ModelError) as error:
                print(error)

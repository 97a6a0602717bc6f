"""Playing a dialogue script."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from convqa.errors import InputError, ModelError
from convqa.geometry import Box
from convqa.photo import Photo, open_photo
from convqa.reply import Explanation, Reply
from convqa.scripting.files import files_in
from convqa.scripting.saved import is_saved_chat, open_saved
from convqa.scripting.script import SUFFIXES, Script, Turn, read_script, script_content

if TYPE_CHECKING:
    from convqa.bot import Bot
    from convqa.chat import Chat


@dataclass(frozen=True, repr=False)
class Played:
    """One turn of a script, and what came of it."""

    number: int  # from 1
    turn: Turn
    result: Reply | Explanation | InputError | ModelError
    seconds: float

    @property
    def title(self) -> str:
        action = ", ".join(f"{name} {value!r}" for name, value in self.turn.action.items())
        return f"turn {self.number}: {action}"

    @property
    def problems(self) -> list[str]:
        if isinstance(self.result, Exception):
            return [str(self.result)]
        return self.turn.mismatches(self.result)

    def __repr__(self) -> str:
        said = [] if isinstance(self.result, Exception) else [f"the bot said: {self.result.text!r}"]
        return "\n  ".join([self.title, *self.problems, *said])


def scripts_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = [e for e in files_in(path) if e.suffix.lower() in SUFFIXES or is_saved_chat(e)]
    if not found:
        raise InputError(f"There are no dialogue scripts in {path}.")
    return found


def open_script(path: Path) -> tuple[Script, Photo]:
    if is_saved_chat(path):
        return open_saved(path)
    script = read_script(script_content(path), str(path))
    try:
        return script, open_photo(path.parent / Path(script.photo).expanduser())
    except (InputError, RuntimeError) as error:  # the second is `~nobody`
        raise InputError(f"{path}: {error}") from error


def act(chat: "Chat", action: dict[str, Any], preview: bool = False) -> Iterator[Reply]:
    """Do what a turn says. The last reply is the whole one."""
    if "say" in action:
        yield from chat.stream(action["say"], preview=preview)
    elif "answer" in action:
        yield chat.answer(action["answer"], action.get("choices", ()))
    elif "point" in action:
        yield chat.point(*action["point"])
    else:
        yield chat.correct(**action["correct"])


def resume(chat: "Chat", script: Script) -> Iterator[None]:
    """Play a saved chat. It pauses after each turn, so that it can be stopped or interleaved.

    Another release or CPU can offer the candidates in another order, so where a yes or no now
    picks a different thing, the one that was chosen is pointed at.
    """
    for turn in script.turns:
        result = _take(chat, turn)
        box = result.box if isinstance(result, Reply) and result.kind == "answer" else None
        if (chosen := turn.chosen) and not (box and Box(*box).contains(*chosen.centre)):
            chat.point(*chosen.centre)
        yield


def play(bot: "Bot", path: Path) -> list[Played]:
    """Every turn. One that raises leaves the chat as it was, so the next ones still count."""
    script, photo = open_script(path)
    chat, played = bot.chat(photo), []
    for number, turn in enumerate(script.turns, 1):
        start = perf_counter()
        try:
            played.append(Played(number, turn, _take(chat, turn), perf_counter() - start))
        except (InputError, ModelError) as error:
            played.append(Played(number, turn, error, perf_counter() - start))
    return played


def _take(chat: "Chat", turn: Turn) -> Reply | Explanation:
    chat.threshold = chat.threshold if turn.threshold is None else turn.threshold
    chat.asks = chat.asks if turn.asks is None else turn.asks
    if turn.explain:
        return chat.explain()
    *_, reply = act(chat, turn.action)
    return reply

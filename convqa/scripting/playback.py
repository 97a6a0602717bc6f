"""Playing a dialogue script."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from convqa import photo as photos
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.reply import Explanation, Reply
from convqa.scripting.saved import open_saved
from convqa.scripting.script import (
    ACTIONS,
    MAX_BYTES,
    Script,
    Turn,
    expectation,
    read_script,
    script_text,
)

if TYPE_CHECKING:
    from convqa.bot import Bot
    from convqa.chat import Chat

SUFFIXES = (".yaml", ".yml", ".zip")


def scripts_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = sorted(each for each in path.rglob("*") if each.suffix.lower() in SUFFIXES)
    if not found:
        raise InputError(f"There are no dialogue scripts in {path}.")
    return found


def open_script(path: Path) -> tuple[Script, photos.Photo]:
    if path.suffix.lower() == ".zip":
        return open_saved(path)
    try:
        with path.open("rb") as file:
            script = read_script(file.read(MAX_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"Cannot open the script {path}: {error.strerror}.") from error
    photo = Path(script.photo.strip().replace("\\", "/")).expanduser()
    return script, photos.open_photo(path.parent / photo)


def play(chat: "Chat", script: Script) -> Iterator[tuple[Turn, Reply | Explanation]]:
    for turn in script.turns:
        chat.threshold = chat.threshold if turn.threshold is None else turn.threshold
        chat.asks = chat.asks if turn.asks is None else turn.asks
        if turn.explain:
            yield turn, chat.explain()
        else:
            *_, reply = act(chat, turn.model_dump(exclude_none=True))
            yield turn, reply


def resume(chat: "Chat", script: Script) -> Iterator[None]:
    """Play a saved chat. It pauses after each turn, so that it can be stopped or interleaved.

    Another release or CPU can offer the candidates in another order, so where a yes or no now
    picks a different thing, the one that was chosen is pointed at.
    """
    for turn, result in play(chat, script):
        box = result.box if isinstance(result, Reply) and result.kind == "answer" else None
        if (chosen := turn.chosen) and not (box and Box(*box).contains(*chosen.centre)):
            chat.point(*chosen.centre)
        yield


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


def check(bot: "Bot", path: Path) -> str:
    """The first failing turn with what was expected and what came, or "" if all pass."""
    script, photo = open_script(path)
    for number, (turn, result) in enumerate(play(bot.chat(photo), script), 1):
        if wrong := turn.mismatches(result):
            action = turn.model_dump(include=set(ACTIONS), exclude_none=True)
            lines = [f"turn {number}: {action}", *wrong, f"the bot said: {result.text!r}"]
            return "\n".join(f"  {line}" for line in lines)
    return ""


def record(bot: "Bot", path: Path) -> None:
    """Write each result into the script as its turn's expectation. Comments and layout stay."""
    script, photo = open_script(path)
    results = [result for _, result in play(bot.chat(photo), script)]
    yaml, text = YAML(), io.BytesIO()
    yaml.preserve_quotes = True
    yaml.indent(sequence=4, offset=2)
    document = yaml.load(script_text(path.read_bytes()))
    turns = next(value for key, value in document.items() if key.lower() == "turns")
    for turn, result in zip(turns, results, strict=True):
        turn[next((key for key in turn if key.lower() == "expect"), "expect")] = expectation(result)
    yaml.dump(document, text)
    path.write_bytes(text.getvalue())

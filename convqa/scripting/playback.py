"""Playing a dialogue script, and saving a chat as one: a zip file of the script and its photo."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from convqa import photo as photos
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.reply import Explanation, Reply
from convqa.scripting.script import ACTIONS, MAX_BYTES, Script, Turn, read_script, script_text

if TYPE_CHECKING:
    from convqa.bot import Bot
    from convqa.chat import Chat

SCRIPT_NAME, PHOTO_NAME = "chat.yaml", "photo.png"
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


def open_saved(path: Path) -> tuple[Script, photos.Photo]:
    """A saved chat. Its photo comes from inside the zip file, whatever the script names."""
    try:
        with zipfile.ZipFile(path) as archive:
            with archive.open(SCRIPT_NAME) as file:
                script = read_script(file.read(MAX_BYTES + 1), SCRIPT_NAME)
            with archive.open(script.photo) as file:
                content = file.read(photos.MAX_BYTES + 1)
    except (OSError, KeyError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path.name} is not a saved chat: {error}") from error
    return script, photos.open_photo(content)


def play(chat: "Chat", script: Script) -> Iterator[tuple[Turn, Reply | Explanation]]:
    for turn in script.turns:
        chat.threshold = chat.threshold if turn.threshold is None else turn.threshold
        chat.asks = chat.asks if turn.asks is None else turn.asks
        if turn.explain:
            yield turn, chat.explain()
        else:
            *_, reply = act(chat, turn.model_dump(exclude_none=True))
            yield turn, reply


def resume(chat: "Chat", script: Script) -> None:
    """Play a saved chat. Another release or CPU can offer the candidates in another order, so
    where a yes or no now picks a different thing, the one that was chosen is pointed at."""
    for turn, result in play(chat, script):
        box = result.box if isinstance(result, Reply) and result.kind == "answer" else None
        if (chosen := turn.chosen) and not (box and Box(*box).contains(*chosen.centre)):
            chat.point(*chosen.centre)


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


def expectation(result: Reply | Explanation) -> dict[str, Any]:
    """What is worth checking again: the kind of reply and its state, not its wording."""
    fields = {"kind", "asks", "answer", "box", "phrase", "reliable"}
    if isinstance(result, Reply) and result.source == "smolvlm":
        fields = {"kind", "source"}
    return result.model_dump(mode="json", include=fields, exclude_none=True)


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


def saved(chat: "Chat") -> bytes:
    """The photo is saved as the models saw it: upright, reduced, and without its metadata."""
    if chat.photo is None or not chat.history:
        raise InputError("There is nothing to save yet. Ask a question first.")
    image, (width, height) = chat.photo.image, chat.photo.size
    scale = image.width / width, image.height / height
    turns, settings = [], dict[str, Any]()
    for exchange in chat.history:
        turn = Turn.model_validate(exchange.action).model_dump(mode="json", exclude_none=True)
        turn = {key: value for key, value in turn.items() if settings.get(key) != value}
        settings |= {key: turn[key] for key in ("threshold", "asks") if key in turn}
        turn["expect"] = expectation(exchange.reply)
        if "point" in turn:
            turn["point"] = [
                min(v * s, end) for v, s, end in zip(turn["point"], scale, image.size, strict=True)
            ]
        if exchange.reply.box and "box" in turn["expect"]:
            turn["expect"]["box"] = [round(v) for v in Box(*exchange.reply.box).scaled(*scale)]
        turns.append(turn)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        with archive.open(SCRIPT_NAME, "w") as file:
            YAML().dump({"format": 1, "photo": PHOTO_NAME, "turns": turns}, file)
        with archive.open(PHOTO_NAME, "w") as file:
            image.save(file, "PNG", compress_level=1)
    return content.getvalue()

"""A saved chat: a zip file of a dialogue script and its photo."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from convqa import photo as photos
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.scripting.script import MAX_BYTES, Script, Turn, expectation, read_script

if TYPE_CHECKING:
    from convqa.chat import Chat

SCRIPT_NAME, PHOTO_NAME = "chat.yaml", "photo.png"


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

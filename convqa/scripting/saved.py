"""A saved chat: a zip file of a dialogue script and its photo."""

import io
import posixpath
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from ruamel.yaml import YAML

from convqa import photo as photos
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.scripting.expectations import expected_of
from convqa.scripting.files import failing_to, is_hidden
from convqa.scripting.script import MAX_BYTES, SUFFIXES, Script, Turn, read_script

if TYPE_CHECKING:
    from convqa.chat import Chat

SCRIPT_NAME, PHOTO_NAME = "chat.yaml", "photo.png"
WANTED = f"A saved chat is a zip file that holds {SCRIPT_NAME} and its photo."
# zipfile unpacks the others without a bound on memory, however little is asked for.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def is_saved_chat(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def open_saved(path: Path) -> tuple[Script, photos.Photo]:
    """A saved chat, also when its folder was zipped again.

    Its photo comes from inside the zip file, whatever the script names.
    """
    if path.suffix.lower() in SUFFIXES:
        raise InputError(f"{path.name} is a script alone. {WANTED} Zip the two together.")
    with failing_to(f"open {path.name}"):
        file = path.open("rb")
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _unpacked(archive, path.name)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path.name} is not a zip file, or it is damaged or has a password. {WANTED}"
        ) from error


def _unpacked(archive: zipfile.ZipFile, name: str) -> tuple[Script, photos.Photo]:
    # Some Windows programs write backslashes.
    members = {posixpath.normpath(m.filename.replace("\\", "/")): m for m in archive.infolist()}

    def content(member: str, limit: int) -> bytes:
        if member not in members:
            raise InputError(f"{name} lacks {member}. {WANTED}")
        if members[member].compress_type not in METHODS:
            raise InputError(f"{name} is packed in an unusual way. Zip it again with Deflate.")
        with archive.open(members[member]) as file:
            return file.read(limit + 1)

    scripts = [
        each
        for each in map(PurePosixPath, members)
        if each.suffix.lower() in SUFFIXES and not any(map(is_hidden, each.parts))
    ]
    scripts = [each for each in scripts if each.name == SCRIPT_NAME] or scripts
    found = SCRIPT_NAME if SCRIPT_NAME in members or not scripts else str(scripts[0])
    if found != SCRIPT_NAME and len(scripts) > 1:
        raise InputError(f"{name} holds {len(scripts)} chats. Zip each one's folder alone.")
    script = read_script(content(found, MAX_BYTES), f"{found} in {name}")
    photo = posixpath.normpath(posixpath.join(posixpath.dirname(found), script.photo))
    return script, photos.open_photo(content(photo, photos.MAX_BYTES))


def saved(chat: "Chat") -> bytes:
    """The photo is saved as the models saw it: upright, reduced, and without its metadata."""
    if chat.photo is None or not chat.history:
        raise InputError("There is nothing to save yet. Ask a question first.")
    was_read = any(each.memory.topic.reads for each in chat.history)
    image, (width, height) = (chat.photo.sharp() if was_read else chat.photo).image, chat.photo.size
    scale = image.width / width, image.height / height
    turns, settings = [], dict[str, Any]()
    for exchange in chat.history:
        turn = Turn.model_validate(exchange.action).model_dump(mode="json", exclude_none=True)
        turn = {key: value for key, value in turn.items() if settings.get(key) != value}
        settings |= {key: turn[key] for key in ("threshold", "asks") if key in turn}
        turn["expect"] = expected_of(exchange.reply)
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

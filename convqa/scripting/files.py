"""Finding and writing people's files."""

import errno
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from convqa.errors import InputError


@contextmanager
def failing_to(what: str) -> Iterator[None]:
    """Turns the system's refusal into an `InputError`: "Cannot `what`: the cause"."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {what}: {error.strerror}.") from error


def is_hidden(name: str) -> bool:
    """macOS puts a `._NAME` beside each file on a stick, and under `__MACOSX` in a zip file."""
    return name.startswith(".") or name == "__MACOSX"


def files_in(folder: Path) -> list[Path]:
    """The files at any depth that are not hidden, in order."""
    found = []
    with failing_to(f"list the folder {folder}"):
        for path in sorted(each for each in folder.iterdir() if not is_hidden(each.name)):
            found += files_in(path) if path.is_dir() and not path.is_symlink() else [path]
    return found


def replace_file(path: Path, content: bytes) -> None:
    """All of `content`, or the file as it was. A link stays a link, and the mode stays."""
    target = path.resolve()
    with failing_to(f"write {path}"), TemporaryDirectory(prefix=".", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # some file systems report a full disk only here
        if target.exists():
            if not os.access(target, os.W_OK):  # a rename would not ask
                raise OSError(errno.EACCES, os.strerror(errno.EACCES))
            shutil.copymode(target, draft)
        draft.replace(target)


def printable(text: str) -> str:
    """With escapes for what XML or UTF-8 cannot hold, and for a carriage return."""
    return re.sub(
        "[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", lambda each: ascii(each[0])[1:-1], text
    )

"""A batch's output file. It is the only record of progress, so the two cannot disagree."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from convqa.cli.rows import FORMATS, Entry, Format, Row
from convqa.errors import InputError
from convqa.scripting.files import failing_to, printable, replace_file

Key = tuple[Path, str]  # where the photo is, and the question


class Results:
    """Made by `open_results`."""

    def __init__(self, path: Path, form: Format) -> None:
        self._path, self._form = path, form
        with path.open("a+b") as file:
            file.seek(0)
            content = file.read()
            try:
                self._rows = [(form.entry(line), line) for line in _whole_lines(content, form)]
            except (ValueError, RecursionError) as error:
                raise InputError(
                    f"{path} is not as convqa batch wrote it, so it is left alone. "
                    "Give --out another file."
                ) from error
            if content != (whole := self._content()):
                file.truncate(min(len(content), len(whole)))
                file.write(whole[len(content) :])

    def name(self, photo: Path) -> str:
        """As given, if that holds from the output's folder: a later run may start elsewhere."""
        holds = location(self._path.parent / photo) == location(photo)
        return printable((photo if holds else location(photo)).as_posix())

    def key(self, name: str, question: str) -> Key:
        return location(self._path.parent / name), question

    def kinds(self) -> dict[Key, str]:
        return {self._key(entry): entry.kind for entry, _ in self._rows}

    def add(self, row: Row) -> None:
        line = self._form.line(row)
        with failing_to(f"write {self._path}"), self._path.open("ab") as file:
            file.write(line)
        self._rows.append((row, line))

    def remove(self, keys: Collection[Key]) -> None:
        if keys:
            self._rows = [each for each in self._rows if self._key(each[0]) not in keys]
            replace_file(self._path, self._content())

    def _key(self, entry: Entry) -> Key:
        return self.key(entry.photo, entry.question)

    def _content(self) -> bytes:
        return self._form.header + b"".join(line for _, line in self._rows)


@contextmanager
def open_results(path: Path) -> Iterator[Results]:
    """New, or an earlier run's without a last row that was cut off. Any other file is refused."""
    if (form := FORMATS.get(path.suffix.lower())) is None:
        raise InputError(f"The name after --out must end in .csv or .jsonl, unlike {path}.")
    lock = path.resolve().with_name(f".{path.resolve().name}.lock")
    with ExitStack() as stack:
        with failing_to(f"write {path}"):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                stack.enter_context(_held(lock))
            except Timeout as error:
                raise InputError(f"Another batch is writing {path}.") from error
            results = Results(path, form)
        yield results


def location(photo: Path) -> Path:
    """The same for every spelling of a path. A photo that is a link keeps its own name."""
    return Path(os.path.realpath(photo.parent), photo.name)


@contextmanager
def _held(path: Path) -> Iterator[None]:
    lock = FileLock(path, blocking=False)
    lock.acquire()
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


def _whole_lines(content: bytes, form: Format) -> list[bytes]:
    """Raises `ValueError` unless the header and any cut-off last line are a batch's."""
    if not _starts_as(content, form.header):
        raise ValueError("another header")
    *lines, rest = content[len(form.header) :].split(form.ending)
    if not _starts_as(rest, form.opening):
        raise ValueError("another last line")
    if _is_json_object(rest):  # not cut off, so perhaps another program's only line
        lines.append(rest)
    return [line + form.ending for line in lines]


def _starts_as(content: bytes, opening: bytes) -> bool:
    return content.startswith(opening) or opening.startswith(content)


def _is_json_object(line: bytes) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except ValueError:
        return False

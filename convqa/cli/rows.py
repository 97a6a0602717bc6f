"""A batch's row, and how it is written as CSV or as a JSON line."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Literal, Protocol, Self

from pydantic import BaseModel

from convqa.cli.spreadsheet import guarded, unguarded
from convqa.reply import Candidate, Reply
from convqa.scripting.files import printable

DIGITS = 3  # of a confidence in a spreadsheet


class Entry(BaseModel, frozen=True):
    """What a later run needs to know of a row."""

    photo: str
    question: str
    kind: Literal["answer", "clarify", "notice", "error"]


class Row(Entry, frozen=True):
    answer: str | None = None
    confidence: float | None = None
    reason: str | None = None
    readings: tuple[Candidate, ...] = ()
    text: str

    @classmethod
    def of(cls, photo: str, question: str, reply: Reply) -> Self:
        fields = reply.model_dump(include={"kind", "answer", "confidence", "reason", "text"})
        return cls(photo=photo, question=question, readings=reply.candidates, **fields)


class Format(Protocol):
    header: bytes
    opening: bytes  # of every row
    ending: bytes  # of every row, and nowhere inside one

    def line(self, row: Row) -> bytes: ...

    def entry(self, line: bytes) -> Entry:
        """Raises `ValueError` for a line that a batch did not write."""


def _csv_line(cells: Iterable[str]) -> bytes:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()


class Csv:
    # Without the byte order mark, Excel reads the file in the system's code page.
    header = "\ufeff".encode() + _csv_line(Row.model_fields)
    opening, ending = b'"', b"\r\n"

    def line(self, row: Row) -> bytes:
        readings = "; ".join(f"{each.name}: {each.answer}" for each in row.readings)
        texts = row.model_dump(exclude={"confidence"}) | {"readings": readings}
        cells = {name: guarded(printable(text or "")) for name, text in texts.items()}
        cells["confidence"] = "" if row.confidence is None else f"{row.confidence:.{DIGITS}f}"
        return _csv_line(cells[name] for name in Row.model_fields)

    def entry(self, line: bytes) -> Entry:
        try:
            (cells,) = csv.reader(io.StringIO(line.decode()), strict=True)
        except csv.Error as error:
            raise ValueError(error) from error
        return Entry.model_validate(dict(zip(Row.model_fields, map(unguarded, cells), strict=True)))


class JsonLines:
    header, opening, ending = b"", b'{"photo":"', b"\n"

    def line(self, row: Row) -> bytes:
        return row.model_dump_json().encode() + self.ending

    def entry(self, line: bytes) -> Entry:
        fields = json.loads(line)
        if not isinstance(fields, dict) or list(fields) != list(Row.model_fields):
            raise ValueError("other fields")
        return Entry.model_validate(fields)


FORMATS: dict[str, Format] = {".csv": Csv(), ".jsonl": JsonLines(), ".ndjson": JsonLines()}

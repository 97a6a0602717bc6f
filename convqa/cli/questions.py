"""A file of questions, as people save one: a list in a text file, or a column of a table."""

import csv
import io
import json
import re
from pathlib import Path

from convqa.errors import InputError
from convqa.scripting.files import failing_to

MAX_BYTES = 100_000  # thousands of questions, each of which is put to every photo
HEADING = re.compile(r"\W*questions?\W*", re.I)
ITEM_MARK = re.compile(r"\A([-*•–]|\(?\d{1,4}[.)])\s+")
# A comment, a Markdown fence or rule, or Excel's note of the delimiter. "# of" is "number of".
ASIDE = re.compile(r"#(?! of )|```|sep=.$|\W*$")
WANTED = "Save it as UTF-8 text with one question a line, or as CSV with a column named question."

Rows = list[list[str]]


def read_questions(path: Path) -> list[str]:
    text = _text(path)
    try:
        cells = _column(text, path)
    except csv.Error as error:
        raise InputError(f"{path} has a quotation mark that is not closed. {WANTED}") from error
    lines = (" ".join(cell.replace("\ufeff", "").split()) for cell in cells)
    questions = [
        ITEM_MARK.sub("", line)
        for line in lines
        if not (ASIDE.match(line) or HEADING.fullmatch(line))
    ]
    if not questions:
        raise InputError(f"There are no questions in {path}.")
    if odd := next((each for each in questions if not any(map(str.isalpha, each))), None):
        raise InputError(f'"{odd}" in {path} is not a question. {WANTED}')
    return questions


def _text(path: Path) -> str:
    with failing_to(f"open the questions {path}"), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{path} is larger than the limit of {MAX_BYTES // 1000} kB for questions."
        )
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeError as error:
        raise InputError(f"{path} is not text in UTF-8 or UTF-16. {WANTED}") from error
    if "\0" in text or text.lstrip().startswith(("{", "[", "<", "%PDF")):  # RTF, JSON, HTML
        raise InputError(f"{path} is not plain text. {WANTED}")
    return text


def _column(text: str, path: Path) -> list[str]:
    is_table = path.suffix.lower() in (".csv", ".tsv")
    for delimiter in ",;\t|" if is_table else "\t":
        # Another delimiter's quotes may be out of place, so only the right one is read strictly.
        rows = _rows(text, delimiter, strict=False)
        start = _heading_row(rows)
        if start is not None and len(rows[start]) > 1:
            return _below(_rows(text, delimiter, strict=True)[start:], path)
    if not is_table:
        return text.splitlines()
    rows = _rows(text, "\0", strict=False)  # one column: a comma in it is the question's own
    if (start := _heading_row(rows)) is not None:
        return [cell for row in _rows(text, "\0", strict=True)[start:] for cell in row]
    if any(len(row) > 1 for each in ",;\t" for row in _rows(text, each, strict=False)):
        raise InputError(f"{path} has several columns, and none is named question. Name that one.")
    return [cell for row in _rows(text, "\0", strict=True) for cell in row]


def _rows(text: str, delimiter: str, strict: bool) -> Rows:
    lines = io.StringIO(re.sub(r'(?m)" +$', '"', text.replace("\r\n", "\n")), newline=None)
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict))


def _heading_row(rows: Rows) -> int | None:
    return next((n for n, row in enumerate(rows) if any(map(HEADING.fullmatch, row))), None)


def _below(rows: Rows, path: Path) -> list[str]:
    headings = rows[0]
    columns = [n for n, cell in enumerate(headings) if HEADING.fullmatch(cell)]
    if len(columns) > 1:
        raise InputError(f"{path} has {len(columns)} columns named question. Keep one.")
    for row in rows:
        if any(map(str.strip, row[len(headings) :])):
            raise InputError(
                f"In {path}, the row {row} has more cells than there are headings. "
                "Put its question in double quotes."
            )
    return [row[columns[0]] for row in rows if len(row) > columns[0]]

"""The written examples of messages and mentions. `README.md` here gives their format."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from convqa.errors import InputError
from convqa.language.question import Role
from convqa.language.request import Act, Context, Request
from convqa.language.words import split, tidied

FOLDER = Path(__file__).parent
ANY_QUESTION = "{Q}"
MARKS = {
    "[[": Role.THINGS,
    "[": Role.THING,
    "{": Role.LOOKS,
    "<": Role.PLACE,
    "(": Role.PART,
    "/": Role.PREDICATE,
}
MARKED = re.compile(r"(\[\[|[\[{<(/])([^]}>)/]+)(?:\]\]|[]}>)/])|([^\[{<(/]+)")


class Message(NamedTuple):
    context: Context | None  # None where any will do
    text: str
    meaning: tuple[Request, ...]
    is_partial: bool = False  # only its first act is known


class Marked(NamedTuple):
    words: list[str]
    roles: list[Role]
    is_about_looks: bool


def _lines(folder: str, pattern: str) -> Iterator[tuple[str, str]]:
    """Each with the place where it stands."""
    for path in sorted((FOLDER / folder).glob(pattern)):
        for number, line in enumerate(map(tidied, path.read_text("utf-8-sig").splitlines()), 1):
            if line and not line.startswith("#"):
                yield f"{path.name}, line {number}", line


def messages(folder: str, kind: str = "") -> list[Message]:
    found = []
    for place, line in _lines(folder, f"messages-{kind}*.txt"):
        try:
            context, text, meaning = line.split(" | ")
            parts = (part.partition(": ") for part in meaning.split(" ; "))
            requests = tuple(Request(Act(act), said) for act, _, said in parts)
        except ValueError as error:
            raise InputError(f"{place} is not `context | message | act: text`: {error}") from error
        known = Context(*context.split(" > ", 1)) if " > " in context else Context()
        found.append(Message(None if context == "*" else known, text, requests))
    return found


def marked(line: str) -> Marked:
    text = line.removesuffix(" =looks")
    runs = [(MARKS.get(m[1], Role.NONE), split(m[2] or m[3])) for m in MARKED.finditer(text)]
    words = [word for _, run in runs for word in run]
    return Marked(words, [role for role, run in runs for _ in run], text != line)


def mentions(folder: str) -> list[str]:
    """Lines for `marked`."""
    return [line for _, line in _lines(folder, "mentions-*.txt")]


def word_lists() -> dict[str, list[tuple[str, ...]]]:
    """Words that can stand in for each other, each with its plural if it has one."""
    lists = (line.lower().partition(": ") for _, line in _lines("train", "words.txt"))
    return {name: [tuple(w.split("/")) for w in words.split(", ")] for name, _, words in lists}

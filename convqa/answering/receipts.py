"""A receipt's total, date and shop.

SmolVLM takes the subtotal or the cash for the total about one time in three. So every amount, date and
heading in the OCR's text is a candidate, and a trained score of its surroundings picks one.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from math import log
from statistics import median
from typing import NamedTuple

from convqa.answering.calibration import logit
from convqa.language.words import split
from convqa.scene.text import Line, Text

MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
AMOUNT = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3})+\.|\d{1,6}[.,] ?)\d\d(?![\d%]|[.,]\d)")
DATE = re.compile(
    r"(?<![\d/.-])(?:[0-3]?\d([/.-])[0-3]?\d\1(?:(?:19|20)\d\d|\d\d)|20\d\d([/.-])[01]?\d\2[0-3]?\d"
    rf"|[0-3]?\d[ /-]?{MONTH}[ /,-]*(?:20)?\d\d|{MONTH} [0-3]?\d,? 20\d\d)",
    re.IGNORECASE,
)
TIME = re.compile(r"\d:\d\d")
REGISTRATION = re.compile(r"\s*\([^)]*\d{4}.*|\s+\d{5,}-?\w?$")
HEAD_ROWS = 8
FEWEST_AMOUNTS, MOST_AMOUNTS = 2, 80


def _cues(*patterns: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(pattern, re.IGNORECASE) for pattern in patterns)


PAYMENT = re.compile(r"total|amount|\bamt\b|\bcash\b|\bchange\b|\bdue\b", re.IGNORECASE)
TILL = re.compile(
    r"receipt|invoice|\bbill\b|cash|change|tax|gst|vat|visa|card|thank", re.IGNORECASE
)
TOTAL_CUES = _cues(
    r"^(?!.*(sub|excl|qty|item|sav|disc|tax\W*\d|gst\W*\d|paid|tender|accept)).*(total|\bdue\b)",
    r"grand|nett?\b|\bdue\b|payable|rounded|after|final|to pay",
    r"incl",
    r"sub.?total|excl",
    r"^(?!.*(total|incl)).*(tax|gst|vat)",
    r"cash|tender|paid|accept|receiv",
    r"visa|master|card|credit|debit",
    r"change|disc|sav|qty",
)
DATE_CUES = _cues(r"date", r"due|exp|valid|until|before|return")
SHOP_CUES = _cues(
    r"\b(s[do]n|bhd|s/b|ltd|inc|llc|plc|plt|gmbh|limited|enterprises?|trading|company)\b",
    r"shop|store|mar(ke)?t|restaura|restoran|cafe|baker|pharma|hardware|book",
    r"\b(no|lot|jalan|jln|street|st|road|rd|ave|floor|tel|fax|gst|reg)\b",
    r"invoice|receipt|welcome|thank|\bcash\b|\bcopy\b|\bbill\b",
)


class Candidate(NamedTuple):
    text: str
    line: Line
    evidence: tuple[float, ...]


def _row_texts(text: Text) -> list[str]:
    return str(text).split("\n")


def _cents(amount: str) -> int:
    return int(re.sub(r"\D", "", amount))


def totals(text: Text) -> Iterator[Candidate]:
    rows, places = _row_texts(text), defaultdict[int, list[tuple[str, Line]]](list)
    for line in text.lines:
        for found in AMOUNT.finditer(DATE.sub("", line.text)):
            if (cents := _cents(found[0])) and (cents in places or len(places) < MOST_AMOUNTS):
                places[cents].append((found[0].replace(" ", ""), line))

    def label(line: Line) -> str:
        """On a crooked receipt, an amount can fall a row below its words."""
        has_words = re.search(r"[^\W\d]{3}", rows[line.row]) or not line.row
        return rows[line.row if has_words else line.row - 1]

    def cued(cue: re.Pattern[str]) -> list[int]:
        return [c for c, each in places.items() if any(cue.search(label(at)) for _, at in each)]

    by_cue = [cued(cue) for cue in TOTAL_CUES]
    paid = {cash - change for cash in by_cue[5] for change in cued(*_cues("change"))}
    sums = {a + b for a, b in combinations(places, 2)}
    for cents, each in places.items():
        said, line = max(each, key=lambda at: (bool(TOTAL_CUES[0].search(label(at[1]))), at[1].row))
        rivals = [other for other in by_cue[0] if other != cents and abs(other - cents) < 5]
        yield Candidate(said, line, (
            *(cents in found for found in by_cue),
            cents in paid,
            cents in sums,
            cents == max(by_cue[0], default=0),
            cents == max(places),
            cents % 1000 == 0,
            bool(rivals) and cents % 5 == 0,  # rounded to the coins in use
            bool(rivals) and cents % 5 != 0,
            log(len(each)),
            cents / max(places),
        ))  # fmt: skip


def dates(text: Text) -> Iterator[Candidate]:
    rows = _row_texts(text)
    found = [(each[0], line) for line in text.lines for each in DATE.finditer(line.text)]
    said = [date for date, _ in found]
    for date, line in found:
        yield Candidate(date, line, (
            *(bool(cue.search(rows[line.row])) for cue in DATE_CUES),
            bool(TIME.search(rows[line.row])),
            date == said[0],
            said.count(date) / len(said),
            line.score,
        ))  # fmt: skip


def shops(text: Text) -> Iterator[Candidate]:
    rows, usual, rank = _row_texts(text), median(line.height for line in text.lines), 0
    for row, whole in zip(text.rows[:HEAD_ROWS], rows, strict=False):
        line = max(row, key=lambda each: len(each.text))
        name = REGISTRATION.sub("", " ".join(whole.split())).strip(" .,*-")
        letters = sum(map(str.isalpha, name))
        if letters < 3:
            continue
        below = " ".join(rows[line.row + 1 : line.row + 2])
        yield Candidate(name, line, (
            *(bool(cue.search(name)) for cue in SHOP_CUES),
            rank == 0,
            log(rank + 1),
            log(line.height / usual),
            sum(map(str.isdigit, name)) / len(name),
            sum(map(str.isupper, name)) / letters,
            min(len(name.split()), 4),
            bool(re.search(r"\d", below)),
            logit(line.score),
        ))  # fmt: skip
        rank += 1


class Field(NamedTuple):
    name: str
    candidates: Callable[[Text], Iterator[Candidate]]
    measures: int  # the length of a candidate's evidence
    keys: str  # a question for it has one of these words,
    others: str  # and besides them only these and `FILLERS`


FIELDS = (
    Field("total", totals, 17, "total much amount", "pay paid spend spent cost owe due grand final "
          "come comes charged price sum all altogether everything"),
    Field("date", dates, 6, "date when day", "buy bought purchase purchased issued printed made "
          "dated pay paid shop go visit transaction"),
    Field("shop", shops, 12, "shop store restaurant merchant vendor seller company business where who",
          "name called buy bought issued purchase purchased"),
)  # fmt: skip
FILLERS = set(
    "what which how is was are were 's does did do the a this that it i we my our on of in for from "
    "to at here have receipt bill invoice".split()
)


def is_receipt(text: Text) -> bool:
    whole = str(text)
    has_words = PAYMENT.search(whole) and TILL.search(whole)
    return bool(has_words) and len(AMOUNT.findall(whole)) >= FEWEST_AMOUNTS


def field_asked(question: str) -> Field | None:
    """None for "how much was the milk?" and "when does it expire?", which have words of their own."""
    words = {word for word in split(question.lower()) if word[-1].isalnum()} - FILLERS
    for field in FIELDS:
        keys = set(field.keys.split())
        if words & keys and words <= keys | set(field.others.split()):
            return field
    return None

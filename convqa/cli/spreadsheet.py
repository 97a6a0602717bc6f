"""CSV cells that a spreadsheet shows as they were written. Quotes alone do not keep them so."""

import re

# Takes an apostrophe. Earlier apostrophes are included, so that `unguarded` is exact.
FORMULA = re.compile(r"['\s]*[=+\-@＝＋－＠\t]")
# Comes back the same, in every locale. From 12 digits on, Excel shows an exponent.
COUNT = re.compile(r"0|[1-9][0-9]{0,10}")
MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# Takes a tab, which does not show: a number, date, time, fraction, truth value or error value.
VALUE = re.compile(
    rf"(?=.*\d)([\W\d]|{MONTH}+|[ap]m?|[etz])+|\s*(true|false|#[\w/]+[!?]?)\s*", re.I | re.S
)


def guarded(text: str) -> str:
    if FORMULA.match(text):
        return f"'{text}"
    return f"\t{text}" if VALUE.fullmatch(text) and not COUNT.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if guarded(cell[1:]) == cell else cell

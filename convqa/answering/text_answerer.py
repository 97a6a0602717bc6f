"""The second answerer: SmolVLM is given the OCR's lines, and its answer is looked up in them."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from convqa.answering.receipts import is_receipt
from convqa.answering.writer import Prompt, Writer
from convqa.geometry import WHOLE, Box
from convqa.photo import Photo
from convqa.runtime.cache import Cache
from convqa.scene.ocr import Ocr
from convqa.scene.text import Line, Text

KEPT_ANSWERS = 512
WORTH_NOTING = 100  # characters. On `train`, a sign's few half-read words mislead SmolVLM
NEAR = 0.8  # the share of letters that a name has in common with the OCR's spelling of it
TOKEN = re.compile(r"\d+(?:[.,:/-]\d+)*|[^\W\d_]+")


class TextAnswer(NamedTuple):
    text: str
    probability: float  # SmolVLM's own
    lines: tuple[Line, ...]  # that hold it; none if the photo's text does not
    match: float  # of its letters with theirs, from 0 to 1


def _tokens(text: str) -> list[str]:
    return [token.replace(",", "") for token in TOKEN.findall(text.casefold())]


def notes(text: Text) -> str:
    """What SmolVLM is told of a photo's text."""
    return str(text) if len(str(text)) > WORTH_NOTING else ""


def find(words: str, text: Text) -> tuple[tuple[Line, ...], float]:
    """The lines that best hold `words`, and how well. Numbers must stand there digit for digit."""
    wanted = _tokens(words)
    read = [(token, line) for line in text.lines for token in _tokens(line.text)]
    numbers = {token for token in wanted if token[0].isdigit()}
    matcher = SequenceMatcher(b="".join(wanted), autojunk=False)
    best: tuple[tuple[Line, ...], float] = (), 0.0
    for length in range(max(len(wanted) - 2, 1), len(wanted) + 2):  # the OCR loses and adds spaces
        for start in range(len(read) - length + 1):
            tokens, lines = zip(*read[start : start + length], strict=True)
            matcher.set_seq1("".join(tokens))
            if numbers <= set(tokens) and matcher.quick_ratio() > max(best[1], NEAR):
                best = max(best, (tuple(dict.fromkeys(lines)), matcher.ratio()), key=lambda b: b[1])
    if best[1] > NEAR or len(wanted) < 2:
        return best if best[1] > NEAR else ((), 0.0)
    # On a sign, the words of one name can be rows apart.
    where = dict(reversed(read))
    if where.keys() >= set(wanted):
        return tuple(dict.fromkeys(where[token] for token in wanted)), NEAR
    return (), 0.0


class TextAnswerer:
    def __init__(self, writer: Writer, ocr: Ocr) -> None:
        self._writer = writer
        self._ocr = ocr
        self._answers = Cache[TextAnswer](KEPT_ANSWERS)

    def forget(self) -> None:
        self._answers.clear()

    def answer(self, photo: Photo, question: str, frame: Box = WHOLE) -> TextAnswer:
        key = photo.sharp_key, question, frame
        return self._answers.get(key, lambda: self._answer(photo, question, frame))

    def _answer(self, photo: Photo, question: str, frame: Box) -> TextAnswer:
        text = self._ocr.text(photo).inside(frame)
        is_tiled = frame == WHOLE and not is_receipt(text)  # where tiles only cost time
        written = self._writer.answer(
            photo, Prompt(frame, notes(text), text.turns, is_tiled), question
        )
        said = written.text.removesuffix(".").strip()
        lines, match = find(said, text)
        as_printed = re.search(
            rf"\b{re.escape(said)}\b", " ".join(each.text for each in lines), re.I
        )
        return TextAnswer(as_printed[0] if as_printed else said, written.probability, lines, match)

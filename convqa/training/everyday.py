"""Pictures beyond COCO's kind, with people's questions about them."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from convqa.answers import normalised
from convqa.training.data import Data

TEXT_SETS = ("signs", "receipts", "charts")
ANSWERABLE = (*TEXT_SETS, "firstperson", "rooms")
SPARE_WORDS = 4


class Picture(NamedTuple):
    name: str
    kind: str  # its set
    asked: tuple[tuple[str, tuple[str, ...]], ...]  # each question with its answers


def pictures(data: Data, kind: str, *splits: str) -> list[Picture]:
    """In a fixed random order, so that the first few are a sample."""
    asked = defaultdict(list)
    for row in data.rows("everyday"):
        if row["set"] == kind and row["split"] in splits:
            asked[row["picture"]].append((row["question"], tuple(row["answers"])))
    names = random.Random(0).sample(sorted(asked), len(asked))
    return [Picture(name, kind, tuple(asked[name])) for name in names]


def is_right(answer: str | None, answers: Sequence[str]) -> bool:
    """One of `answers` stands in it as whole words, with few others. A unit is not a word."""
    said = normalised((answer or "").replace("%", " ").replace("$", " "))
    return any(
        f" {right} " in f" {said} " and len(said.split()) <= len(right.split()) + SPARE_WORDS
        for right in (normalised(each.replace("%", " ").replace("$", " ")) for each in answers)
    )

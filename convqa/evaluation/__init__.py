"""`convqa evaluate`: each part is a function from a `Trial` to its figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast, get_args

from convqa.bot import Bot
from convqa.errors import InputError
from convqa.evaluation import (
    answers,
    asking,
    conversations,
    corrections,
    declining,
    dialogue,
    everyday,
    language,
    telling,
    things,
    trust,
)
from convqa.evaluation.trial import Figures, Trial
from convqa.models.checkpoint import SHIPPED, Checkpoint
from convqa.training.data import Data, Split

PARTS = {
    "vqa": answers.vqa,
    "awcf": answers.awcf,
    "ablations": answers.ablations,
    "dialogue": dialogue.dialogue,
    "references": dialogue.references,
    "language": language.language,
    "wordings": language.wordings,
    "people": conversations.people,
    "conversations": conversations.conversations,
    "stock-conversations": conversations.stock_conversations,
    "asking": asking.asking,
    "things": things.things,
    "trust": trust.trust,
    "everyday": everyday.everyday,
    "stock": everyday.stock,
    "reading": everyday.reading,
    "declining": declining.declining,
    "routing": declining.routing,
    "telling": telling.telling,
    "corrections": corrections.corrections,
}


def evaluate(
    data: Path,
    parts: Sequence[str] | None,
    split: str,
    cache: Path,
    checkpoint: Path | None,
    plots: Path | None,
) -> Iterator[tuple[str, Figures]]:
    for name, allowed in (
        *((part, tuple(PARTS)) for part in parts or ()),
        (split, get_args(Split)),
    ):
        if name not in allowed:
            raise InputError(f"'{name}' is not one of {', '.join(allowed)}.")
    files = Checkpoint(checkpoint or SHIPPED)
    trial = Trial(
        Bot.load(checkpoint=files.folder), files, Data(data), cast(Split, split), cache, plots
    )
    for part in parts or PARTS:
        yield part, PARTS[part](trial)

"""Things, and the names that the scene knows."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from convqa.geometry import Box

# Chosen on `train` and `dev`.
RARER = 0.45  # the weight of the names after the blank line in names.txt
SIZE_POWER = 0.3  # prominence is probability x area to this power: people mean the larger things
REPEAT = 0.6  # the IoU above which two boxes are one thing
REAL = 0.4  # the probability above which a thing is in the scene


class Thing(NamedTuple):
    box: Box
    name: str
    prob: float  # that the box holds one such thing, and is the box to stand for it
    distinct: float = 1.0  # the same by the NMS, which takes for granted that there is one

    @property
    def prominence(self) -> float:
        return float(self.prob * self.box.area**SIZE_POWER)

    @property
    def claim(self) -> float:
        """Of this name to the box, against other names."""
        return self.prob * names().get(self.name, RARER)


@cache
def names() -> dict[str, float]:
    """With their weights. The first are COCO's, in which people's boxes are labelled."""
    common, rarer = Path(__file__).with_name("names.txt").read_text("utf-8").split("\n\n")
    return dict.fromkeys(common.splitlines(), 1.0) | dict.fromkeys(rarer.splitlines(), RARER)


def labelled_names() -> list[str]:
    return [name for name, weight in names().items() if weight == 1]


def merged(things: Iterable[Thing]) -> list[Thing]:
    """One for each box, under the name with the best claim to it."""
    kept: list[Thing] = []
    for thing in sorted(things, key=lambda thing: -thing.claim):
        if all(thing.box.iou(other.box) < REPEAT for other in kept):
            kept.append(thing)
    return sorted(kept, key=lambda thing: -thing.prominence)

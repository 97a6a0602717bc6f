"""The text of a photo: its lines, their places and their reading order."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from convqa.geometry import Box

MOSTLY = 0.5  # the share of a line that a region must hold
PAGE_AREA = 0.05  # the share of a page that its lines cover, at least
COLUMN_GAP = "  "


class Line(NamedTuple):
    text: str
    box: Box  # in the photo as given, however the text is turned
    score: float  # the OCR's mean probability of a character
    row: int  # lines that stand side by side share one
    height: float  # of its letters, as a share of the photo's longer side


@dataclass(frozen=True)
class Text:
    lines: tuple[Line, ...] = ()  # in reading order
    turns: int = 0  # quarter turns to the left that bring most of it upright
    unread: int = 0  # of the whole photo's lines, the smallest, where there were too many

    def __str__(self) -> str:
        return "\n".join(COLUMN_GAP.join(line.text for line in row) for row in self.rows)

    @property
    def rows(self) -> list[list[Line]]:
        rows: dict[int, list[Line]] = {}
        for line in self.lines:
            rows.setdefault(line.row, []).append(line)
        return list(rows.values())

    def fills(self, frame: Box) -> bool:
        """Whether that part of the photo is a page or a label, and not a scene with some signs."""
        return sum(line.box.area for line in self.lines) > PAGE_AREA * frame.area

    def only(self, lines: Iterable[Line]) -> "Text":
        kept = set(lines)
        return Text(tuple(line for line in self.lines if line in kept), self.turns)

    def inside(self, region: Box) -> "Text":
        """With any line that holds the region, as it does a click on one word."""
        return self.only(
            line
            for line in self.lines
            if max(line.box.share_inside(region), region.share_inside(line.box)) > MOSTLY
        )

"""Regions in words, both ways: naming each candidate, and finding the one that words pick."""

import re
from collections.abc import Callable, Sequence
from math import dist, hypot

from convqa.geometry import Box
from convqa.language import nouns

ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
OUTSIZE = 2.5  # times the area of the next in size, to be called big or small
# For each way of saying where, a measure that is greatest for the box meant.
MEASURES: dict[str, Callable[[Box], float]] = {
    r"left(most)?": lambda box: -box.centre[0],
    r"right(most)?": lambda box: box.centre[0],
    r"top(most)?|upper|high(er|est)|above|over(?! (t?here|on))": lambda box: -box.centre[1],
    r"bottom|low(er|est)|below|under(neath)?|beneath": lambda box: box.centre[1],
    r"middle|cent(er|re|ral)": lambda box: -abs(box.centre[0] - 0.5),
    r"big(ger|gest)?|large(r|st)?": lambda box: box.area,
    r"small(er|est)?|little|tiny": lambda box: -box.area,
    r"tall(er|est)?": lambda box: box.y1 - box.y0,
    r"short(er|est)?": lambda box: box.y0 - box.y1,
    r"front|foreground|close(r|st)|near(er|est)?": lambda box: box.y1 + box.area,
    r"back|background|rear|f[au]rthe(r|st)|far(?! (left|right))|distance|behind": lambda box: (
        -box.y1 - box.area
    ),
}
# "Left of the tree" says where from another thing. "Left of the photo" and "nearest to me" do not.
FROM_A_THING = re.compile(
    r"\b(of|to|above|below|under|underneath|beneath|behind|beside|near|by|between) (?!(the |this )?"
    r"(photo|picture|image|frame|screen|camera|us|me|two|them|(far )?(left|right)|top|bottom|"
    r"front|back|middle|cent(er|re)|edge|side)\b)"
)
BY_A_THING = re.compile(
    r"\b(?P<way>(left|right) of|next to|(close|closest|nearest) to|beside|near|by|above|over|below|"
    r"under(neath)?|beneath|behind|in front of) (?P<thing>(the|an?|that) \w+( \w+)?)\W*$"
)
EXTREME = re.compile(
    r"most|est\b|\bfar|corner|edge|back|distance|small|little|tiny|behind|from the"
)
FROM_THE_LAST = re.compile(r"\b(it|him|her|that|this)( one)?$")


def in_order(boxes: Sequence[Box]) -> list[Box]:
    """As they are numbered: left to right, or top to bottom when they are stacked."""
    return sorted(boxes, key=lambda box: box.centre[_is_stacked(boxes)])


def _is_stacked(boxes: Sequence[Box]) -> bool:
    xs, ys = zip(*(box.centre for box in boxes), strict=True)
    return bool(max(ys) - min(ys) > 1.5 * (max(xs) - min(xs)))


def name(noun: str, box: Box, boxes: Sequence[Box], colour: str = "") -> str:
    """For example "the big red bus on the left". A person's `colour` is that of their shirt."""
    noun = noun or "one"
    if box not in boxes:
        return f"the {noun} you pointed at"
    if len(boxes) == 1:
        return f"the {noun}"
    ordinal, place = _among(box, boxes)
    if ordinal or nouns.head(noun) in nouns.PEOPLE:
        words = [ordinal, noun, place, f"in {colour}" * bool(colour)]
    else:
        others = [other.area for other in boxes if other != box]
        is_big, is_small = box.area > OUTSIZE * max(others), OUTSIZE * box.area < min(others)
        words = ["big" * is_big, "small" * is_small, colour, noun, place]
    return " ".join(filter(None, ["the", *words]))


def _among(box: Box, boxes: Sequence[Box]) -> tuple[str, str]:
    """An ordinal, if it takes one, and a place."""
    rank, start = in_order(boxes).index(box), "top" if _is_stacked(boxes) else "left"
    ends = ("at the top", "at the bottom") if start == "top" else ("on the left", "on the right")
    if rank in (0, len(boxes) - 1):
        return "", ends[bool(rank)]
    if len(boxes) == 3:
        return "", "in the middle"
    if [where(each) for each in boxes].count(own := where(box)) == 1 and own not in ends:
        return "", own
    return ORDINALS[rank] if rank < len(ORDINALS) else f"{rank + 1}th", f"from the {start}"


def where(box: Box) -> str:
    """The ninth of the photo that its centre lies in."""
    x, y = (min(int(3 * value), 2) for value in box.centre)
    if y == 1:
        return ("on the left", "in the middle", "on the right")[x]
    return f"at the {('top', '', 'bottom')[y]}{(' left', '', ' right')[x]}"


def _measures(place: str) -> list[Callable[[Box], float]]:
    return [measure for words, measure in MEASURES.items() if re.search(rf"\b({words})\b", place)]


def placed(place: str, boxes: Sequence[Box], last: Box | None = None) -> Box | None:
    """The box that words of position or size pick, if boxes alone can tell. `last` is "it"."""
    measures = _measures(place)
    if last and FROM_THE_LAST.search(place):
        beyond = [b for b in boxes if b != last and all(m(b) > m(last) for m in measures)]
        return min(beyond, key=lambda box: dist(box.centre, last.centre), default=None)
    rank = next((i for i, word in enumerate(ORDINALS) if re.search(rf"\b{word}\b", place)), None)
    if FROM_A_THING.search(place) or (rank or 0) >= len(boxes):
        return None
    if len(boxes) == 3 and re.search(r"\b(middle|cent(er|re))\b", place):
        return in_order(boxes)[1]
    if not measures:
        return None if rank is None else in_order(boxes)[rank]
    return sorted(boxes, key=lambda box: -sum(measure(box) for measure in measures))[rank or 0]


def _gap(a: Box, b: Box) -> float:
    across, down = max(a.x0 - b.x1, b.x0 - a.x1, 0), max(a.y0 - b.y1, b.y0 - a.y1, 0)
    return hypot(across, down) + dist(a.centre, b.centre) / 3


def beside(way: str, anchor: Box, boxes: Sequence[Box]) -> Box | None:
    """The nearest box that lies that way from `anchor`: "left of", "under", "next to"."""
    measures = [] if re.match(r"close|near", way) else _measures(way)
    beyond = [b for b in boxes if b != anchor and all(m(b) > m(anchor) for m in measures)]
    return min(beyond, key=lambda box: _gap(box, anchor), default=None)

"""Regions in words, both ways: naming each candidate, and finding the one that words pick."""

import re
from collections.abc import Callable, Sequence

from convqa.geometry import Box
from convqa.language.tagging import ORDINALS

# For each way of saying where, a measure that is greatest for the box meant.
MEASURES: dict[str, Callable[[Box], float]] = {
    r"left(most)?": lambda box: -box.centre[0],
    r"right(most)?": lambda box: box.centre[0],
    r"top(most)?|upper|high(er|est)": lambda box: -box.centre[1],
    r"bottom|low(er|est)": lambda box: box.centre[1],
    r"middle|cent(er|re|ral)": lambda box: -abs(box.centre[0] - 0.5),
    r"big(ger|gest)?|large(r|st)?": lambda box: box.area,
    r"small(er|est)?|little|tiny": lambda box: -box.area,
    r"tall(er|est)?": lambda box: box.y1 - box.y0,
    r"short(er|est)?": lambda box: box.y0 - box.y1,
    r"front|foreground|close(r|st)|near(er|est)": lambda box: box.y1 + box.area,
    r"back|background|rear|f[au]rthe(r|st)|distance|behind$": lambda box: -box.y1 - box.area,
}
# "To the left of the tree" and "in his right hand" place something else than the candidate.
RELATIVE = re.compile(
    r"\b(left|right|front|top|back|middle|closest|nearest) (of|to) (?!(the )?"
    r"(photo|picture|image|frame|camera|us|me|two))|\b(his|her|its|their) \w+|"
    r"\b(with|wearing|holding|in|on) an? .*"
)


def in_order(boxes: Sequence[Box]) -> list[Box]:
    """As they are numbered: left to right, or top to bottom when they are stacked."""
    return sorted(boxes, key=lambda box: box.centre[_is_stacked(boxes)])


def _is_stacked(boxes: Sequence[Box]) -> bool:
    xs, ys = zip(*(box.centre for box in boxes), strict=True)
    return bool(max(ys) - min(ys) > 1.5 * (max(xs) - min(xs)))


def name(noun: str, box: Box, boxes: Sequence[Box]) -> str:
    """For example "the bus on the left"."""
    noun = noun or "one"
    if box not in boxes:
        return f"the {noun} you pointed at"
    if len(boxes) == 1:
        return f"the {noun}"
    place = in_order(boxes).index(box)
    first, last = (
        ("at the top", "at the bottom") if _is_stacked(boxes) else ("on the left", "on the right")
    )
    if place in (0, len(boxes) - 1):
        return f"the {noun} {last if place else first}"
    if len(boxes) == 3:
        return f"the {noun} in the middle"
    return f"the {ORDINALS[place]} {noun} from the {first.split()[-1]}"


def placed(description: str, boxes: Sequence[Box]) -> Box | None:
    """The box that words of position or size pick, or None if there are no such words."""
    text = RELATIVE.sub(" ", description.lower())
    if len(boxes) == 3 and re.search(r"\b(middle|cent(er|re))\b", text):
        return in_order(boxes)[1]
    measures = [m for words, m in MEASURES.items() if re.search(rf"\b({words})\b", text)]
    if not measures or not boxes:
        return None
    ranked = sorted(boxes, key=lambda box: -sum(measure(box) for measure in measures))
    rank = next((i for i, word in enumerate(ORDINALS) if re.search(rf"\b{word}\b", text)), 0)
    return ranked[rank] if rank < len(ranked) else None

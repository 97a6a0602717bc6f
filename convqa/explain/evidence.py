"""The evidence for an answer: what to highlight, and a sentence that says what it is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from convqa.dialogue import places, wording
from convqa.dialogue.protocols import Answered
from convqa.explain.meaning import terms
from convqa.geometry import Box
from convqa.language.words import plural
from convqa.reply import Pixels, Reply
from convqa.scene.text import Line, Text
from convqa.scene.things import Thing

NEAR_PEAK = 0.1  # of the heaviest cell's weight, for a cell to belong to the region attended to
FOCUSED, WIDEST = 0.35, 0.6  # the least share of the weight in that region; its most of the view
ON_A_THING = 0.7  # the share of that region that a thing's box must hold, to be named
MOST_CITED = 14  # words


class Evidence(NamedTuple):
    text: str
    boxes: tuple[Pixels, ...] = ()


def attended(reply: Reply) -> Box | None:
    """In pixels, around the cells that join α12's peak. None if the weight is spread out."""
    if not (reply.attention and reply.view):
        return None
    weights = np.array(reply.attention)
    labels, _ = ndimage.label(weights >= NEAR_PEAK * weights.max(), np.ones((3, 3)))
    rows, columns = np.nonzero(labels == labels.flat[weights.argmax()])
    cells = Box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    share = cells.scaled(1 / weights.shape[1], 1 / weights.shape[0])
    if weights[rows, columns].sum() < FOCUSED or share.area > WIDEST:
        return None
    left, top, right, bottom = reply.view
    x0, y0, x1, y1 = map(float, share.scaled(right - left, bottom - top))
    return Box(left + x0, top + y0, left + x1, top + y1)


def cited(reply: Reply, text: Text, size: tuple[int, int]) -> list[Line]:
    """The whole of each row that the answer was read from."""
    rows = {line.row for line in text.lines if line.box.pixels(size) in reply.boxes}
    return [line for line in text.lines if line.row in rows]


def of_reading(reply: Reply, lines: list[Line]) -> Evidence:
    words = " ".join(line.text for line in lines)
    if len(words.split()) > MOST_CITED:
        return Evidence("I read it from the lines that are highlighted.", reply.boxes)
    return Evidence(f"I read it from the highlighted text, {wording.quoted(words)}.", reply.boxes)


def of_looking(
    last: Answered, counted: str, things: Callable[[], Sequence[Thing]], size: tuple[int, int]
) -> Evidence:
    """`counted` is the noun of a question that asks how many. `things` may run the detector."""
    reply, found = last.reply, len(last.reply.boxes)

    def where(box: Box) -> str:
        return places.where(box.scaled(1 / size[0], 1 / size[1]))

    if counted and found:
        name = counted if found == 1 else plural(counted)
        if reply.answer == str(found):
            number = "only the" if found == 1 else f"the {found}"
            return Evidence(f"I counted {number} highlighted {name}.", reply.boxes)
        estimate = "The number is my estimate from the whole photo"
        return Evidence(f"{estimate}; I can point to {found} {name}, highlighted.", reply.boxes)
    if not found and (reply.source == "detector" or (counted and reply.answer == "0")):
        result = "found none" if reply.answer == "0" else "could only estimate their number"
        return Evidence(f"I searched the photo for {plural(counted or 'thing')}, and {result}.")
    if reply.source == "detector":
        what = f"{last.noun or 'thing'}, {where(Box(*reply.boxes[0]))}" if found == 1 else "things"
        return Evidence(f"I found the highlighted {what}.", reply.boxes)
    if each := tuple(candidate.box for candidate in reply.candidates if candidate.box):
        return Evidence(f"I looked at each of the {len(each)} highlighted things in turn.", each)
    if reply.box:
        taken = f"which I took for the {last.noun}" if last.noun else where(Box(*reply.box))
        return Evidence(f"I looked at the highlighted area, {taken}.", (reply.box,))
    if box := attended(reply):
        under = [t for t in things() if box.share_inside(t.box.scaled(*size)) > ON_A_THING]
        under.sort(key=lambda t: (not terms(t.name) <= terms(last.question), t.box.area))
        place = f"on the {under[0].name}" if under else where(box)
        text = f"Your question drew my attention to the highlighted area, {place}."
        return Evidence(text, (box.pixels((1, 1)),))
    return Evidence("I judged from the photo as a whole, and no one part stood out.")

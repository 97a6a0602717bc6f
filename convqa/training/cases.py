"""Ambiguous, clear and false-premise questions, made from a split's questions and boxes."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple

from convqa.geometry import Box
from convqa.training.data import Data, Split
from convqa.training.fit_awcf import named

Kind = Literal["ambiguous", "clear", "ordinary", "absent"]
NOTICEABLE = 0.02  # the share of a photo that a rival must cover
COMPARABLE, DWARFED = 0.35, 0.12  # a rival's area, as a share of the largest one's
ABOUT_PEOPLE = (
    "What color is the person's shirt?",
    "What is the person doing?",
    "What is the person holding?",
    "Is the person standing?",
)


class Scene(NamedTuple):
    photos: tuple[int, ...]
    questions: tuple[tuple[str, Kind], ...]


def has_rival(boxes: Sequence[Box], share: float = COMPARABLE) -> bool:
    areas = sorted((box.area for box in boxes), reverse=True)
    return len(areas) > 1 and areas[1] > max(NOTICEABLE, share * areas[0])


def about(category: str, chance: random.Random | None = None) -> str:
    if category == "person" and chance:
        return chance.choice(ABOUT_PEOPLE)
    return f"What color is the {category}?"


def presence_noun(question: str) -> str:
    """From "Is there a cow in the image?" to "cow"."""
    return " ".join(question.split()[3:-3])


def single(
    data: Data, photo: int, asked: Sequence[str], categories: Sequence[str], *, sift: bool
) -> Scene:
    """People's own questions, questions about its largest things, and one about a missing thing.

    With `sift`, a person's question about one of several like things does not count as clear.
    """
    chance, boxes = random.Random(photo), data.boxes(photo)
    questions: list[tuple[str, Kind]] = [
        (text, "ordinary") for text in asked[:12] if not (sift and has_rival(named(text, boxes)))
    ]
    largest = sorted(boxes, key=lambda category: -max(box.area for box in boxes[category]))
    for category in largest[:2]:
        if has_rival(boxes[category]):
            questions.append((about(category, chance), "ambiguous"))
        elif (
            not has_rival(boxes[category], DWARFED) and max(b.area for b in boxes[category]) > 0.05
        ):
            questions.append((about(category, chance), "clear"))
    if missing := [category for category in categories if category not in boxes]:
        questions.append((about(chance.choice(missing)), "absent"))
    return Scene((photo,), tuple(questions))


def scenes(data: Data, split: Split, count: int, *, cases: bool = True) -> list[Scene]:
    """About `count` single photos, the full-size ones first, and the data's ambiguous `cases`."""
    chance, asked = random.Random(0), data.asked(split)
    categories = sorted({label.category for labels in data.instances.values() for label in labels})
    photos = chance.sample(sorted(asked), len(asked))
    full = [photo for photo in photos if photo not in data.small][: count * 2 // 3]
    chosen = full + [photo for photo in photos if photo not in full][: count - len(full)]
    result = [
        single(data, photo, [q.question for q in asked[photo]], categories, sift=split == "train")
        for photo in chosen
    ]
    given = list(dict.fromkeys((c.kind, c.photos, c.question) for c in data.cases(split) if cases))
    pairs = [case for case in chance.sample(given, len(given)) if case[0] == "pair"][: count // 2]
    for _, parts, question in pairs + [case for case in given if case[0] != "pair"]:
        result.append(Scene(parts, ((question, "ambiguous"),)))
    for _, parts, question in pairs[: len(pairs) // 3]:  # joined, so that a seam tells nothing
        other = next(
            (p for p in chance.sample(photos, len(photos)) if not named(question, data.boxes(p))),
            None,
        )
        if other is not None and len(named(question, data.boxes(parts[0]))) == 1:
            joined = tuple(chance.sample([parts[0], other], 2))
            result.append(Scene(joined, ((question, "clear"),)))
    absent: dict[int, list[tuple[str, Kind]]] = {}
    for row in data.presence(split):
        if row.answers[0] == "no":
            absent.setdefault(row.photo, []).append((about(presence_noun(row.question)), "absent"))
    return result + [Scene((photo,), tuple(each)) for photo, each in absent.items()]

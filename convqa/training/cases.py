"""Ambiguous, clear and false-premise questions, made from a split's questions and boxes."""

import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from convqa.geometry import Box
from convqa.language.request import Language
from convqa.training.data import Data, Split
from convqa.training.fit_awcf import named

Kind = Literal["ambiguous", "clear", "ordinary", "absent"]
MOST_PHOTOS = 700  # the calibrators are too small to gain from more
MOST_ASKED = 12  # of people's questions about one photo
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


def about(category: str, rng: random.Random | None = None) -> str:
    if category == "person" and rng:
        return rng.choice(ABOUT_PEOPLE)
    return f"What color is the {category}?"


def presence_noun(question: str) -> str:
    """From "Is there a cow in the image?" to "cow"."""
    return " ".join(question.split()[3:-3])


def single(data: Data, photo: int, asked: Sequence[str], absent: Sequence[str]) -> Scene:
    """People's own questions, questions about its largest things, and the `absent` ones."""
    rng, boxes = random.Random(photo), data.boxes(photo)
    questions: list[tuple[str, Kind]] = [(text, "ordinary") for text in asked[:MOST_ASKED]]
    largest = sorted(boxes, key=lambda category: -max(box.area for box in boxes[category]))
    for category in largest[:2]:
        if has_rival(boxes[category]):
            questions.append((about(category, rng), "ambiguous"))
        elif (
            not has_rival(boxes[category], DWARFED) and max(b.area for b in boxes[category]) > 0.05
        ):
            questions.append((about(category, rng), "clear"))
    questions += [(text, "absent") for text in absent]
    return Scene((photo,), tuple(questions))


def _false_premises(
    language: Language, data: Data, split: Split
) -> Callable[[str, random.Random], str]:
    """A question about a category: half the time one that a person asked of another photo, so that
    its form tells nothing."""
    real = defaultdict(list)
    for question in data.questions:
        if question.split == split:
            real[language.parse(question.question).assumes].append(question.question)
    return lambda category, rng: rng.choice(
        real[category] if real[category] and rng.random() < 0.5 else [about(category)]
    )


def scenes(
    language: Language, data: Data, split: Split, pairs: int = 0, most: int = MOST_PHOTOS
) -> list[Scene]:
    """Full-size photos, up to `most`, and POPE's absent things. With `pairs`, also that many of the data's
    pair cases, and its other ambiguous cases."""
    rng, asked, premise = (
        random.Random(0),
        data.asked(split),
        _false_premises(language, data, split),
    )
    categories = sorted({label.category for labels in data.instances.values() for label in labels})
    photos, result = rng.sample(sorted(asked), len(asked)), []
    for photo in [photo for photo in photos if photo not in data.small][:most]:
        there = data.boxes(photo)
        missing = [category for category in categories if category not in there]
        absent = [premise(rng.choice(missing), rng)] if missing else []
        result.append(single(data, photo, [q.question for q in asked[photo]], absent))
    given = list(dict.fromkeys((c.kind, c.photos, c.question) for c in data.cases(split) if pairs))
    chosen = [case for case in rng.sample(given, len(given)) if case[0] == "pair"][:pairs]
    for _, parts, question in chosen + [case for case in given if case[0] != "pair"]:
        result.append(Scene(parts, ((question, "ambiguous"),)))
    for _, parts, question in chosen[: pairs // 3]:  # joined, so that a seam tells nothing
        other = next(
            (p for p in rng.sample(photos, len(photos)) if not named(question, data.boxes(p))),
            None,
        )
        if other is not None and len(named(question, data.boxes(parts[0]))) == 1:
            joined = tuple(rng.sample([parts[0], other], 2))
            result.append(Scene(joined, ((question, "clear"),)))
    popes: dict[int, list[tuple[str, Kind]]] = defaultdict(list)
    for row in data.presence(split):
        if row.answers[0] == "no":
            popes[row.photo].append((premise(presence_noun(row.question), rng), "absent"))
    return result + [
        Scene((photo,), tuple(each)) for photo, each in list(popes.items())[: most // 3]
    ]

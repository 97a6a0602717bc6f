"""The data sets: convqa's own folder of JSON lines, or the official VQA v2 files."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from PIL import Image
from pydantic import BaseModel

from convqa.answers import normalised
from convqa.errors import InputError
from convqa.geometry import Box
from convqa.photo import open_photo

Split = Literal["train", "dev", "test"]
PAIR_HEIGHT = 400


class Question(BaseModel, frozen=True):
    photo: int
    split: Split
    question: str
    answers: tuple[str, ...]
    source: str = "presence"


class Case(BaseModel, frozen=True):
    """A question with several readings, and the answers for the one meant."""

    split: Split
    kind: Literal["pair", "instance", "phrase"]
    photos: tuple[int, ...]
    question: str
    meant: str | Box  # "left", "right", a phrase, or a box in pixels
    answers: tuple[str, ...]


class Label(BaseModel, frozen=True):
    """An instance, a way to name one, or a caption. `box` is in pixels of the stored photo."""

    photo: int
    split: Split
    box: Box = Box(0, 0, 0, 0)
    category: str = ""
    text: str = ""
    caption: str = ""


def by_photo[Row: (Question, Label)](rows: Iterable[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.photo].append(row)
    return dict(grouped)


def score(answer: str | None, answers: Sequence[str]) -> float:
    """min(matches / 3, 1) against ten answers; with fewer, a match with any of them."""
    matches = sum(normalised(answer or "") == normalised(given) for given in answers)
    return min(matches / 3, 1) if len(answers) == 10 else float(matches > 0)


def answer_type(answers: Sequence[str]) -> str:
    top = normalised(Counter(answers).most_common(1)[0][0])
    return "yes/no" if top in ("yes", "no") else "number" if top.isdigit() else "other"


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._official = not (folder / "questions.jsonl").exists()
        self._paths: dict[int, Path] = {}
        self.questions = self._official_questions() if self._official else [
            Question(**row) for row in self.rows("questions")
        ]  # fmt: skip
        if not self.questions:
            raise InputError(
                f"{folder} holds neither questions.jsonl nor the official VQA v2 files "
                "(v2_OpenEnded_mscoco_train2014_questions.json, its annotations and train2014/)."
            )

    def rows(self, name: str) -> list[dict[str, Any]]:
        path = self.folder / f"{name}.jsonl"
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [json.loads(line) for line in lines if line.strip()]

    def _official_questions(self) -> list[Question]:
        """train2014 is `train`; of val2014, one photo in ten is `dev` and the rest are `test`."""
        questions = []
        for part in ("train2014", "val2014"):
            asked = self.folder / f"v2_OpenEnded_mscoco_{part}_questions.json"
            answered = self.folder / f"v2_mscoco_{part}_annotations.json"
            if not (asked.exists() and answered.exists()):
                continue
            texts = {q["question_id"]: q for q in json.loads(asked.read_bytes())["questions"]}
            for row in json.loads(answered.read_bytes())["annotations"]:
                photo = row["image_id"]
                self._paths[photo] = self.folder / part / f"COCO_{part}_{photo:012}.jpg"
                questions.append(
                    Question(
                        photo=photo,
                        split="train" if part == "train2014" else "test" if photo % 10 else "dev",
                        question=texts[row["question_id"]]["question"],
                        answers=tuple(answer["answer"] for answer in row["answers"]),
                        source="vqa_v2",
                    )
                )
        return questions

    def asked(self, split: Split) -> dict[int, list[Question]]:
        return by_photo(q for q in self.questions if q.split == split)

    def cases(self, split: Split) -> list[Case]:
        return [Case(**row) for row in self.rows("ambiguous") if row["split"] == split]

    def presence(self, split: Split) -> list[Question]:
        return [Question(**row) for row in self.rows("presence") if row["split"] == split]

    def labels(self, name: Literal["boxes", "references", "captions"]) -> dict[int, list[Label]]:
        return by_photo(Label(**row) for row in self.rows(name))

    @cached_property
    def instances(self) -> dict[int, list[Label]]:
        return self.labels("boxes")

    @cached_property
    def small(self) -> set[int]:
        """The photos that are stored squashed and reduced."""
        return {row["photo"] for row in self.rows("photos") if row["size"] == "small"}

    def path(self, photo: int) -> Path:
        return self._paths.get(photo, self.folder / "photos" / f"{photo}.jpg")

    def picture(self, name: str) -> Path:
        """A file of `everyday/`, or else of `photos/`."""
        everyday = self.folder / "everyday" / Path(name).name
        return everyday if everyday.exists() else self.folder / "photos" / Path(name).name

    def boxes(self, photo: int) -> dict[str, list[Box]]:
        """Each category's instances, as fractions of the photo."""
        boxes = defaultdict(list)
        for label in self.instances.get(photo, []):
            boxes[label.category].append(self.fraction(photo, label.box))
        return dict(boxes)

    def fraction(self, photo: int, box: Box) -> Box:
        with Image.open(self.path(photo)) as image:
            return box.scaled(1 / image.width, 1 / image.height)

    def image(self, photo: int) -> Image.Image:
        return open_photo(self.path(photo)).image

    def scene(self, photos: Sequence[int]) -> tuple[Image.Image, list[Box]]:
        """One photo, or several side by side, and where each lies in the result."""
        parts = [self.image(photo) for photo in photos]
        if len(parts) > 1:
            parts = [
                p.resize((round(p.width * PAIR_HEIGHT / p.height), PAIR_HEIGHT)) for p in parts
            ]
        scene = Image.new("RGB", (sum(part.width for part in parts), parts[0].height))
        places, left = [], 0
        for part in parts:
            scene.paste(part, (left, 0))
            places.append(Box(left / scene.width, 0, (left + part.width) / scene.width, 1))
            left += part.width
        return scene, places

    def meant_box(self, case: Case, places: Sequence[Box]) -> Box | None:
        if isinstance(case.meant, Box):
            return self.fraction(case.photos[0], case.meant)
        return places[case.meant == "right"] if case.kind == "pair" else None


def accepts(box: Box, meant: Box | None) -> bool:
    """The simulated user's yes to a region."""
    return meant is not None and meant.contains(*box.centre) and box.share_inside(meant) >= 0.5

"""BLIP's frozen features of every photo and question, and its decoder's answers."""

import random
from collections import defaultdict
from functools import partial
from pathlib import Path

import torch

from convqa.awcf.grid import pooled
from convqa.models.blip import Blip
from convqa.training.cache import Record, cached
from convqa.training.data import Data, Question, Split

BORROWED = 5  # unlabelled questions for each training photo, which the decoder answers


def _with_borrowed(data: Data, split: Split) -> list[list[Question]]:
    """Each photo's questions, and in `train` some that were asked of photos with like things."""
    asked = data.asked(split)
    if split != "train":
        return list(asked.values())
    kinds = {p: [label.category for label in data.instances.get(p, [])] or [""] for p in asked}
    about: dict[str, list[Question]] = defaultdict(list)
    for photo, questions in asked.items():
        for kind in dict.fromkeys(kinds[photo]):
            about[kind] += [q for q in questions if q.source == "vqa_v2"]
    rng = random.Random(0)
    return [
        own
        + [
            rng.choice(about[kind] or own).model_copy(update={"photo": photo, "answers": ()})
            for kind in rng.choices(kinds[photo], k=BORROWED)
        ]
        for photo, own in asked.items()
    ]


def extract(data: Data, blip: Blip, questions: list[Question]) -> Record:
    """The record of one photo and its questions."""
    encoding = blip.encode_images(data.image(questions[0].photo))
    states = [
        s[0]
        for s in blip.encode_questions(encoding, [blip.tokenize(q.question) for q in questions])
    ]
    written = blip.generate(states, [[(*q.answers, "")[0]] for q in questions])
    return {
        "photo": questions[0].photo,
        "summary": torch.tensor(encoding.tokens[0, 0]).half(),
        "cells": torch.from_numpy(pooled(encoding.tokens[:, 1:])[0]).half(),
        "states": torch.cat([torch.from_numpy(each) for each in states]).half(),
        "lengths": [len(each) for each in states],
        "questions": [q.model_dump() for q in questions],
        "written": [(each.text, each.probability) for each in written],
    }


def features(data: Data, split: Split, blip: Blip, cache: Path) -> list[Record]:
    return cached(
        cache / f"features-{split}", _with_borrowed(data, split), partial(extract, data, blip)
    )

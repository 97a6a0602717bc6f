"""The thing under a click, and what it is called."""

from functools import cache
from pathlib import Path

import numpy as np

from convqa.geometry import Box
from convqa.photo import Photo
from convqa.runtime.ops import Array
from convqa.scene.detector import Detector

# Chosen on `train` and `dev`. A box's merit is its best name's score, over its area to a power, and
# less the farther the click is from its centre.
AREA_POWER, OFF_CENTRE = 0.35, 1.5
RARER = 0.6  # the weight of the names after the blank line in names.txt
EXPECTED = 3.0  # and of the noun last asked about
LEAST_SCORE = 0.03  # below it the click is on stuff, such as sky or water
SURER_IF_LARGE = 0.12  # added to that for a box that fills the photo, as weak ones often do
RIVAL_NAME = 0.3  # of the best name's score, for another to be considered
MOST_NAMES = 3
CLICK_REACH = 0.1  # around a click on stuff, as a share of the shorter side


@cache
def _names() -> dict[str, float]:
    common, rarer = Path(__file__).with_name("names.txt").read_text("utf-8").split("\n\n")
    return dict.fromkeys(common.splitlines(), 1.0) | dict.fromkeys(rarer.splitlines(), RARER)


def _scores(detector: Detector, photo: Photo) -> Array:
    names = _names()
    return np.asarray(detector.all_scores(photo, tuple(names)) * list(names.values()))


def thing_at(detector: Detector, photo: Photo, x: float, y: float, noun: str) -> tuple[Box, str]:
    """Its box and name; `noun` is the one expected, if any. Stuff gets a square and no name."""
    boxes, scores = detector.proposals(photo).boxes, _scores(detector, photo)
    expected = EXPECTED * detector.scores(photo, noun) if noun else np.zeros(len(boxes))
    scores = np.column_stack([scores, expected])
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2 + 1e-6
    offsets, best = ((x, y) - centres) / halves, scores.max(1)
    merit = best / halves.prod(1) ** AREA_POWER * np.exp(-OFF_CENTRE * (offsets**2).sum(1))
    merit *= (np.abs(offsets) <= 1).all(1) & (
        best > LEAST_SCORE + SURER_IF_LARGE * 4 * halves.prod(1)
    )
    if not merit[index := merit.argmax()]:
        reach = CLICK_REACH * min(photo.size)
        return Box(x, y, x, y).padded(reach / photo.size[0], reach / photo.size[1]), ""
    return Box(*boxes[index].tolist()), [*_names(), noun][scores[index].argmax()]


def names_of(detector: Detector, photo: Photo, box: Box) -> dict[str, float]:
    """The likeliest names of a box that `thing_at` gave, with their scores. Stuff has none."""
    is_it = np.isclose(detector.proposals(photo).boxes, box).all(1, keepdims=True)
    scores = (_scores(detector, photo) * is_it).max(0)
    ranked = sorted(zip(scores.tolist(), _names(), strict=True), reverse=True)[:MOST_NAMES]
    return {name: score for score, name in ranked if score > RIVAL_NAME * scores.max()}

"""The thing under a click, and what it is called."""

from math import dist, exp

from convqa.geometry import Box
from convqa.photo import Photo
from convqa.scene.detector import Detector
from convqa.scene.things import REPEAT, Thing

# Chosen on `train` and `dev`. A thing's merit is its claim, over its area to a power, and less the
# farther the click is from its centre.
AREA_POWER, OFF_CENTRE = 0.45, 1.5
LEAST_PROB = 0.015  # below it the click is on stuff, such as sky or water
SURER_IF_LARGE = 0.3  # added to that for a box that fills the photo, as weak ones often do
RIVAL_NAME = 0.2  # of the best name's claim, for another to be considered
MOST_NAMES = 3
CLICK_REACH = 0.1  # around a click on stuff, as a share of the shorter side


def thing_at(detector: Detector, photo: Photo, x: float, y: float, noun: str) -> Thing:
    """`noun`, the one last asked about, is tried too. Stuff gets a square and no name."""

    def merit(thing: Thing) -> float:
        box = thing.box
        offset = 2 * dist(Box(x, y, x, y).within(box).centre, (0.5, 0.5))
        weight = thing.prob if thing.name == noun else thing.claim
        return float(weight / box.area**AREA_POWER * exp(-OFF_CENTRE * offset**2))

    under = (
        thing
        for thing in (*detector.guesses(photo), *(detector.instances(photo, noun) if noun else ()))
        if thing.box.contains(x, y) and thing.prob > LEAST_PROB + SURER_IF_LARGE * thing.box.area
    )
    reach = CLICK_REACH * min(photo.size)
    stuff = Thing(Box(x, y, x, y).padded(reach / photo.size[0], reach / photo.size[1]), "", 0)
    return max(under, key=merit, default=stuff)


def names_of(detector: Detector, photo: Photo, box: Box) -> list[Thing]:
    """What a box is likeliest to be. Stuff is nothing."""
    guesses = (thing for thing in detector.guesses(photo) if thing.box.iou(box) > REPEAT)
    ranked = sorted(guesses, key=lambda thing: -thing.claim)[:MOST_NAMES]
    return [thing for thing in ranked if thing.claim > RIVAL_NAME * ranked[0].claim]

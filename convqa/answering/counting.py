"""A count, from the detector's boxes and A-WCF together."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from convqa.answering.protocol import Prediction
from convqa.answers import normalised
from convqa.dialogue.protocols import Answer
from convqa.scene.things import Thing

MOST = 15  # past this, neither counts well, and A-WCF's answer stands
# Chosen on `train` and `dev`: each side's weight, and the least probability that it can give.
OWN_WEIGHT, OWN_FLOOR = 0.55, 0.002
BOX_WEIGHT, BOX_FLOOR = 0.45, 0.03
PAST_BOXES = 0.97  # by those, no boxes can overturn a count that A-WCF gives this probability
WORTH_SHOWING = 0.04  # the least probability of a box that is highlighted as one of those counted


def count_probs(look: Prediction, things: Sequence[Thing]) -> np.ndarray:
    """Of each count from 0 to MOST."""
    numbers = np.arange(MOST + 1)
    own = np.array([look.prob(str(number)) for number in numbers])
    each = ([1 - thing.prob, thing.prob] for thing in things)
    boxed = reduce(np.convolve, each, np.eye(MOST + 1)[0])[: MOST + 1]
    joint = (own + OWN_FLOOR) ** OWN_WEIGHT * (boxed + BOX_FLOOR) ** BOX_WEIGHT
    return np.asarray(joint / joint.sum())


def counted(look: Prediction, things: Sequence[Thing]) -> Answer:
    """`things` are the likeliest first. Either all that are counted are highlighted, or none is."""
    own = look.answer()
    if not (number := normalised(own.text)).isdecimal() or int(number) > MOST:
        return own
    probs = count_probs(look, things)
    count, second = map(int, np.argsort(-probs)[:2])
    shown = [thing.box for thing in things[:count] if thing.prob > WORTH_SHOWING]
    return Answer(
        str(count),
        float(probs[count]),
        own.source if number == str(count) else "detector",
        ((str(second), float(probs[second])),),
        tuple(shown) if len(shown) == count else (),
    )

"""Whether a photo shows anything at all. It takes about a millisecond."""

from typing import Literal

import numpy as np
from PIL import Image

Flaw = Literal["dark", "glare", "blank", "blurred"]

SIDE = 160  # pixels; at this size a sensor's noise is averaged away
# Of 255. Chosen on `train` and `dev`, where night scenes and misty skies come nearest.
DARK = 32  # the brightest spot
FLAT = 14  # the range of the widest channel
GLARE = 235
BLURRED = 0.16  # the sharpest bend in brightness, over its range, in the worst direction
SPOT = 10  # pixels; fewer than these are dust, or a dead pixel


def _greatest(values: np.ndarray) -> float:
    return float(np.partition(values.ravel(), -SPOT)[-SPOT])


def sharpness(grey: np.ndarray) -> float:
    """A shaken photo stays sharp across the shake, so each direction is measured."""
    middle, (before, same, after) = grey[1:-1, 1:-1], (slice(-2), slice(1, -1), slice(2, None))
    neighbours = (
        grey[same, before] + grey[same, after],
        grey[before, same] + grey[after, same],
        grey[before, before] + grey[after, after],
        grey[before, after] + grey[after, before],
    )
    bends = sorted(_greatest(np.abs(pair - 2 * middle)) for pair in neighbours)
    return bends[0] / max(_greatest(grey) + _greatest(-grey), 1)


def flaw(image: Image.Image) -> Flaw | None:
    small = image.resize((SIDE, SIDE), Image.Resampling.BOX)
    channels = [np.asarray(band, np.float32) for band in small.split()]
    if max(map(_greatest, channels)) < DARK:
        return "dark"
    if max(_greatest(each) + _greatest(-each) for each in channels) < FLAT:
        return "glare" if min(each.mean() for each in channels) > GLARE else "blank"
    is_enlarged = min(image.size) < SIDE / 2  # an icon is coarse, but not blurred
    if not is_enlarged and max(map(sharpness, channels)) < BLURRED:
        return "blurred"
    return None

"""How much of its surroundings a region is seen with."""

from collections.abc import Sequence

import numpy as np

from convqa.geometry import Box

# Chosen on `dev`.
SAME_THING = 0.4  # IoU
PART_OF = 0.8  # share of one box inside another
# Surroundings kept around a region, as a share of its size. How a thing looks is told best from
# close by; what it does, holds or looks at needs the scene.
CLOSE, WIDE = 0.05, 2.0


def is_same(a: Box, b: Box) -> bool:
    """One thing, or a thing and its part."""
    return a.iou(b) > SAME_THING or max(a.share_inside(b), b.share_inside(a)) > PART_OF


def frame(box: Box, among: Sequence[Box], size: tuple[int, int], margin: float) -> Box:
    """The region with its surroundings, stopping halfway to each rival."""
    reach = margin * box.scaled(*size).area ** 0.5
    edges = list(box.padded(reach / size[0], reach / size[1]))
    for rival in among:
        if not is_same(box, rival):
            gaps = [box.x0 - rival.x1, box.y0 - rival.y1, rival.x0 - box.x1, rival.y0 - box.y1]
            side = int(np.argmax(gaps))
            half = max(gaps[side], 0) / 2
            nearer = max(edges[side], box[side] - half), min(edges[side], box[side] + half)
            edges[side] = nearer[side >= 2]
    return Box(*edges)

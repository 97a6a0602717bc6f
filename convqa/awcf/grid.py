"""The n x n grid that A-WCF sees a photo on, and boxes laid over it."""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from convqa.geometry import Box

POOL = 2  # patches along each side of a cell: 24 x 24 patches make 12 x 12 cells


def pooled(patches: NDArray[Any]) -> NDArray[Any]:
    """(B, patches, D), row by row -> (B, n, n, D)"""
    n = isqrt(patches.shape[1]) // POOL
    return np.asarray(patches.reshape(len(patches), n, POOL, n, POOL, -1).mean((2, 4)))


def coverage(box: Box, n: int) -> NDArray[np.float32]:
    """(n·n,): the share of each cell that lies in `box`."""
    edges = np.arange(n + 1) / n

    def along(start: float, end: float) -> NDArray[Any]:
        return np.asarray((np.minimum(edges[1:], end) - np.maximum(edges[:-1], start)).clip(0) * n)

    return np.outer(along(box.y0, box.y1), along(box.x0, box.x1)).ravel().astype(np.float32)

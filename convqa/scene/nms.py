"""Learned non-maximum suppression: which boxes are whole things, not parts, groups or repeats.

Fixed limits on overlap cannot tell a child in front of a parent from a second box on the parent.
Shapes: K boxes, M other boxes.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from convqa.models.owl import TEXT_WIDTH
from convqa.runtime.ops import Array

SHORTLIST = 32
HIDDEN, LOOKS = 32, 8
# Rough middles and spreads, which bring the inputs near 0 and 1.
USUAL_LOG_SCORE, USUAL_LOG_AREA, DIRECTION_SPREAD = -3, -4, 0.1


class Shortlist(NamedTuple):
    """The boxes that score best for one noun, the best first."""

    scores: Tensor  # (K,)
    boxes: Tensor  # (K, 4): x0, y0, x1, y1 as fractions of the photo
    directions: Tensor  # (K, 512): the detector's description of each

    @classmethod
    def of(cls, scores: Array, boxes: Array, directions: Array) -> "Shortlist":
        best = np.argsort(-scores)[:SHORTLIST]
        return cls._make(torch.tensor(part[best]).float() for part in (scores, boxes, directions))


def areas(boxes: Tensor) -> Tensor:
    return (boxes[..., 2:] - boxes[..., :2]).clamp(min=0).prod(-1)


def overlaps(boxes: Tensor, others: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each (…, K, M): the IoU, the share of a box inside the other, and of the other inside it."""
    a, b = boxes[..., :, None, :], others[..., None, :, :]
    shared = areas(torch.cat([a[..., :2].maximum(b[..., :2]), a[..., 2:].minimum(b[..., 2:])], -1))
    own, other = areas(a) + 1e-6, areas(b) + 1e-6
    return shared / (own + other - shared), shared / own, shared / other


class LearnedNMS(nn.Module):
    """Scores each box beside every other. It never sees the noun, so it serves for any."""

    def __init__(self) -> None:
        super().__init__()
        self.compare = nn.Sequential(
            nn.Linear(8, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
        )
        self.looks = nn.Sequential(nn.Dropout(0.2), nn.Linear(TEXT_WIDTH, LOOKS))
        self.score = nn.Sequential(
            nn.Linear(3 + HIDDEN + LOOKS, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1)
        )

    def forward(self, listed: Shortlist) -> Tensor:
        """(…, K): the logit that a box is the one to stand for a thing."""
        score = (listed.scores + 1e-6).log() - USUAL_LOG_SCORE
        size = ((areas(listed.boxes) + 1e-4).log() - USUAL_LOG_AREA) / 2
        lead, larger = (each[..., None, :] - each[..., None] for each in (score, size))
        alike = 2 * listed.directions @ listed.directions.mT - 1
        pairs = [*overlaps(listed.boxes, listed.boxes), alike, larger, lead, lead.sign()]
        compared = self.compare(torch.stack([*pairs, lead + score[..., None]], -1))
        rivalry = (compared * (1 - torch.eye(score.shape[-1]))[..., None]).amax(-2)
        own = torch.stack([score, score - score[..., :1], size], -1)
        looks = self.looks(listed.directions / DIRECTION_SPREAD)
        logits: Tensor = self.score(torch.cat([own, rivalry, looks], -1))
        return logits[..., 0]

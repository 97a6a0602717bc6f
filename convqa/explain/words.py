"""Word prediction (the paper's section 3.1), on BLIP's frozen features."""

import torch
from torch import Tensor, nn


def photo_features(summary: Tensor, cells: Tensor) -> Tensor:
    """(D,) and (n, n, D) -> (3·D,)"""
    return torch.cat([summary, cells.mean((0, 1)), cells.amax((0, 1))])


def word_predictor(words: int, inputs: int = 3 * 768) -> nn.Module:
    """One logit for each word. Linear, since a few thousand photos cannot train more."""
    return nn.Sequential(
        nn.BatchNorm1d(inputs, affine=False), nn.Dropout(0.5), nn.Linear(inputs, words)
    )

"""A-WCF's confidence is calibrated on COCO, and is too high on cluttered rooms and head cameras."""

import torch
from scipy.special import expit
from torch import nn

from convqa.answering.calibration import logit
from convqa.runtime.ops import Array


class DomainShift(nn.Module):
    """A probe tells how unlike COCO a picture is, and Platt scaling applies to that degree."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.unfamiliar = nn.Linear(width, 1)
        self.scaling = nn.Linear(1, 1)  # of the confidence's logit

    def reset(self) -> None:
        self.scaling.load_state_dict({"weight": torch.ones(1, 1), "bias": torch.zeros(1)})

    def adjusted(self, confidence: float, features: Array) -> float:
        """`features` end with the picture's own."""
        weight, bias = self.unfamiliar.weight[0].numpy(), float(self.unfamiliar.bias)
        share = expit(features[-len(weight) :] @ weight + bias)
        scaled = expit(float(self.scaling.weight) * logit(confidence) + float(self.scaling.bias))
        return float(confidence + share * min(scaled - confidence, 0))

"""The learned check that a box really is what it is called."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from convqa.awcf.gate import Calibrator
from convqa.models.owl import TEXT_WIDTH
from convqa.scene.things import labelled_names, names

HIDDEN = 16


class ThingEvidence(NamedTuple):
    """Each (K,), for the boxes that the NMS leaves for one noun. Scores are logarithms."""

    distinct: Tensor  # the NMS's logit
    score: Tensor
    best_near: Tensor  # the noun's best score among boxes of the same thing
    rival: Tensor  # and that of any name that means something else
    best: Tensor  # the noun's best score in the photo
    area: Tensor  # a logarithm
    inside: Tensor  # the greatest share of it in a likelier box
    around: Tensor  # and of a likelier box in it
    repeats: Tensor  # the logarithm of how many boxes the detector gave it
    probed: Tensor  # its score by the noun's probe
    has_probe: Tensor  # both are 0 for a noun without one


class Verifier(nn.Module):
    """The NMS takes for granted that the noun is in the photo. This does not, and knows the rivals."""

    directions: Tensor
    probes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("directions", torch.zeros(len(names()), TEXT_WIDTH))  # of `names`
        # The directions of COCO's names, moved to fit people's boxes. They find more, but their scores
        # do not compare with other nouns', so they are only evidence.
        self.register_buffer("probes", torch.zeros(len(labelled_names()), TEXT_WIDTH))
        self.real = Calibrator(len(ThingEvidence._fields), HIDDEN)

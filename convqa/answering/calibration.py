"""What the gate, the premise check and the confidence are computed from.

None of it holds the question's wording, the photo's shape or where in it a thing is.
"""

from math import log
from typing import NamedTuple

from torch import nn

from convqa.awcf.gate import Calibrator, Gate
from convqa.scene.nms import LearnedNMS


def logit(prob: float) -> float:
    return log((prob + 1e-4) / (1 - prob + 1e-4))


class RegionEvidence(NamedTuple):
    """The likeliest region, against one that gives another answer."""

    detected: float  # the detector's logit
    rival_detected: float
    area: float  # logarithms of shares of the photo
    rival_area: float
    attention: float  # logarithms of α12 inside each
    rival_attention: float
    confidence: float
    rival_confidence: float
    distance: float  # between their answer distributions
    shared_words: float  # of their answers
    overlap: float
    unpinned_confidence: float
    prominence: float  # logarithms of the NMS's probability, weighted by size
    rival_prominence: float


class PhraseEvidence(NamedTuple):
    confidence: float
    rival_confidence: float
    distance: float


class PremiseEvidence(NamedTuple):
    detected: float
    present: float  # the logit of yes to "is there a …?"
    visible: float  # and to "can you see the …?"
    confidence: float
    pictured: float  # the logit of yes to "is this a photo of a …?"
    zero: float  # and of 0 to "how many … are there?"
    area: float  # of the detector's best box, as a logarithm
    anything_there: float  # the detector's logit for anything at all in that box
    anything: float  # and in any box


class AnswerEvidence(NamedTuple):
    best: float  # the logit of A-WCF's likeliest answer
    given: float  # and of the answer given
    entropy: float
    decoded: float  # 1 if the decoder wrote it
    written: float  # the decoder's chance
    yes_no: float
    number: float


class Calibration(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.nms = LearnedNMS()
        self.gate = Gate(len(RegionEvidence._fields), len(PhraseEvidence._fields))
        self.absent = Calibrator(len(PremiseEvidence._fields))
        self.right = Calibrator(len(AnswerEvidence._fields))

"""The trained choice between the answerers.

`need` says, from what BLIP has computed anyway, whether a question hangs on text. Only then does the
second answerer run. `second` and `first` give each answer's chance of being right, having seen both.
"""

from math import log
from typing import NamedTuple, cast

import torch
from torch import nn

from convqa.answering.calibration import logit
from convqa.answering.domain_shift import DomainShift
from convqa.answering.receipts import FIELDS, Field
from convqa.answering.text_answerer import TextAnswer
from convqa.answers import normalised
from convqa.awcf.gate import Calibrator
from convqa.dialogue.protocols import Answer
from convqa.runtime.ops import Array
from convqa.runtime.threads import single_threaded
from convqa.scene.text import Line, Text

NEEDS_TEXT = 0.5  # the probability above which a question goes to both answerers


class ChoiceEvidence(NamedTuple):
    written: float  # the logit of SmolVLM's probability
    match: float  # of its answer with the photo's text
    score: float  # the OCR's, for the lines that hold it
    number: float  # 1 if it has a digit
    yes_no: float
    letters: float  # the logarithm of the length of the photo's text
    first: float  # the logit of A-WCF's confidence
    agree: float

    @classmethod
    def of(cls, first: Answer, second: TextAnswer, text: Text) -> "ChoiceEvidence":
        said = normalised(second.text)
        return cls(
            written=logit(second.probability),
            match=second.match,
            score=min((line.score for line in second.lines), default=0),
            number=any(map(str.isdigit, said)),
            yes_no=said in ("yes", "no"),
            letters=log(len(str(text)) + 1),
            first=logit(first.confidence),
            agree=said == normalised(first.text),
        )


class LineEvidence(NamedTuple):
    score: float  # the logit of the OCR's
    letters: float  # a logarithm

    @classmethod
    def of(cls, line: Line) -> "LineEvidence":
        return cls(logit(line.score), log(len(line.text)))


class Router(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.need = nn.Linear(2 * width, 1)  # BLIP's vectors for the question and the picture
        self.shift = DomainShift(width)
        self.first = Calibrator(len(ChoiceEvidence._fields))
        self.second = Calibrator(len(ChoiceEvidence._fields))
        self.line = Calibrator(len(LineEvidence._fields))  # that it is read letter for letter
        self.fields = nn.ModuleDict({field.name: Calibrator(field.measures) for field in FIELDS})

    def field(self, field: Field) -> Calibrator:
        """The chance that a candidate is that field of a receipt."""
        return cast(Calibrator, self.fields[field.name])

    @single_threaded()
    def needs_text(self, features: Array) -> bool:
        return float(self.need(torch.from_numpy(features)).sigmoid()) > NEEDS_TEXT

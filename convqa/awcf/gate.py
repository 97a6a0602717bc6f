"""The gate that makes γ5 a property of one question about one photo, and its small networks."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

Evidence = Sequence[float]


class Judge(nn.Module):
    """A few named measurements in, one logit out."""

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, hidden: int = 8) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))
        self.straight = nn.Linear(inputs, 1)
        self.bent = nn.Sequential(nn.Linear(inputs, hidden), nn.Tanh(), nn.Linear(hidden, 1))

    def forward(self, evidence: Tensor) -> Tensor:
        standard = (evidence - self.mean) / self.spread
        logit: Tensor = self.straight(standard) + self.bent(standard)
        return logit[..., 0]

    @torch.inference_mode()
    def chance(self, evidence: Evidence) -> float:
        return float(self(torch.tensor(evidence)).sigmoid())


def pull(logit: Tensor) -> Tensor:
    """The shift of γ5's logit from 0 that makes |γ5 − γ6| equal sigmoid(`logit`).

    A side's judge gives the chance that asking helps, so Tr is a threshold on that chance.
    """
    return F.softplus(logit + torch.tensor(2.0).log())


class Gate(nn.Module):
    """Leans to the side where asking gains most, and stays put when neither is open."""

    def __init__(self, region_inputs: int, phrase_inputs: int) -> None:
        super().__init__()
        self.region = Judge(region_inputs)
        self.phrase = Judge(phrase_inputs)

    def forward(self, region: Evidence | None, phrase: Evidence | None) -> Tensor:
        """What to add to γ5's logit. A side without evidence has no readings that differ."""
        to_region, to_phrase = (
            torch.zeros(()) if evidence is None else pull(judge(torch.tensor(evidence)))
            for judge, evidence in ((self.region, region), (self.phrase, phrase))
        )
        return to_phrase if to_phrase > to_region else -to_region

"""The gate that makes γ5 a property of one question about one photo, and its small networks."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

Evidence = Sequence[float]


class Calibrator(nn.Module):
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
    def prob(self, evidence: Evidence) -> float:
        return float(self(torch.tensor(evidence)).sigmoid())


def pull(logit: Tensor) -> Tensor:
    """The shift of γ5's logit from 0 that makes |γ5 − γ6| equal sigmoid(`logit`).

    A side's calibrator gives the chance that asking helps, so Tr is a threshold on that chance.
    """
    return F.softplus(logit + torch.tensor(2.0).log())


class Gate(nn.Module):
    """Leans to the side where asking gains most, and stays put when neither is open."""

    def __init__(self, region_inputs: int, phrase_inputs: int) -> None:
        super().__init__()
        self.region = Calibrator(region_inputs)
        self.phrase = Calibrator(phrase_inputs)

    def forward(
        self,
        regions: Sequence[Evidence],
        phrases: Sequence[Evidence],
        region_shifts: Sequence[float] = (),
        phrase_shifts: Sequence[float] = (),
    ) -> Tensor:
        """What to add to γ5's logit. Each side has evidence on every rival that gives another
        answer, and is as open as the strongest of them makes it. Shifts add to their logits."""
        to_region, to_phrase = (
            pull((calibrator(torch.tensor(rivals)) + torch.tensor(shifts or 0.0)).amax())
            if rivals
            else torch.zeros(())
            for calibrator, rivals, shifts in (
                (self.region, regions, region_shifts),
                (self.phrase, phrases, phrase_shifts),
            )
        )
        return to_phrase if to_phrase > to_region else -to_region

"""The dialogue's state: how likely each region and each phrase is to be the one meant."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from convqa.geometry import Box
from convqa.reply import Side

Point = Box | str  # a stress point: a region or a phrase
Likelihood = Mapping[Point, float]  # of a reply, were each point meant; 1 for those not named


def side_of(point: Point) -> Side:
    return "phrase" if isinstance(point, str) else "region"


@dataclass(frozen=True)
class Belief:
    prior: Mapping[Point, float] = field(default_factory=dict)  # from the scene, α12 and β
    evidence: Likelihood = field(default_factory=dict)  # of all the replies so far

    def points(self, side: Side) -> list[Point]:
        return [point for point in self.prior if side_of(point) == side]

    def support(self, point: Point) -> float:
        return self.evidence.get(point, 1.0)

    def possible(self, side: Side) -> list[Point]:
        """The likeliest first."""
        left = [point for point in self.points(side) if self.support(point)]
        return sorted(left, key=lambda point: -self.prior[point] * self.support(point))

    def has_moved(self, side: Side) -> bool:
        return side in map(side_of, self.evidence)

    def pinned(self, side: Side) -> Point | None:
        """The point that the evidence leaves alone."""
        left = self.possible(side)
        return left[0] if len(left) == 1 and self.has_moved(side) else None

    def only(self, point: Point) -> Likelihood:
        """Of a reply that can mean nothing else."""
        return dict.fromkeys(self.points(side_of(point)), 0.0) | {point: 1.0}

    def updated(self, likelihood: Likelihood) -> "Belief":
        """Bayes' rule. A person who names what they refused before has changed their mind."""
        named = [point for point, value in likelihood.items() if value]
        if named and not any(map(self.support, named)):
            return self.afresh(side_of(named[0])).updated(likelihood)
        prior = {point: self.prior.get(point, 0.0) for point in (*self.prior, *likelihood)}
        moved = {point: self.support(point) * value for point, value in likelihood.items()}
        return Belief(prior, {**self.evidence, **moved})

    def certain(self, point: Point) -> "Belief":
        return self.updated(self.only(point))

    def afresh(self, side: Side) -> "Belief":
        """As before any reply about that side. A point that only a click brought has no prior."""
        prior = {p: value for p, value in self.prior.items() if value or side_of(p) != side}
        evidence = {p: value for p, value in self.evidence.items() if side_of(p) != side}
        return replace(self, prior=prior, evidence=evidence)

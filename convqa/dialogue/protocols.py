"""The narrow interface between the dialogue and the models: read a question under stresses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from convqa.geometry import Box
from convqa.language.question import Question
from convqa.reply import Side as Side
from convqa.reply import Source

Point = Box | str  # a stress point: a region or a phrase


def side_of(point: Point) -> Side:
    return "phrase" if isinstance(point, str) else "region"


@dataclass(frozen=True)
class Stress:
    box: Box | None = None
    phrase: str | None = None
    among: tuple[Box, ...] = ()  # every candidate region, likeliest first
    picked_by: Literal["place", "looks"] | None = None  # when the question's own words gave `box`

    def on(self, point: Point) -> "Stress":
        if isinstance(point, str):
            return replace(self, phrase=point)
        return replace(self, box=point, picked_by=None)

    def off(self, side: Side) -> "Stress":
        if side == "phrase":
            return replace(self, phrase=None)
        return replace(self, box=None, picked_by=None)


@dataclass(frozen=True)
class Answer:
    text: str
    confidence: float
    source: Source = "a-wcf"
    runners_up: tuple[tuple[str, float], ...] = ()


@dataclass(frozen=True)
class Reading:
    answer: Answer
    gamma5: float  # the one that Eq 9 gave this answer with
    rivals: tuple[tuple[Point, Answer], ...] = ()  # what each open stress point gives at a glance
    attention: tuple[tuple[float, ...], ...] = ()  # α12, by rows, over `view`
    view: Box | None = None
    words: tuple[tuple[str, float], ...] = ()  # β


@dataclass(frozen=True)
class Survey:
    regions: tuple[Box, ...] = ()  # likeliest first
    absent: bool = False  # the photo has no such thing


class Vision(Protocol):
    """One photo, as the models see it."""

    @property
    def size(self) -> tuple[int, int]: ...

    def survey(self, question: Question) -> Survey:
        """The regions that the question's subject could mean."""

    def weigh(self, question: Question, stress: Stress, points: Sequence[Point]) -> Reading:
        """Answer under each of the open `points`, let the gate set γ5, and answer at that γ5."""

    def read(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        """Answer at the given γ5, or else at the learned one."""

    def choose(self, description: str, boxes: Sequence[Box]) -> Box | None:
        """The box that looks as described, or None if none stands out."""

    def locate(self, x: float, y: float, noun: str) -> Box:
        """The thing at a point."""

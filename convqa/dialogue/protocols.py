"""All that the dialogue knows of the models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

from convqa.dialogue.belief import Belief, Point
from convqa.dialogue.facts.fact import Fact
from convqa.geometry import Box
from convqa.language.question import Question
from convqa.reply import Explanation, Reply, Source
from convqa.scene.quality import Flaw
from convqa.scene.text import Text
from convqa.scene.things import Thing

MAX_REGIONS = 6  # that are compared by their looks; a place, a click or a count takes any number


@dataclass(frozen=True)
class Stress:
    box: Box | None = None
    phrase: str | None = None
    among: tuple[Box, ...] = ()  # every candidate region
    is_described: bool = False  # the question's own words gave `box`, by its looks
    is_placed: bool = False  # or by its place

    def on(self, point: Point) -> "Stress":
        if isinstance(point, str):
            return replace(self, phrase=point)
        return replace(self, box=point, is_described=False, is_placed=False)


@dataclass(frozen=True)
class Answer:
    text: str
    confidence: float
    source: Source = "a-wcf"
    runners_up: tuple[tuple[str, float], ...] = ()
    boxes: tuple[Box, ...] = ()  # the evidence


@dataclass(frozen=True)
class Reading:
    """A question's answer under one set of stresses."""

    answer: Answer
    gamma5: float  # the one that Eq 9 gave this answer with
    rivals: tuple[tuple[Point, Answer], ...] = ()  # a coarse answer for each open stress point
    attention: tuple[tuple[float, ...], ...] = ()  # α12, by rows, over `view`
    view: Box | None = None
    words: tuple[tuple[str, float], ...] = ()  # β


class Fit(NamedTuple):
    """Of a description to one region."""

    prob: float  # that it is true of the region
    logit: float  # for comparing regions


class Looks(Protocol):
    """How regions of one photo look."""

    def fits(self, description: str, boxes: Sequence[Box]) -> Mapping[Box, Fit]: ...

    def colours(self, noun: str, boxes: Sequence[Box]) -> Mapping[Box, Answer]:
        """Of each thing, or of each person's shirt."""

    def shows(self, colour: str, noun: str) -> bool:
        """Whether a look at the whole photo finds such a thing of that colour."""

    def lacks(self, colour: str, noun: str, boxes: Sequence[Box]) -> bool:
        """Whether none of the things in `boxes` has that colour."""


class Vision(Protocol):
    """One photo, as the models see it."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def looks(self) -> Looks: ...

    def prepare(self) -> None:
        """Do now what every question needs."""

    def is_lone(self, question: Question) -> bool:
        """Whether the subject plainly has no rival. It costs nothing beyond the quick answer."""

    def regions(self, question: Question) -> Mapping[Box, float]:
        """What the question's subject could mean, each with its prior weight."""

    def phrases(self, question: Question) -> Mapping[str, float]:
        """The same for its rival phrases."""

    def is_absent(self, question: Question) -> bool:
        """Whether the photo lacks what the question takes to be there."""

    def weigh(self, question: Question, stress: Stress, belief: Belief) -> Reading:
        """Answer under each point still open, let the gate set γ5, and answer at that γ5."""

    def answer(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        """At the given γ5, or else at the learned one."""

    def things(self, noun: str = "") -> Sequence[Thing]:
        """The scene, or every box that might be `noun`, the likeliest first."""

    def count(self, question: Question, noun: str) -> Reading:
        """For a question that asks how many of `noun` there are in all."""

    def locate(self, x: float, y: float, noun: str) -> Thing:
        """The thing at a point, named `noun` if that fits. Stuff has no name."""

    def frame(self, question: Question, stress: Stress) -> Box:
        """The part of the photo that is looked at."""


class Reader(Protocol):
    """The same photo's text, and the slower models that read and write."""

    @property
    def flaw(self) -> Flaw | None: ...

    def needs_text(self, question: Question) -> bool:
        """It costs nothing beyond `Vision.answer` for the whole photo."""

    def text(self) -> Text: ...

    def transcript(self, text: Text) -> Answer:
        """Some of the photo's lines as an answer."""

    def detection(self, noun: str, box: Box) -> float:
        """The detector's score for a region being that thing."""

    def weigh(self, question: Question, stress: Stress, belief: Belief) -> Reading:
        """As `Vision.weigh`, for a question about text."""

    def answer(self, question: Question, stress: Stress, gamma5: float | None = None) -> Reading:
        """The text itself if that is asked for, or else the likelier of two answerers' answers."""

    def describe(self, frame: Box, fully: bool, after: str = "") -> Iterator[str]:
        """The text as it grows, going on from what was said `after`."""

    def respond(self, frame: Box, question: str) -> Iterator[str]:
        """A sentence for a question that a word or two would not answer, as it grows."""


@dataclass(frozen=True)
class Answered:
    """The last answer, which "why?" and a correction are about."""

    reply: Reply
    question: str  # as the answerer got it
    noun: str  # what it asks about
    frame: Box
    fact: Fact | None = None  # the correction that gave it


class Explainer(Protocol):
    """One photo in words, under one chat's corrections."""

    @property
    def vouched(self) -> set[str]:
        """Things that the person has said are there."""

    @property
    def things(self) -> list[str]:
        """The names of the things found in the photo."""

    def told(self, last: Answered) -> tuple[tuple[str, ...], str]:
        """The words and the caption that explain an answer."""

    def explain(self, last: Answered) -> Explanation: ...

    def why(self, last: Answered) -> Reply:
        """The explanation's text, with the evidence to highlight."""

    def reason(self, question: str, caption: str, words: Sequence[str] = ()) -> str:
        """The reasoner's answer from those alone."""

    def likeness(self, name: str, other: str) -> float:
        """How near two names are in meaning, as a cosine."""

    def is_kind(self, name: str, of: str) -> bool:
        """A beagle is a kind of dog, but a ferret is no kind of cat."""

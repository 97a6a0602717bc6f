"""What an answerer must do. Nothing here shows how it does it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from convqa.dialogue.protocols import Answer
from convqa.geometry import WHOLE, Box
from convqa.photo import Photo
from convqa.runtime.ops import Array


@dataclass(frozen=True)
class View:
    """What is encoded, and the part of it that is pinned. Both are fractions of the photo."""

    frame: Box = WHOLE
    pin: Box | None = None


class Prediction(Protocol):
    """One question put to one view. Costly parts are made on first need."""

    @property
    def question(self) -> str: ...

    @property
    def view(self) -> View: ...

    @property
    def top_prob(self) -> float:
        """Of the likeliest answer, uncalibrated."""

    @property
    def attention(self) -> Array:
        """(n, n) weights over the view's frame that sum to 1."""

    @property
    def word_weights(self) -> tuple[tuple[str, float], ...]:
        """Each word of the question, with weights that sum to 1."""

    @property
    def features(self) -> Array:
        """What it made of the question and the view, as one vector."""

    def prob(self, answer: str) -> float:
        """Of a common short answer, uncalibrated. Any other has none."""

    def distance(self, other: Self) -> float:
        """The total variation between the two distributions over answers."""

    def answer(self, gamma5: float | None = None) -> Answer:
        """At the answerer's own γ5, unless given one."""

    def jointly(
        self, others: Sequence[Self] = (), gamma5: float | None = None, choices: Sequence[str] = ()
    ) -> tuple[Self, Answer, float]:
        """The answer that this and `others` find likeliest together, among `choices` if there are
        any. With it come the prediction that bears it out best, and its probability there."""


class Answerer(Protocol):
    @property
    def gamma5(self) -> float:
        """Before any gate moves it."""

    def predict(
        self, photo: Photo, questions: Sequence[str], views: Sequence[View], grid: int | None = None
    ) -> Sequence[Sequence[Prediction]]:
        """For each question, one for each view. A `grid` of fewer patches a side is quicker."""

    def prepare(self, photo: Photo) -> None:
        """Do now what every question about this photo needs."""

    def forget(self) -> None: ...

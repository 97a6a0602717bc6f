"""What a chat remembers: the question under discussion, and the things spoken of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from convqa.dialogue import places, wording
from convqa.dialogue.belief import Belief, Point, side_of
from convqa.dialogue.facts.fact import Facts
from convqa.dialogue.protocols import Answer, Answered, Stress
from convqa.geometry import Box
from convqa.language.question import Question
from convqa.language.request import Context, Request
from convqa.reply import Reply, Side, Step

KEPT_THINGS = 12
PASSING = ("explanation", "small_talk", "not_understood", "needs_more")  # they settle nothing


@dataclass(frozen=True)
class Topic:
    question: Question = field(default_factory=lambda: Question(""))  # empty before the first
    belief: Belief = field(default_factory=Belief)
    picked_by: Literal["place", "looks"] | None = None  # when the question's own words pinned it
    called: str = ""  # the person's own noun for the pinned thing: "woman", of two people
    taken: tuple[Point, ...] = ()  # likeliest points that are used, though others remain possible
    is_doubted: bool = False  # the bot has said that it sees no such thing
    assumed: Point | None = None  # a point that is used without having been chosen, and said to be
    asking: Point | None = None
    offered: tuple[tuple[Point, Answer], ...] = ()  # the answers last shown beside a question
    colours: Mapping[Box, str] = field(default_factory=dict)  # that tell candidates apart
    unclear: int = 0  # replies that could not be understood
    trace: tuple[Step, ...] = ()
    reads: bool = False  # the question is about text, so the reader answers it

    @property
    def among(self) -> tuple[Box, ...]:
        """The candidate regions. One that only a click brought is not among them."""
        return tuple(p for p, prior in self.belief.prior.items() if isinstance(p, Box) and prior)

    @property
    def weights(self) -> dict[Box, float]:
        return {box: self.belief.prior[box] for box in self.among}

    @property
    def stress(self) -> Stress:
        stress = Stress(among=self.among)
        for point in filter(None, (self.pinned("region"), self.pinned("phrase"))):
            stress = stress.on(point)
        by = self.picked_by
        return replace(stress, is_described=by == "looks", is_placed=by == "place")

    def pinned(self, side: Side) -> Point | None:
        return self.belief.pinned(side) or next((p for p in self.taken if side_of(p) == side), None)

    def reopened(self, side: Side) -> "Topic":
        """Without what was asked or assumed on that side."""
        taken = tuple(point for point in self.taken if side_of(point) != side)
        assumed = self.assumed if self.assumed and side_of(self.assumed) != side else None
        return replace(self, taken=taken, assumed=assumed, asking=None)

    def open(self, side: Side) -> list[Point]:
        """The candidates still in play, the likeliest first. None, once one of them is pinned."""
        return [] if self.pinned(side) else self.belief.possible(side)

    def numbered(self, side: Side) -> list[Point]:
        """All candidates, in the order of their numbers."""
        if side == "phrase":
            return list(self.question.phrases)
        return list(places.in_order(self.among))

    def name(self, point: Point) -> str:
        if isinstance(point, str):
            return wording.quoted(point)
        return places.name(self.question.noun, point, self.among, self.colours.get(point, ""))


@dataclass(frozen=True)
class Thing:
    noun: str  # empty if it was only pointed at
    box: Box | None = None  # once it has been chosen among like things, or pointed at
    among: tuple[tuple[Box, float], ...] = ()  # those, with their prior weights


@dataclass(frozen=True)
class Memory:
    topic: Topic = field(default_factory=Topic)
    things: tuple[Thing, ...] = ()  # the latest first
    context: Context = field(default_factory=Context)
    waiting: tuple[Request, ...] = ()  # requests that came with one still being clarified
    last: Answered | None = None
    description: tuple[Box, str] | None = None  # a frame and its text, which "more" goes on from
    corrections: Facts = ()
    heard: str = ""  # the latest message, as typed
    said: Reply | None = None  # the latest reply that did not just pass
    click: tuple[float, float] | None = None  # if that was the last thing done

    @property
    def is_last_fresh(self) -> bool:
        """Whether the last answer is still under discussion: no description or refusal came since."""
        return self.last is not None and self.last.reply == self.said

    def has_answered_for(self, noun: str) -> bool:
        return self.last is not None and self.is_last_fresh and self.last.noun == noun

    def after(self, reply: Reply) -> "Memory":
        return self if reply.reason in PASSING else replace(self, said=reply)

    def noting(self, thing: Thing) -> "Memory":
        others = (t for t in self.things if (t.box or t.noun) != (thing.box or thing.noun))
        return replace(self, things=(thing, *others)[:KEPT_THINGS])

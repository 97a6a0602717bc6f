"""The question under discussion and how far it has been settled, and replies made from that."""

from dataclasses import dataclass, field
from typing import Any, Literal

from convqa.dialogue import places, wording
from convqa.dialogue.protocols import Answer, Point, Reading, Side, Stress, side_of
from convqa.language.question import Question
from convqa.reply import Candidate, Reason, Reply, Step

Size = tuple[int, int]


@dataclass(frozen=True)
class Topic:
    question: Question
    stress: Stress = field(default_factory=Stress)
    dropped: frozenset[Point] = frozenset()
    assumed: Point | None = None
    asking: Point | None = None
    offered: tuple[tuple[Point, Answer], ...] = ()  # the answers last shown beside a question
    unclear: int = 0  # replies that could not be understood
    trace: tuple[Step, ...] = ()

    @property
    def noun(self) -> str:
        return self.question.subject.noun if self.question.subject else ""

    def open(self, side: Side) -> list[Point]:
        """The candidates still in play, the likeliest first. None, once one of them is pinned."""
        pinned = self.stress.phrase if side == "phrase" else self.stress.box
        points = self.question.phrases if side == "phrase" else self.stress.among
        return [] if pinned else [point for point in points if point not in self.dropped]

    def refused(self, side: Side) -> bool:
        return side in map(side_of, self.dropped)

    def numbered(self, side: Side) -> list[Point]:
        """All candidates, in the order of their numbers."""
        if side == "phrase" or not self.stress.among:
            return list(self.question.phrases)
        return list(places.in_order(self.stress.among))

    def name(self, point: Point) -> str:
        if isinstance(point, str):
            return wording.quoted(point)
        return places.name(self.noun, point, self.stress.among)


def step(stage: Literal["asking", "updated", "settled", "unsettled"], reading: Reading) -> Step:
    gamma5 = reading.gamma5
    return Step(stage=stage, gamma5=gamma5, gamma6=1 - gamma5, answer=reading.answer.text)


def _where(point: Point | None, size: Size) -> dict[str, Any]:
    if point is None:
        return {}
    return {"phrase": point} if isinstance(point, str) else {"box": point.pixels(size)}


def candidates(topic: Topic, reading: Reading, side: Side, size: Size) -> dict[Point, Candidate]:
    """The open candidates of one side."""
    answers = dict(reading.rivals)
    return {
        point: Candidate(
            number=number,
            name=topic.name(point),
            answer=answers[point].text,
            confidence=answers[point].confidence,
            **_where(point, size),
        )
        for number, point in enumerate(topic.numbered(side), 1)
        if point in answers
    }


def reply(topic: Topic, reading: Reading, size: Size, **fields: Any) -> Reply:
    """An answer under the topic's stresses, unless `fields` say otherwise."""
    stress, answer = topic.stress, reading.answer
    named = topic.assumed or stress.box or stress.phrase
    about = topic.name(named) if named else ""
    offered = dict(topic.offered).get(named, answer) if named else answer
    return Reply.model_validate({
        "kind": "answer",
        "text": wording.answer(answer, about, topic.assumed is not None, offered.text),
        "answer": answer.text,
        "confidence": answer.confidence,
        "gamma5": reading.gamma5,
        "gamma6": 1 - reading.gamma5,
        "question": topic.question.text,
        "source": answer.source,
        "assumed": topic.assumed is not None,
        "runners_up": answer.runners_up,
        "attention": reading.attention,
        "view": reading.view and reading.view.pixels(size),
        "word_weights": reading.words,
        "trace": topic.trace,
        **_where(stress.box, size),
        **_where(stress.phrase, size),
        **_where(topic.asking, size),
        **fields,
    })  # fmt: skip


def notice(reason: Reason, text: str, topic: Topic | None = None) -> Reply:
    """A notice moves no weight, so it shows the last ones."""
    if topic is None or not topic.trace:
        return Reply(kind="notice", reason=reason, text=text)
    last = topic.trace[-1]
    return Reply(kind="notice", reason=reason, text=text, gamma5=last.gamma5, gamma6=last.gamma6)

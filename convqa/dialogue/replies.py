"""From the dialogue's state to a `Reply`."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal

from convqa.dialogue import wording
from convqa.dialogue.belief import Point
from convqa.dialogue.protocols import Reading
from convqa.dialogue.state import Topic
from convqa.reply import Candidate, Reason, Reply, Side, Step

Size = tuple[int, int]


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
    about = topic.name(named) if named and (topic.assumed or not topic.question.asks_name) else ""
    shown = {point: each for point, each in topic.offered if wording.is_shown(each)}
    offered = shown.get(named, answer) if named else answer
    return Reply.model_validate({
        "kind": "answer",
        "text": wording.answer(answer, about, topic.assumed is not None, offered.text),
        "answer": answer.text,
        "confidence": answer.confidence,
        "gamma5": reading.gamma5,
        "gamma6": 1 - reading.gamma5,
        "question": topic.question.text,
        "source": answer.source,
        "boxes": [box.pixels(size) for box in answer.boxes],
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


def joined(replies: Sequence[Reply]) -> Reply:
    """The replies to one message as one: the last, with every text and every answer."""
    update: dict[str, Any] = {"text": "\n".join(reply.text for reply in replies)}
    answered = [reply for reply in replies if reply.kind == "answer"]
    if len(replies) == 1 or not answered or replies[-1].kind == "clarify":
        return replies[-1].model_copy(update=update)
    probs = [reply.confidence for reply in answered if reply.confidence is not None]
    update["answer"] = "; ".join(reply.answer or "" for reply in answered)
    update["confidence"] = prod(probs) if len(probs) == len(answered) else None
    return answered[-1].model_copy(update=update)

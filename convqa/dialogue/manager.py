"""The paper's four steps, as functions from a topic and a reply to the next topic.

1. Read the question and find the stress points that conflict.            `advance`
2. If |γ5 − γ6| > Tr, ask about the side that weighs more.                `advance`
3. On yes raise that weight, on no lower it, and answer again.            `accept`, `reject`
4. Repeat until nothing conflicts and the gap is within Tr.

Every round pins or drops a candidate, and there are finitely many, so a dialogue ends.
"""

from dataclasses import dataclass, replace
from math import prod
from typing import get_args

from convqa.dialogue import wording
from convqa.dialogue.protocols import Point, Reading, Side, Vision, side_of
from convqa.dialogue.state import Topic, candidates, notice, reply, step
from convqa.reply import Reply

MAX_ROUNDS = 4  # questions about one topic; past that, listing the readings is quicker
MAX_UNCLEAR = 2  # times that a question is put again
UPDATE = 0.5  # the share of the way to 1 (yes) or 0 (no) that a reply moves a weight

Turn = tuple[Topic, Reply]


def pinned(topic: Topic, point: Point) -> Topic:
    return replace(topic, stress=topic.stress.on(point))


@dataclass(frozen=True)
class Manager:
    vision: Vision
    threshold: float  # Tr
    asks: bool = True  # False: list the readings instead of asking

    def advance(self, topic: Topic) -> Turn:
        topic = self._assume(replace(topic, asking=None), only_last=True)
        reading = self._weigh(topic)
        side: Side = "phrase" if reading.gamma5 > 0.5 else "region"
        heavier = topic.open(side)
        conflict = len({answer.text for point, answer in reading.rivals if point in heavier}) > 1
        if conflict and abs(2 * reading.gamma5 - 1) > self.threshold:
            rounds = sum(each.stage == "asking" for each in topic.trace)
            if self.asks and rounds < MAX_ROUNDS:
                trace = (*topic.trace, step("asking", reading))
                return self._ask(replace(topic, asking=heavier[0], trace=trace), reading)
            return self._list(topic, reading, side)
        settled = self._assume(topic, only_last=False)
        if settled != topic:
            return self.advance(settled)
        if phrases := topic.open("phrase"):  # not worth asking: the main predicate is meant
            return self.advance(pinned(topic, phrases[0]))
        topic = replace(topic, trace=(*topic.trace, step("settled", reading)))
        return topic, reply(topic, reading, self.vision.size)

    def accept(self, topic: Topic, point: Point) -> Turn:
        keeps = topic.assumed is not None and side_of(topic.assumed) != side_of(point)
        topic = replace(pinned(topic, point), assumed=topic.assumed if keeps else None)
        return self.advance(self._update(topic, point, towards=1))

    def reject(self, topic: Topic, *points: Point) -> Turn:
        side = side_of(points[0])
        stress = topic.stress.off(side)
        topic = replace(topic, stress=stress, dropped=topic.dropped | set(points), assumed=None)
        topic = self._update(topic, points[0], towards=0)
        if topic.open(side):
            return self.advance(topic)
        topic = replace(topic, asking=None)
        return topic, notice(
            "needs_more", wording.REPHRASE if side == "phrase" else wording.POINT_INSTEAD, topic
        )

    def ask_again(self, topic: Topic) -> Turn:
        """An unclear reply moves nothing."""
        if topic.unclear >= MAX_UNCLEAR:
            return self.give_up(topic)
        topic, asked = self._ask(replace(topic, unclear=topic.unclear + 1), self._weigh(topic))
        return topic, asked.model_copy(update={"text": f"{wording.UNCLEAR} {asked.text}"})

    def give_up(self, topic: Topic) -> Turn:
        assert topic.asking is not None
        return self._list(topic, self._weigh(topic), side_of(topic.asking))

    def answer_all(self, topic: Topic, side: Side) -> Turn:
        topic = replace(topic, stress=topic.stress.off(side), dropped=frozenset(), assumed=None)
        topic, listed = self._list(topic, self._weigh(topic), side)
        each = listed.candidates
        return topic, listed.model_copy(
            update={
                "text": wording.readings(each),
                "answer": "; ".join(c.answer for c in each),
                "confidence": prod(c.confidence for c in each),
            }
        )

    def _weigh(self, topic: Topic) -> Reading:
        points = topic.open("region") + topic.open("phrase")
        return self.vision.weigh(topic.question, topic.stress, points)

    def _update(self, topic: Topic, point: Point, towards: int) -> Topic:
        """Step 3. A phrase's weight is γ5 and a region's is γ6 = 1 − γ5."""
        if not topic.trace:
            return topic
        gamma5 = topic.trace[-1].gamma5
        gamma5 += UPDATE * ((towards if side_of(point) == "phrase" else 1 - towards) - gamma5)
        reading = self.vision.read(topic.question, topic.stress, gamma5)
        return replace(topic, trace=(*topic.trace, step("updated", reading)))

    def _assume(self, topic: Topic, only_last: bool) -> Topic:
        """Once a candidate is refused, the answer must be for another, not for the whole photo."""
        for side in get_args(Side):
            left = topic.open(side)
            if left and topic.refused(side) and (len(left) == 1 or not only_last):
                topic = replace(pinned(topic, left[0]), assumed=left[0])
        return topic

    def _ask(self, topic: Topic, reading: Reading) -> Turn:
        assert topic.asking is not None
        side = side_of(topic.asking)
        offered = candidates(topic, reading, side, self.vision.size)
        each = tuple(offered.values())
        guess = None if topic.refused(side) else reading.answer.text
        return replace(topic, offered=reading.rivals), reply(
            topic,
            reading,
            self.vision.size,
            kind="clarify",
            asks=side,
            text=wording.ask(guess, offered[topic.asking], each),
            candidates=each,
        )

    def _list(self, topic: Topic, reading: Reading, side: Side) -> Turn:
        """These answers are final, so each gets the close look that a pinned one would."""
        topic = replace(topic, asking=None, trace=(*topic.trace, step("unsettled", reading)))
        rivals = (point for point, _ in reading.rivals if point in topic.numbered(side))
        closer = ((p, self.vision.read(topic.question, topic.stress.on(p)).answer) for p in rivals)
        reading = replace(reading, rivals=tuple(closer))
        each = tuple(candidates(topic, reading, side, self.vision.size).values())
        text = wording.depends(each)
        return topic, reply(topic, reading, self.vision.size, text=text, candidates=each)

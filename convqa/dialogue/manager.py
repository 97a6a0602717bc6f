"""The paper's four steps, as functions from a topic and a reply to the next topic.

1. Read the question and find the stress points that conflict.             `advance`
2. If |γ5 − γ6| > Tr, ask about the side that weighs more.                 `advance`
3. A reply moves the belief, γ follows, and Eq 9 answers again at that γ.  `update`
4. Go on from that γ until nothing conflicts or the gap is within Tr.

Rounds are limited, so a dialogue ends.
"""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations
from math import prod
from typing import get_args

from convqa.dialogue import wording
from convqa.dialogue.belief import Likelihood, side_of
from convqa.dialogue.protocols import Reader, Reading, Vision
from convqa.dialogue.replies import candidates, notice, reply, step
from convqa.dialogue.state import Topic
from convqa.reply import Reply, Side

MAX_ROUNDS = 4  # questions about one topic; past that, listing the readings is quicker
MAX_UNCLEAR = 2  # times that a question is put again

Turn = tuple[Topic, Reply]


def _differ(answers: list[str]) -> bool:
    """ "Bat" is "baseball bat" said shortly, but "white" is not "red and white"."""
    return any(
        not f" {longer}".endswith(f" {shorter}") or (" and " in longer and longer != shorter)
        for shorter, longer in combinations(sorted(answers, key=len), 2)
    )


@dataclass(frozen=True)
class Manager:
    vision: Vision
    reader: Reader
    threshold: float  # Tr
    asks: bool = True  # False: list the readings instead of asking

    def advance(self, topic: Topic) -> Turn:
        topic, reading = replace(topic, asking=None), self._weigh(topic)
        side: Side = "phrase" if reading.gamma5 > 0.5 else "region"
        heavier = topic.open(side)
        conflict = _differ([answer.text for point, answer in reading.rivals if point in heavier])
        if conflict and abs(2 * reading.gamma5 - 1) > self.threshold:
            rounds = sum(each.stage == "asking" for each in topic.trace)
            if self.asks and rounds < MAX_ROUNDS:
                trace = (*topic.trace, step("asking", reading))
                return self._ask(replace(topic, asking=heavier[0], trace=trace), reading)
            return self._list(topic, reading, side)
        # Not worth asking. But once a reply has spoken for some candidates, the answer must be for
        # one of them and not for the whole photo; and of two phrases, it is always for one.
        for side in get_args(Side):
            has_moved = topic.belief.has_moved(side)
            if (left := topic.open(side)) and (has_moved or side == "phrase"):
                assumed = left[0] if has_moved else topic.assumed
                return self.advance(replace(topic, taken=(*topic.taken, left[0]), assumed=assumed))
        topic = replace(topic, trace=(*topic.trace, step("settled", reading)))
        return topic, reply(topic, reading, self.vision.size)

    def update(self, topic: Topic, likelihood: Likelihood) -> Turn:
        side, belief = side_of(next(iter(likelihood))), topic.belief.updated(likelihood)
        assumed = topic.reopened(side).assumed
        if not any(likelihood.values()):  # what is left was not chosen, only not refused
            assumed = belief.pinned(side) or assumed
        picked_by = topic.picked_by if side == "phrase" else None
        topic = replace(topic.reopened(side), belief=belief, assumed=assumed, picked_by=picked_by)
        if not belief.possible(side):
            text = wording.REPHRASE if side == "phrase" else wording.POINT_INSTEAD
            return topic, notice("needs_more", text, topic)
        if topic.trace:
            topic = replace(topic, trace=(*topic.trace, step("updated", self._weigh(topic))))
        return self.advance(topic)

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
        topic = replace(topic.reopened(side), belief=topic.belief.afresh(side), picked_by=None)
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
        return self._answerer(topic).weigh(topic.question, topic.stress, topic.belief)

    def _answerer(self, topic: Topic) -> Vision | Reader:
        return self.reader if topic.reads else self.vision

    def _ask(self, topic: Topic, reading: Reading) -> Turn:
        assert topic.asking is not None
        asked, side = topic.asking, side_of(topic.asking)
        topic = self._with_colours(topic) if side == "region" else topic
        offered = candidates(topic, reading, side, self.vision.size)
        each = tuple(offered.values())
        guess = None if topic.belief.has_moved(side) else reading.answer.text
        return replace(topic, offered=reading.rivals), reply(
            topic,
            reading,
            self.vision.size,
            kind="clarify",
            asks=side,
            text=wording.ask(guess, offered[asked], each),
            candidates=each,
        )

    def _with_colours(self, topic: Topic) -> Topic:
        """For someone who cannot see the highlight. A colour that is asked for names nothing."""
        if topic.colours or topic.reads or re.search(r"\bcolou?r", topic.question.text):
            return topic
        seen = self.vision.looks.colours(topic.question.noun, topic.among)
        shared = Counter(word for each in seen.values() for word in each.text.split())
        colours = {
            box: each.text
            for box, each in seen.items()
            if wording.is_shown(each) and shared[each.text] == 1
        }
        return replace(topic, colours=colours)

    def _list(self, topic: Topic, reading: Reading, side: Side) -> Turn:
        """These answers are final, so each gets the close look that a pinned one would."""
        topic = replace(topic, asking=None, trace=(*topic.trace, step("unsettled", reading)))
        rivals = (point for point, _ in reading.rivals if point in topic.numbered(side))
        closer = (
            (p, self._answerer(topic).answer(topic.question, topic.stress.on(p)).answer)
            for p in rivals
        )
        reading = replace(reading, rivals=tuple(closer))
        each = tuple(candidates(topic, reading, side, self.vision.size).values())
        text = wording.depends(each)
        return topic, reply(topic, reading, self.vision.size, text=text, candidates=each)

"""A reply that says which one is meant, as evidence for the manager. It may follow the bot's
question, or an answer."""

from dataclasses import dataclass, replace

from convqa.dialogue import wording
from convqa.dialogue.belief import Likelihood, Point, side_of
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Topic
from convqa.reply import Side


def _refusing(*points: Point) -> Likelihood:
    return dict.fromkeys(points, 0.0)


@dataclass(frozen=True)
class Choice:
    manager: Manager
    resolver: Resolver
    topic: Topic  # with its candidates

    @property
    def shown(self) -> Point | None:
        """The point that was asked about, or answered for."""
        stress = self.topic.stress
        return self.topic.asking or self.topic.assumed or stress.phrase or stress.box

    @property
    def side(self) -> Side:
        return side_of(self.shown) if self.shown else "region"

    @property
    def offered(self) -> list[Point]:
        return self.topic.numbered(self.side)

    def yes(self) -> Turn:
        if self.topic.asking:
            return self._update(self.topic.belief.only(self.topic.asking))
        return self.topic, notice("small_talk", wording.AGREED, self.topic)

    def no(self) -> Turn:
        if self.shown and (self.topic.asking or self.topic.assumed):
            return self.manager.update(replace(self.topic, called=""), _refusing(self.shown))
        return self.topic, notice("needs_more", wording.OBJECTION, self.topic)

    def other(self) -> Turn:
        if self.shown is None or len(self.offered) < 2:
            text = wording.WHICH if len(self.offered) > 1 else wording.NO_OTHER
            return self.topic, notice("needs_more", text, self.topic)
        return self._update(_refusing(self.shown))

    def none(self) -> Turn:
        return self._update(_refusing(*self.offered)) if self.offered else self.no()

    def all(self) -> Turn:
        if len(self.offered) < 2:
            return self.topic, notice("needs_more", wording.NO_OTHER, self.topic)
        return self.manager.answer_all(self.topic, self.side)

    def skip(self) -> Turn:
        if self.topic.asking:
            return self.manager.give_up(self.topic)
        return self.topic, notice("small_talk", wording.AGREED, self.topic)

    def number(self, text: str) -> Turn:
        numbered = {str(number): point for number, point in enumerate(self.offered, 1)}
        point = numbered.get(str(len(numbered)) if text == "last" else text)
        return self._update(self.topic.belief.only(point)) if point else self.unclear()

    def pick(self, text: str) -> Turn | None:
        """None if the description fits none of the candidates."""
        if not (likelihood := self._meant(text)):
            return None
        topic, reply = self._update(likelihood)
        return replace(topic, called=self.resolver.language.parse(text).noun), reply

    def exclude(self, text: str) -> Turn:
        likelihood = self._meant(text) or {}
        named = [point for point, value in likelihood.items() if value]
        is_news = not self.topic.asking or set(named) & set(self.topic.open(self.side))
        return self._update(_refusing(*named)) if named and is_news else self.unclear()

    def unclear(self) -> Turn:
        if self.topic.asking:
            return self.manager.ask_again(self.topic)
        return self.topic, notice("not_understood", wording.WHICH, self.topic)

    def _meant(self, text: str) -> Likelihood | None:
        return self.resolver.meant(self.topic, self.side, text) if len(self.offered) > 1 else None

    def _update(self, likelihood: Likelihood) -> Turn:
        """After an answer, what was said before it no longer rules a candidate out."""
        topic = replace(self.topic, called="")
        if not topic.asking:
            topic = replace(topic, belief=topic.belief.afresh(self.side), trace=topic.trace[-1:])
        return self.manager.update(topic, likelihood)

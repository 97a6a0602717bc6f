"""A new question about the photo: its premises are checked, and then boxes or the manager answer."""

from collections.abc import Set
from dataclasses import dataclass

from convqa.dialogue.locating import Locator
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.premises import Premises, denied
from convqa.dialogue.referring import Resolver
from convqa.dialogue.state import Memory, Topic
from convqa.dialogue.tallying import Tallier


@dataclass(frozen=True)
class Questions:
    manager: Manager
    resolver: Resolver
    memory: Memory
    vouched: Set[str]

    def ask(self, text: str) -> Turn:
        topic = self.resolver.topic(self.memory, text, needs_box=False)
        return (
            self._doubt(topic)
            or self._locator.answer(topic)
            or Tallier(self.manager.vision).count(topic)
            or denied(self.manager.advance(topic))
        )

    def show(self, text: str) -> Turn:
        topic = self.resolver.topic(self.memory, text)
        return self._doubt(topic) or self._locator.show(topic) or self.manager.advance(topic)

    def enumerate(self, text: str) -> Turn | None:
        topic = self.resolver.topic(self.memory, text)
        return self._doubt(topic) or Tallier(self.manager.vision).enumerate(topic)

    def missing(self, thing: str) -> Turn | None:
        """The notice, if a thing that is to be described is not there."""
        doubt = self._doubt(self.resolver.topic(self.memory, thing)) if thing else None
        return (Topic(), doubt[1]) if doubt and doubt[1].kind == "notice" else None

    @property
    def _locator(self) -> Locator:
        return Locator(self.manager, self.resolver, self.memory)

    def _doubt(self, topic: Topic) -> Turn | None:
        return Premises(self.manager, self.resolver, self.memory, self.vouched).doubt(topic)

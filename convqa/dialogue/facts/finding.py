"""The thing that a statement is about: one that it names, or one that the chat has just spoken of."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from convqa.dialogue.facts.edits import ALIKE
from convqa.dialogue.facts.fact import Aspect, Form, Query, Referent, as_known
from convqa.dialogue.facts.following import DECLINED
from convqa.dialogue.facts.queries import query
from convqa.dialogue.facts.rewording import in_our_words
from convqa.dialogue.facts.statements import Statement, bare, is_name
from convqa.dialogue.protocols import Explainer, Stress
from convqa.dialogue.referring import Resolver
from convqa.dialogue.state import Memory, Topic
from convqa.explain.meaning import noun_phrases, number_of, same_noun, terms, thing_in
from convqa.language.question import Question, how_many
from convqa.language.words import singular

# Of two words' cosine. After "what is he holding?", "a racket" is more often for the answer than for him.
ANSWER_BONUS = 0.15


@dataclass(frozen=True)
class Finding:
    resolver: Resolver
    explainer: Explainer
    memory: Memory

    @cached_property
    def asked(self) -> Query | None:
        """The question whose reply the person has just seen."""
        said, topic = self.memory.said, self.memory.topic
        is_refused = said is not None and said.reason in DECLINED
        is_fresh = topic.question.text and (self.memory.is_last_fresh or is_refused)
        return query(self.memory.corrections, topic) if is_fresh else None

    @property
    def given(self) -> str:
        return (self.memory.said.answer or "") if self.asked and self.memory.said else ""

    def thing(self, words: str) -> Referent:
        """What "the cup on the left" stands for."""
        facts = self.memory.corrections
        topic = self.topic(f"What color is {in_our_words(facts, words)}?")
        thing = query(facts, topic).about
        noun = thing.noun or singular(thing_in(words.partition(" ")[2]))
        is_many = thing.is_plural or (not thing.part and is_name(words.rpartition(" ")[2]))
        return replace(thing, noun=noun, is_plural=is_many)

    def topic(self, question: str) -> Topic:
        return self.resolver.topic(self.memory, question)

    def subject(self, said: Statement) -> Referent | None:
        """The thing that the message itself names. Another noun in it must be in the photo."""
        if said.is_elsewhere:  # "the thing on the table" is what "what is on the table?" gives
            place = re.sub(r"^the \w+ (that is )?", "", said.subject)
            seen = self.resolver.vision.answer(Question(f"What is {place}?"), Stress()).answer.text
            noun, name = singular(thing_in(seen)), bare(said.value)
            is_it = noun and (
                not is_name(said.value) or self.explainer.likeness(name, noun) > ALIKE
            )
            return as_known(self.memory.corrections, Referent(noun)) if is_it else None
        if said.subject:
            return self.thing(said.subject)
        for noun in said.mentioned:
            where = self.resolver.language.parse(f"Where is the {noun}?")
            is_known = terms(noun) <= terms(" ".join(self.memory.context))
            if is_known or (where.assumes and not self.resolver.vision.is_absent(where)):
                return self.thing(f"the {noun}")
        return None

    def is_asked_about(self, thing: Referent) -> bool:
        assert self.asked is not None
        about = self.asked.about
        is_one = same_noun(thing.head, about.head) and not (thing.which or thing.box)
        return is_one or thing.covers(about) or about.covers(thing)

    def is_answer(self, thing: Referent) -> bool:
        named = as_known(self.memory.corrections, Referent(singular(thing_in(self.given))))
        return bool(named.noun) and same_noun(named.noun, thing.head)

    def spoken_of(self) -> Referent | None:
        """What "it" is, in "it's green"."""
        asked, answer = self.asked, self._answer_thing()
        if asked and answer and "where" not in asked.rest:
            return answer
        if asked and (asked.about.head or asked.about.box):
            return replace(asked.about, is_plural=asked.about.is_plural or asked.form is Form.COUNT)
        return next(iter(self._recent()), None)

    def renamed(self, said: Statement) -> Referent | None:
        """The thing whose name was denied, or else the one whose name is most like the new one."""
        asked, answer, name = self.asked, self._answer_thing(), bare(said.value)
        bonuses = dict.fromkeys(self._recent() if not asked else (), 0.0)
        if asked and (asked.about.head or not answer) and not (answer and asked.form is Form.NAME):
            bonuses[asked.about] = 0.0
        if asked and answer:
            bonuses[answer] = ANSWER_BONUS * ("where" not in asked.rest)
        if not bonuses or said.is_elsewhere:
            alike = (t for t in self.explainer.things if self.explainer.likeness(name, t) > ALIKE)
            bonuses = dict.fromkeys(map(Referent, alike), 0.0)
        denied = name if said.denies else bare(said.was)
        for thing in bonuses:
            if denied and same_noun(denied, thing.head):
                return thing
        if thing_in(denied) and bare(said.was) != said.was:
            return self.thing(f"the {denied}")
        if len(bonuses) < 2:
            return next(iter(bonuses), None)
        return max(bonuses, key=lambda t: self.explainer.likeness(name, t.head) + bonuses[t])

    def count(self, noun: str) -> int:
        """As the person last gave it, or was last told, or else as the photo shows."""
        for fact in reversed(self.memory.corrections):
            if fact.aspect is Aspect.COUNT and same_noun(fact.about.noun, noun):
                return int(fact.value)
        asked = self.asked
        if asked and asked.form is Form.COUNT and same_noun(asked.about.noun, noun):
            return number_of(self.given) or 1
        seen = self.resolver.vision.count(Question(how_many(noun)), noun).answer.text
        return number_of(seen) or 1

    def _answer_thing(self) -> Referent | None:
        if not (self.asked and (noun := singular(thing_in(self.given)))):
            return None
        box = self.asked.about.box if self.asked.form is Form.NAME else None
        return as_known(self.memory.corrections, Referent(noun, box=box))

    def _recent(self) -> list[Referent]:
        """The things of the description just given, or else the thing last spoken of."""
        facts, said = self.memory.corrections, self.memory.said
        if said and said.answer and not self.asked:
            named = noun_phrases(said.answer.lower())
            return [as_known(facts, Referent(singular(each[0]))) for each in named]
        things = self.memory.things[:1]
        return [Referent(t.noun, box=t.box, has_rivals=len(t.among) > 1) for t in things]

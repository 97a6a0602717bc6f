"""From a statement to facts: which thing it is about, and which of its properties."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property

from convqa.dialogue.facts.edits import ALIKE
from convqa.dialogue.facts.fact import Aspect, Fact, Facts, Form, Query, Referent, as_known
from convqa.dialogue.facts.queries import SORTS, query
from convqa.dialogue.facts.rewording import in_our_words
from convqa.dialogue.facts.statements import Statement, bare
from convqa.dialogue.protocols import Explainer, Reader, Stress
from convqa.dialogue.referring import Resolver
from convqa.dialogue.state import Memory, Topic
from convqa.explain.meaning import (
    is_colour,
    noun_phrases,
    number_of,
    opposite,
    same_noun,
    state_of,
    terms,
    thing_in,
)
from convqa.language.question import Question, how_many
from convqa.language.words import singular

# Of two words' cosine. After "what is he holding?", "a racket" is more often for the answer than for him.
ANSWER_BONUS = 0.15
MISREAD = 0.5  # the least share of letters that a misreading has in common with the right text
MATERIALS = set(
    "wood oak pine metal steel iron copper brass plastic glass leather stone marble granite brick "
    "concrete ceramic porcelain paper cardboard cotton wool silk rubber wicker".split()
)


def misread(text: str, right: str) -> str:
    """The words of `text` that are most like `right`, if any are like it."""
    words, length = text.split(), len(right.split())
    runs = (
        " ".join(words[start : start + size])
        for size in dict.fromkeys((length, length + 1, max(length - 1, 1)))
        for start in range(len(words) - size + 1)
    )
    ratios = {run: SequenceMatcher(None, run.lower(), right.lower()).ratio() for run in runs}
    return max(
        (run for run in ratios if ratios[run] >= MISREAD), key=ratios.__getitem__, default=""
    )


def _is_name(value: str) -> bool:
    head = value.lower().rpartition(" ")[2]
    is_plural = head != singular(head) and head.endswith(("s", "ese", "men", "ren", "ice"))
    return bare(value) != value or (is_plural and value == value.strip() and len(value.split()) < 3)


def _may_be_colour(value: str) -> bool:
    """No list holds every colour, so after a question about one, only what is plainly else is not."""
    is_else = _is_name(value) or state_of(value) or number_of(value) is not None
    return is_colour(bare(value)) or not (is_else or value.split()[0].endswith("ing"))


@dataclass(frozen=True)
class Taking:
    resolver: Resolver
    reader: Reader
    explainer: Explainer
    memory: Memory

    @cached_property
    def asked(self) -> Query | None:
        """The question whose reply the person has just seen."""
        said, topic = self.memory.said, self.memory.topic
        is_refused = said is not None and said.reason in ("absent", "unsure", "unreadable")
        is_fresh = topic.question.text and (self.memory.is_last_fresh or is_refused)
        return query(self.memory.corrections, topic) if is_fresh else None

    @property
    def given(self) -> str:
        return (self.memory.said.answer or "") if self.asked and self.memory.said else ""

    def facts(self, said: Statement) -> Facts:
        """None, if the statement is about nothing that can be told."""
        thing, asked, value = self._subject(said), self.asked, bare(said.value)
        is_same = asked and (self._is_asked_about(thing) if thing else not said.is_elsewhere)
        if value.lower() in ("yes", "no") and not said.denies:
            return self._confirmed(asked, value.lower() == "yes") if asked else ()
        is_read = bool(is_same) and self._is_of_reading(said)
        if said.is_text or is_read:
            return self._text(said, asked if is_read else None, thing)
        if asked and is_same and (own := self._answering(said, asked)):
            return own
        is_name = _is_name(said.value)
        thing = thing or (self._renamed(said) if is_name else self._spoken_of())
        if thing is None:
            is_there = is_name and not said.denies
            return (Fact(Aspect.PRESENCE, Referent(singular(value)), ""),) if is_there else ()
        own = (self._name(said, thing),) if is_name else self._property(said, thing)
        if asked and is_name and asked.form in (Form.OPEN, Form.NAME) and self._is_answer(thing):
            is_placed = "where" in asked.rest and self.given != thing_in(self.given)
            answer = self.given.replace(thing_in(self.given), value) if is_placed else value
            return self._outright(asked, answer, said.denies), *own
        return own

    def thing(self, words: str) -> Referent:
        """What "the cup on the left" stands for."""
        facts = self.memory.corrections
        topic = self._topic(f"What color is {in_our_words(facts, words)}?")
        thing = query(facts, topic).about
        noun = thing.noun or singular(thing_in(words.partition(" ")[2]))
        is_many = thing.is_plural or (not thing.part and _is_name(words.rpartition(" ")[2]))
        return replace(thing, noun=noun, is_plural=is_many)

    def _topic(self, question: str) -> Topic:
        return self.resolver.topic(self.memory, question)

    def _subject(self, said: Statement) -> Referent | None:
        """The thing that the message itself names. Another noun in it must be in the photo."""
        if said.is_elsewhere:  # "the thing on the table" is what "what is on the table?" gives
            place = re.sub(r"^the \w+ (that is )?", "", said.subject)
            seen = self.resolver.vision.answer(Question(f"What is {place}?"), Stress()).answer.text
            noun, name = singular(thing_in(seen)), bare(said.value)
            is_it = noun and (
                not _is_name(said.value) or self.explainer.likeness(name, noun) > ALIKE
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

    def _is_of_reading(self, said: Statement) -> bool:
        """ "That's an 8" is about the text just read, and "that's a tram" about what bears it."""
        is_thing = bare(said.value) != said.value and re.fullmatch(r"[a-z -]{3,}", bare(said.value))
        is_open = self.asked is not None and self.asked.form in (Form.OPEN, Form.NAME)
        return self.memory.topic.reads and is_open and (said.is_text or not is_thing)

    def _is_asked_about(self, thing: Referent) -> bool:
        assert self.asked is not None
        about = self.asked.about
        is_one = same_noun(thing.head, about.head) and not (thing.which or thing.box)
        return is_one or thing.covers(about) or about.covers(thing)

    def _is_answer(self, thing: Referent) -> bool:
        named = as_known(self.memory.corrections, Referent(singular(thing_in(self.given))))
        return bool(named.noun) and same_noun(named.noun, thing.head)

    def _answering(self, said: Statement, asked: Query) -> Facts:
        """Where the value is of the sort that the last question asked for."""
        value, thing, is_name = bare(said.value), asked.about, _is_name(said.value)
        if asked.form is Form.COLOUR and not asked.rest:
            if not _may_be_colour(said.value):
                return ()
            return (Fact(Aspect.COLOUR, thing, value, self.given, denies=said.denies),)
        if (number := number_of(value)) is not None and not said.denies:
            is_all = asked.form is Form.PRESENCE or (asked.form is Form.COUNT and not asked.rest)
            if is_all or (said.subject and asked.form is not Form.COUNT and thing.is_plural):
                return (Fact(Aspect.COUNT, Referent(thing.noun), str(number), self.given),)
            if not (said.subject and _is_name(said.subject.rpartition(" ")[2])) or asked.rest:
                return (self._outright(asked, str(number) if asked.form is Form.COUNT else value),)
        if asked.form is Form.NAME and not (is_colour(value) or state_of(value)):
            if asked.rest and thing.noun and thing.noun not in SORTS and not said.denies:
                return (self._name(said, thing, is_kind=True),)
            is_renamed = is_name and thing_in(self.given)
            return () if is_renamed else (self._outright(asked, value, said.denies),)
        is_quality = is_colour(value) or state_of(value)
        if is_name and (thing.head or thing_in(self.given)):
            return ()
        if is_quality and (thing_in(self.given) or is_colour(value) or asked.form is not Form.OPEN):
            is_checked = asked.form is Form.CHECK and not thing.head
            return self._property(said, thing) if is_checked else ()
        if asked.form is Form.CHECK and len(asked.options) == 1:
            holds = terms(asked.rest) <= terms(value) and not said.denies
            other = Fact(Aspect.ANSWER, thing, value, denies=said.denies)
            return other, self._outright(asked, "yes" if holds else "no")
        states = self._property(said, thing) if is_quality else ()
        is_material = terms(value) <= MATERIALS and "make" not in terms(asked.rest)
        if said.subject and thing.head and is_material:
            return ()
        return *states, self._outright(asked, value, said.denies)

    def _outright(self, asked: Query, answer: str, denies: bool = False) -> Fact:
        return Fact(Aspect.ANSWER, asked.about, answer, self.given, asked, denies)

    def _confirmed(self, asked: Query, holds: bool) -> Facts:
        """ "Actually yes", to a question that itself says what is so."""
        thing, rest = asked.about, asked.rest
        is_refused = self.memory.said is not None and self.memory.said.reason == "absent"
        if thing.noun and (is_refused or (asked.form is Form.PRESENCE and not rest)):
            thing = Referent(thing.noun)
            return (Fact(Aspect.PRESENCE, thing, "") if holds else Fact(Aspect.COUNT, thing, "0"),)
        if asked.form not in (Form.CHECK, Form.PRESENCE):
            return ()
        if asked.form is Form.CHECK and (is_colour(rest) or state_of(rest)):
            return self._property(Statement(rest, denies=not holds), thing)
        return (self._outright(asked, "yes" if holds else "no"),)

    def _text(self, said: Statement, asked: Query | None, thing: Referent | None) -> Facts:
        """A misreading is mended wherever it is read. A wrong choice of line is only an answer."""
        value, text = said.value, str(self.reader.text())
        if said.denies:
            return ()
        was = said.was if said.was and said.was in text.lower() else ""
        was = was or misread(self.given if asked else text, value)
        is_printed = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE)
        mended = (Fact(Aspect.TEXT, Referent(), value, was),) if was and not is_printed else ()
        if mended and (not asked or len(was.split()) < len(self.given.split())):
            return mended
        if asked is None:
            asked = query(self.memory.corrections, self._topic(f"What does {thing} say?"))
        return *mended, self._outright(asked, value)

    def _property(self, said: Statement, thing: Referent) -> Facts:
        value, denies = bare(said.value), said.denies
        if is_colour(value):
            return (Fact(Aspect.COLOUR, thing, value, said.was, denies=denies),)
        if denies and opposite(value):
            return (Fact(Aspect.STATE, thing, opposite(value)),)
        if state_of(value):
            return (Fact(Aspect.STATE, thing, value, denies=denies),)
        if not thing.head:
            return ()
        number = number_of(value)
        if number is not None and not denies and (thing.is_plural or number < 2):
            return (Fact(Aspect.COUNT, Referent(thing.head), str(number)),)
        if terms(value) <= MATERIALS:
            question = f"What is {thing} made of?"
        elif value.split()[0].endswith("ing"):
            question = f"What is {thing} doing?"
        elif value.split()[0].lower() in ("on", "in", "under", "behind", "near", "at", "by"):
            question = f"Where is {thing}?"
        elif thing_in(value) == value.lower():
            return (self._name(said, thing),)
        else:
            return (Fact(Aspect.ANSWER, thing, value, said.was, denies=denies),)
        asked = replace(query((), Topic(self.resolver.language.parse(question))), about=thing)
        return (Fact(Aspect.ANSWER, thing, value, said.was, asked, denies),)

    def _name(self, said: Statement, thing: Referent, is_kind: bool = False) -> Fact:
        typed = bare(said.value)
        is_many = typed == said.value and _is_name(typed)
        name = singular(typed) if is_many else typed
        seen = self._count(thing.head) if thing.head and not thing.part else 1
        has_rivals = not is_many and (thing.has_rivals if thing.box and thing.which else seen > 1)
        thing = replace(thing, is_plural=is_many and not thing.part, has_rivals=has_rivals)
        if said.denies:
            return Fact(Aspect.NAME, thing, name, denies=True)
        if not thing.head or same_noun(bare(said.was), thing.head):
            is_kind = False
        else:
            is_kind = (
                is_kind or same_noun(name, thing.head) or self.explainer.is_kind(name, thing.head)
            )
        was = self.given if self.asked and self.asked.form is Form.NAME else ""
        aspect = Aspect.KIND if is_kind else Aspect.NAME
        return Fact(aspect, thing, name, was, number=max(seen, 1) if is_many else 1)

    def _count(self, noun: str) -> int:
        """As the person last gave it, or was last told, or else as the photo shows."""
        for fact in reversed(self.memory.corrections):
            if fact.aspect is Aspect.COUNT and same_noun(fact.about.noun, noun):
                return int(fact.value)
        asked = self.asked
        if asked and asked.form is Form.COUNT and same_noun(asked.about.noun, noun):
            return number_of(self.given) or 1
        seen = self.resolver.vision.answer(Question(how_many(noun)), Stress()).answer.text
        return number_of(seen) or 1

    def _answer_thing(self) -> Referent | None:
        if not (self.asked and (noun := singular(thing_in(self.given)))):
            return None
        box = self.asked.about.box if self.asked.form is Form.NAME else None
        return as_known(self.memory.corrections, Referent(noun, box=box))

    def _spoken_of(self) -> Referent | None:
        """What "it" is, in "it's green"."""
        asked, answer = self.asked, self._answer_thing()
        if asked and answer and "where" not in asked.rest:
            return answer
        if asked and (asked.about.head or asked.about.box):
            return replace(asked.about, is_plural=asked.about.is_plural or asked.form is Form.COUNT)
        return next(iter(self._recent()), None)

    def _recent(self) -> list[Referent]:
        """The things of the description just given, or else the thing last spoken of."""
        facts, said = self.memory.corrections, self.memory.said
        if said and said.answer and not self.asked:
            named = noun_phrases(said.answer.lower())
            return [as_known(facts, Referent(singular(each[0]))) for each in named]
        things = self.memory.things[:1]
        return [Referent(t.noun, box=t.box, has_rivals=len(t.among) > 1) for t in things]

    def _renamed(self, said: Statement) -> Referent | None:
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

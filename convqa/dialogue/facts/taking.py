"""From a statement to facts: which property of its thing it is about."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from convqa.dialogue.facts.fact import Aspect, Fact, Facts, Form, Query, Referent
from convqa.dialogue.facts.finding import Finding
from convqa.dialogue.facts.queries import SORTS, query
from convqa.dialogue.facts.statements import NAMES_IT, Statement, bare, is_name
from convqa.dialogue.protocols import Reader
from convqa.dialogue.state import Topic
from convqa.explain.meaning import (
    is_colour,
    number_of,
    opposite,
    same_noun,
    state_of,
    terms,
    thing_in,
)
from convqa.language import nouns
from convqa.language.words import singular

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


def _may_be_colour(value: str) -> bool:
    """No list holds every colour, so after a question about one, only what is plainly else is not."""
    is_else = is_name(value) or state_of(value) or number_of(value) is not None
    return is_colour(bare(value)) or not (is_else or value.split()[0].endswith("ing"))


@dataclass(frozen=True)
class Taking:
    finding: Finding
    reader: Reader

    def facts(self, said: Statement) -> Facts:
        """Empty if the statement is about nothing that can be told."""
        thing, asked, value = self.finding.subject(said), self.finding.asked, bare(said.value)
        is_same = asked and (self.finding.is_asked_about(thing) if thing else not said.is_elsewhere)
        if value.lower() in ("yes", "no") and not said.denies:
            return self._confirmed(asked, value.lower() == "yes") if asked else ()
        if called := self._called(said, thing):
            return (called,)
        is_read = bool(is_same) and self._is_of_reading(said)
        if said.is_text or is_read:
            return self._text(said, asked if is_read else None, thing)
        if asked and is_same and (own := self._answering(said, asked)):
            return own
        names_it = is_name(said.value)
        thing = thing or (self.finding.renamed(said) if names_it else self.finding.spoken_of())
        if thing is None:
            is_there = names_it and not said.denies
            return (Fact(Aspect.PRESENCE, Referent(singular(value)), ""),) if is_there else ()
        own = (self._name(said, thing),) if names_it else self._property(said, thing)
        if (
            asked
            and names_it
            and asked.form in (Form.OPEN, Form.NAME)
            and self.finding.is_answer(thing)
        ):
            is_placed = "where" in asked.rest and self.finding.given != thing_in(self.finding.given)
            answer = (
                self.finding.given.replace(thing_in(self.finding.given), value)
                if is_placed
                else value
            )
            return self._outright(asked, answer, said.denies), *own
        return own

    def _called(self, said: Statement, thing: Referent | None) -> Fact | None:
        """A proper name: one that the message calls so, or a person's that has a capital."""
        heard, value = self.finding.memory.heard, re.escape(bare(said.value))
        found = re.search(rf"(?i){NAMES_IT}({value})\b", heard)
        if found is None and thing and nouns.head(thing.noun) in nouns.PEOPLE:
            found = re.search(rf"(?:\bis|'s) (?=[A-Z])((?i:{value}))\b", heard)
        owner = thing if thing and thing.noun else self.finding.spoken_of()
        if found is None or owner is None or said.denies or self._is_of_reading(said):
            return None
        return Fact(Aspect.CALLED, replace(owner, part=""), found[1].title())

    def _is_of_reading(self, said: Statement) -> bool:
        """ "That's an 8" is about the text just read, and "that's a tram" about what bears it."""
        is_thing = bare(said.value) != said.value and re.fullmatch(r"[a-z -]{3,}", bare(said.value))
        is_open = (asked := self.finding.asked) is not None and asked.form in (Form.OPEN, Form.NAME)
        return self.finding.memory.topic.reads and is_open and (said.is_text or not is_thing)

    def _answering(self, said: Statement, asked: Query) -> Facts:
        """Where the value is of the sort that the last question asked for."""
        value, thing, names_it = bare(said.value), asked.about, is_name(said.value)
        if asked.form is Form.COLOUR and not asked.rest:
            if not _may_be_colour(said.value):
                return ()
            return (Fact(Aspect.COLOUR, thing, value, self.finding.given, denies=said.denies),)
        if (number := number_of(value)) is not None and not said.denies:
            is_all = asked.form is Form.PRESENCE or (asked.form is Form.COUNT and not asked.rest)
            if is_all or (said.subject and asked.form is not Form.COUNT and thing.is_plural):
                return (Fact(Aspect.COUNT, Referent(thing.noun), str(number), self.finding.given),)
            if not (said.subject and is_name(said.subject.rpartition(" ")[2])) or asked.rest:
                return (self._outright(asked, str(number) if asked.form is Form.COUNT else value),)
        if asked.form is Form.NAME and not (is_colour(value) or state_of(value)):
            if asked.rest and thing.noun and thing.noun not in SORTS and not said.denies:
                return (self._name(said, thing, is_kind=True),)
            is_renamed = names_it and thing_in(self.finding.given)
            return () if is_renamed else (self._outright(asked, value, said.denies),)
        is_quality = is_colour(value) or state_of(value)
        if names_it and (thing.head or thing_in(self.finding.given)):
            return ()
        if is_quality and (
            thing_in(self.finding.given) or is_colour(value) or asked.form is not Form.OPEN
        ):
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
        return Fact(Aspect.ANSWER, asked.about, answer, self.finding.given, asked, denies)

    def _confirmed(self, asked: Query, holds: bool) -> Facts:
        """ "Actually yes", to a question that itself says what is so."""
        thing, rest = asked.about, asked.rest
        is_refused = (
            self.finding.memory.said is not None and self.finding.memory.said.reason == "absent"
        )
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
        was = was or misread(self.finding.given if asked else text, value)
        is_printed = re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE)
        mended = (Fact(Aspect.TEXT, Referent(), value, was),) if was and not is_printed else ()
        if mended and (not asked or len(was.split()) < len(self.finding.given.split())):
            return mended
        if asked is None:
            asked = query(
                self.finding.memory.corrections, self.finding.topic(f"What does {thing} say?")
            )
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
        asked = replace(
            query((), Topic(self.finding.resolver.language.parse(question))), about=thing
        )
        return (Fact(Aspect.ANSWER, thing, value, said.was, asked, denies),)

    def _name(self, said: Statement, thing: Referent, is_kind: bool = False) -> Fact:
        typed = bare(said.value)
        is_many = is_name(typed) and (
            typed == said.value or said.value not in self.finding.memory.heard
        )
        name = singular(typed) if is_many else typed
        seen = self.finding.count(thing.head) if thing.head and not thing.part else 1
        has_rivals = not is_many and (thing.has_rivals if thing.box and thing.which else seen > 1)
        thing = replace(thing, is_plural=is_many and not thing.part, has_rivals=has_rivals)
        if said.denies:
            return Fact(Aspect.NAME, thing, name, denies=True)
        if not thing.head or same_noun(bare(said.was), thing.head):
            is_kind = False
        else:
            is_kind = (
                is_kind
                or same_noun(name, thing.head)
                or self.finding.explainer.is_kind(name, thing.head)
            )
        was = (
            self.finding.given
            if self.finding.asked and self.finding.asked.form is Form.NAME
            else ""
        )
        aspect = Aspect.KIND if is_kind else Aspect.NAME
        return Fact(aspect, thing, name, was, number=max(seen, 1) if is_many else 1)

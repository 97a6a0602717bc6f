"""What people's boxes, captions and answers rule out of a sentence about a photo."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from convqa.dialogue.facts.edits import claims
from convqa.explain.meaning import is_colour, noun_phrases, number_of, same_noun, terms
from convqa.language.nouns import PEOPLE, head
from convqa.language.words import singular
from convqa.training.data import Data, Question

# Other names for what people boxed.
BOXED_AS = {"table": "dining table", "plant": "potted plant", "ball": "sports ball"}
ALSO_BOXED_AS = {"glass": "cup", "bag": "backpack", "computer": "tv", "oven": "microwave"}
PRESENCE = re.compile(
    r"(?:is|are) there (?:an?|any) ([a-z ]+?)(?: in (?:the|this) (?:photo|picture|image))?\?"
)
COLOUR = re.compile(r"what colou?r (?:is|are) the ([a-z ]+)\?")
COUNT = re.compile(
    r"how many ([a-z ]+?)(?: are (?:there|shown|visible|pictured|in (?:the|this) (?:photo|picture|image)))?\?"
)
QUOTED = re.compile(r'["“][^"”]*["”]')


@dataclass(frozen=True)
class Truth:
    """People boxed every thing of 80 kinds, so one of those without a box is not there, unless a
    caption or an answer has it. Of any other thing, only a person's "no" or "0" rules it out."""

    data: Data
    photo: int
    captions: Sequence[str]
    questions: Sequence[Question]

    def against(self, text: str, words: Sequence[str] = ()) -> list[str]:
        """Each thing, colour and number in them that is ruled out. Quoted words claim nothing."""
        text = QUOTED.sub("", text.lower())
        things = {*(singular(each[0]) for each in noun_phrases(text)), *words}
        wrong = [thing for thing in sorted(things) if self._is_absent(thing)]
        return wrong + [
            f"{value} {thing}"
            for thing, value in claims(text)
            if self._is_false(singular(thing), value)
        ]

    @cached_property
    def _kinds(self) -> set[str]:
        return {label.category for labels in self.data.instances.values() for label in labels}

    @cached_property
    def _boxed(self) -> list[str]:
        return [label.category for label in self.data.instances[self.photo]]

    @cached_property
    def _mentioned(self) -> frozenset[str]:
        affirmed = (q for q in self.questions if q.answers[0] not in ("no", "0", "none"))
        return terms(
            " ".join([*self.captions, *(f"{q.question} {q.answers[0]}" for q in affirmed)])
        )

    def _kind(self, thing: str) -> str | None:
        if head(thing) in PEOPLE:
            return "person"
        named = BOXED_AS.get(head(thing), thing)
        fits = (
            k
            for k in sorted(self._kinds)
            if same_noun(k, named) and len(k.split()) <= len(named.split())
        )
        return next(fits, None)

    def _answers(self, pattern: re.Pattern[str], thing: str) -> Iterator[str]:
        for each in self.questions:
            if (found := pattern.fullmatch(each.question.lower())) and terms(found[1]) == terms(
                thing
            ):
                yield from each.answers

    def _is_absent(self, thing: str) -> bool:
        if terms(head(thing)) <= self._mentioned:
            return False
        if kind := self._kind(thing):
            return kind not in self._boxed and ALSO_BOXED_AS.get(head(thing)) not in self._boxed
        return {*self._answers(PRESENCE, thing), *self._answers(COUNT, thing)} in ({"no"}, {"0"})

    def _is_false(self, thing: str, value: str) -> bool:
        if is_colour(value):
            given = " ".join(self._answers(COLOUR, thing))
            return bool(given) and not terms(value) & (
                terms(given) | terms(" ".join(self.captions))
            )
        if (number := number_of(value)) is None:
            return False
        counts = {number_of(each) for each in self._answers(COUNT, thing)} - {None}
        if (kind := self._kind(thing)) and same_noun(kind, thing):
            counts.add(self._boxed.count(kind))
        is_captioned = any(terms(f"{value} {thing}") <= terms(each) for each in self.captions)
        return bool(counts) and number not in counts and not is_captioned

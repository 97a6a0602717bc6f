"""A fact, the thing that it is about, and a question in the same terms."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from convqa.explain.meaning import same_noun, terms
from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.words import plural, with_article

SAME_THING = 0.5  # IoU


@dataclass(frozen=True)
class Referent:
    noun: str = ""  # singular, and as the models call it; empty for the scene or a bare "this"
    part: str = ""  # "shirt", of the man
    which: str = ""  # the words that single it out
    box: Box | None = None
    has_rivals: bool = False  # there are others of its kind
    among: tuple[tuple[Box, float], ...] = field(default=(), compare=False)  # with their weights
    is_main: bool = True  # of them, it is the one that people would mean
    is_plural: bool = False
    label: str = field(default="", compare=False)  # "the cup on the left", among its like

    @property
    def head(self) -> str:
        return self.part or self.noun

    def covers(self, asked: "Referent") -> bool:
        """Whether what is said of this thing holds for the thing `asked` about."""
        if self.box and asked.box and same_noun(self.part, asked.part):
            return self.box.iou(asked.box) > SAME_THING
        if not self._is_called_as(asked):
            return False
        if self.which and terms(self.which) == terms(asked.which):
            return True
        if self.box or self.which:
            return bool(self.box) and not self.has_rivals
        return self.is_plural or (asked.is_main if asked.box else not asked.which)

    def _is_called_as(self, other: "Referent") -> bool:
        def same(a: str, b: str) -> bool:
            return same_noun(a, b) or bool(a and b and (nouns.is_same(a, b) or nouns.is_same(b, a)))

        has_owners = self.part and other.part and self.noun and other.noun
        return same(self.head, other.head) and (not has_owners or same(self.noun, other.noun))

    def __str__(self) -> str:
        if not self.head:
            return "it"
        name = plural(self.noun) if self.is_plural else self.noun
        if self.label:
            return f"the {self.part} of {self.label}" if self.part else self.label
        if self.part:
            return f"the {name}'s {self.part}" if name else f"the {self.part}"
        return (
            f"the {name} {self.which}"
            if " " in self.which
            else f"the {self.which} {name}".replace("  ", " ")
        )


class Form(Enum):
    """Of a question."""

    COUNT = auto()
    PRESENCE = auto()  # "is there a …?"
    COLOUR = auto()
    NAME = auto()  # "what is this?", "what breed is the dog?"
    CHECK = auto()  # yes or no, or either-or
    OPEN = auto()


@dataclass(frozen=True)
class Query:
    form: Form
    about: Referent
    rest: str = ""  # what it says beyond the form and the thing: "open or closed", "what doing"
    text: str = field(default="", compare=False)

    @property
    def options(self) -> list[str]:
        return self.rest.split(" or ") if self.form is Form.CHECK else [self.rest]


class Aspect(Enum):
    """Of a thing, that a fact is about."""

    NAME = auto()  # the cat is a ferret, and so no cat
    KIND = auto()  # the dog is a beagle, and still a dog
    CALLED = auto()  # the dog is called Pepper
    COLOUR = auto()
    COUNT = auto()
    PRESENCE = auto()
    STATE = auto()
    TEXT = auto()  # what was misread
    ANSWER = auto()  # anything else: the answer to `asked`, or one word put for another
    NOTE = auto()  # a sentence added to the caption
    STRUCK = auto()  # a word taken out of the explanation


NAMING = (Aspect.NAME, Aspect.KIND)


@dataclass(frozen=True)
class Fact:
    aspect: Aspect
    about: Referent
    value: str  # as the person typed it, but a name is singular and has no article
    was: str = ""  # what the bot had said in its place
    asked: Query | None = None
    denies: bool = False  # the thing is not `value`
    number: int = 1  # of the things that a name is for

    @property
    def is_absence(self) -> bool:
        """Whether it says that there is none of the thing."""
        return self.aspect is Aspect.COUNT and self.value == "0"

    def __str__(self) -> str:
        """As a clause: "the car is green"."""
        thing, value = self.about, self.value
        is_many = thing.head.endswith("s") and plural(thing.head) == thing.head
        be = ("are" if thing.is_plural or is_many else "is") + " not" * self.denies
        match self.aspect:
            case Aspect.NAME | Aspect.KIND:
                name = plural(value) if thing.is_plural else with_article(value)
                return f"{'it' if value == thing.head else thing} {be} {name}"
            case Aspect.CALLED:
                return f"{thing} {be} called {value}"
            case Aspect.COUNT if value == "1":
                return f"there is 1 {thing.noun}"
            case Aspect.COUNT:
                return f"there are {'no' if value == '0' else value} {plural(thing.noun)}"
            case Aspect.PRESENCE:
                return f"there is {with_article(thing.noun)}"
            case Aspect.TEXT:
                return f"the text says “{value}”"
            case Aspect.ANSWER if self.asked:
                return f"the answer to “{self.asked.text}” is {'not ' * self.denies}“{value}”"
            case Aspect.NOTE:
                return value[:1].lower() + value[1:].rstrip(".")
            case Aspect.STRUCK:
                return f"“{value}” does not belong in my description"
            case _:
                return f"{thing} {be} {value}"


Facts = tuple[Fact, ...]  # the latest last


def as_known(facts: Sequence[Fact], thing: Referent) -> Referent:
    """ "The ferret" as the cat that was given that name."""
    for fact in reversed(facts):
        if fact.aspect in NAMING and not fact.denies and same_noun(fact.value, thing.noun):
            known = fact.about
            if not (thing.box and known.box) or known.covers(thing):
                return replace(known, part=thing.part or known.part)
    return thing


def vouched(facts: Sequence[Fact]) -> set[str]:
    """The things and colours that the person has said, or taken for granted, to be there."""
    there: dict[str, bool] = {}
    for fact in facts:
        there[nouns.head(fact.about.noun)] = not fact.is_absence
        if fact.aspect in (*NAMING, Aspect.COLOUR) and not fact.denies:
            there[nouns.head(fact.value)] = True
    return {noun for noun, is_there in there.items() if is_there}

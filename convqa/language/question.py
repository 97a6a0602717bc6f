"""What a question asks about: the thing, what singles it out, and any rival phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import groupby

from convqa.language.words import WORD, joined, plural, singular, split

PRONOUN_NOUNS = {"he": "man", "him": "man", "his": "man", "she": "woman", "her": "woman"}
PRONOUNS = {"it", "its", "this", "that", "one", "they", "them", "their", "these", "those"}
VAGUE = {"thing", "things", "stuff", "object", "item"}  # no detector can look for these
DETERMINERS = {"the", "this", "that", "these", "those", "a", "an", "my", "your", "our"}
# The plain forms that "what's this?" is rewritten to.
ASKS_NAME = re.compile(
    r"what('s| is| are) (this|that|it|these|those|the(?= \w+ thing))( one|( \w+)? (things?|objects?))?"
    r"(( over| up| down)? t?here| called| (on|in|at|by|next to|behind|under) \w.*)?\W*"
    r"|what do you call (this|that|it)( thing)?\W*"
    r"|(what|which) (appliance|device|furniture|item|object|thing|utensil) is (this|that|it)\W*"
)


class Role(IntEnum):
    """Of a word in a question."""

    NONE = 0
    THING = 1
    THINGS = 2  # a plural, a group or stuff
    LOOKS = 3
    PLACE = 4
    PART = 5
    PREDICATE = 6  # where the phrase before it could be the question too


Run = tuple[Role, int, int]  # words in a row with one role: the first, and the one after the last


@dataclass(frozen=True)
class Mention:
    """The thing asked about. In "the tall man's shirt" it is the man."""

    noun: str  # "fire hydrant"; empty for "it" and "this"
    span: tuple[int, int]  # of the noun phrase with its modifiers, in the question
    words: str = ""  # that phrase
    looks: str = ""  # "bald", "wearing a hat"
    place: str = ""  # "on the left", "bigger", "other"
    part: str = ""
    pronoun: str = ""
    owns: bool = False  # "his", "its"
    is_plural: bool = False  # or stuff, or a group: it names all that there is of it
    stray: tuple[int, int] | None = None  # of a modifier beyond the part: "his hat on the left"

    @property
    def is_modified(self) -> bool:
        return bool(self.place or self.looks)

    def description(self, noun: str = "") -> str:
        """ "Bald man wearing a hat", in the person's own words. `noun` stands in for "one"."""
        words = split(self.words.lower())
        words = words[words[0] in DETERMINERS :] if words else words
        name = self.noun or noun or "thing"
        if self.pronoun:
            return joined([name if word == self.pronoun else word for word in words])
        if self.noun:
            return joined(words)
        return f"{joined(words)} {name}" if len(words) == 1 else f"{name} {joined(words)}"


@dataclass(frozen=True)
class Question:
    text: str
    subject: Mention | None = None  # None for counts, and for the scene as a whole
    phrases: tuple[str, ...] = ()  # rival phrases in reading order; the last is the main predicate
    is_about_looks: bool = False  # the thing holds the answer, and its surroundings only distract
    choices: tuple[str, ...] = ()  # the answer must be one of these, if there are any

    @property
    def noun(self) -> str:
        return self.subject.noun if self.subject else ""

    @property
    def assumes(self) -> str:
        """The noun that must be in the photo for the question to make sense."""
        return self.noun if self.subject and not self.subject.pronoun else ""

    @property
    def asks_name(self) -> bool:
        return ASKS_NAME.fullmatch(self.text.lower()) is not None

    @property
    def is_open(self) -> bool:
        """Whether it asks for more than a yes or a no."""
        return self.text.lower().startswith(("wh", "how"))

    def worded(self, phrase: str | None = None, pinned: bool = False) -> str:
        """As the answerer gets it: without the rivals of `phrase`, and once a region is pinned,
        without the words that picked it. A crop of the left bus has a left of its own."""
        text = self.text
        if phrase is not None:
            text = text[: text.rindex(self.phrases[0], 0, text.rindex(self.phrases[-1]))] + phrase
        elif pinned and self.subject and self.subject.is_modified and not self.phrases:
            text = self.about(f"the {self.subject.noun or 'one'}")
        return text.rstrip("?!. ") + "?"

    def about(self, thing: str) -> str:
        """The same question, about `thing`."""
        if (subject := self.subject) is None:
            return self.text
        (start, end), text = subject.span, self.text
        if subject.stray:
            text = text[: subject.stray[0]].rstrip() + text[subject.stray[1] :]
        return text[:start] + thing + "'s" * subject.owns + text[end:]


def how_many(noun: str) -> str:
    return f"how many {plural(noun)} are there?"


def _of_one_thing(runs: list[Run]) -> list[Run]:
    """Without modifiers that stand apart from the thing and its part: they are another thing's."""
    roles = [role for role, _, _ in runs]
    things = [index for index, role in enumerate(roles) if role in (Role.THING, Role.THINGS)]
    if not things:
        return runs
    kept = {things[0], *(i for i, role in enumerate(roles) if role in (Role.PART, Role.PREDICATE))}
    for index in (*range(len(runs)), *reversed(range(len(runs)))):
        if roles[index] in (Role.LOOKS, Role.PLACE) and {index - 1, index + 1} & kept:
            kept.add(index)
    return [run for index, run in enumerate(runs) if index in kept]


def from_roles(text: str, roles: Sequence[Role], is_about_looks: bool) -> Question:
    """`roles` has one for each of the words of `text`."""
    words, runs, start = list(WORD.finditer(text)), list[Run](), 0
    for role, run in groupby(roles):
        runs.append((role, start, start := start + len(list(run))))

    runs = _of_one_thing(runs)

    def chars(first: int, end: int) -> tuple[int, int]:
        return words[first].start(), words[end - 1].end()

    def said(wanted: Role, first: int = 0, end: int = len(words)) -> str:
        spans = (chars(a, b) for role, a, b in runs if role is wanted and first <= a < end)
        return " ".join(text[a:b] for a, b in spans)

    modifiers = [run for run in runs if run[0] in (Role.LOOKS, Role.PLACE)]
    things = [run for run in runs if run[0] in (Role.THING, Role.THINGS)]
    if not things and not modifiers:
        return Question(text, is_about_looks=is_about_looks)
    role, head, head_end = (things or modifiers)[0]
    name = text[slice(*chars(head, head_end))].lower() if things else ""
    if name in VAGUE:
        return Question(text, is_about_looks=is_about_looks)
    first, end = head, head_end
    while first and roles[first - 1] in (Role.LOOKS, Role.PLACE):
        first -= 1
    pronoun = name if name in PRONOUNS or name in PRONOUN_NOUNS else ""
    if first and pronoun in ("", "one") and words[first - 1][0].lower() in DETERMINERS:
        first -= 1
    while end < len(words) and roles[end] in (Role.LOOKS, Role.PLACE):
        end += 1
    noun = PRONOUN_NOUNS.get(name, "") if pronoun else name
    part, predicate = said(Role.PART).lower(), said(Role.PREDICATE, end)
    stray = next((chars(a, b) for _, a, b in modifiers if a > end), None)
    subject = Mention(
        singular(noun) if role is Role.THINGS else noun,
        chars(first, end),
        words=f"{text[slice(*chars(first, end))]} {text[slice(*stray)] if stray else ''}".strip(),
        looks=said(Role.LOOKS).lower(),
        place=said(Role.PLACE).lower(),
        part=part,
        pronoun=pronoun,
        owns=pronoun in ("his", "its", "their") or (pronoun == "her" and bool(part)),
        is_plural=role is Role.THINGS,
        stray=stray,
    )
    rival = said(Role.LOOKS, head_end, end)
    is_whole = rival and predicate and f"{rival} {predicate}" in text
    return Question(text, subject, (rival, predicate) if is_whole else (), is_about_looks)

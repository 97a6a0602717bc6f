"""What is told of a photo, and how much it bears on a question (Eq 3 and 5)."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt

from convqa.explain.lexicon import content_words
from convqa.explain.meaning import PLACING, is_colour, term, terms

SHOWN = 16  # attribute words that are shown, and that the reasoner gets
# Words of asking, which tell nothing of a photo.
ASKING = set(
    "color many kind type picture photo image show see visible make look scene yes no none other "
    "same name much take use appear go get wear left right side background thing item object one "
    "like likely anyone someone number shape time day call come seem real nothing "
    "something brand place weather good material country area way lot different pattern direction "
    "part company event season photograph foreground middle bottom".split()
)
# In "what animal is this?" the animal is the sort of answer wanted, not a thing named.
SORT = re.compile(r"(?:what|which) (?:\w+ of )?(\w+) (?:is|are)\b")

Vector = Mapping[str, float]


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def bag(text: str) -> Vector:
    return dict.fromkeys(content_words(text), 1.0)


def cosine(a: Vector, b: Vector) -> float:
    norms = sqrt(sum(x * x for x in a.values()) * sum(x * x for x in b.values()))
    return sum(x * b.get(word, 0) for word, x in a.items()) / norms if norms else 0.0


@dataclass(frozen=True)
class Telling:
    probs: Vector = field(default_factory=dict)  # p: each attribute word's, likeliest first
    caption: str = ""

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.probs)[: max(SHOWN, sum(p == 1 for p in self.probs.values()))]

    def word_relevance(self, question: str) -> float:
        """Eq 3"""
        return cosine({w: 1.0 for w in content_words(question) if w in self.probs}, self.probs)

    def sentence_relevance(self, question: str) -> float:
        """Eq 5"""
        return cosine(bag(question), bag(self.caption))

    def stating(self, question: str, noun: str, answer: str) -> str:
        """The sentence that states the point at issue, if one does: what a yes affirms, or else
        the answer, and a colour or a number with the thing asked about, `noun`. None states a no.

        Eq 3 and 5 alone would not do. They are highest for "What color is the bus?" beside "a bus",
        which is where the reasoner has to guess.
        """
        asked, own = _subjects(question), terms(noun)
        if sort := SORT.match(question.lower()):
            asked -= terms(sort[1])
        point = asked - own if answer == "yes" else terms(answer) - PLACING - asked
        if answer == "no" or not point:
            return ""
        is_quality = is_colour(answer) or answer.isdecimal()
        wanted = point | ((own & asked or asked) if is_quality else frozenset())
        return next((each for each in sentences(self.caption) if wanted <= terms(each)), "")

    def nearest(self, question: str) -> str:
        """The sentence that has most of the question's words, or else the first."""
        return max(sentences(self.caption), key=lambda each: len(_subjects(question) & terms(each)))


def _subjects(question: str) -> frozenset[str]:
    return frozenset(map(term, set(content_words(question)) - ASKING)) & terms(question) - {"color"}

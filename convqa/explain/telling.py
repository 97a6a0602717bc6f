"""What is told of a photo, how much it bears on a question (Eq 2, 3 and 5), and corrections."""

import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import reduce
from math import sqrt

from convqa.answers import normalised
from convqa.explain.lexicon import content_words, lemma, nouns

SHOWN = 16  # attribute words that are shown, and that the reasoner gets
STATED = 3  # of them, sure enough to count as stated; chosen on `dev`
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


def only_in(caption: str, other: str) -> set[str]:
    """Of the sentences that differ, the words that `caption` has and `other` has not."""
    own, others = set(sentences(caption)), set(sentences(other))
    return {word for each in own - others for word in content_words(each)} - {
        word for each in others - own for word in content_words(each)
    }


def _things(sentence: str) -> set[str]:
    """What it is about. In "1 brown face: with whiskers" that is the face."""
    return set(map(lemma, nouns(sentence.partition(":")[0])))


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

    @property
    def lemmas(self) -> set[str]:
        return {*map(lemma, self.words), *content_words(self.caption)}

    def word_relevance(self, question: str) -> float:
        """Eq 3"""
        return cosine({w: 1.0 for w in content_words(question) if w in self.probs}, self.probs)

    def sentence_relevance(self, question: str) -> float:
        """Eq 5"""
        return cosine(bag(question), bag(self.caption))

    def bears_on(self, question: str, noun: str, answer: str) -> bool:
        """Whether the telling states the point at issue: what a yes affirms, or else the answer
        in one sentence with all that the question names. It never states a no.
        `noun` is what the question asks about.

        Eq 3 and 5 alone would not do. They are highest for "What color is the bus?" beside "a bus",
        which is where the reasoner has to guess.
        """
        asked = set(content_words(question)) - ASKING
        stated = [{*content_words(s), *normalised(s).split()} for s in sentences(self.caption)]
        stated.append(set(self.words[:STATED]))
        if answer in ("yes", "no"):
            point = asked - set(content_words(noun))
            return answer == "yes" and bool(point) and point <= set().union(*stated)
        if sort := SORT.match(question.lower()):
            asked -= set(content_words(sort[1]))
        point = set(content_words(answer)) - asked or {normalised(answer)}
        return any(point | asked <= each for each in stated)

    def edited(self, caption: str | None, words: list[str] | None) -> "Telling":
        """The telling with a person's edit. The part left alone follows, so they do not clash."""
        if words is not None and tuple(words) == self.words:
            words = None
        if caption is not None and caption.strip() == self.caption:
            caption = None
        if words is not None:
            probs = {word: self.probs[word] if word in self.words else 1.0 for word in words}
            probs = dict(sorted(probs.items(), key=lambda item: -item[1]))
            return Telling(probs, self._caption_after(words) if caption is None else caption)
        if caption is None:
            return self
        caption = self._without_clashes(caption)
        old, new = content_words(self.caption), content_words(caption)
        kept = {word: p for word, p in self.probs.items() if word in new or word not in old}
        added = dict.fromkeys((word for word in new if word not in old), 1.0)
        return Telling(added | kept | added, caption)

    def renamed(self, wrong: Sequence[str], right: str, about: Set[str] | None = None) -> "Telling":
        """The telling after "actually that's a ferret". With `about`, only sentences that name
        one of those things change: another red thing stays red."""
        bare, new = re.sub(r"^an? ", "", right), []
        for each in sentences(self.caption):
            is_meant = about is None or about & _things(each)
            new.append(
                reduce(lambda text, word: _swapped(text, word, bare), wrong, each)
                if is_meant
                else each
            )
        told = self.edited(" ".join(new), None)
        wrongs = set(content_words(" ".join(wrong))) - set(content_words(right))
        return replace(told, probs={w: p for w, p in told.probs.items() if w not in wrongs})

    def stating(self, sentence: str) -> "Telling":
        return self.edited(f"{sentence} {self.caption}", None)

    def answering(self, question: str, answer: str) -> "Telling":
        return self.stating(f"{_heading(question)}{answer}.")

    def outright(self, question: str) -> str | None:
        """The answer that `answering` last put in for this very question."""
        found = re.search(
            rf"(?:^|\. ){re.escape(_heading(question))}(.+?)\.(?: |$)", self.caption, re.I
        )
        return found[1] if found else None

    def _without_clashes(self, caption: str) -> str:
        """Without the sentences, left as they were, that say of a thing what was struck out."""
        old, new = sentences(self.caption), sentences(caption)
        if set(new) <= set(old):
            return caption  # sentences were only taken out
        struck = only_in(self.caption, caption)
        things = {thing for each in old if each not in new for thing in _things(each)}
        kept = [
            each
            for each in new
            if not (each in old and struck & set(content_words(each)) and things & _things(each))
        ]
        return caption if kept == new else " ".join(kept)

    def _caption_after(self, words: list[str]) -> str:
        removed = [word for word in self.words if word not in words]
        added = [word for word in words if word not in self.words]
        caption = self.caption
        for wrong, right in zip(removed, added, strict=False):
            caption = _swapped(caption, wrong, right)
        gone = set(removed)
        return " ".join(each for each in sentences(caption) if not gone & set(content_words(each)))


def _heading(question: str) -> str:
    return f"{question.rstrip('?')}: "


def _swapped(text: str, wrong: str, right: str) -> str:
    if not wrong:
        return text
    text = re.sub(rf"\b{re.escape(wrong)}\b", lambda _: right, text, flags=re.IGNORECASE)
    return re.sub(r"\w+", lambda m: right if lemma(m[0].lower()) == wrong else m[0], text)

"""Words and their classes. TextBlob's tagger knows each word's usual class; context mends the rest."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

from convqa.runtime.cache import once

# One letter a class, so that a phrase is a regular expression over a sentence's classes.
#   D definite determiner   I other determiner   J adjective   N noun   S possessive 's
#   R pronoun   O possessive pronoun   A auxiliary   V verb   G -ing verb   E past participle
#   P preposition   W question word   B adverb or particle   C conjunction   X anything else
PENN = {
    "NN": "N", "FW": "N", "JJ": "J", "CD": "J", "VBG": "G", "VBN": "E", "VBD": "E", "VB": "V",
    "IN": "P", "TO": "P", "DT": "I", "PRP$": "O", "PRP": "R", "MD": "A", "W": "W", "RB": "B",
    "RP": "B", "CC": "C",
}  # fmt: skip
CLOSED = {
    word: letter
    for letter, words in {
        "D": "the this that these those",
        "I": "a an any some each every no another",
        "A": "is are was were am do does did has have had isn't aren't doesn't don't",
        "O": "his her its their my your our",
        "P": "behind near beside inside outside underneath atop next closest nearest like",
        "C": "while because if as than",
        "B": "up down out off not there here",
        "X": "please",
    }.items()
    for word in words.split()
}
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
COLOURS = set(
    "red orange yellow green blue purple pink brown black white gray grey silver gold tan beige "
    "dark light striped".split()
)
ING_NOUNS = set(
    "building ceiling clothing painting morning evening wedding railing icing frosting topping "
    "something anything nothing everything thing ring string wing king spring swing awning "
    "bedding flooring lighting siding dressing earring living dining parking lettering".split()
)


@dataclass(frozen=True)
class Word:
    text: str  # lower case
    tag: str
    start: int
    end: int
    plural: bool = False


@once
def _tagger() -> Any:
    from textblob.en import parser  # imports NLTK, which a plain answer does not need

    len(parser.lexicon)  # it fills on first use, and another thread must not see it half full
    return parser


@lru_cache(maxsize=65536)
def lemma(word: str) -> str:
    import simplemma  # loads a dictionary, which a plain answer does not need

    if not word or word in ING_NOUNS:
        return word
    if (
        word.endswith("ing") and word != "being"
    ):  # the dictionary leaves "sitting", and makes "playe" of "playing"
        stems = (word[:-3] + "e", word[:-3], word[:-4] * (word[-4:-3] == word[-5:-4]))
        for usual, stem in product((("VB", "VBP"), ("NN",)), stems):
            if _tagger().lexicon.get(stem) in usual and len(stem) > 1:
                return stem
    return str(simplemma.lemmatize(word, lang="en")).lower()


def plural(noun: str) -> str:
    from textblob.en.inflect import pluralize

    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
    return noun if is_plural else str(pluralize(noun, classical=False))


def is_usual_noun(word: str) -> bool:
    """A common noun more often than anything else."""
    return _tagger().lexicon.get(word) in ("NN", "NNS")


def tagged(sentence: str) -> list[Word]:
    found = list(
        re.finditer(r"\w+n't|'s\b|(?<=s)'|\w+(?:-\w+)*|[,.;?!](?=\s*\w)", sentence, re.IGNORECASE)
    )
    texts = [match.group().lower() for match in found]
    penn = [tag for _, tag in _tagger().find_tags(texts)]
    tags = [_usual_class(text, tag) for text, tag in zip(texts, penn, strict=True)]
    for index in range(len(tags)):
        tags[index] = _class_in_context(texts, tags, index)
    return [
        Word(text, tag, *match.span(), plural=tag == "N" and _is_plural(text, usual))
        for text, tag, match, usual in zip(texts, tags, found, penn, strict=True)
    ]


def nouns(sentence: str) -> list[str]:
    return [word.text for word in tagged(sentence) if word.tag == "N"]


def _is_plural(word: str, usual: str) -> bool:
    return usual in ("NNS", "NNPS") or (usual == "VBZ" and lemma(word) != word)


def _usual_class(word: str, penn: str) -> str:
    if word in CLOSED:
        return CLOSED[word]
    if word in ("'s", "'"):
        return "S"
    if word.isdecimal():
        return "J"  # the lexicon has "4" and "2" as "for" and "to"
    if word.endswith("ing"):
        return "N" if word in ING_NOUNS else "G"
    return next((letter for start, letter in PENN.items() if penn.startswith(start)), "X")


def _class_in_context(texts: list[str], tags: list[str], index: int) -> str:
    tag, before, after = tags[index], "".join(tags[:index]), "".join(tags[index + 1 :])
    in_noun_phrase = re.search(r"[DIOS]J*$", before)
    if tag == "S" and before[-1:] in ("W", "R", "B"):  # "what's", "it's"
        return "A"
    if tag == "D" and texts[index] != "the":
        if before.endswith("N") and texts[index] == "that" and after[:1] in ("A", "V"):
            return "W"  # "the bus that is parked"
        stands_alone = not re.match(r"[JE]*[NV]", after) or (before == "A" and after in ("N", "V"))
        stands_alone |= after in ("N", "V") and _lacks_verb(texts, before, "")  # "does this say"
        return "R" if stands_alone else tag
    if tag == "N" and before[-1:] in ("N", "R") and _lacks_verb(texts, before, after):
        return "V"  # "does the sign point left", "can the dog jump"
    if texts[index] == "can" and before.endswith("N") and "V" not in after:
        return "N"  # "the trash can"
    if not in_noun_phrase:
        return tag
    if tag in "GE" or texts[index] in ("next", "closest", "nearest", "outside", "inside"):
        if re.match(r"J*N", after) and not before.endswith("J"):
            return "J"  # "the parked car"
        if before.endswith("J") and re.match(r"N", after):
            return "J"
        return "N"  # "on the left"
    if tag in "VA" and (tag == "V" or texts[index] == "can"):
        return "N"  # "the bear"
    if tag in "JB" and not re.match(r"[JEC]*[NV]|G[N]$", after):
        return "N"  # "the orange", "on the right"
    return "J" if tag == "B" else tag


def _lacks_verb(texts: list[str], before: str, after: str) -> bool:
    """After "does" or "can" a bare verb must come; when none does, the last noun in a run is it."""
    helper = before.rfind("A")
    needs_verb = helper >= 0 and lemma(texts[helper]) not in ("be", "have", "'s", "isn't", "aren't")
    return needs_verb and not re.search("[VA]", before[helper + 1 :] + after) and after[:1] != "N"

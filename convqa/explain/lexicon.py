"""The content words of an explanation, by each word's usual class in TextBlob's lexicon."""

from functools import lru_cache
from itertools import product
from typing import Any

from convqa.language.words import singular, split
from convqa.runtime.cache import once

ING_NOUNS = set(
    "building ceiling clothing painting morning evening wedding railing icing frosting topping "
    "something anything nothing everything thing ring string wing king spring swing awning "
    "bedding flooring lighting siding dressing earring living dining parking lettering".split()
)
CONTENT = ("NN", "FW", "JJ", "CD", "VB")
IDLE = set("be do have 's next closest nearest like please outside inside".split())


@once
def _tagger() -> Any:
    from textblob.en import parser  # imports NLTK, which a plain answer does not need

    len(parser.lexicon)  # it fills on first use, and another thread must not see it half full
    return parser


@lru_cache(maxsize=65536)
def lemma(word: str) -> str:
    if not word or word in ING_NOUNS:
        return word
    # The dictionary leaves "sitting", and makes "playe" of "playing".
    if word.endswith("ing") and word != "being":
        stems = (word[:-3] + "e", word[:-3], word[:-4] * (word[-4:-3] == word[-5:-4]))
        for usual, stem in product((("VB", "VBP"), ("NN",)), stems):
            if _tagger().lexicon.get(stem) in usual and len(stem) > 1:
                return stem
    return singular(word)


def is_usual_noun(word: str) -> bool:
    """A common noun more often than anything else."""
    return _tagger().lexicon.get(word) in ("NN", "NNS")


def _tagged(text: str) -> list[tuple[str, str]]:
    words = [word for word in split(text.lower()) if word[0].isalnum()]
    return [(word, "CD" if word.isdecimal() else tag) for word, tag in _tagger().find_tags(words)]


def content_words(text: str) -> list[str]:
    """Lemmas of the nouns, adjectives, numbers and verbs, each once."""
    lemmas = (lemma(word) for word, tag in _tagged(text) if tag.startswith(CONTENT))
    return list(dict.fromkeys(word for word in lemmas if word not in IDLE))


def nouns(text: str) -> list[str]:
    """A verb's plain form counts after an article or an adjective: "a brown bear"."""
    tagged = _tagged(text)
    return [
        word
        for (_, before), (word, tag) in zip([("", ""), *tagged], tagged, strict=False)
        if (tag.startswith(("NN", "FW")) and not word.endswith("ing"))
        or word in ING_NOUNS
        or (tag in ("VB", "VBP", "VBZ") and before in ("DT", "JJ", "CD"))
    ]

"""Text into words and back, and word forms."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from pluralizer import Pluralizer

from convqa.language.nouns import UNCOUNTED

_PLURALIZER = Pluralizer()
WORD = re.compile(r"\w+n't|\w+(?:[-:.]\w+)*|'\w+|[^\w\s]", re.IGNORECASE)


def tidied(message: str) -> str:
    """With plain characters and single spaces."""
    text = unicodedata.normalize("NFKC", message).replace("’", "'")
    visible = (c for c in text if unicodedata.category(c)[0] != "C" or c.isspace())
    return " ".join("".join(visible).split())


def split(text: str) -> list[str]:
    return WORD.findall(text)


def joined(words: Sequence[str]) -> str:
    return re.sub(r" (?=[',;%?!.])|(?<=[$£€#]) | (?=/)|(?<=/) ", "", " ".join(words))


@lru_cache(maxsize=4096)
def singular(noun: str) -> str:
    import simplemma  # loads a dictionary, which most turns do not need

    *modifiers, head = noun.lower().split() or [""]
    if head == "people":
        return "person"
    return " ".join([*modifiers, head and str(simplemma.lemmatize(head, lang="en")).lower()])


def plural(noun: str) -> str:
    is_plural = noun.endswith("s") and not noun.endswith(("ss", "us"))
    return noun if is_plural or noun in UNCOUNTED else _PLURALIZER.plural(noun)


def with_article(noun: str) -> str:
    return f"{'an' if noun[:1] in 'aeiou' else 'a'} {noun}"

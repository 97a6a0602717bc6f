"""Messages as people type them: stray spaces, small typos, or another language."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from convqa.language.intents import Act, interpret

WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
RARE = 3e-7  # of English words; the dictionary holds many typos and foreign words below this


@cache
def _dictionary() -> Any:
    from spellchecker import SpellChecker  # loaded only when a word is not a usual one

    return SpellChecker(distance=1)


def _is_reply(text: str) -> bool:
    """ "Yup" and "idk" are in no dictionary."""
    return interpret(text).act in (Act.YES, Act.NO, Act.SKIP, Act.GREETING, Act.THANKS)


class Speller:
    def __init__(self, usual: Sequence[str]) -> None:
        """`usual` holds the words of questions about photos, the commonest first."""
        self._rank = {word: rank for rank, word in enumerate(usual)}

    def tidy(self, message: str) -> str:
        text = unicodedata.normalize("NFKC", message).replace("’", "'")
        text = "".join(c for c in text if unicodedata.category(c)[0] != "C" or c.isspace())
        text = " ".join(text.split())
        return text if _is_reply(text) else WORD.sub(lambda found: self._mended(found[0]), text)

    def is_foreign(self, message: str) -> bool:
        """Language detectors misjudge short English, so one is asked only when words are strange."""
        words = [word.lower().split("'")[0] for word in WORD.findall(message)]
        strange = [word for word in words if word not in self._rank]
        if not words or 2 * len(strange) < len(words) or _is_reply(message):
            return False
        if all(self._is_word(word) for word in strange) or (len(words) == 1 and words[0].isascii()):
            return False
        if (
            all(self._mended(word) in self._rank for word in strange)
            and len(strange) < len(words) - 1
        ):
            return False
        import py3langid

        return bool(py3langid.classify(message.lower())[0] != "en")

    def _is_word(self, word: str) -> bool:
        return word in self._rank or _dictionary().word_usage_frequency(word) > RARE

    def _mended(self, typed: str) -> str:
        """A word that is not English becomes the commonest usual word one slip away."""
        word = typed.lower()
        if not 3 <= len(word) <= 20 or "'" in word or word in self._rank or word in _dictionary():
            return typed
        near = [each for each in _dictionary().edit_distance_1(word) if each in self._rank]
        return min(near, key=self._rank.__getitem__, default=typed)

"""The word that a slip of the fingers was meant to be."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

SHORTEST = 5  # letters: most shorter strings are some word or name


def _unslipped(word: str) -> Iterator[str]:
    """Two letters swapped back, a doubled one made single, or an inner one put in. A replaced
    letter is not tried: that is how "vapes" would become "vases"."""
    for index in range(1, len(word)):
        head, tail = word[:index], word[index:]
        yield head + tail[1::-1] + tail[2:]
        yield from (head + letter + tail for letter in ascii_lowercase)
        if head[-1] == tail[0]:
            yield head + tail[1:]


class Speller:
    def __init__(self, usual: Sequence[str]) -> None:
        """`usual` holds the words of questions about photos, the commonest first."""
        self._rank = {word: rank for rank, word in enumerate(usual)}

    def mended(self, typed: str) -> str:
        """For a word that the model takes for a slip. One in the dictionary is never changed."""
        word = typed.lower()
        if not SHORTEST <= len(word) <= 20 or word in self._rank:
            return typed
        near = [each for each in _unslipped(word) if each in self._rank]
        if not near:
            return typed
        import simplemma  # loads a dictionary

        return typed if simplemma.is_known(word, "en") else min(near, key=self._rank.__getitem__)

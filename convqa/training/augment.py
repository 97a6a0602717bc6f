"""Variations of a written example: other things, a wrapper around it, and careless typing."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from string import ascii_lowercase

from convqa.language.network import FUNCTION_WORDS
from convqa.language.request import Context, Request
from convqa.language.words import WORD, split
from convqa.training.messages import ANY_QUESTION, Message

SHORT_FORMS = {
    "you": ("u",), "are": ("r",), "what": ("wat", "wut", "wht"), "the": ("teh", "da", "th"),
    "please": ("pls", "plz"), "color": ("colour", "colour", "colr"), "about": ("abt", "bout"),
    "with": ("w",), "and": ("n", "&"), "this": ("dis", "ths"), "that": ("dat",), "people": ("ppl",),
}  # fmt: skip
_FUNCTION = frozenset(FUNCTION_WORDS)
FUNCTION_SLIP = 0.08  # for each function word of a careless message
COMMON = 150  # uses in plain questions, above which a word may be what gives one its form


class Swapper:
    def __init__(self, lists: Mapping[str, Sequence[tuple[str, ...]]]) -> None:
        self._lists = lists
        self._entries = {
            form: (name, forms) for name, each in lists.items() for forms in each for form in forms
        }
        for word in FUNCTION_WORDS:
            self._entries.pop(word, None)
        longest_first = sorted(self._entries, key=len, reverse=True)
        self._words = re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b(?!-)")

    def swap(self, choose: Callable[[str, tuple[str, ...]], Sequence[str]]) -> Callable[[str], str]:
        """Puts what `choose` gives for a list's name and a word's forms in that word's place, the
        same one in every text."""
        chosen: dict[tuple[str, ...], Sequence[str]] = {}

        def replaced(found: re.Match[str]) -> str:
            name, forms = self._entries[found[0]]
            others = chosen.setdefault(forms, choose(name, forms))
            return others[min(forms.index(found[0]), len(others) - 1)]

        return lambda text: self._words.sub(replaced, text.lower())

    def at_random(self, rng: random.Random, share: float) -> Callable[[str], str]:
        def choose(name: str, forms: tuple[str, ...]) -> Sequence[str]:
            is_rare = name == "thing" and rng.random() < 0.1
            words = self._lists["name" if is_rare else name]
            return rng.choice(words) if rng.random() < share else forms

        return self.swap(choose)


def _slots(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each content word, with its ending and the function words around it."""
    words = split(text)
    frame = ["", *(word if word in _FUNCTION else "*" for word in words), ""]
    for place, word in enumerate(words):
        if word.isalpha() and len(word) > 2 and word not in _FUNCTION:
            ending = next(e for e in ("ing", "ed", "est", "ly", "ss", "s", "") if word.endswith(e))
            yield word, (frame[place], ending, frame[place + 2])


class Strangers:
    """Puts in any word that people's questions have in a like place, so that a rewrite is learned
    as a form, and holds for words that no list has."""

    def __init__(self, questions: Iterable[str], kept: re.Pattern[str]) -> None:
        found = [each for text in questions for each in _slots(text)]
        uses = Counter(word for word, _ in found)
        self._free = {word for word, n in uses.items() if n <= COMMON and not kept.search(word)}
        self._fitting = defaultdict(list)
        for word, slot in dict.fromkeys(found):
            if word in self._free:
                self._fitting[slot].append(word)

    def __call__(self, message: Message, rng: random.Random, share: float) -> Message:
        """The same word changes in the context, the message and the meaning."""
        texts = [text for _, text in message.meaning] + [(message.context or Context()).question]
        everything = split(" ".join([message.text, *texts]))
        stems = Counter(word[:4].rstrip("s") for word in set(everything))
        others = {
            word: rng.choice(self._fitting[slot])
            for text in texts
            for word, slot in _slots(text)
            if word in self._free and slot in self._fitting and rng.random() < share
            if stems[word[:4].rstrip("s")] == 1  # or its other form would be left behind
        }
        return rewritten(message, lambda text: WORD.sub(lambda m: others.get(m[0], m[0]), text))


def rewritten(message: Message, change: Callable[[str], str]) -> Message:
    return message._replace(
        context=message.context and Context(*map(change, message.context)),
        text=change(message.text),
        meaning=tuple(Request(act, change(text)) for act, text in message.meaning),
    )


def wrapped(message: Message, wrapper: Message) -> Message:
    before, _, after = wrapper.text.partition(ANY_QUESTION)
    text = message.text.rstrip("?.!") if after[:1] in ("?", ",", ".", "!") else message.text
    return message._replace(text=before + text + after)


def wrapper_in(message: Message) -> Message | None:
    """What was said around a plain question that a message holds word for word."""
    before, found, after = message.text.lower().partition(message.meaning[0].text)
    is_apart = re.fullmatch(r"(.*\s)?", before) and re.fullmatch(r"([?,.!].*)?", after)
    if len(message.meaning) > 1 or not (found and is_apart and (before or after.strip("?.! "))):
        return None
    return message._replace(text=before + ANY_QUESTION + after)


def with_remark(message: Message, remark: str, rng: random.Random) -> Message:
    remark, text = remark.rstrip(".!? "), message.text
    if rng.random() < 0.7:
        link = rng.choice([". ", ". ", ", ", ", ", "! ", " ", " ", " - ", ", so ", " but ", "... "])
        return message._replace(text=remark + link + text)
    return message._replace(text=text.rstrip("?.! ") + rng.choice(["? ", "? ", ", "]) + remark)


def contracted(message: Message, rng: random.Random) -> Message:
    ending = rng.choice(["'s", "'s", "s"])
    text = re.sub(
        r"\b(what|who|where|how|that|he|she|there) is\b(?= )", rf"\1{ending}", message.text
    )
    return message._replace(text=text)


def slipped(word: str, rng: random.Random) -> str:
    place = rng.randrange(1, len(word))
    head, tail = word[:place], word[place:]
    return rng.choice([
        head + tail[1::-1] + tail[2:],
        head + tail[1:],
        head + tail[0] + tail,
        head + rng.choice(ascii_lowercase) + tail[1:],
    ])  # fmt: skip


def careless(message: Message, rng: random.Random) -> tuple[Message, str]:
    """With slips in the words that the meaning can do without, and at times in one that it copies,
    which is given too."""
    meant = {word for _, text in message.meaning for word in WORD.findall(text)}
    copied = [w for w in WORD.findall(message.text) if w in meant and w not in FUNCTION_WORDS]
    slip = ""
    if (long := [w for w in copied if len(w) > 4 and w.isalpha()]) and rng.random() < 0.4:
        word = rng.choice(long)
        slip, context = slipped(word, rng), message.context
        message = rewritten(message, lambda text: re.sub(rf"\b{word}\b", slip, text))
        message, slip = message._replace(context=context), slip * (slip != word)

    def typed(found: re.Match[str]) -> str:
        word = found[0]
        if word in SHORT_FORMS and rng.random() < 0.25:
            return rng.choice(SHORT_FORMS[word])
        is_free = word.isalpha() and len(word) > 3 and word not in copied and word != slip
        return slipped(word, rng) if is_free and rng.random() < FUNCTION_SLIP else word

    return message._replace(text=WORD.sub(typed, message.text)), slip

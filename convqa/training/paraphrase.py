"""Loose wordings and follow-ups, made backwards from people's plain questions.

The written examples have the range of voices. These have the range of questions, and so teach the
decoder to keep every word of one that it has not seen.
"""

import random
import re
from collections.abc import Mapping, Sequence

from convqa.language.request import Act, Context, Request
from convqa.training.messages import Message

WH = r"what|where|who|why|how(?: old| big| tall)?|what colou?r|what (?:kind|type) of \w+|what \w+"
ASKING = (
    "tell me", "can you tell me", "could you tell me", "do you know", "i wonder", "any idea",
    "i'd like to know", "can you see", "please tell me", "i want to know", "may i ask", "just curious",
    "i was wondering", "let me know", "i can't tell", "can u tell", "would you say", "not sure",
)  # fmt: skip
INSTEAD = (
    "what about {}", "what about {}", "and {}", "and {}", "how about {}", "{}", "and what about {}",
    "ok and {}", "same for {}", "now {}", "what abt {}", "{} too", "cool, and {}",
)  # fmt: skip
TAGS = ("?", "?", ", right?", " right?", ", yes?", ", correct?", " or not?", ", no?")
TOPICS = (
    "{}, ",
    "{}, ",
    "{} ",
    "and {}, ",
    "about {}, ",
    "what about {}, ",
    "look at {}. ",
    "{} - ",
)
BOTH = 0.15  # of the tries, few of which fit
PRONOUNS = ("he", "she", "there")
ABOUT_PHRASE = re.compile(
    r"(what color|how (?:old|big|tall)|what (?:brand|shape|breed|material)|what(?=.* made of$)) "
    r"(is|are) (the .+?)( made of)?"
)
DROPPED = {"the", "is", "are", "a", "an", "does", "do"}
ABOUT_IT = (
    ("what color is the {}", "colour"), ("where is the {}", "place"), ("is there a {}", "yes"),
    ("what kind of {} is this", "quality"), ("what is he holding", ""), ("what is on the table", ""),
)  # fmt: skip
ABOUT_THEM = (
    ("how many {} are there", "3"), ("are there any {}", "yes"), ("what color are the {}", "colour"),
    ("what is in the background", ""),
)  # fmt: skip


class Paraphraser:
    def __init__(self, lists: Mapping[str, Sequence[tuple[str, ...]]], rng: random.Random) -> None:
        self._lists, self._rng = lists, rng
        kinds = ("thing", "animal", "garment", "garments", "person")
        self._kinds = {w: (kind, n) for kind in kinds for f in lists[kind] for n, w in enumerate(f)}
        noun = "|".join(map(re.escape, sorted(self._kinds, key=len, reverse=True)))
        self._noun = re.compile(rf"\b(?:(the|a|an|any|his|her) )?({noun})\b(?!-)")
        quality = "|".join(word for name in ("colour", "quality") for word, *_ in lists[name])
        phrase = rf"(?:(?:the|this|his|her) (?:(?:{quality}) )?(?:{noun})(?:'s \w+)?|he|she|there)"
        self._inverted = re.compile(
            rf"(?:({WH}) )?(is|are|was|were) ({phrase})( (?!on the (?:left|right)).*)?"
        )

    def __call__(self, plain: str) -> Message | None:
        """None where the way drawn does not fit the question."""
        if self._rng.random() < BOTH:
            return self._both(plain)
        ways = (
            self._indirect,
            self._indirect,
            self._terse,
            self._elliptic,
            self._elliptic,
            self._pronominal,
            self._pronominal,
            self._stated,
            self._fronted,
        )
        found = self._rng.choice(ways)(plain)
        return found and Message(found[0], found[1], (Request(Act.QUESTION, plain),))

    def _both(self, plain: str) -> Message | None:
        """One question about two things is two questions."""
        if not (found := re.fullmatch(r"(what color (?:is|are) the )\w+", plain)):
            return None
        other = self._rng.choice(self._lists[self._rng.choice(["thing", "garment"])])[0]
        both = (plain, f"what color is the {other}")
        return Message(
            None, f"{found[0]} and the {other}", tuple(Request(Act.QUESTION, q) for q in both)
        )

    def _indirect(self, plain: str) -> tuple[None, str] | None:
        if not (found := self._inverted.fullmatch(plain)):
            is_in_order = re.match(r"how many|who is|what is (on|in) ", plain)
            return (None, f"{self._rng.choice(ASKING)} {plain}") if is_in_order else None
        wh, verb, subject, rest = found.groups("")
        if re.match(r" (in|on|with|at) ", rest) and (wh or rest.count(" ") > 3):
            return None  # the subject may go on
        opening = wh or self._rng.choice(["if", "whether"])
        return None, f"{self._rng.choice(ASKING)} {opening} {subject} {verb}{rest}"

    def _stated(self, plain: str) -> tuple[None, str] | None:
        """In the order of a statement: "the bus is red, right?", "the man is holding what?"."""
        if not (found := self._inverted.fullmatch(plain)):
            return None
        wh, verb, subject, rest = found.groups("")
        if len(rest.split()) > 3 or (not wh and len(rest.split()) != 1 and subject not in PRONOUNS):
            return None  # the subject may go on
        if wh and (wh == "why" or len(rest.split()) > 1):
            return None
        return None, f"{subject} {verb}{rest}" + (f" {wh}?" if wh else self._rng.choice(TAGS))

    def _fronted(self, plain: str) -> tuple[None, str] | None:
        """The thing comes first: "the cup on the left, what color is it?"."""
        if not (found := ABOUT_PHRASE.fullmatch(plain)):
            return None
        asking, verb, phrase, rest = found.groups("")
        if re.search(r"\b(he|she|man|woman|boy|girl|person|lady|guy|or|and)\b", phrase):
            return None
        topic = self._rng.choice(TOPICS).format(phrase)
        return None, f"{topic}{asking} {verb} {'it' if verb == 'is' else 'they'}{rest}?"

    def _terse(self, plain: str) -> tuple[None, str] | None:
        words = plain.split()
        kept = [word for word in words if word not in DROPPED or self._rng.random() < 0.35]
        return (None, " ".join(kept) + "?") if 2 < len(kept) < len(words) < 10 else None

    def _elliptic(self, plain: str) -> tuple[Context, str] | None:
        """The question before was the same, but for one noun."""
        found = list(self._noun.finditer(plain))
        kinds = [self._kinds[each[2]][0].rstrip("s") for each in found]
        alone = [each for each, kind in zip(found, kinds, strict=True) if kinds.count(kind) == 1]
        if not alone or len(plain.split()) > 10:
            return None
        named = self._rng.choice(alone)
        kind, number = self._kinds[named[2]]
        other = self._rng.choice(self._lists[kind])[-1 if number else 0]
        before = plain[: named.start(2)] + other + plain[named.end(2) :]
        answer = self._answer(
            "yes" if re.match(r"is|are|do", plain) else "colour" * ("color" in plain)
        )
        if plain.startswith("how many"):
            answer = str(self._rng.randrange(7))
        said = self._rng.choice(INSTEAD).format(named[0]) + "?"
        return (Context(before, answer), said) if other != named[2] else None

    def _pronominal(self, plain: str) -> tuple[Context, str] | None:
        named = self._noun.search(plain)
        if named is None or named[1] != "the" or re.search(r"\b(its?|they|them)\b", plain):
            return None
        (kind, number), rest = self._kinds[named[2]], plain[named.end() :]
        is_subject = re.search(r"\b(is|are|does|do) $", plain[: named.start()])
        if (
            not is_subject
            or (kind == "person" and not number)
            or re.match(r" (in|on|with|of) ", rest)
        ):
            return None
        is_plural, owns = number or kind == "garments", rest.startswith("'s")
        pronoun = ("their" if owns else "they") if is_plural else ("its" if owns else "it")
        question, answer = self._rng.choice(ABOUT_THEM if is_plural else ABOUT_IT)
        context = Context(question.format(named[2]), self._answer(answer) if answer else named[2])
        return context, plain[: named.start()] + pronoun + rest.removeprefix("'s")

    def _answer(self, kind: str) -> str:
        if kind == "yes":
            return self._rng.choice(["yes", "yes", "no"])
        return kind if kind.isdigit() else self._rng.choice(self._lists[kind or "name"])[0]

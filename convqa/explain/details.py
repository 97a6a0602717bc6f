"""The rest of a caption: how many of each thing there are, their colours, and what goes on.

A one-sentence caption leaves these out, and people ask about little else as often. They come from
fixed questions about the things already told. The question to be answered plays no part.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from convqa.answers import NUMBERS
from convqa.explain.lexicon import COLOURS, is_usual_noun, lemma, nouns
from convqa.explain.telling import ASKING
from convqa.language.nouns import ANIMALS, PEOPLE
from convqa.language.question import how_many
from convqa.language.words import plural

THINGS = 10
MAIN_THINGS = 3  # of which more is told
WORDS_FOR_PEOPLE = 2
NOT_THINGS = ASKING | COLOURS | set(
    "people view front top group sport game tennis room kitchen bathroom restaurant home city park "
    "dining traffic cell air night year work style travel move drive piece meal animal vehicle".split()
)  # fmt: skip
ONLY_COLOURED = set(
    "sky water ocean grass snow ground floor wall street road field hair beach food".split()
)
EMPTY = {"", "0", "no", "none", "nothing", "yes", "unknown"}
SCENE = {
    "where is this?": "Place: {}",
    "what is the weather like?": "Weather: {}",
    "what is in the background?": "Background: {}",
}
OF_A_PERSON = {
    "what is the {} doing?": "{}",
    "what is the {} holding?": "holding {}",
    "what is the {} wearing?": "wearing {}",
    "what color is the {}'s shirt?": "{} shirt",
    "what color is the {}'s hair?": "{} hair",
    "what is the {} standing on?": "on {}",
}
OF_AN_ANIMAL = {"what is the {} doing?": "{}", "where is the {}?": "{}"}
OF_A_THING = {
    "what kind of {} is this?": "{}",
    "where is the {}?": "{}",
    "what is on the {}?": "with {}",
    "what is the {} made of?": "made of {}",
}


class _Thing(NamedTuple):
    noun: str
    how_many: str  # the questions; empty where one makes no sense
    colour: str


def _things(caption: str, words: Iterable[str]) -> list[_Thing]:
    named = dict.fromkeys([*map(lemma, nouns(caption)), *words])
    found = [word for word in named if is_usual_noun(word) or word in ANIMALS]
    # "kid" after "boy" and "child"
    spare = [noun for noun in found if noun in PEOPLE][WORDS_FOR_PEOPLE:]
    return [
        _Thing(
            noun,
            how_many(noun) * (noun not in ONLY_COLOURED),
            f"what color is the {noun}?" * (noun not in PEOPLE),
        )
        for noun in found
        if noun not in NOT_THINGS and noun not in spare
    ][:THINGS]


def _more(noun: str) -> dict[str, str]:
    forms = OF_A_PERSON if noun in PEOPLE else OF_AN_ANIMAL if noun in ANIMALS else OF_A_THING
    return {question.format(noun): form for question, form in forms.items()}


def detailed(
    caption: str, words: Iterable[str], answer: Callable[[Sequence[str]], Sequence[str]]
) -> str:
    """`caption`, then short sentences from what `answer` says of the photo (or "")."""
    things = _things(caption, words)
    people = [thing.noun for thing in things if thing.noun in PEOPLE]
    others = [t.noun for t in things if t.how_many and t.colour]
    more = {noun: _more(noun) for noun in [*people[:1], *others][:MAIN_THINGS]}
    asked = [
        *(question for thing in things for question in thing[1:] if question),
        *(question for forms in more.values() for question in forms),
        *SCENE,
    ]
    said = dict(zip(asked, answer(asked), strict=True))

    def filled(forms: dict[str, str], noun: str = "") -> list[str]:
        idle = EMPTY | {noun}  # "what kind of pizza is this?" "pizza"
        return [form.format(said[q]) for q, form in forms.items() if said[q] not in idle]

    sentences = [caption.rstrip(".")] if caption else []
    for noun, count, colour in things:
        number = NUMBERS.get(said.get(count, ""), said.get(count, ""))
        if number != "0" and (number or said.get(colour)):
            name = noun if number in ("", "1") else plural(noun)
            named = " ".join(filter(None, [number, said.get(colour), name]))
            facts = ", ".join(filled(more.get(noun, {}), noun))
            sentences.append(f"{named}: {facts}" if facts else named)
    return " ".join(f"{text[:1].upper()}{text[1:]}." for text in [*sentences, *filled(SCENE)])

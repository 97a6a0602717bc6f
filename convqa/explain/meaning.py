"""When two short texts mean the same, and which words are colours, numbers and states."""

import re

from convqa.answers import NUMBERS, normalised
from convqa.explain.lexicon import lemma, nouns
from convqa.language.nouns import ANIMALS
from convqa.language.words import split

# Each stands for the first of its group.
SYNONYMS = {
    word: group.split()[0]
    for group in (
        "color colour, gray grey, blond blonde, couch sofa settee, airplane plane aeroplane "
        "aircraft jet, bicycle bike, motorcycle motorbike, tv television telly, refrigerator fridge, "
        "phone cellphone smartphone, donut doughnut, racket racquet, child kid, man guy gentleman, "
        "woman lady, truck lorry, handbag purse, cup mug, road street, ocean sea, pants trousers, "
        "rug carpet, shop store, stove oven, outside outdoors outdoor, inside indoors indoor, "
        "day daytime, night nighttime, wood wooden, make material, stripe striped, big large, "
        "small little, what which, sleep asleep, lie lay, autumn fall"
    ).split(", ")
    for word in group.split()
}
FILLER = set(
    "a an the this that these those it its they them their he him his she her my our your i you we "
    "is are was were be been am 's 're do does did has have there here of any some one ones can "
    "could see visible shown pictured present seen total altogether now then so still really "
    "actually currently again exactly please turned switched called".split()
)
OF_THE_PHOTO = re.compile(r"\b(in|on) (the|this|my) (photo\w*|picture|image|pic|scene|shot)\b")
PLACING = {"on", "in", "at"}  # "on the bed" says no more than "bed" does
SHADES = set("dark light pale bright deep".split())
HUES = set(
    "red orange yellow green blue purple pink brown black white gray grey silver gold tan beige "
    "maroon navy teal turquoise cream violet lilac lavender magenta cyan crimson scarlet burgundy "
    "indigo khaki ivory charcoal bronze golden blond blonde ginger auburn hazel amber aqua mauve".split()
)
# Each line is one property. Its values exclude each other, and the words of one value mean the same.
STATES = [
    [value.split() for value in line.split(" / ")]
    for line in (
        "open opened / closed shut",
        "on lit / off unlit",
        "full / empty",
        "wet / dry",
        "clean / dirty",
        "tidy neat / messy untidy",
        "asleep sleeping / awake",
        "moving driving / parked stopped stationary",
        "sitting seated / standing / lying laying",
        "real / fake artificial",
        "new / old",
        "cooked / raw",
        "ripe / unripe",
        "hot / cold",
        "locked / unlocked",
        "broken / intact",
        "alive / dead",
        "happy / sad",
    )
]
NUMBER_WORDS = NUMBERS | {
    word: str(number)
    for number, word in enumerate(
        "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty".split(),
        11,
    )
}
ALWAYS_NOUNS = ANIMALS | {"sink", "remote", "monitor"}  # in a photo, whatever the lexicon says
NOT_ITS_HEAD = {"hot dog", "teddy bear"}  # a hot dog is no dog


def term(word: str) -> str:
    """One form for a word's inflections and synonyms."""
    word = NUMBER_WORDS.get(word, word)
    return SYNONYMS.get(word) or SYNONYMS.get(base := lemma(word), base)


def plain_words(text: str) -> list[str]:
    """In lower case, without those that add nothing to a question or an answer."""
    words = split(OF_THE_PHOTO.sub("", text.lower()))
    return [word for word in words if word not in FILLER and word[0].isalnum()]


def terms(text: str) -> frozenset[str]:
    return frozenset(map(term, plain_words(text)))


def same_noun(a: str, b: str) -> bool:
    """ "Racket" is "tennis racket", and "sofas" is "couch"."""
    short, long = sorted((" ".join(map(term, each.lower().split())) for each in (a, b)), key=len)
    return short == long or (long.endswith(f" {short}") and long not in NOT_ITS_HEAD)


def same_meaning(a: str, b: str) -> bool:
    """ "On bed" is "bed" and "playing tennis" is "tennis", but "white" is not "red and white"."""
    if normalised(a) == normalised(b):
        return True
    if (state := state_of(a)) and state == state_of(b):
        return True
    short, long = sorted((terms(normalised(each)) - PLACING for each in (a, b)), key=len)
    differs = {"and", "or", "no", "not", "under", "behind", "near", "above", "hot", "teddy"}
    is_bare = short in ({"yes"}, {"no"}) and short != long
    return bool(short) and short <= long and not (is_bare or (long - short) & differs)


def number_of(text: str) -> int | None:
    word = NUMBER_WORDS.get(text.lower(), text)
    return int(word) if word.isdecimal() and len(word) < 10 else None


def is_colour(text: str) -> bool:
    words = set(re.findall(r"\w+", text.lower())) - {"and"}
    return bool(words & HUES) and words <= HUES | SHADES


def state_of(text: str) -> tuple[int, int] | None:
    """Which of `STATES` the text is about, and which of its values it is."""
    words = [word for word in plain_words(text) if word not in ("up", "down", "wide", "fast")]
    places = (
        (line, place)
        for line, values in enumerate(STATES)
        for place, value in enumerate(values)
        if len(words) == 1 and words[0] in value
    )
    return next(places, None)


def opposite(text: str) -> str:
    """Of a state that has only one. Otherwise empty."""
    state = state_of(text)
    return STATES[state[0]][1 - state[1]][0] if state and len(STATES[state[0]]) == 2 else ""


def noun_phrases(text: str) -> list[re.Match[str]]:
    """Each run of nouns in lower-case text: "tennis racket". Colours and states are no part of one."""
    named = {*nouns(text), *(word for word in split(text) if lemma(word) in ALWAYS_NOUNS)}
    named -= (
        FILLER | HUES | {w for w in named if state_of(w) or "'" in w or number_of(w) is not None}
    )
    word = rf"(?:{'|'.join(map(re.escape, sorted(named, key=len, reverse=True)))})\b"
    return list(re.finditer(rf"\b(?:hot (?=dog))?{word}(?: {word})*", text)) if named else []


def thing_in(answer: str) -> str:
    """The thing that a short answer names: "bed", of "on the bed". Empty if it names none."""
    if answer.lower() in ("yes", "no", "nothing", "none", "left", "right"):
        return ""
    text = f"the {answer.lower()}"
    return next((each[0] for each in noun_phrases(text) if each.end() == len(text)), "")

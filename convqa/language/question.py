"""What a question asks about: the thing, what singles it out, and any rival phrases."""

import re
from dataclasses import dataclass
from functools import lru_cache

from convqa.language.tagging import COLOURS, Word, lemma, plural, tagged

# Nouns for the photo or its setting: there is no other one to mean, and none to be missing.
SETTING = set(
    "photo photograph picture pic image scene shot view camera photographer background foreground "
    "left right middle center centre front back top bottom distance side corner weather sky sun "
    "ground floor grass water ocean sea snow air time day season room area place location "
    "setting street road field beach color colour name type kind sport game activity "
    "scenario date year world country city".split()
)
# Stuff and groups. Like a plural, each names all that there is of it.
UNCOUNTED = set(
    "food meal breakfast lunch dinner produce meat cheese furniture clothing equipment gear "
    "graffiti writing text dinnerware silverware traffic foliage vegetation "
    "couple family team crowd group crew audience herd flock police cattle".split()
)
PLACE_NOUNS = {"left", "right", "top", "bottom", "middle", "center", "front", "back", "rear"}
PEOPLE = set(
    "person man woman boy girl child kid guy lady baby toddler player skier surfer skateboarder "
    "snowboarder rider batter catcher pitcher umpire driver chef worker astronaut adult".split()
)
ANIMALS = set(
    "animal pet dog puppy cat kitten horse cow sheep bear elephant zebra giraffe bird".split()
)
NEVER = {"man": {"woman", "girl", "lady"}, "woman": {"man", "boy", "guy"}}
PRONOUN_NOUNS = {"he": "man", "him": "man", "his": "man", "she": "woman", "her": "woman"}
# "It" points at nothing in "is it raining" or "what time is it".
EMPTY_IT = re.compile(
    r"\bit (\w+ )?(rain\w*|snow\w*|sunny|cloudy|windy|foggy|overcast|day\w*|night\w*|dark|morning|"
    r"evening|afternoon|winter|summer|spring|autumn|fall|indoors|outdoors|outside)\b|"
    r"\b(time|season|day|year|weather)\b.* it\b"
)
LOOKS = re.compile(
    r"\b(colou?r|pattern|material|made of|brand|breed|say|written|read|describe)s?\b|"
    rf"\b({'|'.join(sorted(COLOURS))}|(what|who)('s| is) (this|that|it))\W*$"
)
NOUN_PHRASE = re.compile(r"(?P<determiner>[DO])(?P<adjectives>(?:J+C)?J*)(?P<nouns>N+)|R")
PLACE = r"B?(?:P+[DIO]?(?:[JN]C?)*[JNR](?:S[JN]+)?)+"


@dataclass(frozen=True)
class Mention:
    """The thing asked about. In "the tall man's shirt" it is the man."""

    noun: str  # "fire hydrant"; empty for "it" and "this"
    span: tuple[int, int]  # of the noun phrase with its modifiers, in the question
    modifier: str = ""  # "tall", "on the left", "wearing a hat"
    description: str = ""  # "tall man"
    pronoun: str = ""
    owns: bool = False  # "his", "its"

    @property
    def is_open(self) -> bool:
        """Whether "which one?" could be asked of it."""
        return not self.modifier and self.noun.rpartition(" ")[2] not in UNCOUNTED

    def may_be(self, noun: str) -> bool:
        """Whether this can refer back to what `noun` named. An empty one was only pointed at."""
        if self.pronoun in PRONOUN_NOUNS:
            return not noun or noun.split()[-1] in (PEOPLE | ANIMALS) - NEVER[self.noun]
        if self.pronoun and not (self.noun and noun):
            return True
        return lemma(self.noun) == lemma(noun) or (self.noun == "person" and noun in PEOPLE)


@dataclass(frozen=True)
class Question:
    text: str
    subject: Mention | None = None  # None for counts, plurals and the scene as a whole
    phrases: tuple[str, ...] = ()  # rival phrases, the main predicate first
    assumes: str = ""  # the noun that must be in the photo for the question to make sense
    choices: tuple[str, ...] = ()  # the answer must be one of these, if there are any

    @property
    def is_about_looks(self) -> bool:
        """Whether the thing itself holds the answer, so that its surroundings only distract."""
        return LOOKS.search(self.text.lower()) is not None

    def worded(self, phrase: str | None = None, pinned: bool = False) -> str:
        """As the model reads it: without the rivals of `phrase`, and once a region is pinned,
        without the words that picked it. A crop of the left bus has a left of its own."""
        text = self.text
        if phrase is not None:
            text = text[: text.index(self.phrases[-1])] + phrase
        elif pinned and self.subject and self.subject.modifier and not self.phrases:
            text = self.about(f"the {self.subject.noun or 'one'}")
        return text.rstrip("?!. ") + "?"

    def about(self, thing: str) -> str:
        """The same question, about `thing`."""
        if self.subject is None:
            return self.text
        start, end = self.subject.span
        owner = "'s" if self.subject.owns else ""
        return f"{self.text[:start]}{thing}{owner}{self.text[end:]}"


def how_many(noun: str) -> str:
    return f"how many {plural(noun)} are there?"


@lru_cache(maxsize=1024)
def parse(text: str) -> Question:
    words = tagged(text)
    tags = "".join(word.tag for word in words)
    if re.search(r"\bhow many\b|\b(is|are) there\b", text, re.IGNORECASE):
        return Question(text)
    for found in NOUN_PHRASE.finditer(tags):
        first, last = words[found.start()], words[found.end() - 1]
        if first.tag in "RO":
            if first.text in ("they", "their", "these", "those"):
                break
            if subject := _pronoun(text, first):
                return Question(text, subject)
            continue
        is_part = tags[found.end() :].startswith("P") and words[found.end()].text == "of"
        if is_part or last.text in SETTING:
            continue  # "the colour of the bus" asks about the bus
        if tags[: found.start()] == "A" and first.text != "the" and tags[found.end() :] == "":
            return Question(text, _pronoun(text, first))  # "is this finger food"
        if re.search("A.*[VGE]", tags[: found.start()]) and "W" not in tags[1 : found.start()]:
            break  # an object of the verb is not what the question is about
        if last.plural or last.text == "people" or first.text in ("these", "those"):
            nouns = [word.text for word in words[found.start("nouns") : found.end() - 1]]
            return Question(text, assumes=" ".join([*nouns, lemma(last.text)]) * last.plural)
        return _about(text, words, tags, found)
    return Question(text)


def _pronoun(text: str, word: Word) -> Mention | None:
    if word.text == "it" and EMPTY_IT.search(text.lower()):
        return None
    if word.text not in ("it", "its", "this", "that", *PRONOUN_NOUNS):
        return None
    sort = re.search(
        rf"\b(?:kind|type|sort|breed) of (?:an? )?([\w ]+?) is {word.text}\b", text.lower()
    )
    noun = sort[1] if sort else PRONOUN_NOUNS.get(word.text, "")
    noun = "" if noun in SETTING else noun
    return Mention(noun, (word.start, word.end), pronoun=word.text, owns=word.tag == "O")


def _about(text: str, words: list[Word], tags: str, found: re.Match[str]) -> Question:
    def cut(start: int, end: int) -> str:
        return text[words[start].start : words[end - 1].end] if end > start else ""

    start, end = found.span()
    is_yes_no = tags[:start] == "A"
    if is_yes_no and end == len(tags) and len(found["nouns"]) > 1:
        end -= 1  # a predicate has to come: "is the bus orange"
    rest = tags[end:]
    if rest.startswith("S") and (owned := re.match(rf"S[JN]+(?={PLACE}$)", rest)) and not is_yes_no:
        after, span_end = cut(end + owned.end(), len(tags)), end  # "the man's shirt on the left"
    else:
        span_end = end + _modifier_length(tags[:start], rest)
        after = cut(end, span_end)
    head = found.start("nouns")
    while head < end - 1 and words[head].text in PLACE_NOUNS:  # "the bottom sign"
        head += 1
    before, noun = cut(found.start("adjectives"), head), cut(head, end).lower()
    is_one = noun == "one" or noun.endswith(" one")
    subject = Mention(
        "" if is_one else noun,
        (words[start].start, words[span_end - 1].end),
        modifier=f"{before} {after}".strip().lower(),
        description=f"{before} {noun} {after}".strip().lower(),
        pronoun="one" if is_one else "",
    )
    has_rivals = is_yes_no and rest.startswith("G") and tags[span_end:].startswith("G") and after
    phrases = (cut(span_end, len(tags)), after) if has_rivals else ()
    return Question(text, subject, phrases, assumes=subject.noun)


def _modifier_length(opening: str, rest: str) -> int:
    """How many of the words after the noun describe it, and are not what is asked of it."""
    needs_predicate = opening == "A"
    patterns: tuple[str, ...] = (
        r"G[^GC]*(?:[NBR]|[NB]J)(?=G)",  # the man [wearing a hat] riding
        r"G[DIO]?[JN]*N(?=[JEV])",  # the man [wearing a hat] happy
        r"W[AV][^AV]+?(?=[AVG]|$)",  # the bus [that is parked]
        rf"{PLACE}(?=[GEVAJIW])",  # the man [in red] holding
    )
    if not needs_predicate:
        patterns += (rf"{PLACE}$", r"[DO]?[JNR]+A[GE]P?$")  # the shirt [the man is wearing]
    if re.match(r"W[NJ]+A$", opening):
        patterns += (r"[GE]B?P?[DIO][JN]+$",)  # what colour is the bus [leaving the stop]
    if needs_predicate:
        patterns += (rf"P[DO]?N(?=N$|{PLACE}$|B)",)  # is the bus [on the left] orange
    return next((found.end() for p in patterns if (found := re.match(p, rest))), 0)

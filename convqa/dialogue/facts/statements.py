"""The thing that a message makes a statement about. The language model has found what is stated."""

import re
from typing import NamedTuple

from convqa.explain.meaning import (
    FILLER,
    OF_THE_PHOTO,
    is_colour,
    noun_phrases,
    number_of,
    plain_words,
    state_of,
)
from convqa.language import nouns
from convqa.language.words import singular

DETERMINER = r"\b(?:the|that|this|those|these|my|our|his|her|their)"
PREPOSITION = r"\b(?:on|in|by|at|under|near|behind|next to) "
ADVERBS = r"(?: (?:\w+ly|in fact|just|only|still|always|more|like|rather|definitely|made of|wide))*"
BE = rf"{ADVERBS}(?:'s|s| is| are| was| were| (?:has|have)(?: always)? been| should be){ADVERBS}"
SAYS = rf"{ADVERBS} (?:says|reads|said|should say|should read){ADVERBS}:?"
DENIAL = re.compile(
    r"(?:\b(?:not|isnt|arent|aint|is no|s no|are no)|n't)(?: even| really| actually| look like)* "
    r"(?P<value>[\w:.$£€ -]+?)(?= *(?:$|[,;!?]|\.(?!\d)| (?:but|it|its|that|they|lol|at all|to me)\b))"
)
NAMES_IT = r"\b(?:(?<!my )name(?: is|'s| was)|named|called) "
PLACED = re.compile(
    r"the (?:thing|object|item|animal|creature) (?:that is )?(?:on|in|by|under|near|next|behind)\b"
)
# Nouns that speak of the chat or the photo, and of no thing in it.
NO_THINGS = set(
    "way record answer color colour number count name word text photo picture image pic camera "
    "lighting fact life information mistake guess one thing truth case rest other spelling kind "
    "type breed correction question response time shade total".split()
)


class Statement(NamedTuple):
    value: str  # what is right, with its article if it is a thing
    subject: str = ""  # "the cup on the left", where the message names it
    was: str = ""  # what the message says that it is not
    mentioned: tuple[str, ...] = ()  # other things that it names, which "it" may stand for
    is_text: bool = False  # the subject says this
    denies: bool = False

    @property
    def is_elsewhere(self) -> bool:
        """Whether the subject gives a thing's place, and no name: "the animal on the bed"."""
        return PLACED.match(self.subject) is not None


def bare(value: str) -> str:
    return re.sub(r"(?i)^an? (?=\S)", "", value)


def is_name(value: str) -> bool:
    """A thing comes with its article, or as a plural."""
    head = value.lower().rpartition(" ")[2]
    is_plural = head != singular(head) and head.endswith(("s", "ese", "men", "ren", "ice"))
    return bare(value) != value or (is_plural and len(value.split()) < 3)


def statement(message: str, value: str) -> Statement:
    """`value` is the text of the message's `correct` act."""
    text, own = message.lower(), re.escape(bare(value).lower()).replace(r"\ ", r"\W*")
    was = next((m["value"] for m in DENIAL.finditer(text) if not re.search(own, m["value"])), "")
    if not (found := list(re.finditer(rf"(?:\ban? )?(?<!\w){own}(?!\w)", text))):
        return Statement(value, was=was)
    before, after = text[: found[-1].start()].rstrip(" \"“'*"), text[found[-1].end() :]
    typed = message[found[-1].start() : found[-1].end()] if len(text) == len(message) else value
    said = Statement(value if bare(value) != value else bare(typed), was=was)
    if subject := _subject(before, SAYS):
        is_person = nouns.head(subject) in nouns.PEOPLE
        return said if is_person else said._replace(subject=subject, is_text=True)
    is_quality = is_colour(bare(value)) or state_of(bare(value)) or value == "no"
    if (is_quality or number_of(value) is not None) and after[:1] == " ":
        thing = next((m[0] for m in noun_phrases(f"the{after}") if m.start() == len("the ")), "")
        if thing and singular(thing) not in NO_THINGS and (value != "no" or "there" in before):
            return said._replace(
                value="0" if value == "no" else bare(value), subject=f"the {thing}"
            )
    denied = (
        re.sub(rf"(?:n't| not) {re.escape(was)}\W*(?:but|it|they)?$", "", before) if was else before
    )
    subject = _subject(before, BE) or _subject(re.sub(r"'(s|re)$| (is|are)$", "", denied), BE)
    return said._replace(subject=subject, mentioned=_mentioned(before))


def denial(message: str) -> Statement | None:
    """For "that's not a cat", and "the door isn't open"."""
    if not (found := DENIAL.search(text := message.lower())):
        return None
    before = text[: found.start()].rstrip()
    value = f"a {found['value']}" if found[0].split()[1] == "no" else found["value"]
    return Statement(value, _subject(before, BE), denies=True)


def _subject(before: str, verb: str) -> str:
    """The last noun phrase with a determiner that leads up to the verb at the end of `before`."""
    clause = re.split(r"[,.;:!?]| (?:but|and|because|so) ", before.rstrip(":"))[-1]
    clause = re.sub(r"\bthat (?=the |my |this )|.*\bcolou?r of ", "", clause)
    for start in re.finditer(DETERMINER, clause):
        found = re.fullmatch(rf"({DETERMINER}(?: [\w'-]+?){{1,7}}?){verb}", clause[start.start() :])
        things = noun_phrases(found[1]) if found else []
        if found and things and not re.search(r"\b(it|its|he|she|they|i|you|is)\b", found[1]):
            subject = re.sub(rf"^(?!his|her){DETERMINER}( \w+'s(?= ))?", _plain, found[1])
            is_thing = singular(nouns.head(things[0][0])) not in NO_THINGS
            if is_thing or PLACED.match(subject):
                return re.sub(r" (?:there|here)$", "", OF_THE_PHOTO.sub("", subject).strip())
            if re.search(PREPOSITION, found[1]):  # "the word on the sign" is not the sign
                break
    return ""


def _plain(opening: re.Match[str]) -> str:
    """ "My son's bike" is the bike. The son need not be in the photo, as "the man" is."""
    return "the" + (opening[1] or "") * opening[0].startswith(("the ", "that ", "this "))


def _mentioned(text: str) -> tuple[str, ...]:
    """The latest first."""
    things = [
        found[0]
        for found in noun_phrases(text)
        if re.search(rf"(?:{DETERMINER}|'s)(?: \w+)? $", text[: found.start()])
        and not re.search(rf"{PREPOSITION}\w+ $", text[: found.start()])
        and not re.match(r"'s \w+[,.]| (?:say|said|think|thought|told|reckon)", text[found.end() :])
    ]
    return tuple(
        each
        for each in reversed(things)
        if singular(nouns.head(each)) not in NO_THINGS and plain_words(each) and each not in FILLER
    )

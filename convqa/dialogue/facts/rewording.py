"""Sentences about the photo, brought into line with the facts."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce

from convqa.dialogue.facts.fact import NAMING, Aspect, Fact, Form
from convqa.explain.meaning import (
    HUES,
    NUMBER_WORDS,
    SHADES,
    STATES,
    SYNONYMS,
    noun_phrases,
    same_noun,
    state_of,
    term,
    terms,
)
from convqa.explain.telling import sentences
from convqa.language.words import plural

HUE = rf"(?:(?:{'|'.join(sorted(SHADES))})[ -])?(?:{'|'.join(sorted(HUES))})(?:-colou?red)?\b"
COLOURING = rf"\b{HUE}(?:(?:, and |, | and |-and-){HUE})*"
NUMBER = rf"\b(?:\d+|{'|'.join(NUMBER_WORDS)}|several|a few|a couple of|a pair of)"
ADJECTIVE = r"(?:(?!(?:and|with|in|on|of|is|are|a|an|the|at|by|near)\b)[\w-]+ )?"
NOT_AFTER = "(?<!hot )(?<!teddy )"  # a hot dog is no dog
BE = r" (?:is|are|appears to be)(?: \w+ly)? "


def _pattern(noun: str) -> str:
    """The noun and its synonyms, singular or plural, with or without the words before its head."""
    *before, head = noun.split()
    heads = {head, *(word for word, first in SYNONYMS.items() if first == term(head))}
    forms = sorted(heads | set(map(plural, heads)), key=len, reverse=True)
    start = f"(?:{re.escape(' '.join(before))} )?" if before else NOT_AFTER
    return rf"\b{start}(?:{'|'.join(map(re.escape, forms))})\b"


def _sub(pattern: str, new: str, text: str, count: int = 0) -> str:
    """Puts `new` for the group "old" of each match, with "a" or "an" and a capital to suit."""

    def replaced(found: re.Match[str]) -> str:
        before, old = text[found.start() : found.start("old")], found["old"]
        word = new[:1].upper() + new[1:] if old[:1].isupper() else new
        return f"{before}\0{word}{text[found.end('old') : found.end()]}"

    marked = re.sub(pattern, replaced, text, count=count, flags=re.IGNORECASE)
    article = "n" * (new[:1].lower() in "aeiou")
    return re.sub(r"\b([Aa])n? \0", rf"\1{article} ", marked).replace("\0", "")


def _swapped(old: str, new: str, text: str) -> str:
    return _sub(rf"(?<!\w)(?P<old>{re.escape(old)})(?!\w)", new, text) if old else text


def with_name(fact: Fact, text: str, after: str = "") -> str:
    """`after` is a pattern for what must stand before the old name."""
    thing = fact.about
    if fact.denies or thing.has_rivals or not thing.head:
        return text
    if fact.aspect is Aspect.KIND and fact.was:
        text = _sub(rf"(?P<old>\b{re.escape(fact.was)} ){_pattern(thing.head)}", "", text)
    if fact.aspect is Aspect.NAME and not after:  # a tabby cat is no tabby ferret
        for whole in (each[0] for each in noun_phrases(text.lower())):
            if re.search(rf"\w {_pattern(thing.head)}$", whole) and same_noun(whole, thing.head):
                text = _swapped(whole, whole.rpartition(" ")[2], text)
    names = re.findall(after + f"({_pattern(thing.head)})", text, re.IGNORECASE)
    for old in dict.fromkeys(name.lower() for name in names):
        is_many = old == plural(old) != thing.head or (
            thing.is_plural and old == plural(thing.head)
        )
        is_named = rf"(?!{re.escape(fact.value)}\b)(?<!{re.escape(fact.value.split()[0])} )"
        pattern = (
            rf"{after}\b{NOT_AFTER if ' ' not in old else ''}{is_named}(?P<old>{re.escape(old)})\b"
        )
        text = _sub(pattern, plural(fact.value) if is_many else fact.value, text)
    return text


def with_text(fact: Fact, text: str) -> str:
    if not fact.was or fact.value in text:
        return text
    was = r"\s+".join(map(re.escape, fact.was.split()))
    return re.sub(rf"(?<!\w){was}(?!\w)", lambda _: fact.value, text, flags=re.IGNORECASE)


def in_their_words(facts: Sequence[Fact], text: str) -> str:
    """ "The cat" as "the ferret", once the person has called it that."""
    for fact in reversed(facts):
        text = with_name(fact, text, r"\bthe ") if fact.aspect in NAMING else text
    return text


def in_our_words(facts: Sequence[Fact], question: str) -> str:
    """ "The ferret" as "the cat", which is what the models see."""
    for fact in reversed(facts):
        thing = fact.about
        if fact.aspect is Aspect.CALLED:
            question = re.sub(
                rf"(?i)(?<!the )\b{re.escape(fact.value)}\b", str(thing).replace("\\", ""), question
            )
        if fact.aspect in NAMING and thing.head and not (fact.denies or thing.has_rivals):
            name = plural(thing.head) if thing.is_plural else thing.head
            question = _sub(rf"\b(?:the|my|our) (?P<old>{_pattern(fact.value)})", name, question)
    return question


def _with_colour(fact: Fact, text: str) -> str:
    thing, value = _pattern(fact.about.head), fact.value
    if fact.about.has_rivals:  # only its old colour tells it from the others
        old = re.escape(fact.was) if fact.was else "(?!)"
        return _sub(rf"\b(?P<old>{old}) {ADJECTIVE}{thing}", value, text, 1)
    text = _sub(rf"(?P<old>{COLOURING}),? {ADJECTIVE}{thing}", value, text)
    text = _sub(rf"{thing}{BE}(?:\w+ed )?(?P<old>{COLOURING})", value, text)
    if value.lower() in text.lower() or fact.about.part:
        return text
    return _sub(rf"\b(?:an?|the) (?P<old>){ADJECTIVE}{thing}", f"{value} ", text, 1)


def _with_count(fact: Fact, text: str) -> str:
    thing = _pattern(fact.about.noun)
    if fact.is_absence:
        return " ".join(each for each in sentences(text) if not re.search(thing, each, re.I))
    counted = rf"(?P<old>{NUMBER}) (?:{COLOURING} )?{ADJECTIVE}{thing}"
    if fact.value == "1":  # the verb would have to change too
        return " ".join(each for each in sentences(text) if not re.search(counted, each, re.I))
    return _sub(rf"(?!one |1 ){counted}", fact.value, text)


def _with_state(fact: Fact, text: str) -> str:
    if not (state := state_of(fact.value)) or fact.about.has_rivals:
        return text
    line, thing = STATES[state[0]], _pattern(fact.about.head)
    others = "|".join(word for value in line if value != line[state[1]] for word in value)
    ends = r"(?=[.,]|$)" if "on" in line[0] else ""  # "is on the table" is no state
    text = _sub(rf"\b(?P<old>{others}) {thing}", fact.value, text) if not ends else text
    return _sub(rf"{thing}(?:{BE}| )(?:turned )?(?P<old>{others})\b{ends}", fact.value, text)


def _with_fact(text: str, fact: Fact) -> str:
    head = fact.about.head
    match fact.aspect:
        case Aspect.TEXT:
            return with_text(fact, text)
        case Aspect.STRUCK:
            return " ".join(each for each in sentences(text) if term(fact.value) not in terms(each))
        case Aspect.COLOUR if head and fact.denies:
            return _sub(rf"\b(?P<old>{re.escape(fact.value)} ){_pattern(head)}", "", text)
        case _ if fact.denies:
            return text
        case Aspect.COLOUR if head:
            return _with_colour(fact, text)
        case Aspect.COUNT if head:
            return _with_count(fact, text)
        case Aspect.STATE if head:
            return _with_state(fact, text)
        case Aspect.ANSWER if not fact.asked or fact.asked.form in (Form.OPEN, Form.NAME):
            is_free = not head or (fact.asked and fact.asked.form is Form.NAME)
            return " ".join(
                _swapped(fact.was, fact.value, each)
                if is_free or re.search(_pattern(head), each, re.I)
                else each
                for each in sentences(text)
            )
    return text


def reworded(facts: Sequence[Fact], text: str) -> str:
    """Names change last, and the latest first: all facts know a thing by the models' name for it."""
    text = reduce(_with_fact, facts, text)
    for fact in reversed(facts):
        text = with_name(fact, text) if fact.aspect in NAMING else text
    return text


def reworded_words(facts: Sequence[Fact], probs: Mapping[str, float]) -> dict[str, float]:
    """The attribute words with their probabilities. What the person has said is certain."""
    words = dict(probs)
    for fact in facts:
        is_alone = not fact.about.has_rivals
        if fact.aspect is Aspect.STRUCK or (
            fact.aspect is Aspect.NAME and fact.denies and is_alone
        ):
            wrong = fact.value
        elif (fact.aspect is Aspect.NAME and is_alone) or fact.is_absence:
            wrong = fact.about.head
        else:
            wrong = fact.was if fact.aspect in (Aspect.COLOUR, Aspect.TEXT) else ""
        words = {word: p for word, p in words.items() if not same_noun(word, wrong)}
        if (
            fact.aspect in (*NAMING, Aspect.COLOUR, Aspect.STATE, Aspect.PRESENCE)
            and not fact.denies
        ):
            new = {fact.value.lower() or fact.about.noun: 1.0}
            words = new | words | new
    return words


def unsaid(facts: Sequence[Fact], text: str) -> list[str]:
    """As clauses, the facts that still hold and that `text` does not state."""

    def topic(fact: Fact) -> object:
        state = state_of(fact.value) if fact.aspect is Aspect.STATE else None
        aspect = Aspect.NAME if fact.aspect in NAMING else fact.aspect
        own = fact.value if aspect is Aspect.NOTE else None
        return aspect, fact.about.noun, fact.about.part, fact.about.box, state and state[0], own

    def is_said(fact: Fact) -> bool:
        head = "" if fact.aspect in NAMING else fact.about.head
        wanted = terms(f"{fact.value} {in_their_words(facts, f'the {head}')}")
        return not fact.denies and any(wanted <= terms(each) for each in sentences(text))

    silent = (Aspect.ANSWER, Aspect.STRUCK, Aspect.TEXT)
    latest = {topic(fact): fact for fact in facts if fact.aspect not in silent}
    return [clause(facts, fact) for fact in latest.values() if not is_said(fact)]


def clause(facts: Sequence[Fact], fact: Fact) -> str:
    """The fact in words, with the person's own names for things."""
    return str(fact) if fact.aspect in NAMING else in_their_words(facts, str(fact))

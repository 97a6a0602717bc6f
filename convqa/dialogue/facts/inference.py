"""What one fact makes of one question. Where it has no bearing, the result is None."""

import re
from dataclasses import replace

from convqa.dialogue.facts.fact import Aspect, Fact, Form, Query, Referent
from convqa.dialogue.facts.queries import SORTS
from convqa.dialogue.facts.rewording import with_name, with_text
from convqa.explain.lexicon import is_usual_noun
from convqa.explain.meaning import (
    PLACING,
    is_colour,
    number_of,
    same_meaning,
    same_noun,
    state_of,
    terms,
    thing_in,
)
from convqa.language.words import plural

ASKS_WHO = re.compile(
    r"\bname\b(?! (is )?(of|on|in)\b)|\bcalled\b|^who is (this|that|he|she|the \w+)\W*$"
)
COMPARED = re.compile(r"(more than|over|at least|fewer than|less than|only|just|exactly)? ?(\w+)")


def inferred(fact: Fact, asked: Query, given: str) -> str | None:
    """The answer that follows from the fact. `given` is the one that the photo gave."""
    if fact.denies:
        return _denied(fact, asked)
    match fact.aspect:
        case Aspect.NAME | Aspect.KIND:
            return _named(fact, asked, given)
        case Aspect.COUNT if same_noun(fact.about.noun, asked.about.noun):
            return _counted(int(fact.value), asked, given)
        case Aspect.PRESENCE if same_noun(fact.about.noun, asked.about.noun) and not asked.rest:
            return {Form.PRESENCE: "yes", Form.COUNT: "1" * (given == "0")}.get(asked.form) or None
        case Aspect.CALLED if ASKS_WHO.search(asked.text.lower()):
            about = replace(asked.about, part="")
            return (
                fact.value
                if not about.noun or fact.about.covers(about) or fact.about.head in asked.text
                else None
            )
        case Aspect.COLOUR:
            return _coloured(fact, asked)
        case Aspect.STATE if fact.about.covers(asked.about):
            return _in_state(fact, asked, given)
        case Aspect.TEXT if (mended := with_text(fact, given)) != given:
            return mended
        case Aspect.ANSWER:
            return _answered(fact, asked, given)
        case Aspect.NOTE if asked.form is Form.CHECK and len(asked.options) == 1:
            point = terms(f"{asked.about.head} {asked.rest}")
            is_plain = asked.rest and not terms(fact.value) & {"no", "not"}
            return "yes" if is_plain and point <= terms(fact.value) else None
    return None


def rules_out(fact: Fact, asked: Query, answer: str) -> bool:
    """Whether the person has said that this is not the answer."""
    if not fact.denies or not same_meaning(fact.value, answer):
        return False
    if fact.asked:
        return _is_same(fact.asked, asked)
    if fact.aspect is Aspect.NAME:
        return _may_be(fact.about, asked.about) or not fact.about.has_rivals
    return fact.about.covers(asked.about)


def _yes(holds: bool) -> str:
    return "yes" if holds else "no"


def _checked(asked: Query, value: str, verdicts: list[bool | None]) -> str | None:
    """For a verdict on each of the question's options."""
    if len(verdicts) == 1:
        return None if verdicts[0] is None else _yes(verdicts[0])
    if True in verdicts:
        return asked.options[verdicts.index(True)]
    return value if False in verdicts else None


def _may_be(thing: Referent, asked: Referent) -> bool:
    """Also for "this" and "the animal", unless a box says that it is another thing."""
    is_vague = not asked.part and (not asked.noun or asked.noun in SORTS)
    return thing.covers(asked) or (is_vague and not (asked.box and thing.box))


def _denied(fact: Fact, asked: Query) -> str | None:
    if asked.form is Form.CHECK and terms(asked.rest) == terms(fact.value):
        is_it = _may_be if fact.aspect is Aspect.NAME else Referent.covers
        return "no" if is_it(fact.about, asked.about) else None
    is_gone = fact.aspect is Aspect.NAME and not fact.about.has_rivals
    is_gone &= same_noun(fact.value, fact.about.noun) and same_noun(fact.value, asked.about.noun)
    return {Form.COUNT: "0", Form.PRESENCE: "no"}.get(asked.form) if is_gone else None


def _counted(count: int, asked: Query, given: str) -> str | None:
    if asked.form is Form.COUNT:  # "how many are brown?" can be no more than all of them
        return str(count) if not asked.rest or (number_of(given) or 0) > count else None
    if asked.form is not Form.PRESENCE:
        return None
    if not asked.rest or not count:
        return _yes(count > 0)
    found = COMPARED.fullmatch(asked.rest)
    if not found or (number := number_of(found[2])) is None:
        return None
    compared = {
        "more than": count > number,
        "over": count > number,
        "at least": count >= number,
        "fewer than": count < number,
        "less than": count < number,
    }
    return _yes(compared.get(found[1], count == number))


def _named(fact: Fact, asked: Query, given: str) -> str | None:
    thing, replaces = fact.about, fact.aspect is Aspect.NAME
    name = plural(fact.value) if thing.is_plural else fact.value
    if asked.form in (Form.COUNT, Form.PRESENCE):
        if same_noun(fact.value, asked.about.noun) and not same_noun(thing.head, asked.about.noun):
            return _counted(fact.number, asked, given)
        if not (replaces and same_noun(thing.head, asked.about.noun)):
            return None
        if not thing.has_rivals:
            return _counted(0, asked, given)
        is_all = asked.form is Form.COUNT and not asked.rest and (seen := number_of(given))
        return str(max((seen or 0) - fact.number, 0)) if is_all else None
    if asked.form is Form.CHECK and _may_be(thing, asked.about):
        is_it = thing.covers(asked.about) or not thing.has_rivals

        def verdict(option: str) -> bool | None:
            if same_noun(option, fact.value):
                return True
            if is_it and option and same_noun(option, thing.head):
                return not replaces
            return False if is_it and option and same_noun(option, fact.was) else None

        return _checked(asked, name, [verdict(option) for option in asked.options])
    if asked.form is Form.NAME and _asks_this_name(fact, asked, given):
        return name
    is_it = not thing.has_rivals or bool(
        thing.box and asked.about.box and thing.covers(asked.about)
    )
    is_short = not re.search(r",| and ", given)  # a list is reworded, and keeps its boxes
    if replaces and is_it and is_short and thing.head and same_noun(thing_in(given), thing.head):
        return with_name(replace(fact, about=replace(thing, has_rivals=False)), given)
    return None


def _asks_this_name(fact: Fact, asked: Query, given: str) -> bool:
    if asked.rest in ("make", "model") and is_usual_noun(fact.value):  # a taxi is no make
        return False
    if fact.about.covers(asked.about):
        return True
    is_meant = asked.rest in ("breed", "species") and not asked.about.noun
    return _may_be(fact.about, asked.about) and (is_meant or same_noun(given, fact.about.head))


def _coloured(fact: Fact, asked: Query) -> str | None:
    def verdict(option: str) -> bool | None:
        own, wanted = terms(fact.value), terms(option) - {"color", "in", "and"}
        return True if wanted and wanted <= own else False if is_colour(" ".join(wanted)) else None

    if asked.form is Form.PRESENCE and same_noun(fact.about.head, asked.about.noun):
        holds = verdict(asked.rest)  # another of its kind may have that colour
        return None if holds is None or (fact.about.has_rivals and not holds) else _yes(holds)
    if not fact.about.covers(asked.about):
        return None
    if asked.form is Form.CHECK:
        return _checked(asked, fact.value, [verdict(option) for option in asked.options])
    return fact.value if asked.form is Form.COLOUR and not asked.rest else None


def _in_state(fact: Fact, asked: Query, given: str) -> str | None:
    own = state_of(fact.value)

    def verdict(option: str) -> bool | None:
        state = state_of(option)
        return state == own if state and own and state[0] == own[0] else None

    if asked.form is Form.CHECK:
        return _checked(asked, fact.value, [verdict(option) for option in asked.options])
    return fact.value if asked.form is Form.OPEN and verdict(given) is False else None


def _is_same(a: Query, b: Query) -> bool:
    own, other = terms(a.rest), terms(b.rest)
    is_alike = own == other or "where" in own & other or a.form is Form.NAME
    return a.form is b.form and is_alike and a.about.covers(b.about)


def _answered(fact: Fact, asked: Query, given: str) -> str | None:
    earlier, value = fact.asked, fact.value
    if earlier and _is_same(earlier, asked):
        return value
    if earlier and earlier.form is Form.COUNT:  # there are no fewer in all than of one sort
        is_all = asked.form is Form.COUNT and not asked.rest and earlier.about == asked.about
        return value if is_all and (number_of(given) or 0) < (number_of(value) or 0) else None
    is_it = _may_be if earlier and earlier.form is Form.NAME else Referent.covers
    if not is_it(fact.about, asked.about) or value in ("yes", "no"):
        return None
    if asked.form is not Form.CHECK:
        return value if not earlier and fact.was and same_meaning(given, fact.was) else None
    ignored = terms(earlier.rest if earlier else "") | PLACING

    def verdict(option: str) -> bool | None:
        if not (point := terms(option) - ignored):
            return None
        if point <= terms(value):
            return True
        return False if point == terms(fact.was) - ignored else None

    return _checked(asked, value, [verdict(option) for option in asked.options])

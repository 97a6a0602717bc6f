"""The statements in an edit of the explanation. What was left out or left alone states nothing."""

import re
from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher

from convqa.dialogue.facts.fact import Aspect, Fact, Referent
from convqa.dialogue.facts.rewording import ADJECTIVE, BE, COLOURING, NUMBER
from convqa.dialogue.facts.statements import NO_THINGS, Statement
from convqa.explain.lexicon import content_words
from convqa.explain.meaning import (
    is_colour,
    noun_phrases,
    number_of,
    plain_words,
    same_noun,
    state_of,
    term,
    terms,
    thing_in,
)
from convqa.explain.telling import sentences
from convqa.language.words import singular, split, with_article

Likeness = Callable[[str, str], float]
Edit = Statement | Fact  # a statement still needs its thing to be found

# The cosines above which a new name may be for a thing: where it is what the text is about, and elsewhere.
ALIKE, MUCH_ALIKE = 0.3, 0.45
MOST_SWAPPED = 3  # words in a run that was typed over another
MUCH_THE_SAME = 0.6  # the share of words that two texts have in common, for swaps to be looked for
QUOTED = re.compile(r'["“]([^"”]+)["”]')


def of_caption(old: str, new: str, answer: str, likeness: Likeness) -> Iterator[Edit]:
    """`answer` is the last one, which may name a thing that the caption does not."""
    for was, now in zip(QUOTED.findall(old), QUOTED.findall(new), strict=False):
        if was != now:
            yield Fact(Aspect.TEXT, Referent(), now, was)
    typed = [
        each
        for each in sentences(QUOTED.sub("", new))
        if each not in sentences(QUOTED.sub("", old))
    ]
    old, new = (QUOTED.sub("", each).lower() for each in (old, new))
    things, swaps = _things(old), _swaps(split(old), split(new))
    added = [each for each in _things(new) if not _holds(things, each)]
    left_out = [
        each for each in (*things, thing_in(answer)) if each and not _holds(_things(new), each)
    ]
    renamed = _paired(
        added, left_out, {b: a for a, b in swaps if _holds(things, a)}, _things(new)[:1], likeness
    )
    stated = [each for each in claims(new) if each not in set(claims(old))]
    for name in added:
        if name in renamed:
            yield _renaming(renamed[name], name)
        elif not any(thing == name and number_of(value) is not None for thing, value in stated):
            yield Fact(Aspect.PRESENCE, Referent(singular(name)), "")
    known = terms(" ".join([old, *added, *(value for _, value in stated)]))
    for thing, value in stated:
        if (renamed.get(thing), value) not in set(claims(old)):
            yield Statement(value, f"the {thing}")
    for sentence in typed:
        subject = next(iter(_things(sentence.lower())), "")
        for was, now in swaps:
            if terms(now) - known and now in sentence.lower() and not thing_in(was):
                known |= terms(now)
                yield Fact(
                    Aspect.ANSWER, Referent(singular(renamed.get(subject, subject))), now, was
                )
        says_more = set(map(term, content_words(sentence))) - known
        if says_more or any(name in sentence.lower() and name not in renamed for name in added):
            yield Fact(Aspect.NOTE, Referent(), sentence, old)
    if not terms(new) - terms(old):
        yield from _struck(things, _things(new))


def of_words(old: Sequence[str], new: Sequence[str], likeness: Likeness) -> Iterator[Edit]:
    added, left_out = [w for w in new if w not in old], [w for w in old if w not in new]
    names = [word for word in added if thing_in(word)]
    in_place = {now: was for was, now in _swaps(old, new) if thing_in(was)}
    renamed = _paired(names, list(filter(thing_in, left_out)), in_place, names, likeness)
    for word in added:
        if word in renamed:
            yield _renaming(renamed[word], word)
        elif word in names:
            yield Fact(Aspect.PRESENCE, Referent(singular(word)), "")
        else:
            yield Statement(word)
    if not added:
        yield from _struck(old, new)


def _things(text: str) -> list[str]:
    named = (each[0] for each in noun_phrases(text))
    return list(dict.fromkeys(each for each in named if singular(each) not in NO_THINGS))


def _holds(things: Sequence[str], thing: str) -> bool:
    return any(same_noun(thing, each) for each in things)


def _swaps(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    """Words that were typed over others, in a text that is otherwise much the same."""
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    runs = (
        (plain_words(" ".join(old[a:b])), plain_words(" ".join(new[c:d])))
        for kind, a, b, c, d in matcher.get_opcodes()
        if kind == "replace" and max(b - a, d - c) <= MOST_SWAPPED
    )
    is_alike = matcher.ratio() > MUCH_THE_SAME
    return [(" ".join(was), " ".join(now)) for was, now in runs if was and now and is_alike]


def _paired(
    added: Sequence[str],
    left_out: Sequence[str],
    in_place: dict[str, str],
    main: Sequence[str],
    likeness: Likeness,
) -> dict[str, str]:
    """For each new name, the old one that it stands in for."""
    pairs = {name: thing_in(in_place[name]) for name in added if thing_in(in_place.get(name, ""))}
    ranked = sorted(((likeness(a, b), a, b) for a in added for b in left_out), reverse=True)
    for cosine, name, was in ranked:
        is_alike = cosine > (ALIKE if name in main else MUCH_ALIKE)
        if is_alike and name not in pairs and was not in pairs.values():
            pairs[name] = was
    return pairs


def _renaming(was: str, name: str) -> Statement:
    return Statement(with_article(name) if singular(name) == name else name, f"the {was}")


def claims(text: str) -> Iterator[tuple[str, str]]:
    """Each thing, with each colour, number and state that the text gives it."""
    for found in noun_phrases(text):
        before, after = text[: found.start()], text[found.end() :]
        values = (
            re.search(rf"({COLOURING}) {ADJECTIVE}$", before),
            re.search(rf"({NUMBER}|\bno) (?:{COLOURING} )?{ADJECTIVE}$", before),
            re.search(r"\b(?!on )(\w+) $", before),
            re.match(rf"{BE}({COLOURING}|(?!on \w)\w+)", after),
        )
        for value in dict.fromkeys("0" if m[1] == "no" else m[1] for m in values if m):
            if is_colour(value) or state_of(value) or number_of(value) is not None:
                yield found[0], value


def _struck(old: Sequence[str], new: Sequence[str]) -> Iterator[Fact]:
    """To take out a few words, and leave the rest, is to say that they are wrong."""
    gone = [word for word in old if word not in new]
    if 2 * len(gone) <= len(old):
        yield from (Fact(Aspect.STRUCK, Referent(), word) for word in gone)

"""Which thing and which property a question asks about.

The language model has already put the question into its plain form, so few patterns are needed.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from convqa.dialogue.facts.fact import Fact, Form, Query, Referent, as_known
from convqa.dialogue.state import Topic
from convqa.explain.meaning import FILLER, OF_THE_PHOTO, noun_phrases, plain_words
from convqa.language.words import singular

FACET = r"kind|type|sort|breed|species|variety|make|model"
COUNT = re.compile(r"(?:how many|what is the number of) (?:of the )?(.+)")
PRESENCE = re.compile(r"(?:(?:is|are) there|(?:do|can) you see|does .+ show) (.+)")
COLOUR = re.compile(r"(?:what|which)(?: is| are|'s)?(?: the)?(?: main)? colou?rs?\b(.*)")
NAME = re.compile(
    rf"(?:what|which)(?: is the|'s the)? (?P<facet>{FACET})s?(?: of (?P<of>[a-z' ]+?))?"
    r"(?: (?:is|are)\b(?P<rest>.*))?"
    r"|(?:what|which) (?P<sort>[a-z]+) (?:is|are)(?: (?:this|that|it|these|those|they|shown|there))?"
)
CHECK = re.compile(r"(?:is|are|was|were|do|does|did|has|have|can|could)\b")
ENDS_A_NOUN = (
    r"\b(?:is|are|was|were|do|does|can|have|has|in|on|at|with|near|by|under|behind|here)\b"
)
# Words for the sort of answer wanted. They name no thing of their own.
SORTS = set("animal creature pet thing object item vehicle food fruit vegetable dish".split())


def referent(topic: Topic) -> Referent:
    """The subject of the topic's question. Stuff, such as the sky, has none but is a thing too."""
    subject, box, among = topic.question.subject, topic.stress.box, topic.among
    is_main = not (box and among) or box == max(among, key=lambda each: topic.belief.prior[each])
    thing = Referent(box=box, has_rivals=len(among) > 1, is_main=is_main)
    if box and box in among and thing.has_rivals:
        thing = replace(thing, label=topic.name(box), among=tuple(topic.weights.items()))
    if subject is None:
        text = OF_THE_PHOTO.sub("", topic.question.text.lower())
        named = (m[0] for m in noun_phrases(text) if text[: m.start()].endswith("the "))
        noun = next((each for each in named if not re.fullmatch(r"colou?rs?", each)), "")
        return replace(thing, noun=singular(noun))
    which = " ".join(filter(None, (subject.looks, subject.place)))
    return replace(
        thing, noun=subject.noun, part=subject.part, which=which, is_plural=subject.is_plural
    )


def query(facts: Sequence[Fact], topic: Topic) -> Query:
    question, thing = topic.question, referent(topic)
    text = OF_THE_PHOTO.sub("", question.text.lower()).rstrip("?!. ")
    for form, pattern in ((Form.COUNT, COUNT), (Form.PRESENCE, PRESENCE)):
        if found := pattern.fullmatch(text):
            noun = _counted(found[1])
            words = found[1].replace(noun, "", 1).split()
            words = [word for word in words if word == "one" or word not in FILLER]
            return Query(form, Referent(singular(noun)), " ".join(words), question.text)
    start, end = question.subject.span if question.subject else (0, 0)
    rest = f"{question.text[:start]} {question.text[end:]}".lower()
    for name in (thing.part, thing.noun * (not question.subject)):
        rest = re.sub(rf"\b{re.escape(name)}(e?s)?\b", "", rest, count=1) if name else rest
    form, words = Form.CHECK if CHECK.match(text) else Form.OPEN, plain_words(rest)
    if COLOUR.fullmatch(text):
        form, words = Form.COLOUR, [w for w in words[1:] if not re.match("colou?r|main$", w)]
    elif words == ["what"]:
        form, words = Form.NAME, []
    elif (found := NAME.fullmatch(text)) and not _says_more(found["rest"], thing):
        form, words = Form.NAME, [found["facet"]] if found["facet"] else []
        noun = " ".join(plain_words(found["of"] or found["sort"] or ""))
        if noun and (not thing.noun or singular(noun) not in SORTS):
            thing = replace(thing, noun=singular(noun))
    return Query(form, as_known(facts, thing), " ".join(words), question.text)


def counted(question: str) -> str:
    """The noun whose number a question asks for, if it asks for one."""
    found = COUNT.fullmatch(question.lower().rstrip("?!. "))
    return singular(_counted(found[1])) if found else ""


def _counted(words: str) -> str:
    """ "Cows", of "brown cows are there"."""
    before = re.split(ENDS_A_NOUN, words)[0].strip()
    found = noun_phrases(f"the {before}")
    return found[-1][0] if found else before.rpartition(" ")[2]


def _says_more(rest: str | None, thing: Referent) -> bool:
    """As "what kind of food is on the plate?" does, which is not the plate's name."""
    own = set(plain_words(f"{thing.noun} {thing.part} {thing.which}"))
    return any(word not in own and singular(word) not in own for word in plain_words(rest or ""))

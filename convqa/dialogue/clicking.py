"""What a click means: the thing under it, and whether the last question applies to that."""

import re
from dataclasses import replace

from convqa.dialogue import wording
from convqa.dialogue.belief import Belief
from convqa.dialogue.referring import SAME_THING, Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory, Thing, Topic
from convqa.dialogue.writing import Outcome
from convqa.language import nouns
from convqa.language.request import Context

NAMED = 0.3  # the probability above which the detector's name for a click is said


def pointed(resolver: Resolver, topic: Topic, x: float, y: float) -> tuple[Topic, Thing]:
    """The topic has no subject if the last question does not apply: a kettle wears no socks."""
    topic = replace(resolver.surveyed(topic), called="")
    question = topic.question
    hit = min((b for b in topic.among if b.contains(x, y)), key=lambda b: b.area, default=None)
    is_invited = topic.is_doubted or (topic.among and not topic.belief.possible("region"))
    if hit and (topic.asking or is_invited):
        return topic, Thing(question.noun, hit)
    box, name, prob, _ = resolver.vision.locate(x, y, question.noun)
    is_like = name and question.noun and nouns.is_same(question.noun, name) is not False
    if hit and (is_like or not name or hit.iou(box) > SAME_THING):
        return topic, Thing(question.noun, hit)
    thing = Thing(name * (prob > NAMED), box)
    if is_like or is_invited or topic.reads:
        return topic, thing
    if re.fullmatch(r"what colou?r (is|are) it\W*", question.about("it").lower()):
        name = f"the {thing.noun}" if thing.noun else "this"
        return Topic(resolver.language.parse(f"What color is {name}?")), thing
    return Topic(), thing


def held(memory: Memory, thing: Thing, size: tuple[int, int]) -> Outcome:
    """A click that answers nothing holds for the next question."""
    assert thing.box is not None
    context = Context("what is this", thing.noun) if thing.noun else Context()
    memory = replace(memory, topic=Topic(belief=Belief().certain(thing.box)), context=context)
    said = notice("needs_more", wording.pointed(thing.noun))
    return memory.noting(thing), said.model_copy(update={"box": thing.box.pixels(size)})

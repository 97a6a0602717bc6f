"""Counts and lists, which highlight each thing that they take in."""

import re
from collections import Counter
from dataclasses import dataclass, replace

from convqa.dialogue import wording
from convqa.dialogue.manager import Turn
from convqa.dialogue.protocols import Vision
from convqa.dialogue.replies import reply, step
from convqa.dialogue.state import Topic
from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.question import VAGUE
from convqa.language.words import singular, split
from convqa.reply import Reply
from convqa.scene.things import REAL, Thing

# Of plain questions. Boxes cannot tell how many of the people are smiling.
IN_ALL = (
    r"( (are|is)( there| visible| shown| pictured)?| (can|do) (you|i) see| can be seen)?"
    r"( here| in total| (in|on) (the|this) (photo|picture|pic|image|scene|shot))?\W*"
)
HOW_MANY = re.compile(rf"how many (?!of )(?P<noun>\w+( (?!are|is|here)\w+)??){IN_ALL}")
EVERYTHING = re.compile(
    rf"what( (?:are |is )?(?:all )?(?:the )?(?P<kind>(?!is\b|are\b)\w+))?( (is|are))?"
    rf"(?: (?:on|in|inside) the (?!photo|pic|image|scene)(?P<holder>\w+( \w+)?)\W*|{IN_ALL})"
)
ON_TOP = 0.3  # of a holder's height: how far above its box the foot of a thing on it may be
FEWEST_LISTED, MOST_LISTED = 2, 12  # names; for fewer, SmolVLM's sentence says more


def _is_on(box: Box, holder: Box) -> bool:
    reach = holder._replace(y0=holder.y0 - ON_TOP * (holder.y1 - holder.y0))
    is_apart = box.area < holder.area / 2 and box.y1 >= holder.y0
    return is_apart and box.share_inside(reach) > 0.7


@dataclass(frozen=True)
class Tallier:
    vision: Vision

    def count(self, topic: Topic) -> Turn | None:
        found = HOW_MANY.fullmatch(topic.question.text.lower())
        if topic.stress.box or not found or any(map(nouns.like_colours, split(found["noun"]))):
            return None
        if (noun := singular(found["noun"])) in VAGUE:
            return None
        reading = self.vision.count(topic.question, noun)
        topic = replace(topic, trace=(step("settled", reading),))
        return topic, reply(topic, reading, self.vision.size)

    def enumerate(self, topic: Topic) -> Turn | None:
        """None unless it asks for things, and the scene has several."""
        if not (found := EVERYTHING.fullmatch(topic.question.text.lower())):
            return None
        kind, things = singular(found["kind"] or "thing"), self.vision.things()
        if kind not in VAGUE:
            things = [thing for thing in things if thing.name in nouns.KINDS.get(kind, ())]
        if found["holder"]:
            holders = [each for each in self.vision.things(found["holder"]) if each.prob > REAL / 2]
            things = [t for t in things if t.name != "person" and self._is_held(t, holders)]
        counts = dict(list(Counter(thing.name for thing in things).items())[:MOST_LISTED])
        if len(counts) < FEWEST_LISTED:
            return None
        listed = wording.listed(counts)
        return Topic(topic.question), Reply(
            kind="answer",
            text=wording.i_see(listed),
            answer=listed,
            boxes=tuple(t.box.pixels(self.vision.size) for t in things if t.name in counts),
            question=topic.question.text,
            source="detector",
        )

    def _is_held(self, thing: Thing, holders: list[Thing]) -> bool:
        is_furniture = thing.name in nouns.KINDS["furniture"]
        return not is_furniture and any(_is_on(thing.box, holder.box) for holder in holders)

"""One turn: from what is remembered and what a person does, to a reply and what to remember."""

import re
from dataclasses import dataclass, replace

from convqa.dialogue import places, wording
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.protocols import Point, Stress, side_of
from convqa.dialogue.state import Topic, notice, reply, step
from convqa.geometry import Box
from convqa.language.intents import Act, Intent
from convqa.language.question import PEOPLE, Mention, Question, parse
from convqa.language.tagging import COLOURS, lemma, tagged

SMALL_TALK = {Act.GREETING: wording.GREETING, Act.THANKS: wording.THANKS, Act.HELP: wording.HELP}
NOTHING = Topic(Question(""))  # before any question; pointing first pins a region on it


@dataclass(frozen=True)
class Conversation:
    manager: Manager
    vouched: frozenset[str] = frozenset()  # things that the person has said are there

    def respond(self, topic: Topic, intent: Intent) -> Turn:
        if intent.act in SMALL_TALK:
            return topic, notice("small_talk", SMALL_TALK[intent.act], topic)
        if intent.act is Act.QUESTION:
            return self.ask(topic, intent.text)
        if not topic.question.text:
            return topic, notice("not_understood", wording.NOT_A_QUESTION, topic)
        if intent.act is Act.WHAT_ABOUT:
            return self._what_about(self._surveyed(topic), intent.text)
        if topic.asking:
            return self._reply(topic, topic.asking, intent) or self.manager.ask_again(topic)
        return self._object(self._surveyed(topic), intent)

    def ask(self, last: Topic, text: str) -> Turn:
        if kept := self._carried(last, text):
            return self.manager.advance(kept)
        question = _referred(last, text)
        subject, survey = question.subject, self.manager.vision.survey(question)
        topic = Topic(question, Stress(among=survey.regions))
        is_doubted = survey.absent and question.text == text  # a noun put in for "it" is ours
        if is_doubted and lemma(question.assumes.split()[-1]) not in self.vouched:
            return replace(topic, stress=Stress()), notice(
                "absent", wording.absent(question.assumes)
            )
        return self.manager.advance(self._narrowed(topic, subject) if subject else topic)

    def answer(self, last: Topic, text: str, choices: tuple[str, ...] = ()) -> Turn:
        """At once and at the learned γ5. With nothing pinned, the question is not even parsed."""
        topic = self._carried(last, text) or Topic(Question(text))
        topic = replace(topic, question=replace(topic.question, choices=choices))
        reading = self.manager.vision.read(topic.question, topic.stress)
        topic = replace(topic, trace=(step("settled", reading),))
        return topic, reply(topic, reading, self.manager.vision.size)

    def point(self, topic: Topic, x: float, y: float) -> Turn:
        """A click answers the last question for that thing, and holds for the next."""
        topic = self._surveyed(topic)
        hits = [box for box in topic.stress.among if box.contains(x, y)]
        box = (
            min(hits, key=lambda b: b.area)
            if hits
            else self.manager.vision.locate(x, y, topic.noun)
        )
        if not (topic.question.subject or topic.question.assumes):
            pointed = notice("needs_more", wording.POINTED).model_copy(
                update={"box": box.pixels(self.manager.vision.size)}
            )
            return replace(NOTHING, stress=Stress(box)), pointed
        return self.manager.accept(topic, box)

    def focus(self, last: Topic, text: str) -> Stress:
        """What "describe him" or "read the sign on the left" is about. No box means the photo."""
        if kept := self._carried(last, text):
            return kept.stress
        question = parse(text)
        if question.subject is None or question.subject.pronoun:
            return Stress()
        survey = self.manager.vision.survey(question)
        topic = self._narrowed(Topic(question, Stress(among=survey.regions)), question.subject)
        is_plain = len(survey.regions) == 1 and not survey.absent
        return topic.stress.on(survey.regions[0]) if is_plain else topic.stress

    def _carried(self, last: Topic, text: str) -> Topic | None:
        """The new question with the last pin, if it is about the same thing."""
        if last.stress.box is None:
            return None
        question = parse(text)
        subject = question.subject
        if last.question.text:
            if subject is None or subject.modifier or not subject.may_be(last.noun):
                return None
            if subject.pronoun.startswith("it") and last.noun in PEOPLE:
                question = _referred(last, text)
            question = replace(
                question, subject=replace(question.subject or subject, noun=last.noun)
            )
        return Topic(question, Stress(last.stress.box, among=last.stress.among))

    def _narrowed(self, topic: Topic, subject: Mention) -> Topic:
        """A question that already picks one thing is never asked back."""
        boxes = topic.stress.among
        if subject.is_open or len(boxes) < 2:
            return topic
        if not subject.modifier:
            return replace(topic, stress=Stress())
        if box := places.placed(subject.modifier, boxes):
            return replace(topic, stress=Stress(box, among=boxes, picked_by="place"))
        if box := self.manager.vision.choose(subject.description, boxes):
            return replace(topic, stress=Stress(box, among=boxes, picked_by="looks"))
        return topic if topic.question.phrases else replace(topic, stress=Stress())

    def _surveyed(self, topic: Topic) -> Topic:
        """The topic with its candidates, which a quick answer did not look for."""
        if topic.stress.among or not topic.question.text:
            return topic
        question = parse(topic.question.text)
        among = self.manager.vision.survey(question).regions
        return replace(topic, question=question, stress=replace(topic.stress, among=among))

    def _reply(self, topic: Topic, asked: Point, intent: Intent) -> Turn | None:
        """None if the reply is unclear."""
        manager, offered = self.manager, topic.numbered(side_of(asked))
        match intent.act:
            case Act.YES:
                return manager.accept(topic, asked)
            case Act.NO | Act.OTHER:
                return manager.reject(topic, asked)
            case Act.NONE:
                return manager.reject(topic, *offered)
            case Act.ALL:
                return manager.answer_all(topic, side_of(asked))
            case Act.SKIP:
                return manager.give_up(topic)
        point = self._meant(topic, offered, intent)
        if point is None or (intent.act is Act.EXCLUDE and point in topic.dropped):
            return None
        if intent.act is Act.EXCLUDE:
            return manager.reject(topic, point)
        return manager.accept(topic, point)

    def _object(self, topic: Topic, intent: Intent) -> Turn:
        """What is said after an answer."""
        used = topic.stress.phrase or topic.stress.box
        offered = topic.numbered(side_of(used) if used else "region")
        if intent.act is Act.YES:
            return topic, notice("small_talk", wording.NOTHING_ASKED, topic)
        if intent.act is Act.OTHER or (intent.act is Act.NO and topic.assumed):
            if used is None or len(offered) < 2:
                return topic, notice("absent", wording.NO_OTHER, topic)
            fresh = topic.dropped if intent.act is Act.NO else frozenset()
            return self.manager.reject(replace(topic, dropped=fresh, trace=topic.trace[-1:]), used)
        if intent.act is Act.NO:
            return topic, notice("needs_more", wording.OBJECTION, topic)
        if intent.act is Act.ALL and len(offered) > 1:
            return self.manager.answer_all(topic, side_of(offered[0]))
        point = self._meant(topic, offered, intent) if len(offered) > 1 else None
        if point is None:
            means_one = intent.act is Act.NUMBER or re.search(r"\bone\b", intent.text)
            return topic, notice(
                "not_understood", wording.WHICH if means_one else wording.NOT_A_QUESTION, topic
            )
        if intent.act is Act.EXCLUDE:
            return self.manager.reject(replace(topic, dropped=frozenset()), point)
        return self.manager.accept(topic, point)

    def _what_about(self, topic: Topic, thing: str) -> Turn:
        if topic.question.subject is None:
            return topic, notice("needs_more", wording.REPHRASE, topic)
        if re.search(r"\bone\b", thing):
            return self._object(replace(topic, asking=None), Intent(Act.PICK, thing))
        thing = thing if tagged(thing)[0].tag in "DIOR" else f"the {thing}"
        return self.ask(topic, topic.question.about(thing))

    def _meant(self, topic: Topic, offered: list[Point], intent: Intent) -> Point | None:
        if intent.act is Act.NUMBER:
            number = int(intent.text)
            return offered[-1] if number == -1 else dict(enumerate(offered, 1)).get(number)
        if intent.act not in (Act.PICK, Act.EXCLUDE):
            return None
        boxes = [point for point in offered if isinstance(point, Box)]
        if not boxes:
            return _phrase_named(intent.text, topic.question.phrases)
        if box := places.placed(intent.text, boxes):
            return box
        description = _description(intent.text, topic.noun)
        return self.manager.vision.choose(description, boxes) if description else None


def _referred(last: Topic, text: str) -> Question:
    """The question, with "it" or "he" spelt out when the last one says what is meant."""
    question = parse(text)
    pronoun = question.subject.pronoun if question.subject else ""
    if not (last.noun and question.subject and question.subject.may_be(last.noun)) or pronoun in (
        "",
        "this",
        "that",
    ):
        return question
    if pronoun == "one":
        return parse(re.sub(r"\bone\b", last.noun, text, count=1, flags=re.IGNORECASE))
    if pronoun.startswith("it") and last.noun in PEOPLE:  # then it is the thing last answered
        said = last.trace[-1].answer if last.trace else ""
        is_thing = said and all(word.tag == "N" for word in tagged(said))
        return parse(question.about(f"the {said}")) if is_thing else question
    return parse(question.about(f"the {last.noun}"))


def _description(text: str, noun: str) -> str:
    """From "the one in red" to "bus in red". Empty if the words describe nothing."""
    words = tagged(text)
    tags = "".join(word.tag for word in words)
    names_it = any(word.text in ("one", noun, *PEOPLE) for word in words)
    if names_it and len(words) > 1 + (tags[:1] == "D") and re.fullmatch(r"D?[JNEG].*", tags):
        return re.sub(r"\bone\b", noun, re.sub(r"^(the|that|this) ", "", text))
    if re.fullmatch(r"[PG][DI]?[JN]+", tags):
        return f"{noun} {text}"
    return f"{words[-1].text} {noun}" if words and words[-1].text in COLOURS else ""


def _phrase_named(text: str, phrases: tuple[str, ...]) -> str | None:
    def stems(words: str) -> set[str]:
        return {lemma(word.text) for word in tagged(words) if word.tag in "NJGVE"}

    named = [phrase for phrase in phrases if stems(phrase) & stems(text)]
    return named[0] if len(named) == 1 else None

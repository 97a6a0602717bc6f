"""Which thing is meant: by a question's subject, by a pronoun, or by a description in a reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, log

from convqa.dialogue import places
from convqa.dialogue.belief import Belief, Likelihood, Point
from convqa.dialogue.protocols import MAX_REGIONS, Stress, Vision
from convqa.dialogue.state import Memory, Thing, Topic
from convqa.geometry import Box
from convqa.language import nouns
from convqa.language.question import PRONOUN_NOUNS, Mention, Question
from convqa.language.request import Language
from convqa.language.words import split
from convqa.reply import Side
from convqa.scene.things import REAL

# Chosen on `train` and `dev`.
SHARPNESS = (
    2.0  # a description's likelihood is exp(this x a region's logit), the best one's being 1
)
RULED_OUT = 0.55  # the likelihood below which a region is dropped
PLAINLY_TRUE, STILL_CLOSE = 0.85, 0.7  # a probability; the likelihood that such a region keeps
UNTRUE = 0.04  # the probability below which a description is false of a region
LEAST_FIT = -2.0  # the logit below which the detector rules a noun out, though the crop shows one
NOTICEABLE = 0.3  # of the likeliest region's weight: "on the left" passes over those with less
COMPARABLE = 0.45  # and "it" over those with less than this
PRIOR_POWER = 0.4  # how far a region's weight counts beside a description's fit
SAME_THING = 0.5  # IoU
DENIED = 0.8  # the confidence of a "no" that makes a description worth asking about
PREPOSITIONS = set(
    "in on with without at by under behind near next inside beside of from to who that which".split()
)
POINTERS = {"this", "that", "these", "those", "here"}


@dataclass(frozen=True)
class Resolver:
    language: Language
    vision: Vision

    def topic(self, memory: Memory, text: str, needs_box: bool = True) -> Topic:
        """A new question, with its candidates and what is known of which one it means.

        Without `needs_box`, a thing that plainly has no rival is not looked for.
        """
        question = self.language.parse(text)
        if carried := self.carried(memory, question):
            return self._with_phrases(carried)
        if (subject := question.subject) is None or subject.is_plural:
            return Topic(question)
        thing, others = self._antecedent(memory, subject)
        if thing and thing.noun and subject.pronoun:
            question = _spelt_out(question, subject, thing.noun)
        if not (needs_box or others or subject.place) and self.vision.is_lone(question):
            return self._with_phrases(Topic(question))
        topic = self.surveyed(Topic(question))
        if thing and not subject.is_modified and nouns.head(thing.noun) not in memory.heard.lower():
            topic = _without_weak_rivals(topic)
        topic, asked = self._narrowed(topic, others, memory.topic.stress.box), memory.topic.asking
        if asked and asked in topic.open("region") and question.text != memory.topic.question.text:
            # The person has passed over the question about this very thing, so it is not put again.
            topic = replace(topic, taken=(asked,), assumed=asked)
        return self._with_phrases(topic)

    def carried(self, memory: Memory, question: Question) -> Topic | None:
        """The question with a region pinned, if it is about a thing that was chosen before."""
        subject, last = question.subject, memory.topic
        box = last.stress.box
        if box and memory.click and question.about("it").lower() == "what is it?":
            question = self.language.parse("What is this?")  # not "what is the helmet?"
        if box and (memory.click or not last.question.text) and self._is_pointed(question, box):
            called = next((thing.noun for thing in memory.things if thing.box == box), "")
            return Topic(question, Belief().certain(box), called=called)
        if subject is None or subject.is_plural or (subject.is_modified and not question.phrases):
            return None
        thing, _ = self._antecedent(memory, subject)
        if thing is None or thing.box is None or (subject.is_modified and not subject.pronoun):
            return None
        if subject.pronoun and thing.noun:
            question = _spelt_out(question, subject, thing.noun)
        belief = Belief(dict[Point, float](thing.among)).certain(thing.box)
        return Topic(question, belief, called=thing.noun)

    def surveyed(self, topic: Topic) -> Topic:
        """The topic with its candidates, which a quick answer or a plural did not look for."""
        if topic.among or not topic.question.text:
            return topic
        question = topic.question
        question = question if question.subject else self.language.parse(question.text)
        prior = {**topic.belief.prior}
        prior.update(self.vision.regions(question).items())
        return replace(topic, question=question, belief=replace(topic.belief, prior=prior))

    def meant(self, topic: Topic, side: Side, text: str) -> Likelihood | None:
        """What a description says of each candidate. None if it tells none from the others."""
        if side == "phrase":
            return _phrase_named(topic, text)
        wanted = set(split(text.lower())) - {"the", "one", ","}
        named = [box for box in topic.among if wanted == set(split(topic.name(box))) - {"the", ","}]
        if named:
            return topic.belief.only(named[0])
        found = self.described(
            self.mention(text), topic.question.noun, topic.weights, topic.stress.box
        )
        return dict[Point, float](found.items()) if found else None

    def mention(self, description: str) -> Mention:
        """All its words describe. If the model finds no thing in them, they may still be a place."""
        subject = self.language.parse(description).subject
        return replace(subject or Mention("", (0, 0), place=description.lower()), words=description)

    def described(
        self, mention: Mention, noun: str, weights: Mapping[Box, float], last: Box | None = None
    ) -> Mapping[Box, float] | None:
        """A place picks among the regions that the looks do not plainly rule out."""
        if box := self._placed(mention, list(weights), weights, last):
            looks = mention.words.lower().replace(mention.place, "")
            if mention.place and mention.looks and not places.BY_A_THING.search(looks):
                described = replace(mention, words=looks).description(noun)
                fits = self.vision.looks.fits(described, _likeliest(weights))
                left = [each for each, fit in fits.items() if fit.prob > UNTRUE]
                box = self._placed(mention, left or [box], weights, last) or box
            return {each: float(each == box) for each in weights}
        if (description := mention.description(noun)) == noun:
            return None
        likelihood = self._by_looks(description, weights)
        is_telling = any(likelihood.values()) and min(likelihood.values()) < STILL_CLOSE
        return likelihood if is_telling else None

    def _placed(
        self, mention: Mention, boxes: list[Box], weights: Mapping[Box, float], last: Box | None
    ) -> Box | None:
        place, least = mention.place, NOTICEABLE * max(weights[box] for box in boxes)
        noticed = [box for box in boxes if weights[box] > least]
        is_plain = len(noticed) > 1 + ("middle" in place) and not places.EXTREME.search(place)
        if place and (box := places.placed(place, noticed if is_plain else boxes, last)):
            return box
        if relation := places.BY_A_THING.search(mention.words.lower()):
            name = self.language.parse(relation["thing"]).noun
            anchors = (
                [each for each in self.vision.things(name) if each.prob > REAL] if name else []
            )
            if len(anchors) == 1:
                return places.beside(relation["way"], anchors[0].box, boxes)
        return None

    def _by_looks(self, description: str, weights: Mapping[Box, float]) -> dict[Box, float]:
        likelihood = dict.fromkeys(weights, 0.0)
        fits = self.vision.looks.fits(description, _likeliest(weights))
        if max(fit.prob for fit in fits.values()) < UNTRUE:
            return likelihood
        logits = {box: fit.logit + PRIOR_POWER * log(weights[box]) for box, fit in fits.items()}
        best = max(logits.values())
        for box, fit in fits.items():
            value = exp(SHARPNESS * (logits[box] - best))
            if fit.prob > PLAINLY_TRUE and logits[box] > best - 0.8:
                value = max(value, STILL_CLOSE)
            likelihood[box] = value * (value >= RULED_OUT)
        return likelihood

    def _is_pointed(self, question: Question, box: Box) -> bool:
        """Whether a question that follows a click is about the thing clicked."""
        subject = question.subject
        words = set(split((subject.words if subject else question.text).lower()))
        if question.asks_name or words & POINTERS:
            return True
        if subject is None or subject.is_modified or subject.is_plural:
            return False
        return bool(subject.pronoun) or self._may_be(Thing("", box), subject)

    def _antecedent(self, memory: Memory, subject: Mention) -> tuple[Thing | None, list[Box]]:
        """The latest thing that the subject can mean, and chosen ones that it cannot."""
        things, pronoun = list(memory.things), subject.pronoun
        if pronoun in ("this", "that"):
            box = memory.topic.stress.box
            return next((t for t in things if box and t.box == box), None), []
        if pronoun == "one":
            return next(iter(things), None), [t.box for t in things[:1] if t.box] * _is_other(
                subject
            )
        if pronoun and pronoun not in PRONOUN_NOUNS:
            return next((t for t in things if nouns.head(t.noun) not in nouns.PEOPLE), None), []
        others: list[Box] = []
        for thing in things:
            if pronoun and nouns.head(thing.noun) in nouns.ANIMALS:
                has_person = any(nouns.head(t.noun) in nouns.PEOPLE for t in things)
                is_human = nouns.head(subject.part) in nouns.HUMAN_PARTS
                if not (is_human or (subject.part and has_person)):  # "his hat" is not the dog's
                    return thing, others
            elif (is_same := nouns.is_same(subject.noun, thing.noun)) or (
                is_same is None and self._may_be(thing, subject)
            ):
                if not _is_other(subject):
                    return thing, others * bool(pronoun)
                return None, [thing.box] if thing.box else []
            elif thing.box and {nouns.head(subject.noun), nouns.head(thing.noun)} <= nouns.PEOPLE:
                others.append(thing.box)
        return None, others

    def _may_be(self, thing: Thing, subject: Mention) -> bool:
        """For "he" after "the skier", or any noun after a click."""
        if thing.box is None:
            return bool(subject.pronoun)
        if subject.pronoun and nouns.head(thing.noun) in nouns.MALE | nouns.FEMALE:
            return True
        boxes = list({thing.box, *dict(thing.among)})
        fit = self.vision.looks.fits(subject.noun, boxes)[thing.box]
        return fit.prob > 0.5 and fit.logit > LEAST_FIT

    def _narrowed(self, topic: Topic, others: Sequence[Box], last: Box | None) -> Topic:
        """A question that already picks one thing is never asked back."""
        subject, boxes = topic.question.subject, topic.among
        if subject is None or len(boxes) < 2:
            return topic
        gone = [box for box in boxes if any(box.iou(other) > SAME_THING for other in others)]
        if 0 < len(gone) < len(boxes) and (_is_other(subject) or not subject.is_modified):
            return replace(topic, belief=topic.belief.updated(dict.fromkeys(gone, 0.0)))
        if not subject.is_modified or _is_other(subject):
            return topic
        likelihood = self.described(subject, subject.noun, topic.weights, last) or {}
        if len(left := [box for box, value in likelihood.items() if value]) == 1:
            is_placed = places.placed(subject.place, boxes, last) is not None
            belief = topic.belief.certain(left[0])
            return replace(topic, belief=belief, picked_by="place" if is_placed else "looks")
        return topic if topic.question.phrases else Topic(topic.question)

    def _with_phrases(self, topic: Topic) -> Topic:
        """Two verbs in a row can each be the question. "In red" can only if it is untrue."""
        question = topic.question
        if question.phrases and split(rival := question.phrases[0])[0].lower() in PREPOSITIONS:
            said = self.vision.answer(question, Stress(phrase=rival)).answer
            if said.text != "no" or said.confidence < DENIED:
                kept = topic if topic.stress.box else Topic(question)
                return replace(kept, question=replace(question, phrases=()))
        prior = {**topic.belief.prior}
        prior.update(self.vision.phrases(question).items())
        return replace(topic, belief=replace(topic.belief, prior=prior))


def _spelt_out(question: Question, subject: Mention, noun: str) -> Question:
    """With the thing's noun for its pronoun. It is our noun, so it is not doubted."""
    if subject.pronoun in ("this", "that") or subject.is_modified:
        return replace(question, subject=replace(subject, noun=noun))
    start, name = subject.span[0], f"the {noun}"
    mention = replace(subject, noun=noun, span=(start, start + len(name)), owns=False)
    return replace(question, text=question.about(name), subject=mention)


def _without_weak_rivals(topic: Topic) -> Topic:
    """ "It" is the thing that has been answered for, unless another is as plain to see."""
    least = COMPARABLE * max(topic.weights.values(), default=0)
    prior = {p: w for p, w in topic.belief.prior.items() if w > least or not isinstance(p, Box)}
    return replace(topic, belief=Belief(prior))


def _likeliest(weights: Mapping[Box, float]) -> list[Box]:
    return sorted(weights, key=lambda box: -weights[box])[:MAX_REGIONS]


def _is_other(subject: Mention) -> bool:
    return subject.place in ("other", "next")


def _phrase_named(topic: Topic, text: str) -> Likelihood | None:
    def stems(words: str) -> set[str]:
        return {word[:4] for word in split(words.lower()) if word not in ("a", "an", "the")}

    shared = {phrase: len(stems(phrase) & stems(text)) for phrase in topic.question.phrases}
    best = [phrase for phrase, count in shared.items() if count == max(shared.values())]
    return topic.belief.only(best[0]) if len(best) == 1 else None

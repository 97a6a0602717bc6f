"""The turn in which a person corrects something, by a message or in the panel."""

import re
from dataclasses import dataclass, replace

from convqa.dialogue import wording
from convqa.dialogue.belief import Belief, Point
from convqa.dialogue.facts import edits, statements
from convqa.dialogue.facts.fact import NAMING, Aspect, Fact, Facts, Form
from convqa.dialogue.facts.finding import Finding
from convqa.dialogue.facts.following import bearing, from_words, next_guess, shown
from convqa.dialogue.facts.inference import rules_out
from convqa.dialogue.facts.rewording import clause, in_their_words
from convqa.dialogue.facts.taking import Taking
from convqa.dialogue.protocols import Answered, Explainer, Reader
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory, Thing, Topic
from convqa.dialogue.writing import Outcome
from convqa.explain.meaning import same_meaning, state_of, terms
from convqa.geometry import WHOLE
from convqa.language.question import how_many
from convqa.language.request import Context
from convqa.language.words import plural
from convqa.reply import Reply

ABOUT_WHAT = 'I am not sure which thing that is about. Name it, as in "the car is green".'
NOTHING_NEW = "I found nothing new in that."


@dataclass(frozen=True)
class Correcting:
    resolver: Resolver
    reader: Reader
    explainer: Explainer
    memory: Memory

    def is_value(self, number: str) -> bool:
        """Whether a bare number puts the last answer right, and picks no candidate."""
        said = self.memory.said
        if said is None or not self.memory.is_last_fresh or self.memory.topic.asking:
            return False
        is_numeric = any(map(str.isdecimal, said.answer or "")) and len(self.memory.topic.among) < 2
        return number != "last" and (is_numeric or len(number) > 1)

    def state(self, value: str) -> Outcome:
        """`value` is what the message says is right."""
        said = statements.statement(self.memory.heard, value)
        if facts := self._taking().facts(said) if value else ():
            return self._taken(facts)
        if self.memory.last is None:  # with nothing to correct, "looks cold" is a remark
            return self.memory, notice("small_talk", wording.REMARK, self.memory.topic)
        return self.memory, notice("needs_more", ABOUT_WHAT, self.memory.topic)

    def christen(self) -> Outcome | None:
        """For a remark that ends by giving a thing its proper name."""
        heard = self.memory.heard
        found = re.search(rf"(?i:{statements.NAMES_IT})(\w+(?: [A-Z]\w+)*)\W*$", heard)
        if found is None or re.search(r"(?i)\b(i|i'm|im|we)\b", heard):
            return None
        facts = self._taking().facts(statements.statement(heard, found[1]))
        return self._taken(facts) if facts and facts[0].aspect is Aspect.CALLED else None

    def deny(self) -> Outcome | None:
        """For a "no" that says what is not so. It must be something that the chat has said."""
        said, topic = statements.denial(self.memory.heard), self.memory.topic
        if said is None or topic.asking or topic.assumed or not terms(said.value):
            return None
        if said.value.startswith("the "):  # "not the man" says which one is meant
            return None
        is_known = terms(said.value) <= terms(self._just_said) or state_of(said.value)
        facts = self._taking().facts(said) if is_known else ()
        return self._taken(facts) if facts else None

    def edit(self, last: Answered, caption: str | None, words: list[str] | None) -> Outcome:
        """The last question is answered again. An answer that the edit does not touch stands."""
        memory, given = replace(self.memory, said=last.reply), last.reply.answer or ""
        (old_words, old_caption), likeness = self.explainer.told(last), self.explainer.likeness
        changes = [
            *(() if caption is None else edits.of_caption(old_caption, caption, given, likeness)),
            *(() if words is None else edits.of_words(old_words, words, likeness)),
        ]
        facts: Facts = ()
        for change in changes:
            taking = self._taking(replace(memory, corrections=memory.corrections + facts))
            new = (change,) if isinstance(change, Fact) else taking.facts(change)
            facts += tuple(fact for fact in new if str(fact) not in map(str, facts))
        asked = self._taking(memory).finding.asked
        if asked and facts and not bearing(facts, asked, given):
            typed = " ".join([caption or "", *(words or ())])
            new_terms = terms(typed) - terms(" ".join([old_caption, *old_words, last.question]))
            reasoned = self.explainer.reason(last.question, caption or "", words or ())
            is_typed = terms(reasoned) & new_terms and not any(
                fact.aspect in NAMING and same_meaning(fact.value, reasoned) for fact in facts
            )
            if asked.form in (Form.OPEN, Form.NAME) and is_typed:
                facts += (Fact(Aspect.ANSWER, asked.about, reasoned, given, asked),)
        if asked and bearing(facts, asked, given):
            return replace(self, memory=memory)._taken(facts)
        noted = _noted(memory.corrections + facts, facts) if facts else NOTHING_NEW
        reply = last.reply.model_copy(
            update={"kind": "answer", "asks": None, "candidates": ()}
            | {"text": f"{noted} My answer stands: {given}."}
        )
        question = in_their_words(memory.corrections + facts, last.question)
        return self._outcome(facts, replace(last, reply=reply, question=question), memory.topic)

    @property
    def _just_said(self) -> str:
        said = self.memory.said
        return f"{self.memory.context.question} {said.answer or ''}" if said else ""

    def _taking(self, memory: Memory | None = None) -> Taking:
        return Taking(Finding(self.resolver, self.explainer, memory or self.memory), self.reader)

    def _taken(self, facts: Facts) -> Outcome:
        """The last question is answered again if the facts bear on it. If not, the last of them
        becomes the matter under discussion."""
        memory, finding = self.memory, self._taking().finding
        asked, given, said = finding.asked, finding.given, memory.said
        known = memory.corrections + facts
        noted = _noted(known, facts)
        if asked and said:
            question = in_their_words(known, asked.text)
            last = memory.last if memory.is_last_fresh else None
            last = last or Answered(said, question, asked.about.noun, WHOLE)
            found = bearing(facts, asked, given)
            if denial := next((fact for fact in facts if rules_out(fact, asked, given)), None):
                reply = next_guess(known, asked, said, noted)
                return self._outcome(facts, replace(last, reply=reply, fact=denial), memory.topic)
            if found and not (found[1].aspect in NAMING and asked.form is Form.COUNT):
                answer, fact = found
                is_new = given and not (same_meaning(answer, given) or given.startswith("not "))
                change = f"My answer is now “{answer}”, not “{given}”." if is_new else ""
                if "\n" in answer or "\n" in given:
                    change = shown(answer, True).rstrip()
                elif fact.asked and is_new and len(facts) == 1:
                    noted = "Noted."
                reply = from_words(said, answer, f"{noted} {change}".strip())
                reply = reply.model_copy(update={"question": question})
                last = replace(last, reply=reply, question=question, fact=fact)
                return self._outcome(facts, last, memory.topic)
        fact = facts[-1]
        question, answer = _as_answer(fact)
        reply = from_words(Reply(kind="answer", text="", question=question), answer, noted)
        topic = Topic(self.resolver.language.parse(question))
        if box := fact.about.box:
            topic = replace(topic, belief=Belief(dict[Point, float](fact.about.among)).certain(box))
        question = question if fact.aspect in NAMING else in_their_words(known, question)
        return self._outcome(facts, Answered(reply, question, fact.about.noun, WHOLE, fact), topic)

    def _outcome(self, facts: Facts, last: Answered, topic: Topic) -> Outcome:
        memory = replace(
            self.memory,
            topic=replace(topic, asking=None),
            context=Context(last.question, " ".join((last.reply.answer or "").split()[:6])),
            waiting=(),
            last=last,
            said=last.reply,
            corrections=self.memory.corrections + facts,
        )
        for fact in facts:  # so that "it" is that thing, and its new name finds it among its like
            thing = fact.about
            if fact.aspect in NAMING and thing.box and thing.has_rivals and not fact.denies:
                memory = memory.noting(Thing(fact.value, thing.box, thing.among))
            elif thing.noun and not (thing.box or thing.is_plural or fact.asked):
                is_one = fact.aspect not in (Aspect.COUNT, Aspect.PRESENCE)
                memory = memory.noting(Thing(thing.noun)) if is_one else memory
        return memory, last.reply


def _noted(known: Facts, facts: Facts) -> str:
    """An answer that only repeats another of the facts is left unsaid."""
    own = [fact for fact in facts if not fact.asked] or list(facts)
    return f"Noted: {'; '.join(clause(known, fact) for fact in own)}."


def _as_answer(fact: Fact) -> tuple[str, str]:
    """The question that the fact answers, and its answer."""
    thing, value = fact.about, f"{'not ' * fact.denies}{fact.value}"
    be = "are" if thing.is_plural else "is"
    match fact.aspect:
        case _ if fact.asked:
            return fact.asked.text, value
        case Aspect.NAME | Aspect.KIND:
            return f"What {be} {thing}?", plural(value) if thing.is_plural else value
        case Aspect.COLOUR:
            return f"What color {be} {thing}?", value
        case Aspect.COUNT:
            return how_many(thing.noun).capitalize(), value
        case Aspect.PRESENCE:
            return f"Is there {str(fact).removeprefix('there is ')}?", "yes"
        case Aspect.TEXT:
            return "What does the text say?", value
        case _:
            return f"{be.capitalize()} {thing} {fact.value}?", "no" if fact.denies else value

"""Replies under the facts that a person has given. The models answer first, and a fact overrules."""

from collections.abc import Generator
from dataclasses import replace

from convqa.dialogue import wording
from convqa.dialogue.facts.fact import Aspect, Fact, Facts, Form, Query
from convqa.dialogue.facts.inference import inferred, rules_out
from convqa.dialogue.facts.queries import query
from convqa.dialogue.facts.rewording import clause, in_their_words, reworded, unsaid
from convqa.dialogue.protocols import Explainer
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Topic
from convqa.dialogue.writing import Outcome
from convqa.explain.meaning import same_noun, terms
from convqa.geometry import Box
from convqa.language.request import Act, Request
from convqa.reply import Reply

DECLINED = ("absent", "unsure", "unreadable")  # for want of something that a fact can supply


def told(facts: Facts, fact: Fact) -> str:
    return f"You told me that {clause(facts, fact)}."


def bearing(facts: Facts, asked: Query, given: str) -> tuple[str, Fact] | None:
    """The answer that follows from the latest fact that bears on the question, and that fact."""
    answers = ((inferred(fact, asked, given), fact) for fact in reversed(facts))
    return next(((answer, fact) for answer, fact in answers if answer is not None), None)


def from_words(reply: Reply, answer: str, text: str, confidence: float | None = 1.0) -> Reply:
    """The reply with an answer that no look at the photo gave, so without the marks of one."""
    update = {"kind": "answer", "text": text, "answer": answer, "confidence": confidence}
    cleared = dict.fromkeys(("runners_up", "candidates", "attention", "word_weights", "boxes"), ())
    unset = dict.fromkeys(("reason", "asks", "view", *(("box", "phrase") if reply.asks else ())))
    return reply.model_copy(update=update | cleared | unset | {"source": "correction"})


def followed(
    facts: Facts, explainer: Explainer, topic: Topic, reply: Reply
) -> tuple[Topic, Reply, Fact | None]:
    """The turn as it stands under the facts, and the fact that decided it, if one did."""
    is_open = reply.kind != "notice" or reply.reason in DECLINED
    if not (facts and is_open and topic.question.text):
        return topic, reply, None
    asked, given = query(facts, topic), reply.answer or ""
    question = reply.question and in_their_words(facts, reply.question)
    text = reply.text if topic.reads else in_their_words(facts, reply.text)
    reply = reply.model_copy(update={"question": question, "text": text})
    if gone := _gone(facts, asked):
        absent = notice("absent", told(facts, gone)).model_copy(update={"source": "correction"})
        return Topic(topic.question), absent, gone
    found = bearing(facts, asked, given) or _reasoned(facts, explainer, asked)
    if found and not (reply.candidates and found[1].aspect is Aspect.TEXT):
        answer, fact = found
        said = from_words(reply, answer, f"{shown(answer, topic.reads)} {told(facts, fact)}")
        if fact.aspect is Aspect.TEXT:  # the rest of it was read, and is no surer than it was
            said = said.model_copy(update={"boxes": reply.boxes, "confidence": reply.confidence})
        return replace(topic, asking=None), said, fact
    if reply.candidates:
        return topic, _with_candidates(facts, topic, asked, reply), None
    if denial := next((fact for fact in reversed(facts) if rules_out(fact, asked, given)), None):
        return topic, next_guess(facts, asked, reply, told(facts, denial)), denial
    return topic, reply, None


def shown(answer: str, is_read: bool) -> str:
    """Text stays as it is written."""
    if "\n" in answer:
        return f"{wording.reads(answer)}\n"
    return f"{answer}." if is_read and answer not in ("yes", "no") else wording.sentence(answer)


def next_guess(facts: Facts, asked: Query, reply: Reply, opening: str) -> Reply:
    """In place of an answer that the person has ruled out."""
    left = [
        (answer, prob)
        for answer, prob in reply.runners_up
        if not any(rules_out(fact, asked, answer) for fact in facts)
    ]
    if not left:
        text = f"{opening} I have no other guess, so tell me what is right."
        return from_words(reply, f"not {reply.answer}".replace("not not ", "not "), text)
    answer, prob = left[0]
    text = f"{opening} My next guess is {answer}, but I am not sure of it."
    return from_words(reply, answer, text, prob)


def in_descriptions(
    facts: Facts, request: Request, growing: Generator[Reply, None, Outcome]
) -> Generator[Reply, None, Outcome]:
    """A description or a list as it grows, reworded. One of the whole photo ends on what it left out."""
    if not facts or request.act not in (Act.DESCRIBE, Act.MORE, Act.LIST):
        return (yield from growing)

    def mended(reply: Reply) -> Reply:
        if reply.kind != "answer" or not reply.answer:
            return reply
        text, answer = reworded(facts, reply.text), reworded(facts, reply.answer)
        return reply.model_copy(update={"text": text, "answer": answer})

    try:
        while True:
            yield mended(next(growing))
    except StopIteration as end:
        memory, reply = end.value
    reply = mended(reply)
    is_whole = request.act is not Act.LIST and not reply.box and not request.text
    earlier = reworded(facts, memory.description[1]) if memory.description else ""
    if reply.kind == "answer" and is_whole and (left := unsaid(facts, earlier or reply.text)):
        added = f"You told me that {'; '.join(left)}."
        update = {
            "text": f"{reply.text} {added}".strip(),
            "answer": f"{reply.answer} {added}".strip(),
        }
        reply = reply.model_copy(update=update)
    context = memory.context._replace(answer=reworded(facts, memory.context.answer))
    return replace(memory, context=context), reply


def _gone(facts: Facts, asked: Query) -> Fact | None:
    """The fact that there is none of what the question is about."""
    if asked.form in (Form.COUNT, Form.PRESENCE) or not asked.about.noun:
        return None
    own = (fact for fact in reversed(facts) if same_noun(fact.about.noun, asked.about.noun))
    latest = next(own, None)
    return latest if latest and latest.is_absence else None


def _reasoned(facts: Facts, explainer: Explainer, asked: Query) -> tuple[str, Fact] | None:
    """The reasoner reads a sentence that was added, for an open question about a thing in it."""
    for fact in reversed(facts):
        is_about = asked.about.head and terms(asked.about.head) <= terms(fact.value)
        if fact.aspect is Aspect.NOTE and asked.form is Form.OPEN and is_about:
            answer = explainer.reason(asked.text, fact.value)
            new, verbs = terms(answer) - terms(asked.text), terms(asked.rest) - {"what", "where"}
            is_stated = verbs - {"do"} <= terms(fact.value) and new <= terms(fact.value)
            if is_stated and new - terms(fact.was):
                return answer, fact
    return None


def _with_candidates(facts: Facts, topic: Topic, asked: Query, reply: Reply) -> Reply:
    """Each reading on offer, with the answer that the person gave for that thing."""
    numbered, text, candidates = topic.numbered("region"), reply.text, []
    for each in reply.candidates:
        box = numbered[each.number - 1] if each.box else None
        if isinstance(box, Box):
            own = replace(asked, about=replace(asked.about, box=box, is_main=False))
            if found := bearing(facts, own, each.answer):
                new = each.model_copy(update={"answer": found[0], "confidence": 1.0})
                before, after = (wording.readings([one], not reply.asks) for one in (each, new))
                text, each = text.replace(in_their_words(facts, before), after), new
        candidates.append(each)
    update: dict[str, object] = {"text": text, "candidates": tuple(candidates)}
    if reply.answer == "; ".join(each.answer for each in reply.candidates):
        update["answer"] = "; ".join(each.answer for each in candidates)
    return reply.model_copy(update=update)

"""One turn: from a memory and what a person does, to the next memory and a reply.

`Dialogue._dispatch` is the one place that decides what an act leads to.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from convqa.dialogue import clicking, declining, explaining, reading, wording
from convqa.dialogue.choosing import Choice
from convqa.dialogue.facts import following
from convqa.dialogue.facts.correcting import Correcting
from convqa.dialogue.facts.fact import Facts
from convqa.dialogue.facts.rewording import in_our_words, in_their_words
from convqa.dialogue.manager import Manager, Turn
from convqa.dialogue.protocols import Answered, Explainer, Reader, Stress, Vision
from convqa.dialogue.questions import Questions
from convqa.dialogue.referring import Resolver
from convqa.dialogue.replies import joined, notice, reply, step
from convqa.dialogue.state import Memory, Thing, Topic
from convqa.dialogue.writing import WORKING, Outcome, Writing
from convqa.language import nouns
from convqa.language.question import Question
from convqa.language.request import (
    ASKING_PHRASE,
    ASKING_WHICH,
    QUESTIONS,
    REQUESTS,
    Act,
    Context,
    Language,
    Request,
)
from convqa.reply import Reason, Reply

MAX_REQUESTS = 8  # in one message
CONTEXT_WORDS = (
    6  # of an answer, for the language model: a page that was read out must not steer it
)
MAIN_SUBJECT = "What is the main subject of the photo?"
NOTICES: dict[Act, tuple[Reason, str]] = {
    Act.GREETING: ("small_talk", wording.GREETING),
    Act.THANKS: ("small_talk", wording.THANKS),
    Act.BYE: ("small_talk", wording.BYE),
    Act.HELP: ("small_talk", wording.HELP),
    Act.REMARK: ("small_talk", wording.REMARK),
    Act.OFF_TOPIC: ("off_topic", wording.OFF_TOPIC),
    Act.FOREIGN: ("not_english", wording.NOT_ENGLISH),
    Act.UNCLEAR: ("not_understood", wording.NOT_A_QUESTION),
}


@dataclass(frozen=True)
class Dialogue:
    language: Language
    manager: Manager
    explainer: Callable[[Facts], Explainer]

    @property
    def vision(self) -> Vision:
        return self.manager.vision

    @property
    def reader(self) -> Reader:
        return self.manager.reader

    def say(self, memory: Memory, message: str, preview: bool = False) -> Iterator[Reply | Outcome]:
        """Gives the reply as it grows, and last of all the outcome."""
        requests = self.language.understand(message, memory.context)
        if len(requests) > MAX_REQUESTS:
            yield memory, notice("limit", wording.too_many_requests(MAX_REQUESTS), memory.topic)
            return
        if requests == [Request(Act.OFF_TOPIC)]:
            requests = [Request(Act.OFF_TOPIC, message)]
        if requests[0].act in REQUESTS:
            memory = replace(memory, waiting=())
        yield from self._serve(replace(memory, heard=message), requests, [], preview)

    def answer(self, memory: Memory, message: str, choices: tuple[str, ...] = ()) -> Outcome:
        """At once and at the learned γ5. The question stands alone, but for a thing chosen."""
        (act, text), *more = self.language.understand(message, Context())
        if act is Act.FOREIGN:
            return memory, notice(*NOTICES[act], memory.topic)
        if act is Act.VERDICT and not choices:
            return memory, notice("unsafe", declining.NO_VERDICT)
        question = Question(text if act in QUESTIONS and not more else message)
        topic = Topic(question)
        if any(thing.box for thing in memory.things):
            topic = self._resolver.carried(memory, self.language.parse(question.text)) or topic
        quick = self.vision.answer(replace(topic.question, choices=choices), topic.stress)
        if not choices:
            quick = declining.doubted(quick, self.reader, topic, act is Act.READ)
        topic = replace(topic, trace=(step("settled", quick),))
        turn = topic, reply(topic, quick, self.vision.size)
        if choices:  # a correction could give an answer that is none of them
            noted, said = self._noted(replace(memory, waiting=(), corrections=()), turn)
            return replace(noted, corrections=memory.corrections), said
        return self._noted(replace(memory, waiting=()), turn)

    def point(self, memory: Memory, x: float, y: float) -> Iterator[Reply | Outcome]:
        """A click answers the last question for that thing, and holds for the next."""
        topic, thing = clicking.pointed(self._resolver, memory.topic, x, y)
        memory, box = replace(memory, click=(x, y)), thing.box
        assert box is not None
        is_located = memory.said and memory.said.source == "detector"
        if is_located or (
            topic.reads and not self.reader.text().inside(box.padded(0.01, 0.01)).lines
        ):
            yield clicking.held(memory, thing, self.vision.size)
        elif reading.is_read_out(topic):
            yield self._noted(memory, self._texts(memory).at(topic, box, (x, y)))
        elif topic.question.subject:
            turn = self.manager.update(topic, topic.belief.only(box))
            memory, answered = self._noted(memory, turn)
            yield from self._serve(memory, [], [answered])
        else:
            yield clicking.held(memory, thing, self.vision.size)

    def edit(
        self, memory: Memory, last: Answered, caption: str | None, words: list[str] | None
    ) -> Outcome:
        return self._correcting(memory).edit(last, caption, words)

    def _correcting(self, memory: Memory) -> Correcting:
        return Correcting(self._resolver, self.reader, self.explainer(memory.corrections), memory)

    @property
    def _resolver(self) -> Resolver:
        return Resolver(self.language, self.vision)

    def _questions(self, memory: Memory) -> Questions:
        vouched = self.explainer(memory.corrections).vouched
        return Questions(self.manager, self._resolver, memory, vouched)

    def _texts(self, memory: Memory) -> reading.TextQuestions:
        return reading.TextQuestions(self.reader, self._resolver, self.manager, memory)

    def _serve(
        self,
        memory: Memory,
        requests: Sequence[Request],
        replies: list[Reply],
        preview: bool = False,
    ) -> Iterator[Reply | Outcome]:
        """Each request, then those that waited for an answer. It stops where the bot has to ask."""
        left = list(requests)
        while left or (memory.waiting and replies[-1].kind == "answer"):
            if replies and replies[-1].kind == "clarify":
                memory = replace(memory, waiting=(*left, *memory.waiting))
                break
            if not left:
                left, memory = list(memory.waiting), replace(memory, waiting=())
            request = left.pop(0)
            if preview and not self.reader.flaw:
                yield from self._first_guess(memory, request)
            facts = memory.corrections
            if request.act in REQUESTS:
                request = Request(request.act, in_our_words(facts, request.text))
            growing = following.in_descriptions(facts, request, self._dispatch(memory, request))
            memory, latest = yield from _after(replies, growing, preview)
            memory = replace(memory, click=None).after(latest)
            replies.append(latest)
        yield memory, joined(replies)

    def _first_guess(self, memory: Memory, request: Request) -> Iterator[Reply]:
        """What the quick answerer has to say ahead of a check or a description."""
        if request.act in (Act.DESCRIBE, Act.MORE):
            yield notice("working", WORKING)
        if request == Request(Act.DESCRIBE) and not memory.click:
            subject = self.vision.answer(Question(MAIN_SUBJECT), Stress()).answer
            if subject.confidence >= wording.UNSURE_BELOW:
                yield notice("working", wording.first_sight(subject.text))
        if request.act is not Act.QUESTION:
            return
        question = self.language.parse(request.text)
        if question.subject and not self.reader.needs_text(question):
            topic = self._resolver.carried(memory, question) or Topic(question)
            guess = self.vision.answer(topic.question, topic.stress).answer
            if guess.confidence >= declining.HOPELESS:
                first = notice("working", wording.first_guess(guess.text))
                yield first.model_copy(update={"answer": guess.text})

    def _dispatch(self, memory: Memory, request: Request) -> Generator[Reply, None, Outcome]:
        (act, text), topic = request, memory.topic
        questions = self._questions(memory)
        writing, texts = Writing(self.reader, self._resolver, memory), self._texts(memory)

        def choice() -> Choice:
            return Choice(self.manager, self._resolver, self._resolver.surveyed(topic))

        match act:
            case _ if act in REQUESTS and (flawed := declining.flawed(self.reader, text)):
                return replace(memory, topic=Topic()), flawed
            case Act.VERDICT:
                yield notice("working", reading.WORKING)
                withheld = declining.verdict(self.reader, text, self.vision.size)
                return replace(
                    memory, topic=Topic(), context=Context(text, "unknown"), last=None
                ), withheld
            case Act.READ | Act.QUESTION if act is Act.READ or texts.is_one(text):
                yield notice("working", reading.WORKING)
                turn = texts.ask(text)
            case Act.OFF_TOPIC if text and texts.is_about_page(text):
                yield notice("working", reading.WORKING)
                turn = texts.ask(text)
            case Act.QUESTION:
                turn = questions.ask(text)
            case Act.SHOW:
                turn = questions.show(text)
            case Act.DESCRIBE | Act.MORE if missing := questions.missing(text):
                turn = missing
            case Act.DESCRIBE | Act.MORE:
                return (yield from writing.describe(text, more=act is Act.MORE))
            case Act.LIST if listed := questions.enumerate(text):
                turn = listed
            case Act.LIST:
                return (yield from writing.enumerate(text))
            case Act.UNCLEAR | Act.REMARK if topic.asking:
                turn = choice().unclear()
            case Act.REMARK if named := self._correcting(memory).christen():
                return named
            case _ if act in NOTICES:
                return memory, notice(*NOTICES[act], topic)
            case Act.PICK | Act.CORRECT if topic.asking:  # "it's red" says which one is meant
                turn = choice().pick(text) or choice().unclear()
            case Act.WHY:
                return memory, explaining.why(memory, self.explainer(memory.corrections))
            case Act.SURE:
                return memory, explaining.how_sure(memory)
            case Act.CORRECT:
                return self._correcting(memory).state(text)
            case Act.NUMBER if self._correcting(memory).is_value(text):
                return self._correcting(memory).state(text)
            case Act.NO | Act.EXCLUDE if denied := self._correcting(memory).deny():
                return denied
            case _ if not topic.question.text:
                return memory, notice("not_understood", wording.NOTHING_ASKED, topic)
            case Act.PICK:
                turn = choice().pick(text) or self._ask_about(memory, choice(), text)
            case Act.EXCLUDE:
                turn = choice().exclude(text)
            case Act.NUMBER:
                turn = choice().number(text)
            case Act.YES:
                turn = choice().yes()
            case Act.NO:
                turn = choice().no()
            case Act.OTHER:
                turn = choice().other()
            case Act.ALL:
                turn = choice().all()
            case Act.NONE:
                turn = choice().none()
            case _:
                turn = choice().skip()
        return self._noted(memory, (turn[0], declining.hopeless(turn[1]) or turn[1]))

    def _ask_about(self, memory: Memory, choice: Choice, description: str) -> Turn:
        """The last question again, about something that is none of its candidates."""
        question, mention = choice.topic.question, self.language.parse(description).subject
        if question.subject is None or mention is None:
            return choice.unclear()
        name = f"the {self._resolver.mention(description).description(question.noun)}"
        is_bare = mention.pronoun in ("", "one") and not mention.noun
        text = question.about(name if is_bare else description)
        return (
            self._texts(memory).ask(text)
            if choice.topic.reads
            else self._questions(memory).ask(text)
        )

    def _noted(self, memory: Memory, turn: Turn) -> Outcome:
        facts = memory.corrections
        topic, said, fact = following.followed(facts, self.explainer(facts), *turn)
        question, stress = topic.question, topic.stress
        asked = in_their_words(facts, question.worded(stress.phrase, stress.box is not None))
        memory = replace(memory, topic=topic).after(said)
        if said.answer is None:
            is_new = said.reason in following.DECLINED
            return replace(
                memory, context=Context(asked, "none") if is_new else memory.context
            ), said
        last = Answered(said, asked, question.noun, self.vision.frame(question, stress), fact)
        asking = {"region": ASKING_WHICH, "phrase": ASKING_PHRASE, None: last.reply.answer or ""}
        context = Context(asked, " ".join(asking[said.asks].split()[:CONTEXT_WORDS]))
        memory = replace(memory, last=last, context=context, description=None)
        return (memory if topic.asking else _with_things(memory, last)), last.reply


def _with_things(memory: Memory, last: Answered) -> Memory:
    """The thing asked about, or else a person or an animal that the answer names."""
    topic, answer = memory.topic, last.reply.answer or ""
    subject, box = topic.question.subject, topic.stress.box
    named = answer if nouns.head(answer) in nouns.PEOPLE | nouns.ANIMALS else ""
    if box or (subject and subject.noun and not subject.is_plural):
        among = tuple(topic.weights.items())
        name = answer if topic.question.asks_name else topic.called or topic.question.noun or named
        return memory.noting(Thing(name, box, among))
    return memory.noting(Thing(named)) if named else memory


def _after(
    earlier: Sequence[Reply], growing: Generator[Reply, None, Outcome], preview: bool
) -> Generator[Reply, None, Outcome]:
    """The growing reply, behind those that the same message has had."""
    try:
        while True:
            if (latest := next(growing)).reason != "working":
                yield joined([*earlier, latest])
            elif preview:
                yield latest
    except StopIteration as end:
        outcome: Outcome = end.value
        return outcome

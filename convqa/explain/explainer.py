"""Explaining an answer: its evidence, what is told of the photo, and what the reasoner makes of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from convqa.dialogue import wording
from convqa.dialogue.facts import fact as facts
from convqa.dialogue.facts.following import told as told_by_person
from convqa.dialogue.facts.queries import counted
from convqa.dialogue.facts.rewording import reworded, reworded_words, unsaid
from convqa.dialogue.protocols import Answered
from convqa.dialogue.replies import notice
from convqa.explain import evidence
from convqa.explain.evidence import Evidence
from convqa.explain.meaning import is_colour, same_meaning
from convqa.explain.teller import Teller, read_out
from convqa.explain.telling import Telling
from convqa.geometry import WHOLE
from convqa.photo import Photo
from convqa.reply import Explanation, Reply
from convqa.scene.text import Line

MOST_WORDS = 60  # of an explanation
READERS = ("ocr", "smolvlm", "receipt")

ON_TRUST = "I took your word for it, and did not check it against the photo."
LETTER_BY_LETTER = "I copied it letter by letter, so please check anything that matters."
PICKED = "Of all the text that I could read, that is the likeliest to answer your question."
FROM_BOXES = "The answer comes from those boxes alone, and not from a description."
NOTHING_TOLD = (
    "I can put nothing here into words that I am sure of, so I have no good reason to give."
)
NO_REASON = "I have no better reason than how it looks"


@dataclass(frozen=True)
class PhotoExplainer:
    photo: Photo
    teller: Teller
    corrections: facts.Facts

    @property
    def vouched(self) -> set[str]:
        return facts.vouched(self.corrections)

    @property
    def things(self) -> list[str]:
        return list(self.teller.found(self.photo, WHOLE))

    def told(self, last: Answered) -> tuple[tuple[str, ...], str]:
        telling = self.telling(last)
        return telling.words, telling.caption

    def reason(self, question: str, caption: str, words: Sequence[str] = ()) -> str:
        return self.teller.reason(question, Telling(dict.fromkeys(words, 1.0), caption)).text

    def likeness(self, name: str, other: str) -> float:
        return self.teller.likeness(name, other)

    def is_kind(self, name: str, of: str) -> bool:
        return self.teller.is_kind(name, of)

    def telling(self, last: Answered) -> Telling:
        """With the person's corrections. An answer that was read is told by its line alone."""
        told = self._as_seen(last)
        if not self.corrections:
            return told
        caption = reworded(self.corrections, told.caption)
        added = map(wording.sentence, unsaid(self.corrections, caption))
        probs = reworded_words(self.corrections, told.probs)
        return Telling(probs, " ".join([caption, *added]).strip())

    def why(self, last: Answered) -> Reply:
        shown = self._evidence(last)
        text = self._unreasoned(last, shown) or self.explain(last).text
        marks = last.reply.model_dump(include={"box", "attention", "view", "gamma5", "gamma6"})
        return notice("explanation", text).model_copy(update=marks | {"boxes": shown.boxes})

    def explain(self, last: Answered) -> Explanation:
        told, reply, shown = self.telling(last), last.reply, self._evidence(last)
        reasoned, given = self.teller.reason(last.question, told).text, reply.answer or ""
        stated = told.stating(last.question, last.noun, given)
        is_part = f" {reasoned} {given} " in f" {told.caption} ".lower()  # "tabby", of "tabby cat"
        agrees = same_meaning(reasoned, given) or (
            is_part and not is_colour(reasoned) and reasoned.isalpha()
        )
        reliable = bool(agrees and stated) and (reply.confidence or 0) >= wording.UNSURE_BELOW
        verdict = _verdict(reply, reasoned, agrees, bool(stated), reliable)
        sentence = stated or told.nearest(last.question)
        return Explanation(
            question=last.question,
            words=told.words,
            caption=told.caption,
            answer=reasoned,
            agrees=agrees,
            reliable=reliable,
            word_relevance=told.word_relevance(last.question),
            sentence_relevance=told.sentence_relevance(last.question),
            corrected=told != self._as_seen(last),
            text=self._unreasoned(last, shown) or _in_words(shown, sentence, verdict),
        )

    def _as_seen(self, last: Answered) -> Telling:
        if (lines := self._cited(last)) and last.reply.source != "ocr":
            return Telling({line.text.lower(): line.score for line in lines}, read_out(lines))
        return self.teller.tell(self.photo, last.frame)

    def _cited(self, last: Answered) -> list[Line]:
        if last.reply.source not in READERS or not last.reply.boxes:
            return []
        return evidence.cited(last.reply, self.teller.ocr.text(self.photo), self.photo.size)

    def _evidence(self, last: Answered) -> Evidence:
        if last.fact:
            return Evidence(told_by_person(self.corrections, last.fact), last.reply.boxes)
        if lines := self._cited(last):
            return evidence.of_reading(last.reply, lines)
        things = partial(self.teller.things, self.photo)
        return evidence.of_looking(last, counted(last.question), things, self.photo.size)

    def _unreasoned(self, last: Answered, shown: Evidence) -> str:
        """The text for an answer that the reasoner could add nothing to."""
        if last.fact:
            return f"{shown.text} {ON_TRUST}"
        if last.reply.source == "ocr":
            return f"{shown.text} {LETTER_BY_LETTER}"
        if self._cited(last):
            return f"{shown.text} {PICKED}"
        is_placed = last.reply.source == "detector" and last.reply.confidence is None
        return f"{shown.text} {FROM_BOXES}" if is_placed and shown.boxes else ""


def _verdict(reply: Reply, reasoned: str, agrees: bool, is_stated: bool, is_reliable: bool) -> str:
    """With "{}" for the telling that the reasoner had."""
    given, own = wording.quoted(reply.answer or ""), wording.quoted(reasoned)
    if agrees and is_stated:
        backs = "so it backs my answer" if is_reliable else "though I am not sure of it"
        return f"From {{}} alone I also get {given}, {backs}."
    rests = "my answer rests on the highlighted things" if reply.boxes else NO_REASON
    if agrees:
        return f"From {{}} alone I also get {given}, but partly by guessing, so {rests}."
    if is_stated:
        return f"From {{}} alone I would say {own}, though it has {given} in it."
    return f"From {{}} alone I could only guess, and would say {own}, so {rests}."


def _in_words(shown: Evidence, sentence: str, verdict: str) -> str:
    if not sentence:
        return f"{shown.text} {NOTHING_TOLD}"
    seen = f"What I see is this: {sentence[:1].lower()}{sentence[1:]}"
    texts = (
        f"{shown.text} {seen} {verdict.replace('{}', 'that', 1)}",
        f"{shown.text} {verdict.replace('{}', 'my description', 1)}",
    )
    return next((text for text in texts if len(text.split()) <= MOST_WORDS), shown.text)

"""Explaining an answer, and answering again from a person's correction."""

from dataclasses import dataclass, replace

from convqa.answers import normalised
from convqa.dialogue import wording
from convqa.dialogue.protocols import Answer, Answered
from convqa.explain.lexicon import COLOURS, content_words, nouns
from convqa.explain.teller import Teller
from convqa.explain.telling import ASKING, Telling, only_in, sentences
from convqa.geometry import Box
from convqa.photo import Photo
from convqa.reply import Explanation, Reply


@dataclass(frozen=True)
class Correction:
    frame: Box
    original: Telling
    told: Telling

    @property
    def added(self) -> set[str]:
        return self.told.lemmas - self.original.lemmas

    @property
    def removed(self) -> set[str]:
        return self.original.lemmas - self.told.lemmas


@dataclass(frozen=True)
class PhotoExplainer:
    photo: Photo
    teller: Teller
    corrections: tuple[Correction, ...]  # at most one for each frame

    @property
    def vouched(self) -> set[str]:
        return {word for each in self.corrections for word in each.added}

    def edit(
        self, last: Answered, caption: str | None, words: list[str] | None
    ) -> tuple[Reply, tuple[Correction, ...]]:
        return self._corrected(last, self.telling(last.frame).edited(caption, words))

    def rename(self, last: Answered, right: str) -> tuple[Reply, tuple[Correction, ...]]:
        return self._corrected(last, self._renamed(last, right.lower()))

    def telling(self, frame: Box) -> Telling:
        corrected = next((c.told for c in self.corrections if c.frame == frame), None)
        return corrected or self.teller.tell(self.photo, frame)

    def explain(self, last: Answered) -> Explanation:
        told, given = self.telling(last.frame), last.reply.answer or ""
        reasoned = self.teller.reason(last.question, told).text
        agrees = normalised(reasoned) == normalised(given)
        reliable = told.bears_on(last.question, last.noun, reasoned)
        return Explanation(
            question=last.question,
            words=told.words,
            caption=told.caption,
            answer=reasoned,
            agrees=agrees,
            reliable=reliable,
            word_relevance=told.word_relevance(last.question),
            sentence_relevance=told.sentence_relevance(last.question),
            corrected=any(c.frame == last.frame for c in self.corrections),
            text=wording.explanation(
                told.words, told.caption, reasoned, given, agrees=agrees, reliable=reliable
            ),
        )

    def _renamed(self, last: Answered, right: str) -> Telling:
        """ "A ferret" replaces the thing asked about, unless the answer was itself a thing.

        Anything else replaces the answer, and is stated outright where that is not enough.
        """
        given = last.reply.answer or ""
        names_thing = right.startswith(("a ", "an "))
        answered_thing = given not in ("yes", "no") and given.rpartition(" ")[2] in nouns(given)
        told = self.telling(last.frame)
        if names_thing and not answered_thing:
            renamed = told.renamed([last.noun], right)
            return told.stating(f"This is {right}.") if renamed.caption == told.caption else renamed
        if answered_thing:
            told = told.renamed([given], right)
        else:  # the telling can be wrong in a way of its own
            wrong = [given, self.teller.reason(last.question, told).text]
            told = told.renamed(wrong, right, set(content_words(last.question)) - ASKING)
        if normalised(self.teller.reason(last.question, told).text) == normalised(right):
            return told
        return told.answering(last.question, right)

    def _corrected(self, last: Answered, told: Telling) -> tuple[Reply, tuple[Correction, ...]]:
        others = (c for c in self.corrections if c.frame != last.frame)
        correction = Correction(last.frame, self.teller.tell(self.photo, last.frame), told)
        return self.reasoned(last, told), (*others, correction)

    def reasoned(self, last: Answered, told: Telling) -> Reply:
        written = self.teller.reason(last.question, told)
        return last.reply.model_copy(
            update={
                "kind": "answer",
                "asks": None,
                "text": wording.from_correction(Answer(written.text, written.probability)),
                "answer": written.text,
                "confidence": written.probability,
                "source": "correction",
                "runners_up": (),
                "candidates": (),
                "attention": (),  # the reasoner used no map and no word weights
                "word_weights": (),
            }
        )

    def overruled(self, last: Answered) -> Answered | None:
        """The answer from a correction that bears on this question, if there is one."""
        asked, given = (
            set(content_words(last.question)),
            set(content_words(last.reply.answer or "")),
        )
        for correction in reversed(self.corrections):
            if last.reply.box and last.frame.share_inside(correction.frame) < 0.5:
                continue  # it was said of another thing
            reply = self.reasoned(last, correction.told)
            if _is_of_another_thing(asked - ASKING, reply.answer or "", correction):
                continue
            reasoned = set(content_words(reply.answer or ""))
            is_checked = reply.answer in ("yes", "no") and _checks(last, correction)
            is_new = (reasoned - asked) & correction.added or given & correction.removed
            is_said = correction.told.outright(last.question)
            if is_checked or is_new or is_said or self._is_moved(last.question, reply, correction):
                return replace(last, reply=reply, frame=correction.frame)
        return None

    def _is_moved(self, question: str, reply: Reply, correction: Correction) -> bool:
        """For a word that was told already, of something else: "blue", beside a blue sky."""
        edited = only_in(correction.told.caption, correction.original.caption)
        return bool(edited & set(content_words(reply.answer or ""))) and (
            reply.answer != self.teller.reason(question, correction.original).text
        )


def _is_of_another_thing(things: set[str], answer: str, correction: Correction) -> bool:
    """A corrected count or colour holds only for the thing that it was said of."""
    edited = set(sentences(correction.told.caption)) - set(sentences(correction.original.caption))
    holding = [words for each in edited if answer in (words := content_words(each))]
    is_quality = answer.isdecimal() or answer in COLOURS
    return bool(is_quality and things and holding) and not any(things & set(w) for w in holding)


def _checks(last: Answered, correction: Correction) -> bool:
    """ "Is it a cat?" checks the corrected word; "is the ferret asleep?" only uses it."""
    asked = set(content_words(last.question)) - set(content_words(last.noun))
    return bool(asked & (correction.added | correction.removed))

"""What is not answered: a photo that shows nothing, a verdict on safety, and a hopeless guess."""

from dataclasses import replace

from convqa.dialogue import passages, wording
from convqa.dialogue.protocols import Reader, Reading
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Topic
from convqa.geometry import WHOLE
from convqa.reply import Reply
from convqa.scene.quality import Flaw
from convqa.scene.text import Text

HOPELESS = 0.05  # the confidence below which a guess is not offered
UNREAD = 0.3  # the most confidence in a quick answer that needed text or a better photo
MOST_QUOTED = 6  # rows
SHORT_TEXT = 6  # letters; a flawed photo with as many is worth reading

FLAWS: dict[Flaw, str] = {
    "dark": "This photo is too dark to tell. Turn on a light or the flash, check that nothing covers "
    "the lens, and take it again.",
    "glare": "This photo is blank: it is all white. Turn away from the light, move back a little, and "
    "take it again.",
    "blank": "This photo is blank: it is one plain colour. Move the camera back, check that nothing "
    "covers the lens, and take it again.",
    "blurred": "This photo is too blurred to tell. Hold the camera still and a little further away, "
    "let it focus, and take it again.",
}
NO_VERDICT = (
    "I cannot judge that from a photo, and a wrong guess could do harm. Please check with someone "
    "who can."
)
PARTIAL = "I may have missed or misread some of the text."
CANNOT_TELL = (
    "I cannot tell that from this photo. Point at what you mean, or have me describe or read it."
)

CAUTIONS = (
    "warning caution danger allergy allergic allergen contains ingredients avoid poison toxic "
    "dose exceed expiry expires exp not never"
)


def flawed(reader: Reader, question: str) -> Reply | None:
    """The colour of a plain surface can be told, and so can text that the blur has spared."""
    if (flaw := reader.flaw) is None:
        return None
    if flaw != "dark" and passages.stems(question) & {"color", "colour"}:
        return None
    if len(str(reader.text())) >= SHORT_TEXT:
        return None
    return notice("unreadable", FLAWS[flaw])


def verdict(reader: Reader, question: str, size: tuple[int, int]) -> Reply:
    """Never yes or no: what it reads that bears on the question, or else what it sees."""
    text = reader.text()
    if not _is_label(text, question):
        seen = next(reader.describe(WHOLE, False), "")
        return notice("unsafe", f"{NO_VERDICT}\nWhat I see: {seen}" if seen else NO_VERDICT)
    quoted = _bearing(text, question)
    told = f"{NO_VERDICT}\n{wording.reads(str(quoted))}\n{PARTIAL}"
    boxes = tuple(line.box.pixels(size) for line in quoted.lines)
    return notice("unsafe", told).model_copy(update={"boxes": boxes})


def doubted(quick: Reading, reader: Reader, topic: Topic, is_read: bool) -> Reading:
    """A-WCF cannot read, and finds things in a black frame. Where it must answer, it is hedged."""
    if reader.flaw or is_read or (not topic.stress.box and reader.needs_text(topic.question)):
        answer = replace(quick.answer, confidence=min(quick.answer.confidence, UNREAD))
        return replace(quick, answer=answer)
    return quick


def hopeless(said: Reply) -> Reply | None:
    is_guess = said.kind == "answer" and not said.candidates and not said.boxes
    if is_guess and said.confidence is not None and said.confidence < HOPELESS:
        return notice("unsure", CANNOT_TELL)
    return None


def _is_label(text: Text, question: str) -> bool:
    """The signs in a street have no bearing on crossing it."""
    bears = passages.stems(str(text)) & (passages.key_stems(question) | passages.stems(CAUTIONS))
    return bool(bears) or text.fills(WHOLE)


def _bearing(text: Text, question: str) -> Text:
    """The largest row, which names the thing, and those with the question's words or a caution.

    A row comes with the rest of its sentence: half a warning can say the opposite of the whole.
    """
    rows, asked, cautions = text.rows, passages.key_stems(question), passages.stems(CAUTIONS)
    if len(rows) <= MOST_QUOTED:
        return text
    words = [passages.stems(" ".join(line.text for line in row)) for row in rows]
    weights = [2 * len(each & asked) + len(each & cautions) for each in words]
    ranked = sorted((i for i, weight in enumerate(weights) if weight), key=lambda i: -weights[i])
    lines = list(max(rows, key=lambda row: max(line.height for line in row)))
    for index in ranked[:MOST_QUOTED] or range(MOST_QUOTED):
        lines += (line for row in rows[max(index - 1, 0) : index + 2] for line in row)
    return text.only(lines)

""" "Why?" and "Are you sure?", about whatever the bot said last."""

from convqa.dialogue import wording
from convqa.dialogue.protocols import Explainer
from convqa.dialogue.replies import notice
from convqa.dialogue.state import Memory
from convqa.explain.meaning import same_meaning
from convqa.reply import Reason, Reply

# The least confidence for each wording.
LEVELS = ((0.9, "Yes, very sure"), (0.75, "Quite sure"), (wording.UNSURE_BELOW, "Fairly sure"))

REFUSALS: dict[Reason | None, str] = {
    "absent": "I searched the photo for {thing} and asked myself whether it is there, and the two "
    "together say no. I can miss a small or hidden thing, so point at it if you see it.",
    "unreadable": "I searched for letters and found none there that I can read. They may be too "
    "small, faint or ornate, so a closer photo could help.",
    "unsafe": "Health or safety hangs on the answer. A photo cannot show all that matters, and I "
    "sometimes misread one, so I give no verdict.",
    "unsure": "My best guess had next to no chance of being right. I would rather say so than "
    "mislead you.",
    "off_topic": "I took that for a request that has nothing to do with the photo. The photo is all "
    "that I can help with.",
    "not_english": "Your message did not look like English to me. That is the only language that I "
    "was taught.",
}
FLAWED = (
    "I measured the photo's brightness and sharpness, and there is too little in it to go on. "
    "Anything that I named would be invented."
)
WRITTEN = (
    "I wrote that from the look of {what}, and left out each sentence that failed a check against "
    "it. Details can still be wrong, so ask about any that matter."
)
LISTED = "I searched the photo for things that I know, and named those that are highlighted. I may have missed some."
ASKED = (
    "Your question could mean {what}, and my answers for them differ. Tell me which you mean, and "
    "I will answer for that."
)
UNMEASURED = "I have no measure of how sure that is, so please check it against the photo."
NOT_CERTAIN = "Not entirely: I can miss what is small, faint or hidden. Point at it if you see it."
DECLINED = "I gave no answer, so there is nothing to be sure of. Ask me why, if you like."
NOT_YET = "Not yet: it depends on which you mean. Tell me, and I will look closely."
ON_TRUST = "As sure as you are: that came from your correction, and I did not check it."


def why(memory: Memory, explainer: Explainer) -> Reply:
    said, topic = memory.said, memory.topic
    if said is None:
        return notice("needs_more", wording.NOTHING_ANSWERED)
    if memory.last and memory.is_last_fresh and not topic.asking:
        reply = explainer.why(memory.last)
    else:
        boxes = said.boxes or tuple(each.box for each in said.candidates if each.box)
        shown = {"boxes": boxes or (said.box,) * bool(said.box)}
        reply = notice("explanation", _of_no_answer(memory, said), topic).model_copy(update=shown)
    return reply.model_copy(update={"explains": True})


def how_sure(memory: Memory) -> Reply:
    if (said := memory.said) is None:
        return notice("needs_more", wording.NOTHING_ANSWERED)
    return notice("explanation", _confidence(said), memory.topic)


def _of_no_answer(memory: Memory, said: Reply) -> str:
    """For a question back, a description, a list or a refusal."""
    if said.kind == "clarify":
        things = f"any of the {len(said.candidates)} highlighted things"
        return ASKED.format(what=things if said.asks == "region" else "either of two things")
    if said.kind == "answer":
        what = "the highlighted part" if said.box else "the whole photo"
        return LISTED if said.source == "detector" else WRITTEN.format(what=what)
    if said.source == "correction":
        return f"{said.text} I took your word for it."
    if said.reason == "unreadable" and not memory.topic.question.text:
        return FLAWED
    noun = memory.topic.question.noun
    refusal = REFUSALS.get(said.reason, REFUSALS["unsure"])
    return refusal.format(thing=f"the {noun}" if noun else "it")


def _confidence(said: Reply) -> str:
    if said.kind == "clarify":
        return NOT_YET
    if said.kind == "notice" and said.source != "correction":
        return NOT_CERTAIN if said.reason in ("absent", "unreadable") else DECLINED
    if said.source == "correction" and said.confidence in (None, 1):
        return ON_TRUST
    if said.confidence is None:
        return UNMEASURED
    level = next((text for least, text in LEVELS if said.confidence >= least), "No, not sure")
    tenths = max(min(round(10 * said.confidence), 9), 1)
    odds = f"{'about' if said.confidence < 0.95 else 'more than'} {tenths} time{'s' * (tenths > 1)} in 10"
    if said.source == "ocr":
        return f"{level}: I read a line like this right {odds}."
    answer = said.answer or ""
    others = [text for text, _ in said.runners_up if not same_meaning(text, answer)]
    other = (
        f"My next guess is {wording.quoted(others[0])}."
        if others
        else "I have no close second guess."
    )
    return f"{level}: an answer like {wording.quoted(answer)} is right {odds}. {other}"

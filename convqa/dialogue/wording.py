"""Everything that the bot says."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

from convqa.dialogue.protocols import Answer
from convqa.language.words import plural, with_article
from convqa.reply import Candidate, Reply

UNSURE_BELOW = 0.5  # confidence is calibrated, so below this the answer is more often wrong
MISREAD_BELOW = 0.7  # the share of lines read out that are expected to be right
SELDOM_OVERTURNED = 0.75  # by a closer look; chosen on `dev`
LISTED_LENGTH = 80  # characters of a candidate's answer

HELP = (
    "Ask me about the photo. If your question could mean several things, I ask which: reply yes "
    'or no, a number, "the left one", "both" or "skip", or point at it. You can also say "why?", '
    '"describe this", "what does the sign say?" or "actually that\'s a ferret".'
)
GREETING = "Hello! Ask me something about the photo."
THANKS = "You're welcome. Ask me more whenever you like."
BYE = "Goodbye! Come back with another photo any time."
REMARK = "Noted! Is there anything you would like to know about the photo?"
AGREED = "All right. Ask me more whenever you like."
OFF_TOPIC = "I can only help with the photo: ask me what is in it, or have me describe or read it."
NO_MORE = "That is all I can tell about it."
EMPTY = "Type a question about the photo."
NO_PHOTO = "Add a photo first, then ask me about it."
NEW_PHOTO = "Got the photo. What would you like to know?"
EXPIRED = "This chat has expired. Add the photo again to start a new one."
NOT_ENGLISH = "I only understand English. Please ask again in English."
NOT_A_QUESTION = 'I did not find a question there. Ask me about the photo, or say "help".'
NOTHING_ASKED = "I have no open question. Ask me something about the photo."
NOTHING_ANSWERED = "There is no answer to explain or correct yet. Ask a question first."
POINT_INSTEAD = "Then I have not found the one you mean. Point at it, and I will answer for it."
REPHRASE = "Then please ask again in other words."
OBJECTION = (
    'Tell me what you meant ("the left one"), point at it, or correct me ("actually it\'s …").'
)
NO_OTHER = "I do not see another one. Point at it, and I will answer for it."
WHICH = "I cannot tell which one that is. Point at it, and I will answer for it."
UNCLEAR = "Sorry, I cannot tell from that which you mean."
COMMANDS = "Commands: /point X Y, /caption TEXT, /words A, B, and /undo."
UNDONE = "Undone."
NOTHING_TO_UNDO = "There is nothing to undo."
UNSURE_READING = "I'm not sure that I read that right."


def too_long(limit: int) -> str:
    return f"That message is longer than the limit of {limit} characters. Please shorten it."


def too_many_requests(limit: int) -> str:
    return f"That message holds more than the limit of {limit} questions. Please ask them in parts."


def too_many_turns(limit: int) -> str:
    return f"This chat has reached its limit of {limit} turns. Start a new one to go on."


def absent(noun: str) -> str:
    return f"I do not see any {noun} in this photo. If it is there, point at it and I will answer."


def miscoloured(colour: str, noun: str, instead: Answer) -> str:
    one = f"the {instead.text} one" if instead.confidence > UNSURE_BELOW else "the highlighted one"
    return f"I see no {colour} {noun}. Do you mean {one}?"


def pointed(name: str) -> str:
    opening = f"That looks like {one_of(name)}" if name else "Got it"
    return f"{opening}. What would you like to know about it?"


def one_of(name: str) -> str:
    return name if plural(name) == name else with_article(name)


def listed(counts: Mapping[str, int]) -> str:
    """Without numbers: a heap of oranges can have two boxes."""
    *most, last = (plural(name) if n > 1 else one_of(name) for name, n in counts.items())
    return f"{', '.join(most)} and {last}" if most else last


def i_see(things: str) -> str:
    return f"I can make out {things}, and have highlighted them. There may be more."


def compared(thing: str, more: str) -> str:
    return f"In the photo, {thing} looks {more}."


def quoted(phrase: str) -> str:
    return f"“{phrase}”"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def _bare(text: str) -> set[str]:
    return set(text.split()) - {"on", "in", "at"}


def answer(given: Answer, about: str = "", assumed: bool = False, offered: str = "") -> str:
    """`offered` is the answer that was offered for it, which a closer look can overturn."""
    said = given.text
    if given.source == "ocr":
        doubt = f"\n{UNSURE_READING}" * (given.confidence < MISREAD_BELOW)
        return (
            reads(said, ("I assume you mean " * assumed + about + ". It" * assumed) or "it") + doubt
        )
    if given.confidence < UNSURE_BELOW:
        named = [said]
        for text, _ in given.runners_up:  # "table" is no alternative to "on table"
            if not any(_bare(text) <= _bare(each) for each in named):
                named.append(text)
        others = " or ".join(named[1:3])
        said = f"I'm not sure. My best guess is {said}" + (
            f"; it could be {others}" if others else ""
        )
    if offered not in ("", given.text):
        said = f"on a closer look, {said}"
    is_as_printed = given.boxes and said == given.text and given.source in ("smolvlm", "receipt")
    if assumed:
        return f"I assume you mean {about}. {sentence(said)} If not, point at what you mean."
    return f"For {about}: {said}." if about else f"{said}." if is_as_printed else sentence(said)


def is_shown(answer: Answer | Candidate) -> bool:
    """Whether an answer from a coarse view is sure enough to stand beside a question."""
    return answer.confidence > SELDOM_OVERTURNED


def reading(candidate: Candidate, is_final: bool = True) -> str:
    if not (is_final or is_shown(candidate)):
        return candidate.name
    said = shorten(candidate.answer.replace("\n", " / "), LISTED_LENGTH, placeholder="…")
    return f"{candidate.name}: {'maybe ' * (candidate.confidence < UNSURE_BELOW)}{said}"


def readings(candidates: Sequence[Candidate], is_final: bool = True) -> str:
    return "\n".join(f"{each.number}. {sentence(reading(each, is_final))}" for each in candidates)


def ask(preliminary: str | None, asked: Candidate, candidates: Sequence[Candidate]) -> str:
    """Without a `preliminary` answer, it goes on from an earlier question."""
    what = "which one you mean" if asked.box else "which part you are asking about"
    opening = (
        f"My first guess is {' '.join((preliminary or '').split())}, but it depends on {what}."
    )
    question = f"Do you mean {asked.name}" if asked.box else f"Are you asking about {asked.name}"
    return (
        f"{opening if preliminary else 'That leaves these.'}\n"
        f"{readings(candidates, False)}\n{question} ({asked.number})?"
    )


def depends(candidates: Sequence[Candidate]) -> str:
    differ = len({each.answer for each in candidates}) > 1
    return "It depends on what you mean.\n" * differ + readings(candidates)


def shown(noun: str, place: str, count: int) -> str:
    if count > 1:
        return f"I have highlighted {count} of them. The clearest is {place}."
    return f"I have highlighted the {noun or 'thing'}, {place}."


def on_side(noun: str, sides: Sequence[str], anchor: str) -> str:
    if len(set(sides)) > 1:
        return f"There is more than one {noun}, on both sides{f' of {anchor}' * bool(anchor)}."
    return f"To the {sides[0]} of {anchor}." if anchor else f"On the {sides[0]}."


def first_guess(given: str) -> str:
    return f"First guess: {given}. Checking…"


def first_sight(subject: str) -> str:
    return f"At first sight: {subject}. Looking closely…"


def reads(words: str, bearer: str = "it") -> str:
    return f"{bearer[0].upper()}{bearer[1:]} says:" + ("\n" if "\n" in words else " ") + words


def without_list(reply: Reply) -> str:
    """The text for a client that shows the candidates in its own way."""
    return (
        reply.text.replace(f"\n{readings(reply.candidates, False)}\n", " ")
        if reply.asks
        else reply.text
    )

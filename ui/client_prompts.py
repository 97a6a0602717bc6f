"""What chat front ends and benchmark harnesses wrap around a person's words."""

import json
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from string import ascii_uppercase

from convqa import Reply

MAX_PROMPT = 8000  # characters that are parsed: far more than a chat takes as message and choices
MAX_TITLE = 60  # characters: what Open WebUI's sidebar shows

SENTENCE_END = re.compile(r"\n|(?<=[.?!:]) |, (?=(?:please )?answer )", re.I)
IMPERATIVE = re.compile(
    r"(?:(?:if|when) [^,]*, )?(?:(?:please|just|only|directly|try to) )*"
    r"(?:answer|respond|reply|(?:select|choose|pick|provide|give|output|return|write)"
    r"(?= .*\b(?:answer|option|choice)))\b",
    re.I,
)
ANSWER_FORM = re.compile(
    r"\b(?:(?:single|one|few)[ -]words?|phrases?|short|brief(?:ly)?|concise(?:ly)?|directly|only"
    r"|letter|options?|choices?|integer|single number|unanswerable|yes\W*(?:or\W*)?no)\b",
    re.I,
)
ANSWER_CUE = re.compile(r"(?:short |the best |the )?answer(?: is)?:", re.I)
YES_OR_NO = re.compile(r"\byes\W*(?:or\W*)?no\b", re.I)
OPTIONS_HEADING = re.compile(r"(?:there are several )?(?:options|choices): *$", re.I | re.M)
FIRST_OPTION = re.compile(r"(?:^|(?<=[Oo]ptions: )|(?<=[Cc]hoices: ))\(?A[.):] ", re.M)
# A hint or a list of words is of no use to the answerers, which take a question alone.
BACKGROUND = re.compile(r"^(?:Hint|Context|Reference OCR token):.*|<image(?: \d+)?>", re.M)
QUESTION_LABEL = re.compile(r"^Question:", re.M)
TASK_OUTPUT = re.compile(r'\{\s*"(\w+)": *(\[?)')


@dataclass(frozen=True)
class Prompt:
    """A person's message, and the form that the answer is to take."""

    text: str
    bare: bool = False  # the answer alone, with no hedge and no question back
    choices: tuple[str, ...] = ()
    lettered: bool = False
    abstention: str | None = None  # what to say where there is no answer

    def content(self, reply: Reply) -> str:
        if not self.bare:
            return reply.text
        if reply.answer is None:
            return self.abstention or reply.text
        return ascii_uppercase[self.choices.index(reply.answer)] if self.lettered else reply.answer


def parse_prompt(parts: Sequence[str]) -> Prompt:
    """From the text parts of one message."""
    parts = [text for part in parts if (text := _without_attachments(part).strip())]
    plain = " ".join(parts)
    if len(plain) > MAX_PROMPT:
        return Prompt(plain[:MAX_PROMPT])  # which the chat still refuses as too long
    text, options = _split_options("\n".join(parts).replace("\r\n", "\n"))
    asked = BACKGROUND.sub("", QUESTION_LABEL.split(text)[-1])
    question = " ".join(filterfalse(_is_instruction, _sentences(asked)))
    instructions = " ".join(filter(_is_instruction, _sentences(text)))
    if not question or not (options or instructions):
        return Prompt(plain)
    return Prompt(
        " ".join(question.split()),
        bare=True,
        choices=options or (("yes", "no") if YES_OR_NO.search(instructions) else ()),
        lettered=bool(options),
        abstention="Unanswerable" if "unanswerable" in instructions.lower() else None,
    )


def task_output(text: str) -> str | None:
    """The JSON that a background task of Open WebUI expects, if `text` is one.

    Such a task has no photo. A title is the first question; tags, follow-ups and the rest are empty.
    """
    task, found, history = text[:MAX_PROMPT].partition("<chat_history>")
    if not (task.startswith("### Task:") and found and (output := TASK_OUTPUT.search(task))):
        return None
    key, is_list = output.groups()
    if key != "title":
        return json.dumps({key: [] if is_list else ""})
    first = re.split(r"\nASSISTANT:|</chat_history>", history.partition("USER:")[2])[0]
    return json.dumps(
        {key: textwrap.shorten(parse_prompt([first]).text, MAX_TITLE, placeholder="…")}
    )


def _without_attachments(part: str) -> str:
    """Open WebUI lists a message's files ahead of it, for tools to fetch."""
    if part.lstrip().startswith("<attached_files>"):
        return part.split("</attached_files>", 1)[-1]
    return part


def _sentences(text: str) -> list[str]:
    return [each for piece in SENTENCE_END.split(text) if (each := piece.strip())]


def _is_instruction(sentence: str) -> bool:
    """Whether it says what form the answer is to take."""
    if ANSWER_CUE.fullmatch(sentence):
        return True
    demands = IMPERATIVE.match(sentence) and ANSWER_FORM.search(sentence)
    return bool(demands) and not sentence.endswith("?")


def _split_options(text: str) -> tuple[str, tuple[str, ...]]:
    """`text` without its lettered options, and those: one a line, or in a row after a heading."""
    if not (first := FIRST_OPTION.search(text)):
        return text, ()
    before, rest, options = text[: first.start()], text[first.end() :], []
    for letter in ascii_uppercase[1:]:
        label = rf"\(?{letter}[.):] "
        if not (mark := re.search(f"\n{label}", rest) or re.search(f",? {label}", rest)):
            break
        options.append(rest[: mark.start()])
        rest = rest[mark.end() :]
    last, _, after = rest.partition("\n")
    choices = tuple(option.strip() for option in (*options, last))
    if not options or not all(choices):
        return text, ()
    return f"{OPTIONS_HEADING.sub('', before)}\n{after}", choices

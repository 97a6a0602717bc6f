"""Descriptions, a sentence at a time. A sentence that the photo contradicts is left out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from convqa.answering.looks import presence
from convqa.answering.protocol import Answerer
from convqa.answering.receipts import is_receipt
from convqa.answering.text_answerer import find, notes
from convqa.answering.writer import Prompt, Writer
from convqa.dialogue import passages
from convqa.explain.lexicon import nouns
from convqa.geometry import Box
from convqa.photo import Photo
from convqa.scene.ocr import Ocr
from convqa.scene.text import Text

# Asked for a sentence or two, SmolVLM says "there are some objects". Its caption names the main things,
# so a description opens with that, and goes on as the detailed one would. A page's caption is invented.
DESCRIBE, OPENING = "Describe this image in detail.", "The image shows"
SHORT, FULL = 100, 450  # characters
LIST = "List them all in one sentence."
MOST_RECALLED = 2000  # characters of a description that the next part goes on from
MOST_NOTED = 300  # characters of the photo's text; with more, SmolVLM only copies it out
SPARE_TOKENS = 90  # to finish a sentence with, and for those that are left out
DENIED = 0.08  # the share of "yes" to "is there a …?" below which a thing is not there
HEADING_WORDS = 16
FEWEST_WORDS = 4  # less is a heading
REPEATED = 0.8  # the share of a sentence's words that an earlier one has
# What can only have been read: a quotation or a long number, and on a page a name within a sentence.
CLAIMS = re.compile(r'["“]([^"”]+)["”]|(\d[\d.,:/-]*\d)')
NAMES = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+(?: [A-Z][\w-]+)*")
MARKUP = re.compile(r"^[-\s]*(\d+\.\s)?(\*\*[^*]*\*\*:?)?\s*|[*#]")
LEANING = re.compile(r"(He|She|They|His|Her|Their|Its)\b")  # on a sentence that was left out
NEGATED = re.compile(r"\b(no|not|without)\b")


def _words(sentence: str) -> set[str]:
    return set(re.findall(r"\w+", sentence.lower()))


def _heading(text: Text) -> str:
    if is_receipt(text):  # its top line is as often a stamp or a note as the shop
        return f"This is a receipt, with {len(text.rows)} lines of text."
    words = " ".join(str(passages.title(text)).split()[:HEADING_WORDS])
    return f"This is a picture with text, headed “{words}”."


@dataclass(frozen=True)
class Describer:
    writer: Writer
    ocr: Ocr
    answerer: Answerer
    things: frozenset[str]  # nouns that the answerer can be asked about

    def describe(self, photo: Photo, frame: Box, fully: bool, after: str = "") -> Iterator[str]:
        """The text as it grows, without the words that it goes on `after`."""
        prompt, earlier, said = self._prompt(photo, frame), after[-MOST_RECALLED:].strip(), ""
        length = FULL if fully else SHORT
        is_page = bool(prompt.text and not earlier)
        if is_page:
            yield (said := _heading(self.ocr.text(photo).inside(frame)))
        elif not earlier:
            caption = self.writer.caption(photo, frame)
            if caption.endswith(".") and self.is_borne_out(photo, frame, caption):
                yield (earlier := (said := caption))
            if len(said) > length:
                return
        limit, start = length // 4 + SPARE_TOKENS, "" if earlier else OPENING
        written = self.writer.sentences(photo, prompt, DESCRIBE, limit, earlier, start)
        if is_page and not fully:  # past a false first sentence, the rest is invented too
            written = islice(written, 1)
        for sentence in self._checked(photo, frame, written, earlier):
            if not (said or earlier) and LEANING.match(sentence):
                continue
            if len(_words(sentence)) >= FEWEST_WORDS and sentence[0].isupper():
                yield (said := f"{said} {sentence}".strip())
            if len(said) > length:
                return

    def respond(self, photo: Photo, frame: Box, question: str) -> Iterator[str]:
        prompt, request = self._prompt(photo, frame, whole=True), f"{question} {LIST}"
        written = self.writer.sentences(photo, prompt, request, SPARE_TOKENS)
        return islice(self._checked(photo, frame, written, ""), 1)

    def is_borne_out(self, photo: Photo, frame: Box, sentence: str) -> bool:
        text = self.ocr.text(photo).inside(frame)
        return self._is_read(sentence, text, frame) and self._is_seen(photo, frame, sentence)

    def _prompt(self, photo: Photo, frame: Box, whole: bool = False) -> Prompt:
        text = self.ocr.text(photo).inside(frame)
        noted = notes(text) if text.fills(frame) else ""
        return Prompt(frame, noted if whole else noted[:MOST_NOTED], text.turns)

    def _checked(
        self, photo: Photo, frame: Box, sentences: Iterator[str], after: str
    ) -> Iterator[str]:
        earlier = [_words(each) for each in after.split(". ")]
        for written in sentences:
            words = _words(sentence := MARKUP.sub("", written).strip())
            is_new = all(len(words & each) < REPEATED * len(words) for each in earlier)
            if is_new and not sentence.endswith(":") and self.is_borne_out(photo, frame, sentence):
                earlier.append(words)
                yield sentence + ("" if sentence.rstrip('"”').endswith((".", "!", "?")) else ".")

    def _is_read(self, sentence: str, text: Text, frame: Box) -> bool:
        claims = ["".join(each) for each in CLAIMS.findall(sentence)]
        claims += NAMES.findall(sentence) if text.fills(frame) else []
        return all(find(claim, text)[0] for claim in claims)

    def _is_seen(self, photo: Photo, frame: Box, sentence: str) -> bool:
        stated = NEGATED.split(re.sub(r'["“][^"”]*["”]', "", sentence))[0]
        named = [noun for noun in dict.fromkeys(nouns(stated)) if noun in self.things]
        return all(yes >= DENIED for yes in presence(self.answerer, photo, frame, named).values())

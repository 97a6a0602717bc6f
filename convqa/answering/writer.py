"""Captions, descriptions and short answers, from SmolVLM. It loads on first need."""

import re
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from PIL import Image

from convqa.answers import Generation
from convqa.geometry import WHOLE, Box
from convqa.models.smolvlm import Past, SmolVlm
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Backend

CAPTION = ("Write a short caption for this image.", 32, "A")  # request, most tokens, opening
BRIEFLY, ANSWER_LIMIT = "\nGive a very brief answer.", 40
MOST_NOTED = 1500  # characters of a photo's text that go before a request
TILES = 2  # along the longer side
KEPT_TOKENS = 2400  # 80 kB each: two long receipts, or thirty plain photos
SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|No))(?<!^\d)[.!?][\"”]?(?=\s)|\n")


class Prompt(NamedTuple):
    """What SmolVLM is given before a request."""

    frame: Box = WHOLE
    text: str = ""  # that the OCR found there
    turns: int = 0  # that bring it upright
    is_tiled: bool = False


def _tiles(image: Image.Image) -> list[list[Image.Image]]:
    columns, rows = (ceil(TILES * side / max(image.size)) for side in image.size)
    width, height = image.width / columns, image.height / rows
    return [
        [
            image.crop((x * width, y * height, (x + 1) * width, (y + 1) * height))
            for x in range(columns)
        ]
        for y in range(rows)
    ]


class Writer:
    def __init__(self, backend: Backend) -> None:
        self._model = once(lambda: SmolVlm(backend))
        self._prompts = Cache[Past](KEPT_TOKENS, lambda past: min(past[0].shape[2], KEPT_TOKENS))

    def forget(self) -> None:
        self._prompts.clear()

    def caption(self, photo: Photo, frame: Box) -> str:
        text = ""
        for written in self._write(photo, Prompt(frame), *CAPTION):
            if (text := written.text).endswith("."):
                break
        return text

    def answer(self, photo: Photo, prompt: Prompt, question: str) -> Generation:
        *_, written = (
            Generation("", 0),
            *self._write(photo, prompt, question + BRIEFLY, ANSWER_LIMIT),
        )
        return written

    def sentences(
        self,
        photo: Photo,
        prompt: Prompt,
        request: str,
        limit: int,
        after: str = "",
        start: str = "",
    ) -> Iterator[str]:
        """Each whole sentence that follows `after`, the first beginning with `start`.

        One that `limit` tokens cut off is left out.
        """
        done, text, count = len(after), after, 0
        for written in self._write(photo, prompt, request, limit, after + start):
            text, count = written.text, count + 1
            if end := SENTENCE_END.search(text[done:]):
                sentence, done = text[done : done + end.end()].strip(), done + end.end()
                if sentence:
                    yield sentence
        if count < limit and (rest := text[done:].strip()):
            yield rest

    def _write(
        self, photo: Photo, prompt: Prompt, request: str, limit: int, opening: str = ""
    ) -> Iterator[Generation]:
        past = self._prompts.get((photo.sharp_key, prompt), lambda: self._attend(photo, prompt))
        return self._model().generate(past, request, limit, opening)

    def _attend(self, photo: Photo, prompt: Prompt) -> Past:
        model, sharp = self._model(), photo.sharp() if prompt.is_tiled else photo
        image = sharp.crop(prompt.frame).rotate(90 * prompt.turns, expand=True)
        can_tile = prompt.is_tiled and min(image.size) >= TILES
        tiles = [list(map(model.encode_image, row)) for row in _tiles(image)] if can_tile else []
        notes = prompt.text and f"Text in the image:\n{prompt.text[:MOST_NOTED]}\n\n"
        return model.attend(model.encode_image(image), tiles, notes)

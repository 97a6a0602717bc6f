"""Captions, descriptions and transcripts, from SmolVLM. It loads on first need."""

from collections.abc import Iterator
from dataclasses import replace

from convqa.answers import Generation
from convqa.geometry import Box
from convqa.models.smolvlm import SmolVlm
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Array, Backend

CAPTION = ("Write a short caption for this image.", 32, "A")  # request, most tokens, opening
DESCRIBE = ("Describe this image in one or two sentences.", 100)  # request, characters
DESCRIBE_FULLY = ("Describe this image in detail.", 500)
LIST = "List them all in one sentence."
MOST_RECALLED = 2000  # characters of a description that the next part goes on from
SPARE_TOKENS = 60  # to finish a sentence with
TRANSCRIPT_LIMIT, TRANSCRIPT_OPENING = 64, 'The text says "'
KEPT_FRAMES = 256  # 150 kB each


class Writer:
    def __init__(self, backend: Backend) -> None:
        self._model = once(lambda: SmolVlm(backend))
        self._frames = Cache[Array](KEPT_FRAMES)

    def forget(self) -> None:
        self._frames.clear()

    def caption(self, photo: Photo, frame: Box) -> str:
        text = ""
        for written in self._write(photo, frame, *CAPTION):
            if (text := written.text).endswith("."):
                break
        return text

    def describe(self, photo: Photo, frame: Box, fully: bool, after: str = "") -> Iterator[str]:
        """The text as it grows, without the words that it goes on `after`."""
        request, length = DESCRIBE_FULLY if fully else DESCRIBE
        return self._sentences(photo, frame, request, length, after[-MOST_RECALLED:].strip())

    def respond(self, photo: Photo, frame: Box, question: str) -> Iterator[str]:
        return self._sentences(photo, frame, f"{question} {LIST}", 0, "")

    def _sentences(
        self, photo: Photo, frame: Box, request: str, length: int, opening: str
    ) -> Iterator[str]:
        """It stops at the first end of a sentence past `length` characters."""
        for written in self._write(photo, frame, request, length // 4 + SPARE_TOKENS, opening):
            yield (text := written.text.removeprefix(opening).strip())
            if len(text) > length and text.endswith("."):
                return

    def transcribe(self, photo: Photo, frame: Box, request: str) -> Iterator[Generation]:
        """The words in the photo, as they come."""
        for written in self._write(photo, frame, request, TRANSCRIPT_LIMIT, TRANSCRIPT_OPENING):
            words, closed, _ = written.text.removeprefix(TRANSCRIPT_OPENING).partition('"')
            yield replace(written, text=words.strip().rstrip(".,"))
            if closed:
                return

    def _write(
        self, photo: Photo, frame: Box, request: str, limit: int, opening: str = ""
    ) -> Iterator[Generation]:
        seen = self._frames.get(
            (photo.key, frame), lambda: self._model().encode_image(photo.crop(frame))
        )
        return self._model().generate(seen, request, limit, opening)

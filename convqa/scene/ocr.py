"""Finding and reading the lines of a photo, with PP-OCR. It loads on first need."""

import numpy as np
from PIL import Image

from convqa.geometry import WHOLE, Box
from convqa.models.ppocr import PpOcr
from convqa.photo import Photo
from convqa.runtime.cache import Cache, once
from convqa.runtime.ops import Array
from convqa.scene.text import Line, Text

KEPT_PHOTOS = 64  # 100 kB each at most
MOST_LINES = 300  # a newspaper's page has more, and would hold a core for a minute
SAMPLE = 3  # of the longest lines, which are tried both ways up
PLAINLY_RIGHT = 0.95  # a score that text upside down does not reach
DOUBTFUL = 0.8  # below this score a line is tried other ways up
LEAST_SCORE, LEAST_FOR_ONE_SIGN = 0.6, 0.9  # fur and windows are often read as one character
TALL = 1.5  # height over width
SAME_ROW = 0.45  # of the lower line's height, between the middles of two lines


def _sides(quad: Array) -> tuple[float, float]:
    """Width and height. Corners go clockwise from the top left."""
    return float(np.linalg.norm(quad[1] - quad[0])), float(np.linalg.norm(quad[3] - quad[0]))


def _is_tall(quad: Array) -> bool:
    width, height = _sides(quad)
    return height > TALL * width


def _cut(image: Image.Image, quad: Array, turns: int = 0) -> Image.Image:
    quad = np.roll(quad, -turns, 0)
    width, height = (max(round(side), 1) for side in _sides(quad))
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    return image.transform((width, height), Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)


def _turned_back(quad: Array, size: tuple[int, int], turns: int) -> Box:
    x, y = (quad / size).T
    for _ in range(turns):
        x, y = 1 - y, x
    return Box(*map(float, (x.min(), y.min(), x.max(), y.max()))).clipped(WHOLE)


def _rows(quads: list[Array]) -> list[list[int]]:
    """From the top and then from the left, along the slant that most of the text has."""
    x, y = sum(quad[1] - quad[0] for quad in quads)  # type: ignore[misc]
    along, down = np.array([[x, y], [-y, x]]) / max(np.hypot(x, y), 1)
    middles = [quad.mean(0) @ down for quad in quads]
    spans = [((quad @ along).min(), (quad @ along).max()) for quad in quads]
    heights = [_sides(quad)[1] for quad in quads]

    def is_beside(a: int, b: int) -> bool:
        lower = min(heights[a], heights[b])
        overlap = min(spans[a][1], spans[b][1]) - max(spans[a][0], spans[b][0])
        return bool(abs(middles[a] - middles[b]) < SAME_ROW * lower and overlap < 2 * lower)

    rows: list[list[int]] = []
    for index in sorted(range(len(quads)), key=middles.__getitem__):
        if not rows or not is_beside(rows[-1][-1], index):
            rows.append([])
        rows[-1].append(index)
    return [sorted(row, key=spans.__getitem__) for row in rows]


class Ocr:
    def __init__(self) -> None:
        self._model = once(PpOcr)
        self._photos = Cache[Text](KEPT_PHOTOS)

    def forget(self) -> None:
        self._photos.clear()

    def text(self, photo: Photo) -> Text:
        return self._photos.get(photo.sharp_key, lambda: self._text(photo))

    def _text(self, photo: Photo) -> Text:
        image = photo.sharp().image
        quads = self._model().detect(image)
        if turns := self._turns(image, quads):
            image = image.rotate(90 * turns, expand=True)
            quads = self._model().detect(image)
        largest = sorted(quads, key=lambda quad: -np.prod(_sides(quad)))[:MOST_LINES]
        read = [(quad, *self._line(image, quad)) for quad in largest]
        read = [
            (quad, text, score)
            for quad, text, score in read
            if any(map(str.isalnum, text))
            and score > (LEAST_SCORE if len(text) > 1 else LEAST_FOR_ONE_SIGN)
        ]
        if not read:
            return Text()
        lines = []
        for row, indices in enumerate(_rows([quad for quad, _, _ in read])):
            for quad, text, score in (read[index] for index in indices):
                box, height = _turned_back(quad, image.size, turns), min(_sides(quad))
                lines.append(Line(text, box, score, row, height / max(image.size)))
        return Text(tuple(lines), turns, len(quads) - len(largest))

    def _turns(self, image: Image.Image, quads: list[Array]) -> int:
        """The lines' shapes tell upright from sideways, and reading a few tells which way up."""
        tall, wide = ([quad for quad in quads if _is_tall(quad) == kind] for kind in (True, False))
        is_sideways = sum(_sides(q)[1] for q in tall) > 2 * sum(_sides(q)[0] for q in wide)
        sample = sorted(tall if is_sideways else wide, key=lambda q: -max(_sides(q)))[:SAMPLE]
        scores = {0: LEAST_SCORE}
        for turns in (1, 3) if is_sideways else (0, 2):
            read = [self._model().recognise(_cut(image, quad, turns)) for quad in sample]
            scores[turns] = sum(s for text, s in read if len(text) > 2) / max(len(read), 1)
            if scores[turns] > PLAINLY_RIGHT:
                break
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] > DOUBTFUL else 0

    def _line(self, image: Image.Image, quad: Array) -> tuple[str, float]:
        best = "", 0.0
        for turns in (1, 3, 0) if _is_tall(quad) else (0, 2):
            read = self._model().recognise(_cut(image, quad, turns))
            if read[1] > best[1] and (turns == 0 or len(read[0]) > 1):
                best = read
            if best[1] > DOUBTFUL:
                break
        return best

"""Things to read: people's questions about text, and words drawn on signs and labels."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from convqa.language.request import Act, Context, Language
from convqa.training.data import Data, Split

PAINTS = (("white", "black"), ("darkgreen", "white"), ("gold", "black"), ("navy", "white"))


class Sign(NamedTuple):
    image: Image.Image
    question: str
    answers: tuple[str, ...]


def asked_signs(language: Language, data: Data, split: Split) -> Iterator[Sign]:
    for each in data.questions:
        if each.split == split and language.understand(each.question, Context())[0].act is Act.READ:
            yield Sign(data.image(each.photo), each.question, each.answers)


def drawn_signs(data: Data, photos: Sequence[int], words: Sequence[str]) -> Iterator[Sign]:
    """A word at a random place and size on each full-size photo."""
    rng = random.Random(0)
    words = [word for word in words if 4 <= len(word) <= 9 and word.isalpha()]
    for photo in [photo for photo in photos if words and photo not in data.small]:
        image = data.image(photo)
        word = rng.choice([str.upper, str.title])(rng.choice(words))
        draw = ImageDraw.Draw(image)
        font = ImageFont.load_default(image.width // rng.randint(10, 22))
        place = rng.uniform(0.3, 0.7) * image.width, rng.uniform(0.15, 0.85) * image.height
        x0, y0, x1, y1 = draw.textbbox(place, word, font, "mm")
        paper, ink = rng.choice(PAINTS)
        draw.rounded_rectangle((x0 - 16, y0 - 14, x1 + 16, y1 + 14), 6, paper, ink, 2)
        draw.text(place, word, ink, font, "mm")
        yield Sign(image, f"What does the {rng.choice(['sign', 'label'])} say?", (word,))

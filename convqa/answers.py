"""Short answers in one spelling, by the rules of the official VQA evaluation."""

import re
from dataclasses import dataclass

NUMBERS = {"none": "0"} | {
    word: str(number)
    for number, word in enumerate("zero one two three four five six seven eight nine ten".split())
}
ARTICLES = {"a", "an", "the"}


@dataclass(frozen=True)
class Generation:
    text: str
    probability: float  # of all its tokens, as the model that wrote it has it


def normalised(answer: str) -> str:
    """Lower case, digits for numbers, and no articles, apostrophes or loose punctuation."""
    text = re.sub(r"\s*'\s*|(?<=\d),\s?(?=\d{3})|\.(?!\s?\d)", "", answer.lower())
    text = re.sub(r"(?<=\d)\s*([:.])\s*(?=\d)", r"\1", text)  # BLIP writes "10 : 30"
    words = re.sub(r'[;/\[\]"{}()=+\\_\-><@`,?!]', " ", text).split()
    return " ".join(NUMBERS.get(word, word) for word in words if word not in ARTICLES)


def spelt(answer: str) -> str:
    """As people write it: BLIP's tokenizer leaves spaces around punctuation."""
    text = re.sub(r"\s*(['/-])\s*|(?<=\d)\s*([:.])\s*(?=\d)", r"\1\2", answer.lower())
    return " ".join(text.split())

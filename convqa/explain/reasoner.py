"""Answer reasoning (the paper's section 3.3). It is given words, never pixels."""

from dataclasses import dataclass
from math import log

from convqa.answers import Generation, spelt
from convqa.explain.telling import Telling
from convqa.models.t5 import T5

MAX_ANSWER = 10  # tokens


def prompt(question: str, telling: Telling) -> str:
    """A telling without words or without a caption gives the paper's other two forms."""
    parts = {"Words": " ".join(telling.words), "Caption": telling.caption, "Question": question}
    return " ".join(f"{name}: {text.lower()}" for name, text in parts.items() if text) + " Answer:"


@dataclass(frozen=True)
class Reasoner:
    model: T5

    def yes_logit(self, text: str) -> float:
        """The log odds of "yes" against "no"."""
        yes, no = self.model.first_probs(text, ("yes", "no")).tolist()
        return log((yes + 1e-30) / (no + 1e-30))

    def answer(self, text: str) -> Generation:
        written = self.model.generate(text, MAX_ANSWER)
        return Generation(spelt(written.text), written.probability)

"""How many there are of a question's thing, by the quick answerer alone.

It is asked in the question's own pass. Where it is plain, the detector need not run.
"""

from dataclasses import dataclass

from convqa.answering.protocol import Prediction
from convqa.language.words import plural

# Chosen on `train` and `dev`. They are so low because BLIP often counts only what stands out.
NONE_AT_ALL = 0.003  # 0.3% of the false premises that the full check catches fall below this
SEVERAL = 0.002  # and 3% of joined photos with two rivals below this
MOST = 7


def asking(noun: str) -> str:
    return f"how many {plural(noun)}?"


@dataclass(frozen=True)
class Census:
    look: Prediction

    @property
    def is_present(self) -> bool:
        return self.look.prob("0") < NONE_AT_ALL

    @property
    def is_lone(self) -> bool:
        several = sum(self.look.prob(str(number)) for number in range(2, MOST + 1))
        return self.look.prob("1") > 0.5 and several < SEVERAL

"""What a chat gives back. Boxes are (x0, y0, x1, y1) in pixels of the upright photo as given."""

from typing import Literal

from pydantic import BaseModel

Pixels = tuple[int, int, int, int]
Source = Literal["a-wcf", "decoder", "correction", "smolvlm", "ocr", "receipt", "detector"]
Side = Literal["region", "phrase"]  # γ6 is the weight of the first, and γ5 of the second
Reason = Literal[
    "small_talk",
    "not_understood",
    "not_english",
    "off_topic",
    "absent",  # the thing asked about is not in the photo
    "unreadable",  # there is no text, or the photo is too dark, blurred or blank
    "unsafe",  # health or safety hangs on the answer
    "unsure",  # the best guess has next to no chance
    "no_photo",
    "limit",
    "needs_more",  # it waits for a question, a click or other words
    "explanation",
    "working",  # a first guess or a sign of work, while the reply is being made
    "error",
]


class Candidate(BaseModel, frozen=True):
    """One way to read the question. Saying its `number` chooses it."""

    number: int
    name: str
    box: Pixels | None = None
    phrase: str | None = None
    answer: str
    confidence: float


class Step(BaseModel, frozen=True):
    """γ5 and γ6 at one step of a dialogue, and the answer that Eq 9 gave with them."""

    stage: Literal["asking", "updated", "settled", "unsettled"]
    gamma5: float
    gamma6: float
    answer: str


class Reply(BaseModel, frozen=True):
    kind: Literal["answer", "clarify", "notice"]
    text: str
    reason: Reason | None = None  # why a notice is not an answer
    answer: str | None = None  # preliminary under "clarify"
    confidence: float | None = None  # the calibrated chance that `answer` is right
    asks: Side | None = None
    box: Pixels | None = None
    boxes: tuple[Pixels, ...] = ()  # the evidence: each thing counted or listed, each line read
    phrase: str | None = None
    gamma5: float = 0.5
    gamma6: float = 0.5
    question: str | None = None  # as it was understood
    source: Source | None = None
    assumed: bool = False  # the stress point is the last one left, not one that was chosen
    runners_up: tuple[tuple[str, float], ...] = ()
    candidates: tuple[Candidate, ...] = ()
    attention: tuple[tuple[float, ...], ...] = ()  # α12, by rows, over `view`
    view: Pixels | None = None
    word_weights: tuple[tuple[str, float], ...] = ()  # β
    trace: tuple[Step, ...] = ()
    explains: bool = False  # the text is the explanation of the last answer


class Explanation(BaseModel, frozen=True):
    """What was told of the photo, and what the reasoner answers from that alone."""

    question: str
    words: tuple[str, ...]
    caption: str
    answer: str
    agrees: bool  # with the answer being explained; only then is this a reason for it
    reliable: bool  # it agrees, and the caption states the point; else it is a guess
    word_relevance: float
    sentence_relevance: float
    corrected: bool
    text: str

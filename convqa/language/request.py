"""What a message is taken to mean. `training/messages/README.md` defines each act by example."""

from enum import StrEnum, auto
from typing import NamedTuple, Protocol

from convqa.language.question import Question


class Act(StrEnum):
    QUESTION = auto()
    SHOW = auto()
    LIST = auto()
    READ = auto()
    VERDICT = auto()  # a judgement on which health or safety hangs
    DESCRIBE = auto()
    MORE = auto()
    WHY = auto()
    SURE = auto()
    CORRECT = auto()
    YES = auto()
    NO = auto()
    NUMBER = auto()
    PICK = auto()
    EXCLUDE = auto()
    OTHER = auto()
    ALL = auto()
    NONE = auto()
    SKIP = auto()
    REMARK = auto()
    GREETING = auto()
    THANKS = auto()
    BYE = auto()
    HELP = auto()
    OFF_TOPIC = auto()
    FOREIGN = auto()
    UNCLEAR = auto()


QUESTIONS = frozenset({Act.QUESTION, Act.SHOW, Act.LIST, Act.READ, Act.VERDICT})
REQUESTS = QUESTIONS | {Act.DESCRIBE, Act.MORE}
CHOICES = frozenset({Act.YES, Act.NO, Act.NUMBER, Act.PICK, Act.EXCLUDE, Act.OTHER})


class Request(NamedTuple):
    act: Act
    text: str = ""  # the question as it would stand alone, or a description, number or correction


class Context(NamedTuple):
    """The last question as it stands alone, and what the bot made of it."""

    question: str = ""
    answer: str = ""  # or one of the two below, while the bot is asking


ASKING_WHICH, ASKING_PHRASE = "which?", "phrase?"
DESCRIBED = "describe"  # stands for the question, where the answer is a description


class Language(Protocol):
    def understand(self, message: str, context: Context) -> list[Request]:
        """At least one request. A greeting or remark that comes with another is left out."""

    def parse(self, text: str) -> Question:
        """The mentions in a standalone question or a description."""

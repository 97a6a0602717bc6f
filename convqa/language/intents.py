"""What a message is: a question, one of the many ways to reply, or something else."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from convqa.answers import NUMBERS
from convqa.language.tagging import ORDINALS


class Act(Enum):
    QUESTION = auto()
    YES = auto()
    NO = auto()
    NUMBER = auto()  # "2", "the second"
    PICK = auto()  # "the one in red"
    EXCLUDE = auto()  # "not the left one"
    OTHER = auto()
    ALL = auto()
    NONE = auto()
    SKIP = auto()
    WHAT_ABOUT = auto()
    WHY = auto()
    CORRECT = auto()
    DESCRIBE = auto()
    READ = auto()
    GREETING = auto()
    THANKS = auto()
    HELP = auto()
    UNCLEAR = auto()


@dataclass(frozen=True)
class Intent:
    act: Act
    text: str = ""  # the question, description, number or correction


REQUESTS = (Act.QUESTION, Act.DESCRIBE, Act.READ, Act.WHAT_ABOUT)
YES = (
    r"y|ye[sa]*h?|ya|yah|yu+p|yep+|aye|sure|ok(ay)?|k|correct|exactly|indeed|absolutely|definitely|"
    r"certainly|of course|precisely|affirmative|true|bingo|uh huh|mhm|i do|i did|i am|it is|"
    r"you got it|spot on|i think so|go ahead|👍|✅|(that|this)( is| was)?( it| right| correct| the one"
    r"| one| him| her| what i meant?)|the highlighted one"
)
NO = (
    r"n|no+|nope?|na+h|nay|negative|wrong( one)?|incorrect|false|no way|uh uh|not really|not quite|"
    r"not at all|i do not( think so)?|i did not|it is not|👎|❌|(absolutely|definitely|of course) not|"
    r"((that|this|it) is )?(not (that|this|it|him|her|right|correct|the one|what i meant?)( one)?"
    r"|(the )?wrong( one)?)"
)
FILLER = r"please|pls|um+|uh+(?! (huh|uh))|hm+|oh|ah|well|sorry|^so|then|now|just|thanks|thank you"
PHOTO = r"((this|the|my) (photo|picture|image|scene|pic)|this|it)"
WHOLE = {
    Act.SKIP: r"skip( it| this| that)?|pass|(i )?(do not|dont) (know|care|mind)|dunno|idk|no idea|"
    r"(i am )?(not sure|unsure)|whatever|(either|any)( one| of them)?|whichever|never ?mind|"
    r"(it )?does not matter|cancel|stop|answer|(i )?cannot tell|you (choose|pick|decide)",
    Act.ALL: r"((and|what about|how about) )?(both|all|each|every ?one|everything)( one| ones)?"
    r"( of (them|those|these|the \w+)| \w+s| two| three| four)?|them (all|both)",
    Act.NONE: r"(none|neither)( one)?( of (them|those|these|the above))?|not any of (them|those)",
    Act.OTHER: r"((and|what about|how about) )*(the |an?)?(other|next|different)( \w+)?",
    Act.WHY: r"why( is that| so| do you (think|say) (so|that)| did you say (so|that))?|how come|"
    r"explain( that| it| why| yourself| your answer)?|how (do|did|can) you (know|tell)( that)?|"
    r"are you sure",
    Act.GREETING: r"(hi+|hello|hey|howdy|yo|greetings|good (morning|afternoon|evening|day))"
    r"( there| bot)?( how are you)?|how are you( doing| today)?",
    Act.THANKS: r"((ok|okay|great|cool|nice|perfect|awesome|many) )*(thanks?( you)?|thx|ty|cheers)"
    r"( a lot| so much| very much)?|great|cool|nice|perfect|awesome|(good ?)?bye|good job",
    Act.HELP: r"help( me)?|what can (you do|i ask( you)?)|how (does this|do you) work|(who|what) are you",
    Act.DESCRIBE: r"(can you |could you )?(describe|caption)\b.*|tell me (more )?about \w.*|"
    rf"what (do|can) you see( in {PHOTO}| here)?|what is in (this|the) (photo|picture|image)",
    Act.READ: r"(can you |could you )?(read|transcribe)\b.*|what (does|do) .+ (say|read)( on .+)?|"
    r"what (is|was) (written|printed)\b.*|what (is the |are the )?(text|words?|writing)\b.*",
}
QUESTION_START = (
    r"what|which|who|whose|whom|where|when|why|how|is|are|was|were|am|do|does|did|can|could|"
    r"will|would|should|has|have|had|may|might|tell me|name|count|identify"
)
CONTRACTIONS = {
    r"\bcan'?t\b": "cannot",
    r"\b(do|does|did|is|are)n'?t\b": r"\1 not",
    r"\b(that|it|what|who|where|he|she)'s\b|\b(that|what)s\b": r"\1\2 is",
    r"^its\b|(?<=actually )its\b|(?<=no )its\b": "it is",
    r"\bi'?m\b": "i am",
}
THING = r"(?:(?:that|this|it|he|she) (?:is|was)|(?:they|those|these) are)"
LEAD = r"(?:actually|but|i (?:meant?|want|was asking about|am asking about|am talking about))"


def _plain(message: str) -> str:
    text = " ".join(re.sub(r"[^\w\s'👍👎✅❌]", " ", message.lower()).split())
    for short, long in CONTRACTIONS.items():
        text = re.sub(short, long, text)
    return text


def _take(pattern: str, text: str) -> tuple[bool, str]:
    """Whether `text` opens with some of `pattern`, and what is left after as much of it as fits."""
    words = text.split()
    for length in range(min(len(words), 7), 0, -1):
        if re.fullmatch(pattern, " ".join(words[:length])):
            return True, _take(pattern, " ".join(words[length:]))[1]
    return False, text


def _whole(text: str, message: str) -> Intent | None:
    act = next((act for act, pattern in WHOLE.items() if re.fullmatch(pattern, text)), None)
    return act and Intent(act, message)


def _number(text: str) -> Intent | None:
    names = {**NUMBERS, **{word: str(i) for i, word in enumerate(ORDINALS, 1)}, "last": "-1"}
    found = re.fullmatch(
        rf"(?:the )?(?:(?:number|option|box|no) )?(\d{{1,4}}|{'|'.join(names)})(?:st|nd|rd|th)?( \w+)?",
        text,
    )
    if found is None or (found[2] and found[1] not in (*ORDINALS, "last") and found[2] != " one"):
        return None
    return Intent(Act.NUMBER, names.get(found[1], found[1]))


def interpret(message: str) -> Intent:
    text = _plain(message)
    if whole := _whole(text, message):
        return whole
    text = " ".join(re.sub(rf"\b({FILLER})\b", " ", text).split())
    if whole := _whole(text, message):
        return whole
    if correction := re.fullmatch(
        rf"(?:(?:no|nope|wrong|actually|but) )*{THING} (?:actually |really )?(?:not .+ {THING} )?"
        r"(?!the\b|not\b)(.+?)(?: not .+| actually)?",
        text,
    ):
        is_polarity = re.fullmatch(rf"(({YES}|{NO}) ?)+", text)
        if not is_polarity and not message.rstrip().endswith("?"):
            return Intent(Act.CORRECT, correction[1])
    said_no, rest = _take(NO, text)
    said_yes, rest = _take(YES, rest)
    if said_yes and (said_no or _take(NO, rest)[0]):
        return Intent(Act.UNCLEAR)
    if not rest:
        return Intent(Act.YES if said_yes else Act.NO if said_no else Act.UNCLEAR)
    return _beyond_polarity(re.sub(rf"^({LEAD} )+({THING} )?|^{THING} (?=the)", "", rest), message)


def _beyond_polarity(rest: str, message: str) -> Intent:
    if found := _whole(rest, message) or _number(rest):
        return found
    if about := re.fullmatch(r"(?:and )?(?:what|how) about (.+)|and ((?:the|that|this) .+)", rest):
        return Intent(Act.WHAT_ABOUT, about[1] or about[2])
    if re.match(r"(the )?(colou?r|kind|type|name|number|brand|breed|age|size) of ", rest):
        return Intent(Act.QUESTION, f"what is the {rest.removeprefix('the ')}")
    if refused := re.fullmatch(r"not (.+)", rest):
        return Intent(Act.EXCLUDE, refused[1])
    if re.match(rf"((and|in|on|at|of|to|from|for) )?({QUESTION_START})\b", rest):
        return Intent(Act.QUESTION, _without_opening(message))
    is_statement = not rest.startswith("the ") or re.search(r"(?<!that) (is|are|has) ", rest)
    if message.rstrip().endswith("?") and is_statement and len(rest.split()) > 2:
        return Intent(Act.QUESTION, message)
    if re.search(r"\b(what|which|how many)\b", rest) and not rest.startswith("the one"):
        return Intent(Act.QUESTION, message)
    return Intent(Act.PICK, rest)


def _without_opening(message: str) -> str:
    return re.sub(rf"^(\W*\b(and|ok|okay|no|yes|{FILLER})\b)*\W*", "", message, flags=re.IGNORECASE)


def split(message: str) -> list[Intent]:
    """The requests in one message: "Hi! What is it, and is it red?" holds two."""
    start = rf"(?=(?:{QUESTION_START})\b)"
    wh = r"(?=(?:what|where|who|why|how)\b|(?:is|are|does|do) (?:it|he|she|they|the|there|this)\b)"
    parts = re.split(
        rf"(?<=\?)\s*(?=\w)|(?<=[.!\n])\s*{start}|,? and {wh}", message, flags=re.IGNORECASE
    )
    greeting = r"^\W*(hi|hello|hey)\b\W*" + start
    found = [interpret(re.sub(greeting, "", part, flags=re.IGNORECASE).strip()) for part in parts]
    return [intent for intent in found if intent.act in REQUESTS] or [interpret(message)]

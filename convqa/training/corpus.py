"""An endless, seeded stream of messages to learn from: the written ones, and people's own."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from convqa.language.network import FUNCTION_WORDS
from convqa.language.request import ASKING_WHICH, QUESTIONS, REQUESTS, Act, Context, Request
from convqa.language.words import split, tidied
from convqa.training import messages as written
from convqa.training.augment import (
    Strangers,
    Swapper,
    careless,
    contracted,
    rewritten,
    with_remark,
    wrapped,
    wrapper_in,
)
from convqa.training.data import Data
from convqa.training.messages import ANY_QUESTION, Marked, Message
from convqa.training.paraphrase import Paraphraser

CLINC_ACTS = {
    Act.YES: "yes", Act.NO: "no", Act.SKIP: "maybe", Act.GREETING: "greeting", Act.BYE: "goodbye",
    Act.THANKS: "thank_you",
    Act.HELP: "what_can_i_ask_you who_made_you what_is_your_name are_you_a_bot how_old_are_you",
    # Only what could not be asked of a photo.
    Act.OFF_TOPIC: "transfer timer meaning_of_life find_phone pto_request improve_credit_score "
    "fun_fact flip_coin shopping_list_update restaurant_reservation freeze_account next_song "
    "restaurant_suggestion pay_bill travel_suggestion todo_list_update uber calculator roll_dice "
    "reminder_update make_call alarm schedule_meeting exchange_rate smart_home book_hotel text "
    "book_flight play_music tell_joke car_rental meal_suggestion international_visa",
}  # fmt: skip
# People's questions carry no act or rewrite. These tell where "a question, as typed" may be wrong.
OTHER_ACT = re.compile(
    r"\b(says?|said|writ\w+|text|words?|read\w*|letters?|numbers?|names?|title|spell\w*|printed|"
    r"website|price|cost|date|safe\w*|edible|eat|poison\w*|allerg\w*|describe|list|tell|else|"
    r"more|sure|ok|okay|thanks?)\b"
)
WHOLE_QUESTION = re.compile(
    r"(what|which|who|whose|where|why|how|is|are|was|were|does|do|did|has|have) (?!about)(\S+ ){2}"
)
REFERS = re.compile(r"\b(its?|they|them|their|those|these|ones?|other)\b")
EMPTY_IT = re.compile(
    r"\bit (an? )?(\w+ )?(rain|snow|sunny|cloudy|windy|overcast|day|night|dark out|morning|winter|"
    r"summer|indoors|outdoors|outside|inside)|\b(time|season|weather)\b.* it\b"
)
MIX = {
    "written": 56,
    "safety": 10,  # few, and the costliest to miss
    "made": 16,
    "asked": 5,
    "meant": 4,
    "dialogue": 6,
    "wrapped": 8,
    "two": 2,
    "chat": 3,
}
SWAPPED, STRANGE = 0.5, 0.3  # shares of words
WRAPPED, CARELESS = 0.15, 0.2  # of requests, of messages
CONTRACTED, UNPUNCTUATED = 0.25, 0.35  # of messages
ANY_WORDS = {Act.QUESTION, Act.SHOW, Act.LIST, Act.PICK, Act.EXCLUDE, Act.CORRECT}
UNSWAPPED = {Act.VERDICT, Act.OFF_TOPIC, Act.FOREIGN, Act.HELP}  # their nouns are what tells them


def _asked(text: str, context: Context | None = None) -> Message:
    text = tidied(text).lower()
    is_whole = WHOLE_QUESTION.match(f"{text} ") and not re.search(r"[,.?] ", text)
    refers = context is not None and _refers(text)
    return Message(
        context, text, (Request(Act.QUESTION, text.rstrip("? ")),), not is_whole or refers
    )


def _refers(text: str) -> bool:
    return REFERS.search(text) is not None and not EMPTY_IT.search(text)


class Corpus:
    def __init__(self, data: Data, seed: int) -> None:
        self._rng = random.Random(seed)
        self._swapper = Swapper(written.word_lists())
        self._paraphrase = Paraphraser(written.word_lists(), self._rng)
        own = written.messages("train")
        self._wrappers = [each for each in own if ANY_QUESTION in each.text]
        self._written = [each for each in own if ANY_QUESTION not in each.text]
        self._safety = written.messages("train", "safety")
        self._mentions = written.mentions("train")
        self._contexts = [each.context for each in own if each.context and each.context.question]
        others = data.rows("messages")
        texts = [q.question for q in data.questions if q.split == "train"]
        texts += [row["text"] for row in others if row["source"] == "commvqa"]
        self._asked = [_asked(text) for text in texts if not OTHER_ACT.search(text.lower())]
        self._plain = [each for each in self._asked if not each.is_partial]
        questions = [each for each in self._written if each.meaning[0].act is Act.QUESTION]
        # Asked plainly in its own context, a question takes nothing from it.
        self._meant = [_asked(each.meaning[0].text, each.context) for each in questions]
        self._meant = [each for each in self._meant if not each.is_partial]
        self._plain_meant = [each._replace(context=None) for each in self._meant]
        self._lead_ins = list(filter(None, map(wrapper_in, questions)))
        self._remarks = [each.text for each in self._written if each.meaning[0].act is Act.REMARK]
        meanings = (each.meaning[0].text for each in self._asked + questions)
        self._strangers = Strangers(meanings, OTHER_ACT)
        self._dialogues = [
            _asked(question, Context(*before))
            for row in data.rows("dialogues")
            if row["split"] == "train" and not row["photo"]
            for before, (question, _) in zip([(), *row["turns"]], row["turns"], strict=False)
            if not OTHER_ACT.search(question)
        ]
        acts = {label: act for act, labels in CLINC_ACTS.items() for label in labels.split()}
        self._chat = [
            Message(None, tidied(row["text"]), (Request(acts[row["label"]]),))
            for row in others
            if row["source"] == "clinc" and row["label"] in acts
        ]
        self._chat += _indirect([row for row in others if row["source"] == "circa"])

    def messages(self) -> Iterator[tuple[Message, str]]:
        """Each in a context, and with the word in it that is a slip, if one is."""
        rng = self._rng
        while True:
            (kind,) = rng.choices(list(MIX), list(MIX.values()))
            message = rewritten(self._drawn(kind), str.lower)
            message = message._replace(
                meaning=tuple(Request(a, t.replace("colour", "color")) for a, t in message.meaning)
            )
            if message.context is None:
                is_first = rng.random() < 0.3 or any(_refers(text) for _, text in message.meaning)
                context = self._context(may_ask=message.meaning[0].act is not Act.REMARK)
                message = message._replace(context=Context() if is_first else context)
            if rng.random() < CONTRACTED:
                message = contracted(message, rng)
            if rng.random() < UNPUNCTUATED:
                is_asked = message.meaning[0].act in QUESTIONS and rng.random() < 0.5
                text = message.text.rstrip("?!. ") + "?" * is_asked
                message = message._replace(text=text or message.text)
            yield careless(message, rng) if rng.random() < CARELESS else (message, "")

    def mentions(self) -> Iterator[Marked]:
        while True:
            swap = self._swapper.at_random(self._rng, SWAPPED)
            yield written.marked(swap(self._rng.choice(self._mentions)))

    def _drawn(self, kind: str) -> Message:
        rng = self._rng
        pools = {
            "asked": self._asked,
            "dialogue": self._dialogues,
            "chat": self._chat,
            "meant": self._meant,
        }
        if pools.get(kind):
            return rng.choice(pools[kind])
        if kind == "wrapped":
            return self._wrapped(self._strangers(self._question(), rng, STRANGE))
        while kind == "made":
            if made := self._paraphrase(self._question().meaning[0].text):
                made = self._strangers(made, rng, STRANGE)
                return self._wrapped(made) if rng.random() < WRAPPED else made
        if kind == "two":
            first, second = self._question(), self._question()
            link = rng.choice(["? ", "? ", " and ", ", and ", "? also ", "? and "])
            text = first.text.rstrip("?") + link + second.text
            return Message(None, text, first.meaning + second.meaning)
        message = rng.choice(self._safety if kind == "safety" else self._written)
        act = message.meaning[0].act
        if act not in UNSWAPPED:
            message = rewritten(message, self._swapper.at_random(rng, SWAPPED))
        if act in ANY_WORDS:
            message = self._strangers(message, rng, STRANGE)
        return self._wrapped(message) if act in REQUESTS and rng.random() < WRAPPED else message

    def _question(self) -> Message:
        return self._rng.choice(self._rng.choice([self._plain, self._plain_meant]) or self._meant)

    def _wrapped(self, message: Message) -> Message:
        """Only a message that stands alone gets words that name things: an "it" would mean them."""
        rng, (act, meant) = self._rng, message.meaning[0]
        is_whole = set(split(meant)) - set(FUNCTION_WORDS) <= set(split(message.text))
        is_alone = is_whole and len(split(message.text)) > 3 and not _refers(message.text)
        if act not in QUESTIONS or not is_alone or rng.random() < 0.3:
            return wrapped(message, rng.choice(self._wrappers))
        if rng.random() < 0.5:
            return with_remark(message, rng.choice(self._remarks), rng)
        return wrapped(message, rng.choice(self._lead_ins))

    def _context(self, may_ask: bool) -> Context:
        """A remark gets none in which the bot asks: there "ok" is a yes."""
        context = self._rng.choice(self._contexts)
        if not may_ask:
            return Context() if context.answer == ASKING_WHICH else context
        return context._replace(answer=ASKING_WHICH) if self._rng.random() < 0.15 else context


def _indirect(rows: list[dict[str, str]]) -> list[Message]:
    """Circa's indirect answers that mean the same after several questions, and so after ours."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        labels[tidied(row["text"]).lower().rstrip(".!")][row["label"]] += 1
    context = Context("what color is the cup", ASKING_WHICH)
    return [
        Message(context, text, (Request(Act(next(iter(counts)))),))
        for text, counts in labels.items()
        if len(counts) == 1 and counts.total() > 2
    ]

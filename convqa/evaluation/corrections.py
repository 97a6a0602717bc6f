"""Whether a correction is followed, holds for related questions, and leaves the others alone.

The corrections are made up, and need not be true: a person's word is taken either way.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from convqa.chat import Chat
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.explain.meaning import opposite, terms
from convqa.language.nouns import ANIMALS
from convqa.language.words import plural, with_article
from convqa.photo import open_photo
from convqa.reply import Reply

PHOTOS, SIGNS = 14, 5
UNRELATED = 3  # of people's questions about each photo
LEAST_AREA = 0.04  # of the thing that is corrected
COLOURS = ("purple", "dark green", "turquoise", "orange", "light blue", "maroon", "pink")
# For things that people boxed: a name that it is not, and a state that it can be in.
THINGS = {
    "cat": ("ferret", "asleep"), "dog": ("fox", "wet"), "horse": ("donkey", "asleep"),
    "cow": ("moose", "dirty"), "elephant": ("rhino", "wet"), "bear": ("badger", "awake"),
    "zebra": ("okapi", "asleep"), "giraffe": ("camel", "awake"), "bird": ("squirrel", "wet"),
    "bus": ("tram", "empty"), "truck": ("tractor", "parked"), "car": ("van", "moving"),
    "motorcycle": ("tricycle", "clean"), "airplane": ("helicopter", "moving"),
    "boat": ("submarine", "empty"), "train": ("lorry", "full"), "pizza": ("quiche", "cold"),
    "cake": ("loaf", "fake"), "laptop": ("typewriter", "off"), "tv": ("aquarium", "on"),
    "couch": ("hammock", "new"), "bed": ("trampoline", "clean"), "umbrella": ("tent", "closed"),
    "refrigerator": ("wardrobe", "open"), "toilet": ("fountain", "dirty"), "bench": ("crate", "wet"),
    "suitcase": ("accordion", "open"), "vase": ("lantern", "empty"), "clock": ("compass", "broken"),
}  # fmt: skip


class Case(NamedTuple):
    question: str
    right: str
    answers: tuple[str, ...]  # any of which shows that it was followed
    related: Mapping[str, str]  # questions, and what their answers must hold


def wordings() -> dict[tuple[str, str], list[str]]:
    """By split and kind."""
    found = defaultdict(list)
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            split, kind, message = line.split(" | ")
            found[split, kind].append(message)
    return dict(found)


def _case(kind: str, thing: str, given: str, rng: random.Random) -> Case:
    """`given` is the bot's own answer, which the correction must differ from."""
    (name, state), things = THINGS[thing], plural(thing)
    if kind == "name":
        related = {
            f"How many {plural(name)} are there?": "1",
            f"Is there {with_article(thing)}?": "no",
            f"Can you see {with_article(name)}?": "yes",
            "Describe this": name,
        }
        question = "What animal is this?" if thing in ANIMALS else f"Where is the {thing}?"
        return Case(question, name, (name,), related)
    if kind == "colour":
        colour = rng.choice([each for each in COLOURS if not terms(each) & terms(given)])
        related = {
            f"Is the {thing} {colour}?": "yes",
            f"is it {'yellow' if 'yellow' not in given else 'black'}?": "no",
            f"remind me what colour the {thing} is": colour,
        }
        return Case(f"What color is the {thing}?", colour, (colour,), related)
    if kind == "count":
        count = (int(given) if given.isdecimal() else 1) + rng.randint(2, 5)
        related = {
            f"count the {things}": str(count),
            f"Are there {count} {things}?": "yes",
            f"Are there more than {count} {things}?": "no",
        }
        return Case(f"How many {things} are there?", str(count), (str(count),), related)
    right = opposite(state) if given == "yes" else state
    related = {
        f"Is the {thing} {opposite(right)}?": "no",
        f"Is the {thing} {opposite(right)} or {right}?": right,
        f"would you say the {thing} is {right}?": "yes",
    }
    return Case(
        f"Is the {thing} {state}?", right, (right, "yes" if right == state else "no"), related
    )


def _said(chat: Chat, message: str) -> Reply:
    """If the bot asks which is meant, it is the one that it suggests."""
    reply = chat.say(message)
    return chat.say("yes") if reply.kind == "clarify" else reply


def _holds(reply: Reply, *answers: str) -> bool:
    said = (reply.answer or "").lower() if reply.kind == "answer" else ""
    return any(re.search(rf"(?<!not )\b{re.escape(each.lower())}\b", said) for each in answers)


def _play(chat: Chat, case: Case, message: str, kind: str, scene: object, tally: Tally) -> None:
    is_followed = _holds(reply := chat.say(message), *case.answers) and reply.source == "correction"
    related = [_holds(_said(chat, question), answer) for question, answer in case.related.items()]
    for name in ("", f", {kind}"):
        tally.add(f"followed{name}", scene, is_followed)
        tally.add(f"followed by related questions{name}", scene, *related)


def _of_a_thing(
    trial: Trial, photo: int, thing: str, messages: Mapping[str, Iterator[str]], tally: Tally
) -> None:
    """The other questions are asked as in a chat that differs only in lacking the correction."""
    opened, rng = open_photo(trial.data.path(photo)), random.Random(photo)

    def others(chat: Chat) -> list[str | None]:
        answers, turns = [], len(chat.history)
        for question in unrelated:
            answers.append(chat.say(question).answer)
            del chat.history[turns:]
        return answers

    about = terms(thing) | ({"animal"} if thing in ANIMALS else set())
    unrelated = [
        each.question
        for each in trial.data.asked(trial.split)[photo]
        if not about & terms(f"{each.question} {' '.join(each.answers)}")
        and not re.search(
            r"\b(it|its|this|that|they|these|he|she|his|her)\b", each.question.lower()
        )
    ][:UNRELATED]
    for kind in ("name", "colour", "count", "state"):
        chat = trial.bot.chat(opened)
        given = _said(chat, _case(kind, thing, "", rng).question).answer or ""
        case, is_unasked = _case(kind, thing, given, rng), rng.random() < 1 / 3
        if is_unasked:
            chat = trial.bot.chat(opened)
            chat.say("Is this indoors?")
        # The same thing's other properties are unrelated too.
        other = (
            f"How many {plural(thing)} are there?"
            if kind == "colour"
            else f"What color is the {thing}?"
        )
        unrelated.append(other)
        before, turns = others(chat), len(chat.history)
        message = next(messages[kind + "!" * is_unasked]).format(
            thing=thing,
            things=plural(thing),
            right=case.right,
            a_right=with_article(case.right),
            wrong=given,
        )
        _play(chat, case, message, kind, photo, tally)
        del chat.history[turns + 1 :]
        tally.add(
            "unrelated answers unchanged",
            photo,
            *(a == b for a, b in zip(before, others(chat), strict=True)),
        )
        unrelated.pop()


def _of_a_sign(trial: Trial, picture: str, messages: Iterator[str], tally: Tally) -> bool:
    """One letter of the longest word is changed. False if there is no word to change."""
    chat = trial.bot.chat(trial.data.picture(picture))
    read = _said(chat, "What does the text say?").answer or ""
    if not (words := re.findall(r"\b[A-Za-z]{5,}\b", read)):
        return False
    wrong = max(words, key=len)
    right = wrong[:2] + ("a" if wrong[2].lower() == "o" else "o") + wrong[3:]
    right = right.upper() if wrong.isupper() else right
    case = Case("", right, (right,), {"Read it again": right, "What is written here?": right})
    _play(chat, case, next(messages).format(right=right, wrong=wrong), "text", picture, tally)
    return True


def corrections(trial: Trial) -> Figures:
    data, tally, split = trial.data, Tally(), "test" if trial.split == "test" else "dev"
    messages = {kind: cycle(each) for (own, kind), each in wordings().items() if own == split}
    lone = (
        (photo, thing)
        for photo in data.asked(trial.split)
        if photo not in data.small
        for thing in [_lone_thing(trial, photo)]
        if thing
    )
    for (photo, thing), _ in zip(
        lone, tqdm(range(PHOTOS), "corrections", mininterval=10), strict=False
    ):
        _of_a_thing(trial, photo, thing, messages, tally)
    rows = (
        row for row in data.rows("everyday") if (row["set"], row["split"]) == ("signs", trial.split)
    )
    done = 0
    for picture in dict.fromkeys(row["picture"] for row in rows):
        if (done := done + _of_a_sign(trial, picture, messages["text"], tally)) == SIGNS:
            break
    return tally.figures()


def _lone_thing(trial: Trial, photo: int) -> str:
    """The largest thing that is the only one of its kind."""
    boxes = trial.data.boxes(photo)
    areas = {
        name: boxes[name][0].area for name in boxes if name in THINGS and len(boxes[name]) == 1
    }
    return max(
        (name for name in areas if areas[name] > LEAST_AREA), key=areas.__getitem__, default=""
    )

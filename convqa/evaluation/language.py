"""Understanding, on voices that training has not seen: alone, and by the answers that it leads to."""

import random
from collections.abc import Sequence

from tqdm import tqdm

from convqa.answers import normalised
from convqa.chat import Chat
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.language.question import from_roles
from convqa.language.request import Act, Context, Request
from convqa.language.words import WORD, joined, split, tidied
from convqa.training import messages
from convqa.training.fit_awcf import named


def _bare(requests: Sequence[Request]) -> list[tuple[Act, str]]:
    return [(act, normalised(text.replace("colour", "color"))) for act, text in requests]


def language(trial: Trial) -> Figures:
    model, found = trial.bot.language, Tally()
    for index, each in enumerate(messages.messages(trial.split)):
        got, act = model.understand(each.text, each.context or Context()), each.meaning[0].act
        found.add("act", index, got[0].act is act)
        found.add("act and words", index, _bare(got) == _bare(each.meaning))
        if act is Act.REMARK:
            found.add("a remark is taken as one", index, got[0].act is act)
        name = "foreign is noticed" if act is Act.FOREIGN else "English is called foreign"
        found.add(name, each.text, got[0].act is Act.FOREIGN)
    for index, (words, roles, looks) in enumerate(map(messages.marked, messages.mentions("dev"))):
        if len(WORD.findall(text := joined(words))) == len(words):
            wanted, parsed = from_roles(text, roles, looks), model.parse(text)
            found.add("mentions (`dev`): the thing", index, parsed.noun == wanted.noun)
            found.add("mentions (`dev`): all", index, parsed.subject == wanted.subject)
    for question in (q for q in trial.data.questions if q.split == trial.split):
        act, text = model.understand(tidied(question.question), Context())[0]
        found.add("English is called foreign", question.question, act is Act.FOREIGN)
        found.add(
            "real questions with two phrases", question.photo, bool(model.parse(text).phrases)
        )
    return found.figures()


def wordings(trial: Trial) -> Figures:
    """Each is asked of a photo that holds the thing named, beside its plain form. Only those whose
    plain form gets an answer count: two refusals would agree for nothing."""
    rng, found = random.Random(0), Tally()
    boxes = {
        p: trial.data.boxes(p) for p in trial.data.asked(trial.split) if p not in trial.data.small
    }
    asked = [each for each in messages.messages(trial.split) if _is_playable(each)]
    for index, (context, text, ((_, plain),), _) in enumerate(
        tqdm(asked, "wordings", mininterval=10)
    ):
        before = context.question if context else ""
        fitting = [photo for photo in boxes if named(f"{before} {plain}", boxes[photo])]
        chat = trial.bot.chat(trial.data.path(rng.choice(fitting[:3] or list(boxes)[:3])))
        if before and chat.say(before).kind == "clarify":
            chat.say("1")
        if (wanted := _answer(chat, plain)) is not None:
            found.add("follow-up" if before else "reworded", index, _answer(chat, text) == wanted)
    return found.figures()


def _is_playable(message: messages.Message) -> bool:
    """One question, which takes no word from a written answer that the photo may not give."""
    question, answer = message.context or Context()
    borrowed = set(split(answer.lower())) - set(split(f"{question} {message.text}".lower()))
    return (
        [act for act, _ in message.meaning] == [Act.QUESTION]
        and not borrowed & set(split(message.meaning[0].text))
        and question != "describe"
    )


def _answer(chat: Chat, message: str) -> str | None:
    turns, answer = len(chat.history), chat.say(message).answer
    del chat.history[turns:]
    return answer and normalised(answer)

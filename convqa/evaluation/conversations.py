"""Whole conversations: people's dialogues about a photo, and model-written ones."""

import json
import re
from importlib.resources import files
from typing import Any

from tqdm import tqdm

from convqa.answers import normalised
from convqa.chat import Chat
from convqa.dialogue import places
from convqa.evaluation.trial import Figures, Tally, Trial
from convqa.geometry import Box
from convqa.photo import open_photo
from convqa.reply import Reply

REFUSAL = re.compile(r"\b(no|not|none|nothing|cannot|unanswerable|sorry)\b|n't\b", re.IGNORECASE)
ABOUT_THE_PHOTO = (None, "absent")  # reasons under which a question has been taken up


def people(trial: Trial) -> Figures:
    """Under a question back the first guess is scored, and the person goes on to their next."""
    found = Tally()
    rows = [r for r in trial.data.rows("dialogues") if r["photo"] and r["split"] == trial.split]
    for row in tqdm(rows, "people", mininterval=10):
        chat = trial.bot.chat(trial.data.path(photo := row["photo"]))
        for question, answer in row["turns"]:
            reply = chat.say(question)
            found.add("taken up", photo, reply.reason in ABOUT_THE_PHOTO)
            found.add("of which the thing is called absent", photo, reply.reason == "absent")
            if (said := normalised(answer).partition(" ")[0]) in ("yes", "no"):
                found.add("yes or no agrees", photo, reply.answer == said)
    return found.figures()


def _is_right(turn: dict[str, Any], reply: Reply, size: tuple[int, int]) -> bool:
    if turn["want"] == "chat":
        return reply.reason == "small_talk"
    if turn["want"] == "decline":
        return reply.kind == "notice" and reply.reason != "not_understood"
    if reply.kind != "answer":
        return False
    if "at" in turn:
        boxes = filter(None, [reply.box, *reply.boxes])
        x, y = turn["at"]
        return any(Box(*box).contains(x * size[0], y * size[1]) for box in boxes)
    return any(f" {normalised(a)} " in f" {normalised(reply.answer or '')} " for a in turn["any"])


def _played(chat: Chat, turn: dict[str, Any], size: tuple[int, int]) -> Reply:
    if "point" in turn:
        return chat.point(turn["point"][0] * size[0], turn["point"][1] * size[1])
    reply = chat.say(turn["say"])
    return chat.say(turn["if_asked"]) if reply.asks and "if_asked" in turn else reply


def _rows(trial: Trial) -> list[dict[str, Any]]:
    """The data's own are for reporting only. `dev` has the project's, which are model-written too."""
    rows = trial.data.rows("conversations")
    if trial.split != "test":
        lines = files("convqa.evaluation").joinpath("dev_conversations.jsonl").read_bytes()
        rows = [
            r
            for r in map(json.loads, lines.splitlines())
            if trial.data.picture(r["picture"]).exists()
        ]
    return rows


def conversations(trial: Trial) -> Figures:
    found = Tally()
    for index, row in enumerate(tqdm(_rows(trial), "conversations", mininterval=10)):
        chat = trial.bot.chat(trial.data.picture(row["picture"]))
        assert chat.photo is not None
        for turn in row["turns"]:
            reply = _played(chat, turn, chat.photo.size)
            if turn["want"] != "any":
                for name in (turn["skill"], "all"):
                    found.add(name, index, _is_right(turn, reply, chat.photo.size))
    return found.figures()


def stock_conversations(trial: Trial) -> Figures:
    """Stock SmolVLM with the history. It cannot ask or highlight, so it is given `if_asked` with
    the question and a click in words. It declines if it says no, and any reply serves as small talk."""
    from convqa.evaluation.peers import stock_smolvlm_chat  # imports transformers

    if not (rows := _rows(trial)):
        return {}
    found, start = Tally(), stock_smolvlm_chat()
    for index, row in enumerate(tqdm(rows, "stock conversations", mininterval=10)):
        say, click = start(open_photo(trial.data.picture(row["picture"])).image), ""
        for turn in row["turns"]:
            if "point" in turn:
                click = f"(I point {places.where(Box(*turn['point'] * 2))} of the picture.) "
                continue
            said, click = say(f"{click}{turn['say']} {turn.get('if_asked', '')}".strip()), ""
            reply = Reply(kind="answer", text=said, answer=said)
            if turn["want"] == "chat" or (turn["want"] == "decline" and REFUSAL.search(said)):
                reply = Reply(kind="notice", text=said, reason="small_talk")
            if turn["want"] != "any":
                for name in (turn["skill"], "all"):
                    found.add(name, index, _is_right(turn, reply, (1, 1)))
    return found.figures()

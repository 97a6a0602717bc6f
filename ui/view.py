"""What the page shows of a chat, as plain data. The browser draws it, and writes text as text."""

import base64
import io
from typing import Any

from convqa import Chat, Reply
from convqa.dialogue import wording
from convqa.photo import Photo

from .visit import Visit

Data = dict[str, Any]
SHOWN_SIDE = 1280
PASSING = ("explanation", "small_talk")  # notices that leave the last answer under discussion
DRAWN = {
    "box",
    "boxes",
    "attention",
    "view",
    "word_weights",
    "confidence",
    "gamma5",
    "gamma6",
    "trace",
}


def picture(photo: Photo) -> Data:
    """The photo as the models see it, so upright and in a format that every browser shows."""
    image, content = photo.image.copy(), io.BytesIO()
    image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    image.save(content, "JPEG", quality=88)
    url = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
    return {"url": url, "size": photo.size}


def view(visit: Visit) -> Data:
    chat = visit.chat
    turns = [(each.action, each.reply) for each in chat.history]
    turns += [visit.refused] if visit.refused else []
    return {
        "greeting": wording.NEW_PHOTO,
        "turns": [_turn(action, reply) for action, reply in turns],
        "refused": visit.refused is not None,
        "offer": _offer(chat, *turns[-1]) if turns else "start",
        "current": _drawn(reply) | _evidence(chat) if (reply := _current(chat)) else None,
    }


def _turn(action: Data, reply: Reply) -> Data:
    turn: Data = {key: action[key] for key in ("point", "correct") if key in action}
    turn |= {
        "say": action.get("say", action.get("answer")),
        "kind": reply.kind,
        "text": wording.without_list(reply),
    }
    if reply.asks == "phrase" and reply.question and reply.phrase:
        turn["marked"] = reply.question.partition(reply.phrase)
    return turn


def _current(chat: Chat) -> Reply | None:
    """The reply that the photo's marks and the weights belong to."""
    replies = (each.reply for each in reversed(chat.history))
    if chat.is_asking:
        return next((reply for reply in replies if reply.asks), None)
    return next((reply for reply in replies if reply.reason not in PASSING), None)


def _evidence(chat: Chat) -> Data:
    """What the reply to "Why?" highlights, for as long as it is the latest."""
    last = chat.history[-1].reply
    return {"boxes": last.boxes} if last.explains and last.boxes else {}


def _offer(chat: Chat, action: Data, last: Reply) -> str | None:
    """Which buttons follow the last reply."""
    if chat.is_asking:
        return "choose"
    if last.reason == "error":
        return "retry"
    if last.explains or "correct" in action:
        return "correct" if chat.history and chat.history[-1].memory.is_last_fresh else None
    has_one_answer = last.kind == "answer" and not last.candidates
    return "why" if has_one_answer and last.confidence is not None else None


def _drawn(reply: Reply) -> Data:
    candidates = [
        each.model_dump(include={"number", "name", "box"})
        | {
            # Buttons are narrow.
            "label": wording.reading(each, not reply.asks).removeprefix("the "),
            "chosen": each.box == reply.box if each.box else each.phrase == reply.phrase,
        }
        for each in reply.candidates
    ]
    return reply.model_dump(include=DRAWN) | {"candidates": candidates}

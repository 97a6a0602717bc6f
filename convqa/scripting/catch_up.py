"""Playing again only those earlier lines of a chat that its next line depends on.

A chat falls into episodes: a request that stands alone, and the lines that lean on it. What outlasts
an episode is the thing that it chose, and its corrections. Language alone tells which is which.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from convqa.chat import MAX_MESSAGE, Chat
from convqa.errors import InputError
from convqa.language import nouns
from convqa.language.question import Mention
from convqa.language.request import (
    ASKING_WHICH,
    CHOICES,
    REQUESTS,
    Act,
    Context,
    Language,
)
from convqa.language.words import split, tidied
from convqa.scripting.commands import typed

WHOLE_UP_TO = 4  # lines; so short a chat is played as it stands
RECENT = 2  # lines that are always played: the last question, and a reply to its question back


class _Line(NamedTuple):
    text: str
    opens: bool = False  # an episode
    chooses: bool = False
    corrects: bool = False
    is_chat: bool = False  # it changes nothing
    subject: Mention | None = None


def _classified(language: Language, text: str, context: Context) -> tuple[_Line, Context]:
    if text.lstrip().startswith("/"):
        points = text.lstrip().lower().startswith("/point")
        return _Line(text, chooses=points, corrects=not points), context
    if len(text) > MAX_MESSAGE:
        return _Line(text, is_chat=True), context
    act, said = language.understand(tidied(text), context)[-1]
    if act not in REQUESTS:
        corrects, chooses = act is Act.CORRECT, act in CHOICES
        is_chat = not (corrects or chooses or act in (Act.ALL, Act.NONE, Act.SKIP))
        return _Line(text, False, chooses, corrects, is_chat), context
    subject = language.parse(said).subject
    borrows = set(split(said.lower())) & set(split(context.question.lower())) - set(
        split(text.lower())
    )
    leans = borrows - {"?"} or act is Act.MORE or (subject and subject.pronoun)
    chooses = subject is not None and subject.is_modified
    return _Line(text, not leans, chooses, subject=subject), Context(
        said, ASKING_WHICH if subject else "yes"
    )


def _may_mean(subject: Mention, other: Mention | None) -> bool:
    if other is None or (subject.pronoun and not subject.noun):
        return True
    return nouns.is_same(subject.noun, other.noun) is not False


def needed(language: Language, earlier: Sequence[str], line: str) -> list[str]:
    texts: list[str] = []
    for text in earlier:
        texts = texts[:-1] if text.strip().lower() == "/undo" else [*texts, text]
    episodes, context = [list[tuple[int, _Line]]()], Context()
    for index, text in enumerate([*texts, line]):
        each, context = _classified(language, text, context)
        if each.opens:
            episodes.append([])
        if not each.is_chat:
            episodes[-1].append((index, each))
    *past, current = episodes
    played = [index for episode in episodes for index, _ in episode if index < len(texts)]
    keep = set(played[-RECENT:]) | _bones(current)
    wanted = [each.subject for _, each in current if each.subject]
    for episode in reversed(past):
        subject = next((each.subject for _, each in episode), None)
        meant = [each for each in wanted if _may_mean(each, subject)]
        if any(each.corrects or (each.chooses and meant) for _, each in episode):
            keep |= _bones(episode)
            wanted = [each for each in wanted if each not in meant or subject is None]
    return [text for index, text in enumerate(texts) if index in keep]


def _bones(episode: Sequence[tuple[int, _Line]]) -> set[int]:
    """Its first line, and each choice or correction with the line before it."""
    kept = {index for index, _ in episode[:1]}
    for (before, _), (index, each) in pairwise(episode):
        if each.chooses or each.corrects:
            kept |= {before, index}
    return kept


def catch_up(chat: Chat, earlier: Sequence[str], line: str) -> Iterator[None]:
    """It pauses after each line played, so that it can be stopped."""
    if chat.photo and len(earlier) > WHOLE_UP_TO:
        earlier = needed(chat.dialogue.language, earlier, line)
    for each in earlier:
        with suppress(InputError):  # it was refused when it was sent, and changed nothing
            list(typed(chat, each))
        yield

"""The trained heads over the encoder's states: a pointer-generator, and taggers.

The pointer-generator writes a meaning as `<act> words <act> words <end>`. Each word is copied from
the message or its context, or is a function word, so it cannot invent a thing.
Shapes: B messages, N words of a message and its context, V symbols, D width.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn

from convqa.language.question import Role
from convqa.language.request import Act, Context
from convqa.language.words import split
from convqa.models.minilm import WIDTH

END, AS_TYPED, COPIED = "<end>", "<as typed>", "<copied>"
ACTS = {f"<{act}>": act for act in Act}
FUNCTION_WORDS = Path(__file__).with_name("function_words.txt").read_text("utf-8").split()
SYMBOLS = (END, AS_TYPED, COPIED, *ACTS, *FUNCTION_WORDS)
HIDDEN = 256
CONTEXT_WORDS = 24  # of the last question, and of its answer
PADDING = -1


def context_words(context: Context) -> list[str]:
    question, answer = split(context.question.rstrip("?")), split(context.answer)
    return [*question[:CONTEXT_WORDS], ">", *answer[:CONTEXT_WORDS]] if question else []


def vocabulary(words: Sequence[str]) -> dict[str, int]:
    """What can be written: the symbols, then each other word at V + its first place."""
    known = {symbol: index for index, symbol in enumerate(SYMBOLS)}
    for place, word in enumerate(words, len(SYMBOLS)):
        known.setdefault(word.lower(), place)
    return known


class Source(NamedTuple):
    values: Tensor  # (B, N, D)
    keys: Tensor  # (B, N, D)
    ids: Tensor  # (B, N): each word in its `vocabulary`, or PADDING


class State(NamedTuple):
    hidden: Tensor  # (B, D)
    cursor: Tensor  # (B, N): where the last word copied stands
    coverage: Tensor  # (B, N): how often each word has been copied


def _advanced(cursor: Tensor) -> Tensor:
    return F.pad(cursor, (1, -1))


class Heads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.roles = nn.Linear(WIDTH, len(Role))
        self.looks = nn.Linear(WIDTH, 1)
        self.slip = nn.Linear(WIDTH, 1)
        self.begin = nn.Linear(WIDTH, HIDDEN)
        self.source = nn.Linear(WIDTH, 2 * HIDDEN)
        self.symbols = nn.Embedding(len(SYMBOLS), HIDDEN)
        self.cell = nn.GRUCell(3 * HIDDEN, HIDDEN)
        self.query = nn.Linear(HIDDEN, HIDDEN + 2)
        self.generate = nn.Sequential(
            nn.Linear(2 * HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, len(SYMBOLS))
        )

    def start(self, summary: Tensor, words: Tensor, ids: Tensor) -> tuple[Source, State]:
        values, keys = self.source(words).chunk(2, -1)
        nowhere = torch.zeros(ids.shape)
        return Source(values, keys, ids), State(self.begin(summary).tanh(), nowhere, nowhere)

    def logits(self, source: Source, state: State) -> tuple[Tensor, Tensor]:
        """(B, V) for generating each symbol and (B, N) for copying each word, in one softmax."""
        query, onward, spent = self.query(state.hidden).split([HIDDEN, 1, 1], -1)
        copy = (source.keys * query[:, None]).sum(-1) * HIDDEN**-0.5
        copy = copy + 4 * (onward * _advanced(state.cursor) - spent * state.coverage.clamp(max=1))
        copy = copy.masked_fill(source.ids == PADDING, -1e4)
        attended = (copy.softmax(-1)[:, None] @ source.values)[:, 0]
        return self.generate(torch.cat([state.hidden, attended], -1)), copy

    def after(self, source: Source, state: State, copy: Tensor, written: Tensor) -> State:
        """The state once `written` (B,) is out. A word that the source lacks leaves the cursor."""
        matches = source.ids == written[:, None]
        found = copy.masked_fill(~matches, -1e4).softmax(-1) * matches
        cursor = torch.where(matches.any(-1, keepdim=True), found, state.cursor)
        around = torch.stack([cursor, _advanced(cursor)], 1) @ source.values
        symbol = self.symbols(written.where(written < len(SYMBOLS), SYMBOLS.index(COPIED)))
        hidden = self.cell(torch.cat([symbol, around.flatten(1)], -1), state.hidden)
        return State(hidden, cursor, state.coverage + found)


def word_probs(source: Source, generate: Tensor, copy: Tensor) -> Tensor:
    """(B, V + N), by `vocabulary`: all the ways to write one word, added up."""
    generated, copied = (
        torch.cat([generate, copy], -1).softmax(-1).split([generate.shape[1], copy.shape[1]], -1)
    )
    return F.pad(generated, (0, copy.shape[1])).scatter_add(1, source.ids.clamp(min=0), copied)

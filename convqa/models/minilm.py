"""MiniLM, a small text encoder, with a low-rank adapter added to its weights."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer

from convqa.models import hub
from convqa.runtime.ops import Array, Ops, Value, Weights, merged

WIDTH, LAYERS, HEADS = 384, 6, 12
START, UNKNOWN, END = 101, 100, 102
EPS = 1e-12
MOST_PIECES = 8  # of one word; more tell nothing


def adapted(adapter: Mapping[str, torch.Tensor]) -> Weights:
    return Weights(hub.MINILM.folder(), adapter)


def encode(ops: Ops, x: Value, bias: Value) -> list[Value]:
    """(B, N, D) embeddings -> (B, N, D) states"""

    def add(x: Value, update: Value, name: str) -> Value:
        return ops.norm(x + ops.linear(update, f"{name}.dense"), f"{name}.LayerNorm", EPS)

    x = ops.norm(x, "embeddings.LayerNorm", EPS)
    for index in range(LAYERS):
        layer = f"encoder.layer.{index}"
        names = [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
        parts = ops.split(ops.linear(x, *names), *[WIDTH] * 3)
        q, k, v = (ops.swap(ops.reshape(part, 0, 0, HEADS, WIDTH // HEADS)) for part in parts)
        x = add(x, merged(ops, ops.attend(q, k, v, bias), WIDTH), f"{layer}.attention.output")
        wide = ops.activate(ops.linear(x, f"{layer}.intermediate.dense"), "gelu")
        x = add(x, wide, f"{layer}.output")
    return [x]


class Pieces(NamedTuple):
    ids: list[int]
    kinds: list[int]  # the segment of each piece
    starts: list[int]  # the first piece of each word, through all the segments


class Embedded(NamedTuple):
    tokens: Array  # (pieces, D)
    starts: list[int]


class Embedder:
    def __init__(self, weights: Weights) -> None:
        self._tokenizer = Tokenizer.from_file(str(weights.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._pieces = lru_cache(maxsize=20_000)(self._tokenize)
        self._words = weights.table("embeddings.word_embeddings.weight")
        self._positions = weights.array("embeddings.position_embeddings.weight")
        self._segments = weights.array("embeddings.token_type_embeddings.weight")

    def __call__(self, *segments: Sequence[str]) -> Embedded:
        """One or two segments, each a list of words."""
        ids, kinds, starts = self.pieces(*segments)
        places = np.minimum(np.arange(len(ids)), len(self._positions) - 1)
        return Embedded(self._words[ids] + self._positions[places] + self._segments[kinds], starts)

    def pieces(self, *segments: Sequence[str]) -> Pieces:
        ids, kinds, starts = [START], [0], []
        for kind, words in enumerate(segments):
            for word in words:
                starts.append(len(ids))
                ids += self._pieces(word)
            ids.append(END)
            kinds += [kind] * (len(ids) - len(kinds))
        return Pieces(ids, kinds, starts)

    def _tokenize(self, word: str) -> list[int]:
        """The vocabulary has no emoji, so one is given by its name."""
        if len(word) == 1 and unicodedata.category(word) == "So":
            word = unicodedata.name(word, word)
        return self._tokenizer.encode(word, add_special_tokens=False).ids[:MOST_PIECES] or [UNKNOWN]

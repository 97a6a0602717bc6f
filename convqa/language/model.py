"""The learned `Language`: one pass reads a message in its context, and one tags a question."""

from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from convqa.language.network import (
    ACTS,
    AS_TYPED,
    END,
    SYMBOLS,
    Heads,
    Source,
    State,
    context_words,
    vocabulary,
    word_probs,
)
from convqa.language.question import Question, Role, from_roles
from convqa.language.request import ASKING_PHRASE, ASKING_WHICH, QUESTIONS, Act, Context, Request
from convqa.language.spelling import Speller
from convqa.language.words import joined, split
from convqa.models import minilm
from convqa.runtime.ops import Backend, visible
from convqa.runtime.threads import single_threaded

HEADS = "heads."  # starts the names of the heads' tensors; the others are the encoder's adapter
LENGTH_STEP = 8  # tokens are filled up to a multiple: each new length costs a compilation
# Chosen on `dev`. A refused question costs more than an answered remark, and an unsafe verdict most.
ODDS = {Act.QUESTION: 2.0, Act.VERDICT: 5.0}
WHILE_ASKING = ODDS | {Act.SURE: 0.1}  # no answer has been given to be sure of
LEAST_REWRITE = 0.12  # the probability below which a rewrite gives way to the message itself
ARTICLES, ABBREVIATED = ("a", "an", "the"), ("color", "colors", "people")
KEPT = 1024
DIGITS = [index for index, symbol in enumerate(SYMBOLS) if symbol.isdecimal()]


def _as_question(text: str) -> str:
    return text[:1].upper() + text[1:].rstrip("?!., ") + "?"


def _with_own_nouns(words: list[str], typed: list[str], earlier: list[str]) -> list[str]:
    """The decoder may mend "teh", but after an article a strange word is the person's own: "the
    pho" is not "the person"."""
    source, kept = [word.lower() for word in typed], list(words)
    known = {word.lower() for word in earlier} | {*source, *ABBREVIATED}
    changes = SequenceMatcher(None, source, [word.lower() for word in words]).get_opcodes()
    for kind, start, end, place, place_end in changes:
        is_swap = kind == "replace" and end - start == place_end - place == 1
        if (
            is_swap
            and start
            and source[start - 1] in ARTICLES
            and words[place].lower() not in known
        ):
            kept[place] = typed[start]
    return kept


class LanguageModel:
    def __init__(
        self, backend: Backend, tensors: Mapping[str, Tensor], usual_words: Sequence[str]
    ) -> None:
        weights = minilm.adapted(tensors)
        self._embed = minilm.Embedder(weights)
        shapes = [(1, -1, minilm.WIDTH), (1, 1, -1, -1)]
        self._encode = backend.compile(minilm.encode, weights, shapes)
        self._heads = Heads().requires_grad_(False)
        self._heads.load_state_dict(
            {name.removeprefix(HEADS): t for name, t in tensors.items() if name.startswith(HEADS)}
        )
        self._speller = Speller(usual_words)
        self._parsed = lru_cache(KEPT)(self._parse)

    def forget(self) -> None:
        self._parsed.cache_clear()

    @single_threaded()
    def understand(self, message: str, context: Context) -> list[Request]:
        typed, earlier = (
            split(message.lower() if message.isupper() else message),
            context_words(context),
        )
        if not typed:
            return [Request(Act.UNCLEAR)]
        summary, states = self._states(typed, earlier)
        known = vocabulary(typed + earlier)
        ids = torch.tensor([[known[word.lower()] for word in typed + earlier]])
        slips = (self._heads.slip(states[0, : len(typed), :]) > 0).flatten().tolist()
        mended = [self._speller.mended(w) if s else w for w, s in zip(typed, slips, strict=True)]
        as_typed = message if mended == split(message) else joined(mended)
        spelling = [*SYMBOLS, *mended, *earlier]
        odds = WHILE_ASKING if context.answer in (ASKING_WHICH, ASKING_PHRASE) else ODDS
        written, prob = self._decode(*self._heads.start(summary, states, ids), typed, odds)
        parts: list[tuple[Act, list[str]]] = []
        for symbol in (spelling[index] for index in written):
            if symbol in ACTS:
                parts.append((ACTS[symbol], []))
            else:
                parts[-1][1].append(as_typed if symbol == AS_TYPED else symbol)
        parts = [(act, _with_own_nouns(words, mended, earlier)) for act, words in parts]
        if prob < LEAST_REWRITE and parts[0][0] in QUESTIONS:
            parts = [(parts[0][0], [as_typed])]
        return [
            Request(
                act, _as_question(joined(words) or as_typed) if act in QUESTIONS else joined(words)
            )
            for act, words in parts
        ]

    def parse(self, text: str) -> Question:
        return self._parsed(text)

    @single_threaded()
    def _parse(self, text: str) -> Question:
        if not (words := split(text)):
            return Question(text)
        summary, states = self._states(words)
        roles = [Role(index) for index in self._heads.roles(states[0]).argmax(-1).tolist()]
        return from_roles(text, roles, bool(self._heads.looks(summary) > 0))

    def _states(self, *segments: Sequence[str]) -> tuple[Tensor, Tensor]:
        """(1, D) for the whole, and (1, N, D) for its words."""
        tokens, starts = self._embed(*segments)
        filled = np.pad(tokens, ((0, -len(tokens) % LENGTH_STEP), (0, 0)))
        is_real = np.arange(len(filled)) < len(tokens)
        (states,) = self._encode(filled[None], visible(np.tile(is_real, (len(filled), 1))))
        return torch.from_numpy(states[:, 0]), torch.from_numpy(states[:, starts])

    def _decode(
        self, source: Source, state: State, typed: list[str], odds: Mapping[Act, float]
    ) -> tuple[list[int], float]:
        """Greedy. The probability is that of all after the first act, and 0 if it never ends."""
        written, total = list[int](), 1.0
        has_digits = any(map(str.isdecimal, typed))
        for _ in range(2 * len(typed) + 32):
            generate, copy = self._heads.logits(source, state)
            if has_digits:  # then a number is copied, never worked out
                generate[:, DIGITS] = -1e4
            probs = word_probs(source, generate, copy)[0]
            if written:
                best = int(probs.argmax())
                total *= float(probs[best])
            else:
                first = {SYMBOLS.index(symbol): odds.get(act, 1) for symbol, act in ACTS.items()}
                best = max(first, key=lambda index: first[index] * probs[index].item())
            if best == SYMBOLS.index(END):
                return written, total
            written.append(best)
            if best == SYMBOLS.index(AS_TYPED):
                return written, total
            state = self._heads.after(source, state, copy, torch.tensor([best]))
        return written, 0.0

"""Training the language model: a low-rank adapter for MiniLM, and the heads over it."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from tqdm import tqdm

from convqa.language.model import HEADS
from convqa.language.network import (
    AS_TYPED,
    END,
    PADDING,
    Heads,
    context_words,
    vocabulary,
    word_probs,
)
from convqa.language.request import QUESTIONS, Context
from convqa.language.words import split
from convqa.models import minilm
from convqa.runtime.ops import HIDDEN
from convqa.runtime.torch_backend import HAS_BF16, TorchOps
from convqa.training.cache import save
from convqa.training.corpus import Corpus
from convqa.training.messages import Message

RANK = 48
BATCH, MENTION_BATCH = 48, 14
POOL = 24  # batches that are sorted by length together, so that little is padding
RATE, ADAPTER_RATE = 2.5e-3, 1.2e-3
GOING_ON = 0.35  # of those rates, where it starts from trained weights
ACT_WEIGHT = 2.0
DROPOUT, DECAY = 0.1, 0.05
SAVE_EVERY = 200  # steps


class Lesson(NamedTuple):
    typed: list[str]
    earlier: list[str]
    ids: list[int]
    target: list[int]
    slip: str


def lesson(message: Message, slip: str = "") -> Lesson | None:
    """None if the meaning needs a word that cannot be written."""
    typed, earlier = split(message.text.lower()), context_words(message.context or Context())
    known = vocabulary(typed + earlier)
    symbols = [each for act, text in message.meaning for each in (f"<{act}>", *split(text.lower()))]
    if message.is_partial:
        symbols = symbols[:1]
    elif message.meaning[0].act in QUESTIONS and symbols[1:] == split(
        " ".join(typed).rstrip("?.! ")
    ):
        symbols = [symbols[0], AS_TYPED]
    else:
        symbols.append(END)
    if not typed or not set(symbols) <= set(known):
        return None
    ids = [known[word.lower()] for word in typed + earlier]
    return Lesson(typed, earlier, ids, [known[symbol] for symbol in symbols], slip)


def _grouped[T](
    items: Iterator[T], size: int, length: Callable[[T], int], rng: random.Random
) -> Iterator[list[T]]:
    while True:
        pool = sorted(islice(items, size * POOL), key=length)
        yield from (
            pool[start : start + size] for start in rng.sample(range(0, len(pool), size), POOL)
        )


def _padded(rows: Sequence[Sequence[int]], value: int = PADDING) -> Tensor:
    width = max(map(len, rows))
    return torch.from_numpy(np.array([[*row, *[value] * (width - len(row))] for row in rows]))


def _texts(embedder: minilm.Embedder, texts: Sequence[Sequence[list[str]]]) -> Tensor:
    """(3, B, N): the fields of `Pieces`."""
    ids, kinds, starts = zip(*(embedder.pieces(*segments) for segments in texts), strict=True)
    return _padded([*ids, *kinds, *starts]).view(3, len(texts), -1)


class Batch(NamedTuple):
    messages: Tensor
    ids: Tensor
    targets: Tensor
    slips: Tensor
    mentions: Tensor
    roles: Tensor
    looks: Tensor


def batches(corpus: Corpus, seed: int) -> Iterator[Batch]:
    rng, embedder = random.Random(seed), minilm.Embedder(minilm.adapted({}))
    possible = filter(None, (lesson(*each) for each in corpus.messages()))
    for lessons, marks in zip(
        _grouped(possible, BATCH, lambda each: len(each.ids), rng),
        _grouped(corpus.mentions(), MENTION_BATCH, lambda each: len(each.words), rng),
        strict=False,
    ):
        yield Batch(
            _texts(embedder, [(each.typed, each.earlier) for each in lessons]),
            _padded([each.ids for each in lessons]),
            _padded([each.target for each in lessons]),
            _padded([[int(word == e.slip) for word in e.typed + e.earlier] for e in lessons]),
            _texts(embedder, [(each.words,) for each in marks]),
            _padded([each.roles for each in marks]),
            torch.tensor([[float(each.is_about_looks)] for each in marks]),
        )


class _Learner:
    def __init__(self) -> None:
        self.heads = Heads()
        self.adapter: dict[str, Tensor] = {}
        self._weights = minilm.adapted(self.adapter)
        for name in sorted(self._weights.names):
            if not name.startswith(("encoder.", "embeddings.LayerNorm")):
                continue
            if len(shape := self._weights.frozen(name).shape) == 1:
                first = {name: torch.zeros(shape)}
            else:
                down = torch.randn(RANK, shape[1]) / shape[1] ** 0.5
                first = {f"{name}.up": torch.zeros(shape[0], RANK), f"{name}.down": down}
            self.adapter |= {key: nn.Parameter(each) for key, each in first.items()}

    def tensors(self) -> dict[str, Tensor]:
        return self.adapter | {HEADS + name: p for name, p in self.heads.named_parameters()}

    def loss(self, batch: Batch) -> Tensor:
        ops = TorchOps(self._weights, "cpu")  # it keeps the adapted weights of this step
        summary, states = self._states(ops, batch.mentions, batch.roles.shape[1])
        tagging = F.cross_entropy(self.heads.roles(states).mT, batch.roles, ignore_index=PADDING)
        tagging += F.binary_cross_entropy_with_logits(self.heads.looks(summary), batch.looks) / 4
        summary, states = self._states(ops, batch.messages, batch.ids.shape[1])
        slips = batch.slips
        spelling = F.binary_cross_entropy_with_logits(
            self.heads.slip(states)[..., 0], slips.eq(1).float(), slips.ge(0) * (1 + 3 * slips)
        )
        return self._writing(batch, summary, states) + 3 * tagging + 2 * spelling

    def _writing(self, batch: Batch, summary: Tensor, states: Tensor) -> Tensor:
        source, state = self.heads.start(summary, states, batch.ids)
        probs = []
        for wanted in batch.targets.clamp(min=0).T:
            generate, copy = self.heads.logits(source, state)
            probs.append(word_probs(source, generate, copy).gather(1, wanted[:, None]))
            state = self.heads.after(source, state, copy, wanted)
        losses = -((torch.cat(probs, 1) + 1e-8).log() * (batch.targets >= 0)).mean(0)
        return ACT_WEIGHT * losses[0] + losses[1:].sum()

    def _states(self, ops: TorchOps, texts: Tensor, words: int) -> tuple[Tensor, Tensor]:
        ids, kinds, starts = texts.clamp(min=0)
        word, position, segment = (
            self._weights.frozen(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        x = word[ids] + position[: ids.shape[1]] + segment[kinds]
        bias = float(HIDDEN) * (texts[0] == PADDING)[:, None, None]
        # On texts this short the fused attention's backward pass takes a third of the whole step.
        with torch.autocast("cpu", enabled=HAS_BF16), sdpa_kernel(SDPBackend.MATH):
            (states,) = minilm.encode(ops, F.dropout(x, DROPOUT), bias)
        states = F.dropout(states.float(), DROPOUT)
        return states[:, 0], states.take_along_dim(starts[:, :words, None], 1)


def fit_language(
    corpus: Corpus, steps: int, state_file: Path, seed: int, start: Mapping[str, Tensor]
) -> dict[str, Tensor]:
    """The tensors that `LanguageModel` takes, from those of `start` if it has any. A stopped run
    goes on from its last saved step."""
    torch.manual_seed(seed)
    learner = _Learner()
    tensors, share = learner.tensors(), GOING_ON if start else 1
    rates = share * RATE, share * ADAPTER_RATE
    groups = [{"params": each} for each in (learner.heads.parameters(), learner.adapter.values())]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
    done = 0
    if state_file.exists():
        state = torch.load(state_file)
        optimiser.load_state_dict(state["optimiser"])
        start, done = state["tensors"], state["done"]
    for name, tensor in start.items():
        tensors[name].data.copy_(tensor)
    left = islice(batches(corpus, seed), done, steps)
    progress = tqdm(left, "language", steps, initial=done, mininterval=10)
    for step, batch in enumerate(progress, done):
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (0.03 * steps + 1), 1, 1.5 * (1 - step / steps))
        optimiser.zero_grad()
        (loss := learner.loss(batch)).backward()
        nn.utils.clip_grad_norm_(tensors.values(), 2)
        optimiser.step()
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
            save(
                {"tensors": tensors, "optimiser": optimiser.state_dict(), "done": step + 1},
                state_file,
            )
    return {name: tensor.detach() for name, tensor in tensors.items()}

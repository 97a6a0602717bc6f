"""Training the language model: a low-rank adapter for MiniLM, and the heads over it."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F  # noqa: N812
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils.rnn import pad_sequence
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
from convqa.training.messages import Marked, Message

RANK = 48
BATCH, MENTION_BATCH = 48, 14
POOL = 24  # batches that are sorted by length together, so that little is padding
RATE, ADAPTER_RATE = 2.5e-3, 1.2e-3
ACT_WEIGHT = 2.0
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


def _batches[T](
    items: Iterator[T], size: int, length: Callable[[T], int], rng: random.Random
) -> Iterator[list[T]]:
    while True:
        pool = sorted(islice(items, size * POOL), key=length)
        yield from (
            pool[start : start + size] for start in rng.sample(range(0, len(pool), size), POOL)
        )


def _padded(rows: Sequence[Sequence[int]], value: int = PADDING) -> Tensor:
    return pad_sequence([torch.tensor(row) for row in rows], True, value)


class _Learner:
    def __init__(self) -> None:
        self.heads = Heads()
        self.adapter: dict[str, Tensor] = {}
        frozen = minilm.AdaptedWeights({})
        for name in sorted(frozen.names):
            if not name.startswith(("encoder.", "embeddings.LayerNorm")):
                continue
            if len(shape := frozen[name].shape) == 1:
                self.adapter[name] = nn.Parameter(torch.zeros(shape))
            else:
                self.adapter[f"{name}.up"] = nn.Parameter(torch.zeros(shape[0], RANK))
                self.adapter[f"{name}.down"] = nn.Parameter(
                    torch.randn(RANK, shape[1]) / shape[1] ** 0.5
                )
        self._weights = minilm.AdaptedWeights(self.adapter)
        self._embed = minilm.Embedder(frozen)

    def tensors(self) -> dict[str, Tensor]:
        return self.adapter | {HEADS + name: p for name, p in self.heads.named_parameters()}

    def loss(self, lessons: Sequence[Lesson], marks: Sequence[Marked]) -> Tensor:
        ops = TorchOps(
            self._weights, "cpu"
        )  # it keeps the adapted weights, so each step has its own
        summary, states = self._states(ops, [(each.words,) for each in marks])
        roles = _padded([each.roles for each in marks])
        looks = torch.tensor([[float(each.is_about_looks)] for each in marks])
        tagging = F.cross_entropy(self.heads.roles(states).mT, roles, ignore_index=PADDING)
        tagging += F.binary_cross_entropy_with_logits(self.heads.looks(summary), looks) / 4
        summary, states = self._states(ops, [(each.typed, each.earlier) for each in lessons])
        slips = _padded([[int(word == e.slip) for word in e.typed + e.earlier] for e in lessons])
        spelling = F.binary_cross_entropy_with_logits(
            self.heads.slip(states)[..., 0], slips.eq(1).float(), slips.ge(0) * (1 + 3 * slips)
        )
        return self._writing(lessons, summary, states) + 3 * tagging + 2 * spelling

    def _writing(self, lessons: Sequence[Lesson], summary: Tensor, states: Tensor) -> Tensor:
        source, state = self.heads.start(summary, states, _padded([each.ids for each in lessons]))
        total = torch.zeros(())
        for step, wanted in enumerate(_padded([each.target for each in lessons]).T):
            generate, copy = self.heads.logits(source, state)
            prob = word_probs(source, generate, copy).gather(1, wanted.clamp(min=0)[:, None])[:, 0]
            total -= ((prob + 1e-8).log() * (wanted >= 0)).mean() * (1 if step else ACT_WEIGHT)
            state = self.heads.after(source, state, copy, wanted.clamp(min=0))
        return total

    def _states(self, ops: TorchOps, texts: Sequence[Sequence[list[str]]]) -> tuple[Tensor, Tensor]:
        tokens, starts = zip(*(self._embed(*segments) for segments in texts), strict=True)
        x = pad_sequence([torch.from_numpy(each) for each in tokens], True)
        bias = _padded([[0] * len(each) for each in tokens], int(HIDDEN)).float()[:, None, None]
        # On texts this short the fused attention's backward pass takes a third of the whole step.
        with torch.autocast("cpu", enabled=HAS_BF16), sdpa_kernel(SDPBackend.MATH):
            (states,) = minilm.encode(ops, F.dropout(x, 0.1), bias)
        states = F.dropout(states.float(), 0.1)
        return states[:, 0], states[torch.arange(len(x))[:, None], _padded(starts, 0)]


def fit_language(corpus: Corpus, steps: int, state_file: Path, seed: int) -> dict[str, Tensor]:
    """The tensors that `LanguageModel` takes. A stopped run goes on from its last saved step."""
    torch.manual_seed(seed)
    learner, rng = _Learner(), random.Random(seed)
    tensors, rates = learner.tensors(), (RATE, ADAPTER_RATE)
    groups = [{"params": each} for each in (learner.heads.parameters(), learner.adapter.values())]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.02, fused=True)
    done = 0
    if state_file.exists():
        state = torch.load(state_file)
        for name, tensor in tensors.items():
            tensor.data.copy_(state["tensors"][name])
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]
    lessons = filter(None, (lesson(*each) for each in corpus.messages()))
    batches = zip(
        _batches(lessons, BATCH, lambda each: len(each.ids), rng),
        _batches(corpus.mentions(), MENTION_BATCH, lambda each: len(each.words), rng),
        strict=False,
    )
    progress = tqdm(islice(batches, done, steps), "language", steps, initial=done, mininterval=10)
    for step, batch in enumerate(progress, done):
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (0.03 * steps + 1), 1, 1.5 * (1 - step / steps))
        optimiser.zero_grad()
        (loss := learner.loss(*batch)).backward()
        nn.utils.clip_grad_norm_(tensors.values(), 2)
        optimiser.step()
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            save(
                {"tensors": tensors, "optimiser": optimiser.state_dict(), "done": step + 1},
                state_file,
            )
    return tensors

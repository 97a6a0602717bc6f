"""Training A-WCF on cached features: people's answers, the decoder's, and boxes for α12."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from convqa.answers import Generation, spelt
from convqa.awcf.context import ImageFeatures
from convqa.awcf.grid import coverage
from convqa.awcf.model import AWCF, Config, Understanding
from convqa.geometry import Box
from convqa.language.nouns import PEOPLE
from convqa.runtime.torch_backend import HAS_BF16
from convqa.training.cache import Record, save
from convqa.training.data import Data, Question, score

MAX_ANSWERS = 3000
PHOTOS_A_STEP = 12
LEARNING_RATE = 2e-3  # the paper's
PATIENCE = 3  # epochs without a better `dev` score
TEACHER_SHARE = 0.5  # of a labelled question's target that is the decoder's answer
TEACHER_SURE = 0.8  # BLIP was trained with label smoothing, so this is all that it gives
BOX_WEIGHT = 0.3
IMAGE_WEIGHT = (
    0.3  # of answering from G^I alone; without it the question's features do all the work
)
GATE_SPREAD = 1.5  # γ5's logit is jittered, so that answers hold wherever the gate puts it
OTHER = ""  # the class for every answer outside the vocabulary, which the decoder must write


def vocabulary(records: Sequence[Record]) -> list[str]:
    counts = Counter(spelt(text) for r in records for text, _ in r["written"])
    counts.update(spelt(a) for r in records for q in r["questions"] for a in q["answers"][:1])
    usual = (answer for answer, count in counts.most_common(MAX_ANSWERS) if count >= 4)
    return list(dict.fromkeys([OTHER, *usual, "yes", "no", "1"]))


def named(question: str, boxes: dict[str, list[Box]]) -> list[Box]:
    """The instances of the category that the question names first."""
    words = {category: "|".join(PEOPLE) if category == "person" else category for category in boxes}
    found = {c: re.search(rf"\b({w})(e?s)?\b", question.lower()) for c, w in words.items()}
    starts = {category: match.start() for category, match in found.items() if match}
    return boxes[min(starts, key=starts.__getitem__)] if starts else []


@dataclass(frozen=True)
class Example:
    question: Question
    states: Tensor
    target: dict[int, float]
    inside: Tensor  # (n·n,): how much of each cell the named thing covers; zeros if none is named
    written: Generation


@dataclass(frozen=True)
class Group:
    cells: Tensor
    examples: list[Example]


def _target(answers: Sequence[str], written: str, prob: float) -> list[tuple[str, float]]:
    sure = min(prob / TEACHER_SURE, 1)
    share = TEACHER_SHARE if answers else 1
    target = [(written, share * sure), *((spelt(a), (1 - share) / len(answers)) for a in answers)]
    if opposite := {"yes": "no", "no": "yes"}.get(written):
        target.append((opposite, share * (1 - sure)))
    return target


def groups(
    data: Data, records: Sequence[Record], answers: Sequence[str], *, vqa: bool = True
) -> list[Group]:
    """VQA v2's questions, or else the others, which stay untrained on to calibrate confidence."""
    index = {answer: number for number, answer in enumerate(answers)}
    result = []
    for record in records:
        boxes, n = data.boxes(record["photo"]), len(record["cells"])
        states = record["states"].split(record["lengths"])
        examples = []
        for row, each, (text, prob) in zip(
            record["questions"], states, record["written"], strict=True
        ):
            if (row["source"] == "vqa_v2") != vqa:
                continue
            target: dict[int, float] = {}
            for answer, weight in _target(row["answers"], spelt(text), prob):
                target[index.get(answer, 0)] = target.get(index.get(answer, 0), 0) + weight
            covers = [
                np.zeros(n * n, np.float32),
                *(coverage(b, n) for b in named(row["question"], boxes)),
            ]
            inside = torch.from_numpy(np.max(covers, 0))
            examples.append(Example(Question(**row), each, target, inside, Generation(text, prob)))
        if examples:
            result.append(Group(record["cells"], examples))
    return result


def understood(model: AWCF, batch: Sequence[Group]) -> Understanding:
    examples = [example for group in batch for example in group.examples]
    tokens = pad_sequence([e.states.float() for e in examples], batch_first=True)
    question = model.question(tokens, torch.tensor([len(e.states) for e in examples]))
    image = model.image(torch.stack([group.cells.float() for group in batch]))
    counts = [len(group.examples) for group in batch]
    parts = [
        model.understand(ImageFeatures(cells[None], context[None]), type(question)(*own))
        for cells, context, *own in zip(*image, *(t.split(counts) for t in question), strict=True)
    ]
    return Understanding(
        question, torch.cat([p.alpha for p in parts]), torch.cat([p.image for p in parts])
    )


def batches(items: Sequence[Group]) -> Iterator[tuple[Sequence[Group], list[Example]]]:
    for start in range(0, len(items), PHOTOS_A_STEP):
        batch = items[start : start + PHOTOS_A_STEP]
        yield batch, [example for group in batch for example in group.examples]


def _loss(model: AWCF, batch: Sequence[Group], examples: Sequence[Example]) -> Tensor:
    seen = understood(model, batch)
    logits = model(seen, model.gamma5(GATE_SPREAD * torch.randn(len(examples), 1)))
    target = np.zeros(logits.shape, np.float32)
    for row, example in enumerate(examples):
        target[row, list(example.target)] = list(example.target.values())
    answering, from_image = (
        torch.nn.functional.cross_entropy(each.float(), torch.from_numpy(target), reduction="none")
        for each in (logits, model.classify(seen.image))
    )
    inside = torch.stack([example.inside for example in examples])
    most = inside.amax(1)
    looking = -((seen.alpha * inside).sum(1) / (most + 1e-6) + 1e-4).log() * (most > 0)
    return torch.mean(answering + IMAGE_WEIGHT * from_image + BOX_WEIGHT * looking)


@torch.no_grad()
def softmaxes(model: AWCF, items: Sequence[Group]) -> Iterator[tuple[Example, Tensor]]:
    model.eval()
    for batch, examples in batches(items):
        yield from zip(
            examples, model(understood(model, batch), model.gamma5()).softmax(-1), strict=True
        )


def accuracy(model: AWCF, items: Sequence[Group], answers: Sequence[str]) -> float:
    """Of A-WCF's own softmax, with no decoder."""
    own = ((e, answers[int(p[1:].argmax()) + 1]) for e, p in softmaxes(model, items))
    return float(np.mean([score(answer, e.question.answers) for e, answer in own]))


def fit(
    config: Config,
    train: Sequence[Group],
    dev: Sequence[Group],
    answers: Sequence[str],
    state_file: Path,
    *,
    epochs: int,
    seed: int,
) -> AWCF:
    """The weights that did best on `dev`. A stopped run goes on from its last whole epoch."""
    torch.manual_seed(seed)
    model = AWCF(config)
    optimiser = torch.optim.AdamW(model.parameters(), LEARNING_RATE, weight_decay=0.05, fused=True)
    steps = ceil(len(train) / PHOTOS_A_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=max(epochs * steps, 40), pct_start=0.1
    )
    parts = {"model": model, "optimiser": optimiser, "schedule": schedule}
    state = torch.load(state_file) if state_file.exists() else {"scores": []}
    for name in parts.keys() & state.keys():
        parts[name].load_state_dict(state[name])  # type: ignore[attr-defined]
    scores: list[float] = state["scores"]
    while len(scores) < epochs and (not scores or max(scores) in scores[-PATIENCE:]):
        torch.manual_seed(seed + len(scores))
        shuffled = random.Random(seed + len(scores)).sample(train, len(train))
        model.train()
        label = f"{state_file.stem} epoch {len(scores) + 1}"
        for batch, examples in tqdm(batches(shuffled), label, steps, mininterval=5):
            with torch.autocast("cpu", enabled=HAS_BF16):
                loss = _loss(model, batch, examples)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimiser.step()
            schedule.step()
        scores.append(accuracy(model, dev, answers))
        tqdm.write(f"{label}: dev accuracy {100 * scores[-1]:.1f}")
        if scores[-1] == max(scores):
            state["best"] = {name: value.clone() for name, value in model.state_dict().items()}
        state |= {name: part.state_dict() for name, part in parts.items()}  # type: ignore[attr-defined]
        save(state, state_file)
    model.load_state_dict(state["best"])
    return model.eval()

"""What every part of an evaluation shares."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import bootstrap
from tqdm import tqdm

from convqa.bot import Bot
from convqa.models.checkpoint import Checkpoint
from convqa.reply import Reply
from convqa.training.data import Data, Question, Split

Figures = dict[str, Any]
PHOTOS = 500  # a fixed sample: fp32 BLIP takes about a second for each


def percent(values: Iterable[float], scenes: Iterable[Hashable] | None = None) -> str:
    """The mean, its 95% bootstrap interval, and the count. Values from one of `scenes` are not
    independent, so they are drawn together."""
    sample = 100 * np.fromiter(values, float)
    if len(sample) == 0:
        return "no cases"
    numbers: dict[Hashable, int] = {}
    scene = [numbers.setdefault(each, len(numbers)) for each in scenes or range(len(sample))]
    low = high = sample.mean()
    if np.ptp(sample) and len(numbers) > 1:
        low, high = bootstrap(
            (np.bincount(scene, sample), np.bincount(scene)),
            lambda sums, counts, axis: sums.sum(axis) / counts.sum(axis),
            paired=True,
            n_resamples=2000,
            method="percentile",
            rng=0,
        ).confidence_interval
    return f"{sample.mean():.1f} ({low:.1f} to {high:.1f}, n={len(sample)})"


class Tally:
    """Named measures, each value with the scene that it came from."""

    def __init__(self) -> None:
        self._rows: dict[str, list[tuple[float, Hashable]]] = defaultdict(list)

    def add(self, name: str, scene: Hashable, *values: float) -> None:
        self._rows[name] += [(value, scene) for value in values]

    def figures(self) -> Figures:
        return {
            name: percent(*zip(*rows, strict=True))
            for name, rows in sorted(self._rows.items())
            if rows
        }


@dataclass(frozen=True)
class Trial:
    bot: Bot
    checkpoint: Checkpoint
    data: Data
    split: Split
    cache: Path
    plots: Path | None

    @cached_property
    def sample(self) -> dict[int, list[Question]]:
        asked = self.data.asked(self.split)
        return {p: asked[p] for p in random.Random(0).sample(sorted(asked), len(asked))[:PHOTOS]}

    @cached_property
    def answered(self) -> dict[Question, Reply]:
        """`chat.answer` for the sample, and for every question that is not from VQA v2."""
        replies: dict[Question, Reply] = {}
        for photo, questions in tqdm(
            self.data.asked(self.split).items(), "answers", mininterval=10
        ):
            if wanted := [q for q in questions if photo in self.sample or q.source != "vqa_v2"]:
                chat = self.bot.chat(self.data.path(photo))
                replies |= {q: chat.answer(q.question) for q in wanted}
        return replies

    def plot(
        self,
        name: str,
        axes: tuple[str, str],
        lines: Mapping[str, Sequence[tuple[float, float]]],
    ) -> None:
        """A line of one point is drawn as a star."""
        if self.plots is None:
            return
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 3.8), layout="tight")
        chart = figure.subplots()
        for label, points in lines.items():
            style: dict[str, Any] = (
                {"marker": "*", "markersize": 16, "linestyle": ""}
                if len(points) == 1
                else {"marker": "."}
            )
            chart.plot(*(100 * np.array(points).T), label=label, **style)
        chart.set(xlabel=axes[0], ylabel=axes[1])
        chart.legend()
        self.plots.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.plots / f"{name}.png", dpi=110)

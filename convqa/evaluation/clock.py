"""Times of one benchmark run, each set against a peer's in the same run."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil

STOCK = "stock fp32 BLIP"
PAUSE = 0.05  # seconds for one library's idle threads to stop spinning before the next is timed


class Clock:
    def __init__(self) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)
        self.scores: dict[str, list[float]] = defaultdict(list)
        self.memory: dict[str, int] = {}
        self.peers: dict[str, list[str]] = {}  # of the rows that stock BLIP is no match for

    def __call__[T](self, name: str, work: Callable[..., T], *arguments: Any) -> T:
        time.sleep(PAUSE)
        start = time.perf_counter()
        result = work(*arguments)
        self.times[name].append(time.perf_counter() - start)
        return result

    def loaded[T](self, name: str, load: Callable[[], T], warm: Callable[[T], object]) -> T:
        before, model = psutil.Process().memory_info().rss, load()
        warm(model)
        self.memory[name] = (psutil.Process().memory_info().rss - before) // 10**6
        return model

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {name: self._row(name) for name in self.times if self.times[name]}
        accuracy = {name: round(100 * float(np.mean(s)), 1) for name, s in self.scores.items()}
        return figures | {"accuracy": accuracy, "MB added by loading": self.memory}

    def _row(self, name: str) -> str:
        median, slow = np.quantile(self.times[name], [0.5, 0.9])
        parts = [f"median {1e3 * median:.0f} ms", f"p90 {1e3 * slow:.0f} ms"]
        for peer in self.peers.get(name, [STOCK]):
            theirs = np.median(self.times[peer])
            parts.append(f"{theirs / median:.2f}x {peer} (p90 {theirs / slow:.2f}x)")
        return ", ".join([*parts, f"n={len(self.times[name])}"])

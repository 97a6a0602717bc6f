"""How near two names are in meaning, by MiniLM without its adapter."""

from functools import lru_cache

import numpy as np

from convqa.language.words import split
from convqa.models import minilm
from convqa.runtime.cache import once
from convqa.runtime.ops import Array, Backend, visible

KEPT = 512


class Likeness:
    """It loads on first need: only a correction that does not name its thing has one."""

    def __init__(self, backend: Backend) -> None:
        weights = once(lambda: minilm.AdaptedWeights({}))
        shapes = [(1, -1, minilm.WIDTH), (1, 1, -1, -1)]
        self._embed = once(lambda: minilm.Embedder(weights()))
        self._encode = once(lambda: backend.compile(minilm.encode, weights(), shapes))
        self._direction = lru_cache(KEPT)(self._encoded)

    def __call__(self, name: str, other: str) -> float:
        return float(self._direction(name.lower()) @ self._direction(other.lower()))

    def _encoded(self, name: str) -> Array:
        tokens, _ = self._embed()(split(name))
        (states,) = self._encode()(tokens[None], visible(np.ones((len(tokens),) * 2, bool)))
        mean = states[0].mean(0)
        return np.asarray(mean / np.linalg.norm(mean))

"""Bounded memory of costly results, shared between threads."""

import threading
from collections.abc import Callable, Hashable

from cachetools import LRUCache


class Cache[T]:
    """Keeps the last results, up to `size` in number or in `weight`.

    Work is done one job at a time, so none is done twice.
    """

    def __init__(self, size: int, weight: Callable[[T], int] | None = None) -> None:
        self._results: LRUCache[Hashable, T] = LRUCache(size, weight)
        self._lookup = threading.Lock()
        self._work = threading.Lock()

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        if (known := self.known(key)) is not None:
            return known
        with self._work:
            known = self.known(key)
            return self.keep(key, work()) if known is None else known

    def known(self, key: Hashable) -> T | None:
        with self._lookup:
            return self._results.get(key)

    def keep(self, key: Hashable, result: T) -> T:
        with self._lookup:
            self._results[key] = result
        return result

    def clear(self) -> None:
        with self._lookup:
            self._results.clear()


def once[T](load: Callable[[], T]) -> Callable[[], T]:
    """`load`, run on first need and never again, even when threads ask together."""
    cache = Cache[T](1)
    return lambda: cache.get(None, load)

"""Long passes over a data set, kept on disk in shards so that a stopped run goes on."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from tqdm import tqdm

SHARD = 50
Item = TypeVar("Item")
Record = dict[str, Any]  # tensors, numbers and strings


def save(value: object, path: Path) -> None:
    """Write all of a file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.save(value, partial)
    partial.replace(path)


def cached(folder: Path, items: Sequence[Item], work: Callable[[Item], Record]) -> list[Record]:
    """`work` for each item. A shard is named for its items, so other data is never mistaken for it."""
    records: list[Record] = []
    with tqdm(total=len(items), desc=folder.name, mininterval=2) as progress:
        for start in range(0, len(items), SHARD):
            shard = items[start : start + SHARD]
            path = folder / f"{hashlib.sha256(repr(shard).encode()).hexdigest()[:20]}.pt"
            if not path.exists():
                save([work(item) for item in shard], path)
            records += torch.load(path, mmap=True)
            progress.update(len(shard))
    return records

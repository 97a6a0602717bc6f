"""Long passes over a data set, kept on disk in shards so that a stopped run goes on."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from tqdm import tqdm

from convqa.models.checkpoint import SHIPPED

SHARD = 50
PACKAGE = Path(__file__).parents[1]
# All work depends on these, though it is handed its models and need not import them.
ALWAYS = ("photo.py", "models/*.py", "runtime/*.py")
LIBRARIES = ("convqa", "torch", "openvino", "pillow", "tokenizers")
Record = dict[str, Any]  # tensors, numbers and strings


def save(value: object, path: Path) -> None:
    """Write all of a file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".partial")
    torch.save(value, unfinished)
    unfinished.replace(path)


def cached[Item](
    folder: Path, items: Sequence[Item], work: Callable[[Item], Record]
) -> list[Record]:
    """`work` for each item. A shard is named for its items and for the `fingerprint` of the work,
    so neither other data nor other code is mistaken for it."""
    records: list[Record] = []
    made_with = fingerprint(work)
    with tqdm(total=len(items), desc=folder.name, mininterval=2) as progress:
        for start in range(0, len(items), SHARD):
            shard = items[start : start + SHARD]
            name = hashlib.sha256(repr(shard).encode()).hexdigest()[:20]
            path = folder / made_with / f"{name}.pt"
            if not path.exists():
                save([work(item) for item in shard], path)
            records += torch.load(path, mmap=True)
            progress.update(len(shard))
    return records


def fingerprint(work: Callable[..., object]) -> str:
    """Changes with the releases installed, the int8 ranges, and any of convqa's code that `work`
    can reach, which includes the models' revisions. An edit to other code keeps hours of work."""
    owner = inspect.getmodule(work.func if isinstance(work, partial) else work)
    pending = [path for pattern in ALWAYS for path in PACKAGE.glob(pattern)]
    pending += _sources(owner.__name__ if owner else "")
    code: dict[Path, bytes] = {}
    while pending:
        if (path := pending.pop()) not in code:
            code[path] = path.read_bytes()
            pending += (source for name in _imported(code[path]) for source in _sources(name))
    digest = hashlib.sha256(repr([version(name) for name in LIBRARIES]).encode())
    for content in sorted([*code.values(), *map(Path.read_bytes, SHIPPED.glob("ranges.*"))]):
        digest.update(content)
    return digest.hexdigest()[:12]


def _imported(code: bytes) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _sources(module: str) -> list[Path]:
    """The file of one of convqa's modules, and nothing for any other name."""
    top, *parts = module.split(".")
    if top != PACKAGE.name or not parts:
        return []
    stem = PACKAGE.joinpath(*parts)
    return [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]

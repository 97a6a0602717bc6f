"""Compiled graphs on disk, so that only the first start has to round the weights and compile."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import safetensors.numpy
from safetensors import SafetensorError, safe_open
from torch import Tensor

from convqa.runtime.ops import Array

KEPT = 2  # versions of one graph, so that two installs or checkpoints do not push each other out
SOURCES = ("models/*.py", "runtime/*.py")  # all that shapes a graph


class Graph(NamedTuple):
    content: Array  # bytes, as OpenVINO exports them
    settings: dict[str, Any]  # that it was compiled with, and must be imported with


def digest(*facts: object, tensors: Mapping[str, Tensor] | None = None) -> str:
    hashed = hashlib.sha256(repr(facts).encode())
    for name, tensor in sorted((tensors or {}).items()):
        hashed.update(name.encode() + tensor.numpy().tobytes())
    return hashed.hexdigest()[:16]


@cache
def _code() -> str:
    paths = sorted(path for each in SOURCES for path in Path(__file__).parents[1].glob(each))
    return digest(*map(Path.read_bytes, paths))


@dataclass(frozen=True)
class GraphStore:
    """A graph is found by its `name`, this code, and a `version` of all else that it was made from.
    One that cannot be read or written is only compiled again."""

    folder: Path

    def read(self, name: str, version: str) -> Graph | None:
        """Mapped, not copied."""
        try:
            file = safe_open(self._path(name, version), framework="pt")
            return Graph(file.get_tensor("graph").numpy(), json.loads(file.metadata()["settings"]))
        except (OSError, SafetensorError):
            return None

    def write(self, name: str, version: str, graph: Graph) -> None:
        unfinished = self.folder / f"{name}-{uuid4().hex}.partial"
        with suppress(OSError, SafetensorError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                settings = {"settings": json.dumps(graph.settings)}
                safetensors.numpy.save_file({"graph": graph.content}, unfinished, settings)
                with unfinished.open("ab") as file:
                    os.fsync(file)
                unfinished.replace(self._path(name, version))
            finally:
                unfinished.unlink(missing_ok=True)
            for old in sorted(self.folder.glob(f"{name}-*"), key=os.path.getmtime)[:-KEPT]:
                old.unlink()

    def _path(self, name: str, version: str) -> Path:
        return self.folder / f"{name}-{digest(_code(), version)}.safetensors"

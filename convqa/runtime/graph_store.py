"""Compiled graphs on disk, so that only the first start has to round the weights and compile."""

import hashlib
import json
import mmap
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open
from torch import Tensor

from convqa.runtime.ops import Array

KEPT = 2  # versions of one graph, so that two installs or checkpoints do not push each other out
SOURCES = ("models/*.py", "runtime/*.py")  # all that shapes a graph


class Graph(NamedTuple):
    content: Array  # bytes, as OpenVINO exports them
    settings: dict[str, Any]  # that it was compiled with, and must be imported with
    mapping: mmap.mmap | None = None  # of the file that `content` lies in

    def release(self) -> None:
        """Frees the weights that OpenVINO has repacked. Those that it still reads come back."""
        if self.mapping and sys.platform != "win32":
            self.mapping.madvise(mmap.MADV_DONTNEED)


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
        """Mapped, not copied. Its one tensor fills the end of the file."""
        path = self._path(name, version)
        try:
            stored = safe_open(path, framework="np")  # refuses a file that is cut off
            with path.open("rb") as file:
                mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)  # never written to
        except (OSError, SafetensorError):
            return None
        (length,) = stored.get_slice("graph").get_shape()
        content = np.frombuffer(mapping, np.uint8)[-length:]
        return Graph(content, json.loads(stored.metadata()["settings"]), mapping)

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

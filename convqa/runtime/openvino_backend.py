"""The fast path: each network is compiled by OpenVINO, and kept on disk.

OpenVINO computes some int8 products wrongly on some CPUs, and says nothing. So each kind is
tried on a known result before its first use, and a layer takes the best kind that agrees.
"""

import threading
import weakref
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import accumulate, pairwise
from math import prod
from typing import Any

import numpy as np

from convqa.runtime import probe
from convqa.runtime.graph_ops import ANY_SIZE, IN_GROUPS, ONE_SIZE, GraphOps, Product, Usable
from convqa.runtime.graph_store import Graph, GraphStore, digest
from convqa.runtime.ops import Array, Compiled, Network, Ranges, Shape, Weights
from convqa.runtime.quiet_openvino import op, ov
from convqa.runtime.torch_backend import HAS_BF16

_IMPORTS = ThreadPoolExecutor(2)  # each keeps one core busy, while the rest is loaded


@cache
def error_of(kind: Product, exported: bool = False) -> float:
    """On this CPU, in a graph that is built and compiled as the models' are."""
    known = probe.probe()
    ranges = {} if kind in IN_GROUPS else known.ranges
    backend = OpenVinoBackend(ranges, 1, lambda other: other is kind)
    compiled, errors = backend.exported if exported else backend.compile, []
    try:
        if kind not in ANY_SIZE:
            run = compiled(probe.network, known, [(1, probe.TOKENS, probe.WIDTH)])
            errors.append(known.error(run))
        if kind not in ONE_SIZE:
            run = compiled(probe.network, known, [(-1, -1, probe.WIDTH)])
            # Few tokens get other kernels than a batch. A picture is at least two, and must be:
            # on x86 a convolution of any size is wrong for a single one.
            fewest = 1 if kind in IN_GROUPS else 2
            errors += [known.error(run, 1, fewest), known.error(run, 2, probe.TOKENS // 2)]
    except RuntimeError:  # OpenVINO has no kernel for it here
        return np.inf
    return float(np.max(errors))


def is_usable(kind: Product) -> bool:
    if kind is Product.GROUPED and not is_usable(Product.MATMUL_8):
        return False  # scaling the input gains only where 8-bit products work
    return error_of(kind) < probe.TOLERANCE


def _is_export_sound() -> bool:
    return all(error_of(kind, True) < probe.TOLERANCE for kind in filter(is_usable, Product))


def _graph(model: Any, settings: dict[str, Any]) -> Graph:
    return Graph(np.frombuffer(model.export_model().getbuffer(), np.uint8), settings)


class OpenVinoBackend:
    def __init__(
        self,
        ranges: Ranges,
        threads: int,
        usable: Usable = is_usable,
        store: GraphStore | None = None,
    ) -> None:
        self._ranges = ranges
        self._running = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        self._usable = usable
        self._store = store

    def compile(self, network: Network, weights: Weights, inputs: Sequence[Shape]) -> Compiled:
        if self._store is None:
            return _Runner(self._compiled(network, weights, inputs)[0])
        name = digest(network.__module__, network.__name__, inputs)
        version = digest(self._machine, weights.folder, tensors={**self._ranges, **weights.adapter})
        if (graph := self._store.read(name, version)) is None:
            model, settings = self._compiled(network, weights, inputs)
            if _is_export_sound():
                self._store.write(name, version, _graph(model, settings))
            if (graph := self._store.read(name, version)) is None:
                return _Runner(model)
        imported = _IMPORTS.submit(self._imported, graph)
        return lambda *arrays: imported.result()(*arrays)

    def exported(self, network: Network, weights: Weights, inputs: Sequence[Shape]) -> Compiled:
        """As a stored graph is run, with no store."""
        return self._imported(_graph(*self._compiled(network, weights, inputs)))

    def _imported(self, graph: Graph) -> Compiled:
        content = ov.Tensor(graph.content, shared_memory=True)
        model = _core().import_model(content, "CPU", graph.settings | self._running)
        return _Runner(model, graph)

    @property
    def _machine(self) -> tuple[object, ...]:
        """The capabilities and the products change with a limit on the instruction set too."""
        facts = ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        cpu = [_core().get_property("CPU", fact) for fact in facts]
        return ov.__version__, cpu, HAS_BF16, list(map(self._usable, Product))

    def _compiled(
        self, network: Network, weights: Weights, inputs: Sequence[Shape]
    ) -> tuple[Any, dict[str, Any]]:
        ops = GraphOps(weights, self._ranges, self._usable)
        nodes = [op.parameter(list(s), np.int64 if len(s) == 1 else np.float32) for s in inputs]
        model = ov.Model([op.result(each) for each in network(ops, *nodes)], nodes)
        settings = {
            "INFERENCE_PRECISION_HINT": "bf16" if ops.calibrated and HAS_BF16 else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": ops.group if self._usable(Product.GROUPED) else 0,
        }
        return _core().compile_model(model, "CPU", settings | self._running), settings


class _Runner:
    def __init__(self, model: Any, graph: Graph | None = None) -> None:
        self._graph = graph  # an imported model reads its weights from here
        self._runs = 0
        self._request = model.create_infer_request()
        self._fixed = {
            index: tuple(output.shape)
            for index, output in enumerate(model.outputs)
            if output.partial_shape.is_static and output.element_type == ov.Type.f32
        }
        self._blocks = _Blocks(list(self._fixed.values()))
        self._lock = threading.Lock()

    def __call__(self, *arrays: Array) -> list[Array]:
        with self._lock:
            for index, array in enumerate(arrays):
                tensor = ov.Tensor(np.ascontiguousarray(array), shared_memory=array.size > 0)
                self._request.set_input_tensor(index, tensor)
            # Results of a known size are written straight into the arrays that are returned.
            results = dict(zip(self._fixed, self._blocks.take(), strict=True))
            for index, result in results.items():
                self._request.set_output_tensor(index, ov.Tensor(result, shared_memory=True))
            outputs = self._request.infer(share_outputs=True).to_tuple()
            self._runs += 1
            if self._graph and self._runs.bit_count() == 1:  # ever more rarely
                self._graph.release()
            return [results[i] if i in results else out.copy() for i, out in enumerate(outputs)]


class _Blocks:
    """Room for results, in one piece that is used again once nothing refers to it.

    Many small pieces fragment the heap, and on a virtual machine fresh memory can cost half as
    much time as encoding the photo.
    """

    def __init__(self, shapes: Sequence[Shape]) -> None:
        self._shapes = shapes
        self._edges = [0, *accumulate(map(prod, shapes))]
        self._spare: deque[Array] = deque(maxlen=1)

    def take(self) -> list[Array]:
        room = self._spare.pop() if self._spare else np.empty(self._edges[-1], np.float32)
        block = np.frombuffer(room.data, np.float32)  # its views keep it alive, not `room`
        weakref.finalize(block, self._spare.append, room)
        spans = zip(pairwise(self._edges), self._shapes, strict=True)
        return [block[start:end].reshape(shape) for (start, end), shape in spans]


@cache
def _core() -> Any:
    return ov.Core()

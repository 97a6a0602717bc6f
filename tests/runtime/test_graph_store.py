"""A compiled graph is used again only for the very same weights, and a bad file costs only time."""

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from convqa.runtime.graph_ops import Product
from convqa.runtime.graph_store import KEPT, GraphStore
from convqa.runtime.openvino_backend import OpenVinoBackend, error_of
from convqa.runtime.ops import Weights

RNG = torch.Generator().manual_seed(0)
MATRIX, X = torch.randn(64, 128, generator=RNG), torch.randn(1, 5, 128, generator=RNG).numpy()


def layer(ops, x):
    return [ops.linear(x, "layer")]


@pytest.fixture
def graphs(tmp_path):
    return tmp_path / "graphs"


@pytest.fixture
def run(tmp_path, graphs):
    """The result, and whether the weights had to be read for it."""
    save_file({"layer.weight": MATRIX}, tmp_path / "model.safetensors")

    def started(adapter=None, ranges=None, **settings):
        reads = []

        class Watched(Weights):
            def linear(self, names):
                reads.append(names)
                return super().linear(names)

        backend = OpenVinoBackend(ranges or {}, 1, store=GraphStore(graphs), **settings)
        return backend.compile(layer, Watched(tmp_path, adapter), [(1, -1, 128)])(X)[0], bool(reads)

    return started


def test_a_second_start_gives_the_same_result_without_compiling(run):
    (first, was_compiled), (second, was_compiled_again) = run(), run()
    assert (was_compiled, was_compiled_again) == (True, False)
    np.testing.assert_array_equal(first, second)
    np.testing.assert_allclose(first, X @ MATRIX.numpy().T, atol=0.6)


@pytest.mark.parametrize(
    "change",
    [
        {"adapter": {"layer.weight": MATRIX}},
        {"ranges": {"layer": torch.tensor([[-4.0], [0], [4]]).expand(3, 128).contiguous()}},
        {"usable": lambda kind: kind is Product.CONVOLUTION_8},
    ],
    ids=["adapter", "ranges", "CPU"],
)
def test_a_graph_is_not_taken_for_another(run, change):
    run()
    assert run(**change)[1]


@pytest.mark.parametrize("kept", [0, 10, -10])
def test_a_file_that_is_cut_off_is_made_again(run, graphs, kept):
    first, _ = run()
    (path,) = graphs.iterdir()
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(content[:kept])
    np.testing.assert_array_equal(run()[0], first)
    assert not run()[1]


def test_a_folder_that_cannot_be_written_only_costs_time(run, graphs):
    graphs.write_text("a file is in the way")
    np.testing.assert_allclose(run()[0], X @ MATRIX.numpy().T, atol=0.6)


def test_nothing_is_stored_where_an_export_computes_wrongly(run, graphs, monkeypatch):
    monkeypatch.setattr(OpenVinoBackend, "_imported", lambda self, graph: lambda x: [0 * x])
    error_of.cache_clear()
    result, _ = run()
    error_of.cache_clear()
    np.testing.assert_allclose(result, X @ MATRIX.numpy().T, atol=0.6)
    assert not graphs.exists()


def test_old_versions_are_deleted(run, graphs):
    for number in range(KEPT + 2):
        run(adapter={"layer.weight": number * MATRIX})
    assert len(list(graphs.iterdir())) == KEPT

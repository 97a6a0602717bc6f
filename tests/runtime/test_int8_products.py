"""A kind of int8 product that computes wrongly on this CPU is found out, and not used."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from convqa.runtime import graph_ops
from convqa.runtime import openvino_backend as backend
from convqa.runtime.openvino_backend import OpenVinoBackend, Product, is_usable
from convqa.runtime.ops import Weights

IS_X86 = platform.machine() in ("x86_64", "AMD64")
# For each form of product: the axes of its stored weights, the graph's input, and its kinds.
FORMS = {
    "matmul": (2, (-1, -1, 384), [Product.MATMUL_8]),
    "grouped": (3, (1, -1, 384), graph_ops.IN_GROUPS),
    "convolution": (4, (1, 20, 384), [*graph_ops.ONE_SIZE, Product.ANY_CONVOLUTION_7]),
}


@pytest.fixture(autouse=True)
def checked_afresh():
    backend.error_of.cache_clear()
    yield
    backend.error_of.cache_clear()


@pytest.fixture
def error(tmp_path):
    """Of a layer that is not the probe's."""
    rng = torch.Generator().manual_seed(1)
    matrix, x = torch.randn(96, 384, generator=rng) / 20, torch.randn(1, 20, 384, generator=rng)
    save_file({"layer.weight": matrix}, tmp_path / "model.safetensors")
    exact = (x @ matrix.T).numpy()

    def measure(form, **settings):
        seen = torch.stack([x[0].amin(0), x[0].mean(0), x[0].amax(0)])
        run = OpenVinoBackend({} if form == "grouped" else {"layer": seen}, 1, **settings).compile(
            lambda ops, x: [ops.linear(x, "layer")], Weights(tmp_path), [FORMS[form][1]]
        )
        return np.linalg.norm(run(x.numpy())[0] - exact) / np.linalg.norm(exact)

    return measure


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "fault",
    [torch.ones_like, lambda steps: steps.mean().expand_as(steps), lambda steps: steps * np.nan],
    ids=["scales dropped", "one scale for all", "not a number"],
)
def test_a_kind_that_disagrees_is_not_used(monkeypatch, error, form, fault):
    axes, _, kinds = FORMS[form]
    stored = graph_ops._stored
    monkeypatch.setattr(
        graph_ops,
        "_stored",
        lambda whole, steps: stored(whole, fault(steps) if whole.ndim == axes else steps),
    )
    assert not error(form, usable=lambda kind: True) < 0.05
    assert not any(map(is_usable, kinds))
    assert max(map(error, FORMS)) < 0.03


def test_a_kind_that_cannot_be_compiled_is_not_used(monkeypatch, error):
    def fail(*_):
        raise RuntimeError("could not create a primitive descriptor")

    monkeypatch.setattr(graph_ops.op, "convolution", fail)
    assert error("convolution") < 0.03


@pytest.mark.skipif(not IS_X86, reason="which kinds work elsewhere is for the check to find")
def test_x86_keeps_its_int8_products():
    has_vnni = torch.cpu.get_capabilities().get("avx512_vnni")
    assert all(map(is_usable, Product if has_vnni else [*graph_ops.SEVEN_BITS, Product.UNPACKED]))


@pytest.mark.parametrize("isa", ["AVX2", "AVX512_CORE"])
def test_the_overflow_without_vnni_is_found(isa):
    if not torch.cpu.get_capabilities().get("avx2" if isa == "AVX2" else "avx512_bw"):
        pytest.skip(f"this CPU has no {isa}")
    code = "from convqa.runtime.openvino_backend import *; print(*(k.name for k in Product if is_usable(k)))"
    limits = {"ONEDNN_MAX_CPU_ISA": isa, "OV_CPU_MAX_ISA": isa}
    found = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | limits, text=True
    )
    assert found.split() == ["CONVOLUTION_7", "ANY_CONVOLUTION_7", "UNPACKED"]

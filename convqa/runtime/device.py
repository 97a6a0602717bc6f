"""Where the frozen models run."""

import os
from pathlib import Path
from typing import Literal, get_args

import torch
from huggingface_hub import constants

from convqa.errors import InputError
from convqa.models.checkpoint import Checkpoint
from convqa.runtime.graph_store import GraphStore
from convqa.runtime.ops import Backend
from convqa.runtime.torch_backend import TorchBackend

Device = Literal["cpu", "cuda", "mps"]


def backend_for(checkpoint: Checkpoint, plain: bool = False, device: str = "cpu") -> Backend:
    """int8 on the CPU; fp32 if `plain`, or on a GPU.

    A GPU is taken only by name: one that torch can see may be full, or not ours to use.
    """
    _check(device)
    # On a Space the machine's cores are not all ours; CPU_CORES says how many are.
    if cores := os.environ.get("CPU_CORES"):
        torch.set_num_threads(max(int(float(cores)), 1))
    if plain or device != "cpu":
        return TorchBackend(device)
    from convqa.runtime.openvino_backend import OpenVinoBackend  # imports OpenVINO

    store = GraphStore(Path(constants.HF_ASSETS_CACHE, "convqa", "graphs"))
    return OpenVinoBackend(checkpoint.tensors("ranges"), torch.get_num_threads(), store=store)


def _check(device: str) -> None:
    """By computing on it, since torch also reports a GPU that its build has no kernels for."""
    if device not in get_args(Device):
        raise InputError(
            f"The device must be one of {', '.join(get_args(Device))}, not {device!r}."
        )
    try:
        square = torch.ones(2, 2, device=device)
        (square @ square).cpu()
    except (AssertionError, RuntimeError) as error:  # a build without CUDA asserts
        cause = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
        raise InputError(
            f"torch {torch.__version__} cannot compute on {device}: {cause}. "
            "Choose cpu, or install a build of torch for this device."
        ) from error

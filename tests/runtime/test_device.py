import pytest
import torch

from convqa import Bot, InputError
from convqa.models.checkpoint import Checkpoint
from convqa.runtime.device import backend_for
from convqa.runtime.openvino_backend import OpenVinoBackend

GPUS = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}


def test_a_visible_gpu_is_not_taken_unasked(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert isinstance(backend_for(Checkpoint()), OpenVinoBackend)
    assert backend_for(Checkpoint(), plain=True).device == "cpu"


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("device", GPUS)
def test_a_named_gpu_is_taken(monkeypatch, device, plain):
    monkeypatch.setattr(torch, "ones", lambda *size, device: torch.zeros(size))
    assert backend_for(Checkpoint(), plain, device).device == device


@pytest.mark.parametrize("device", GPUS)
def test_a_gpu_answers_if_it_is_there_and_is_refused_if_not(device, cat):
    if GPUS[device]:
        assert Bot.load(device=device).chat(cat).answer("What animal is this?").answer == "cat"
    else:
        with pytest.raises(InputError, match=f"cannot compute on {device}: .{{10,200}} Choose cpu"):
            Bot.load(device=device)


def test_a_gpu_without_kernels_is_refused(monkeypatch):
    def fail(*_, **__):
        raise torch.AcceleratorError("CUDA error: no kernel image is available\nSearch for it")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(InputError, match=r"no kernel image is available\. Choose cpu"):
        Bot.load(device="cuda", plain=True)


def test_an_unknown_device_gets_the_choices():
    with pytest.raises(InputError, match="cpu, cuda, mps, not 'gpu'"):
        Bot.load(device="gpu")

import shutil
from functools import partial

import pytest

from convqa.training import cache
from convqa.training.features import extract


@pytest.fixture
def copy(root, tmp_path, monkeypatch):
    """The code and the ranges, where they can be edited."""
    shutil.copytree(root / "convqa", tmp_path / "convqa")
    shutil.copy(cache.SHIPPED / "ranges.safetensors", tmp_path)
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "convqa")
    monkeypatch.setattr(cache, "SHIPPED", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("edited", "matters"),
    [
        ("convqa/training/features.py", True),
        ("convqa/awcf/grid.py", True),
        ("convqa/colour.py", True),
        ("convqa/models/hub.py", True),
        ("convqa/runtime/openvino_backend.py", True),
        ("ranges.safetensors", True),
        ("convqa/training/fit_awcf.py", False),
        ("convqa/cli/app.py", False),
    ],
)
def test_features_are_kept_only_through_edits_that_cannot_alter_them(copy, edited, matters):
    before = cache.fingerprint(partial(extract, None))
    with (copy / edited).open("ab") as file:
        file.write(b"EDITED = True\n")
    assert (cache.fingerprint(partial(extract, None)) != before) == matters


@pytest.mark.parametrize("updated", ["convqa", "openvino"])
def test_work_is_done_again_after_a_release(tmp_path, monkeypatch, updated):
    def made(value):
        return cache.cached(tmp_path, [1], lambda _: {"value": value})[0]["value"]

    assert (made("old"), made("new")) == ("old", "old")
    version = cache.version
    monkeypatch.setattr(cache, "version", lambda name: "99" if name == updated else version(name))
    assert made("new") == "new"

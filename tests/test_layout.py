"""The packages keep to their places."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest


def test_no_two_modules_import_each_other(root):
    imports = {}
    for path in (root / "convqa").rglob("*.py"):
        name = ".".join(path.relative_to(root).with_suffix("").parts)
        found = [n for n in ast.walk(ast.parse(path.read_bytes())) if isinstance(n, ast.ImportFrom)]
        imports[name] = {
            each for n in found for a in n.names for each in (n.module, f"{n.module}.{a.name}")
        }
    assert set(TopologicalSorter(imports).static_order()) >= set(imports)  # it raises on a cycle


@pytest.mark.parametrize(
    ("module", "without"),
    [
        ("convqa.dialogue.dispatch", {"torch"}),
        ("convqa.language.model", {"convqa.photo", "convqa.dialogue"}),
        ("convqa.bot", {"gradio", "transformers", "convqa.training"}),
    ],
)
def test_a_part_imports_no_more_than_it_needs(root, module, without):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert not without & set(loaded)

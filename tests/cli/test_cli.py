import json
import os
import subprocess
import sys

import pytest

import convqa
from convqa.models import hub


def test_ask_prints_one_json_reply_a_line(run, cups):
    lines = run("ask", cups, "What color is the cup?", "2", "--json").stdout.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["clarify", "answer"]


def test_terminal_chat_goes_on_after_an_error(run, cups):
    said = run("chat", cups, input="What color is the cup?\n/point 5000 1\n/point 660 150\n").stdout
    assert "outside" in said
    assert "For the cup on the right: blue" in said


def test_a_bad_photo_is_one_line_and_exit_code_2(tmp_path):
    command = [
        sys.executable,
        "-c",
        "from convqa.cli.app import main; main()",
        "ask",
        tmp_path / "no.jpg",
        "Hi?",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "no.jpg" in result.stderr


@pytest.mark.parametrize("command", ["ask", "chat", "run", "batch", "serve"])
def test_the_device_reaches_the_bot(invoke, command, cat, root, tmp_path):
    arguments = {
        "ask": [cat, "Hi?"],
        "chat": [cat],
        "run": [root / "tests/stored/chat-0.5.0.zip"],
        "batch": [cat, "--ask", "Hi?", "--out", tmp_path / "a.csv"],
    }
    error = invoke(command, *arguments.get(command, []), "--device", "abacus").exception
    assert isinstance(error, convqa.InputError)
    assert "abacus" in str(error)


def test_download_prints_each_model(invoke, monkeypatch, tmp_path):
    monkeypatch.setattr(hub, "download", lambda: [("a/b", tmp_path), ("c/d", tmp_path)])
    assert invoke("download").stdout.splitlines() == [f"a/b {tmp_path}", f"c/d {tmp_path}"]


BARS = """
from convqa.cli.app import app, main

@app.command()
def bars():
    from huggingface_hub.utils import tqdm as hub
    from tqdm import tqdm as ours
    from transformers.utils.logging import tqdm as transformers

    for name, bar in dict(hub=hub, ours=ours, transformers=transformers).items():
        list(bar(range(3), desc=name, **({"disable": False} if bar is hub else {})))

main()
"""


def test_progress_bars_show_on_a_terminal_only(root):
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    env = {k: v for k, v in os.environ.items() if "TQDM" not in k and "PROGRESS_BARS" not in k}
    command, settings = [sys.executable, "-c", BARS, "bars"], {"cwd": root, "env": env}
    assert b"%|" not in subprocess.run(command, capture_output=True, check=True, **settings).stderr
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    subprocess.run(command, stderr=terminal, check=True, **settings)
    shown = os.read(screen, 100_000)
    os.close(terminal), os.close(screen)
    assert all(f"{name}: 100%|".encode() in shown for name in ("hub", "ours", "transformers"))

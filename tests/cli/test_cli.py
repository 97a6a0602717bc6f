import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

import convqa
from convqa.cli.app import app


@pytest.fixture
def run(bot, monkeypatch):
    monkeypatch.setattr(convqa.Bot, "load", lambda *_, **__: bot)
    return lambda *arguments, **settings: CliRunner().invoke(
        app, list(map(str, arguments)), **settings
    )


def test_ask_prints_one_json_reply_a_line(run, cups):
    lines = run("ask", cups, "What color is the cup?", "2", "--json").stdout.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["clarify", "answer"]


def test_terminal_chat_goes_on_after_an_error(run, cups):
    said = run("chat", cups, input="What color is the cup?\n/point 5000 1\n/point 660 150\n").stdout
    assert "outside" in said
    assert "For the cup on the right: blue" in said


def test_run_shows_the_failing_turn_and_can_record(run, cat, tmp_path):
    script = tmp_path / "cat.YML"
    script.write_text(
        f"format: 1  # mine\nphoto: {cat}\nturns:\n"
        "  - say: What animal is this?\n    expect: {answer: dog}\n  - say: no\n"
    )
    failed = run("run", tmp_path)
    assert failed.exit_code == 1
    assert "turn 1" in failed.stdout
    assert "expected 'dog', got 'cat'" in failed.stdout
    assert run("run", "--record", script).exit_code == run("run", script).exit_code == 0
    assert "# mine" in script.read_text()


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

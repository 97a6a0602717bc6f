"""The command that plays dialogue scripts."""

import sys
from collections import Counter
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from convqa.cli.options import Device, Weights, loaded
from convqa.errors import InputError, ModelError
from convqa.scripting import playback, recording
from convqa.scripting.junit import Report
from convqa.scripting.playback import Played
from convqa.scripting.saved import is_saved_chat

app = typer.Typer()


@app.command()
def run(
    scripts: list[Path],
    record: Annotated[
        bool, typer.Option("--record", help="Write replies in as expectations, and show the diff.")
    ] = False,
    junit: Annotated[Path | None, typer.Option(help="Write a JUnit XML report there.")] = None,
    checkpoint: Weights = None,
    device: Device = "cpu",
) -> None:
    """Play dialogue scripts, saved chats, or folders of them."""
    if record and junit:
        raise InputError("--record checks nothing, so it has no report. Leave out --junit.")
    report, counts = Report(junit) if junit else None, Counter[str]()
    try:
        paths = _playable(scripts, record)
        bot = loaded(None, checkpoint, device)
        for path in paths:
            played = playback.play(bot, path)
            status, details = _recorded(path, played) if record else _checked(path, played)
            print(f"{status:4} {path}", *details, sep="\n", flush=True)
            counts[status] += 1
            if report:
                report.add(path, played)
    except (InputError, ModelError) as error:
        if report:
            report.add_error(str(error))
        raise
    changed = f"{counts['changed']} changed, " if record else ""
    print(f"{changed}{counts['ok']} passed, {counts['FAIL']} failed")
    raise typer.Exit(int(counts["FAIL"] > 0))


def _playable(scripts: list[Path], record: bool) -> list[Path]:
    """Every script's mistake shows at once, before the models load."""
    paths = list(dict.fromkeys(found for path in scripts for found in playback.scripts_in(path)))
    mistakes = []
    for path in paths:
        if record and is_saved_chat(path):
            mistakes.append(f"Unzip {path} first: only a YAML script can be recorded into.")
        try:
            playback.open_script(path)
        except InputError as error:
            mistakes.append(str(error))
    if mistakes:
        raise InputError("\n".join(mistakes))
    return paths


def _checked(path: Path, played: list[Played]) -> tuple[str, list[str]]:
    if not any(each.turn.expect for each in played):
        warning = f"no turn of {path} has an `expect`, so it checks nothing. --record adds them."
        print(f"convqa: warning: {warning}", file=sys.stderr)
    failed = [_shown(each) for each in played if each.problems]
    return "FAIL" if failed else "ok", failed


def _recorded(path: Path, played: list[Played]) -> tuple[str, list[str]]:
    replied = [(e.turn, e.result) for e in played if not isinstance(e.result, Exception)]
    if len(replied) < len(played):
        raised = [_shown(each) for each in played if isinstance(each.result, Exception)]
        return "FAIL", [*raised, "  Nothing was recorded."]
    try:
        diff = recording.record(path, replied)
    except InputError as error:
        return "FAIL", [f"  {error}"]
    return ("changed", [diff]) if diff else ("ok", [])


def _shown(played: Played) -> str:
    return indent(repr(played), "  ")

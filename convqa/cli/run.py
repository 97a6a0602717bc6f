"""The command that plays dialogue scripts."""

from pathlib import Path
from typing import Annotated

import typer

import convqa
from convqa.cli.options import Weights
from convqa.errors import InputError
from convqa.scripting import playback

app = typer.Typer()


@app.command()
def run(
    scripts: list[Path],
    record: Annotated[
        bool, typer.Option("--record", help="Write replies in as expectations.")
    ] = False,
    checkpoint: Weights = None,
) -> None:
    """Play dialogue scripts, saved chats, or folders of them."""
    paths = [found for path in scripts for found in playback.scripts_in(path)]
    for path in paths:  # a mistake shows at once, before the models load
        playback.open_script(path)
        if record and path.suffix.lower() == ".zip":
            raise InputError(f"Unzip {path} first: only a YAML script can be recorded into.")
    bot, failed = convqa.Bot.load(checkpoint=checkpoint), 0
    for path in paths:
        if record:
            playback.record(bot, path)
        failure = "" if record else playback.check(bot, path)
        print(f"FAIL {path}\n{failure}" if failure else f"ok   {path}")
        failed += bool(failure)
    print(f"{len(paths) - failed} passed, {failed} failed")
    raise typer.Exit(int(failed > 0))

"""The `convqa` command. Models are imported only by the commands that use them."""

import os
import sys

import typer

import convqa
from convqa.cli import batch, deploy, develop, run, talk
from convqa.errors import InputError, ModelError

app = typer.Typer(
    help=convqa.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)

for commands in (talk, batch, run, deploy, develop):
    app.add_typer(commands.app)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    if not sys.stderr.isatty():  # both are read on import, which no command has done yet
        os.environ.setdefault("TQDM_DISABLE", "1")
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        app()
    except (InputError, ModelError) as error:
        print(f"convqa: {error}", file=sys.stderr)
        sys.exit(2)

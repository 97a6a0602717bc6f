"""The `convqa` command. Models are imported only by the commands that use them."""

import sys

import typer

import convqa
from convqa.cli import deploy, develop, run, talk
from convqa.errors import InputError, ModelError

app = typer.Typer(
    help=convqa.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)

for commands in (talk, run, deploy, develop):
    app.add_typer(commands.app)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, ModelError) as error:
        print(f"convqa: {error}", file=sys.stderr)
        sys.exit(2)

"""The commands that talk about one photo."""

from pathlib import Path
from typing import Annotated

import typer

from convqa.cli.options import Device, JustAnswer, Threshold, Weights, loaded
from convqa.photo import open_photo

app = typer.Typer()


@app.command()
def ask(
    photo: Path,
    questions: list[str],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON reply a line.")] = False,
    just_answer: JustAnswer = False,
    threshold: Threshold = None,
    checkpoint: Weights = None,
    device: Device = "cpu",
) -> None:
    """Say each message in turn, and print the replies."""
    opened = open_photo(photo)
    bot = loaded(threshold, checkpoint, device)
    talk = bot.chat(opened, asks=not just_answer)
    for question in questions:
        reply = talk.say(question)
        print(reply.model_dump_json() if as_json else reply.text)


@app.command()
def chat(
    photo: Path,
    just_answer: JustAnswer = False,
    threshold: Threshold = None,
    checkpoint: Weights = None,
    device: Device = "cpu",
) -> None:
    """Talk about a photo in the terminal."""
    from convqa.cli.terminal import converse

    opened = open_photo(photo)
    bot = loaded(threshold, checkpoint, device)
    converse(bot.chat(opened, asks=not just_answer))

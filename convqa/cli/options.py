"""The options that several commands share, and the bot that they make."""

import gc
from pathlib import Path
from typing import Annotated

import typer

import convqa

Threshold = Annotated[float | None, typer.Option(help="Tr: ask when |γ5 − γ6| is above it.")]
Weights = Annotated[Path | None, typer.Option("--checkpoint", help="A folder that `train` wrote.")]
JustAnswer = Annotated[bool, typer.Option("--just-answer", help="List the readings; ask nothing.")]
Device = Annotated[str, typer.Option(help="Where the models run: cpu, cuda or mps.")]


def loaded(threshold: float | None, checkpoint: Path | None, device: str) -> "convqa.Bot":
    """All that loading makes lasts as long as the command, so the collector is kept from going
    through it again and again, which takes a third of a second."""
    gc.disable()
    try:
        return convqa.Bot.load(threshold, checkpoint=checkpoint, device=device)
    finally:
        gc.freeze()
        gc.enable()

"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Threshold = Annotated[float | None, typer.Option(help="Tr: ask when |γ5 − γ6| is above it.")]
Weights = Annotated[Path | None, typer.Option("--checkpoint", help="A folder that `train` wrote.")]
JustAnswer = Annotated[bool, typer.Option("--just-answer", help="List the readings; ask nothing.")]
Device = Annotated[str, typer.Option(help="Where the models run: cpu, cuda or mps.")]

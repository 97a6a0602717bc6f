"""The commands that train and measure."""

import json
from pathlib import Path
from typing import Annotated

import typer

from convqa.cli.options import Weights

app = typer.Typer()

DataFolder = Annotated[Path, typer.Option("--data", exists=True, file_okay=False)]
Cache = Annotated[Path, typer.Option(help="Where features and unfinished work are kept.")]
CACHE = Path(".cache/convqa")


@app.command()
def train(
    data: DataFolder,
    out: Path = Path("trained"),
    cache: Cache = CACHE,
    epochs: int = 6,
    seed: int = 0,
    only_language: Annotated[
        bool, typer.Option("--only-language", help="Keep the other parts as they are.")
    ] = False,
) -> None:
    """Train every part. Run it again to go on after a stop."""
    from convqa.models.checkpoint import Checkpoint
    from convqa.training.data import Data
    from convqa.training.train import Training

    training = Training(Data(data), Checkpoint(out), cache, epochs, seed)
    if only_language:
        training.only_language()
    else:
        training.run()
    print(f"Use it with --checkpoint {out}")


@app.command()
def evaluate(
    data: DataFolder,
    parts: Annotated[
        list[str] | None, typer.Argument(help="All of them, if none is named.")
    ] = None,
    split: str = "test",
    plots: Annotated[Path | None, typer.Option(help="A folder to draw the plots in.")] = None,
    cache: Cache = CACHE,
    checkpoint: Weights = None,
) -> None:
    """Measure quality: vqa, awcf, ablations, dialogue, references, language, wordings, people,
    conversations, stock-conversations, asking, things, trust, everyday, stock, reading, declining,
    routing, telling, corrections."""
    from convqa.evaluation import evaluate as measure

    for part, figures in measure(data, parts, split, cache, checkpoint, plots):
        print(json.dumps({part: figures}, indent=1, ensure_ascii=False), flush=True)


@app.command()
def bench(
    data: DataFolder,
    photos: int = 20,
    everything: Annotated[
        bool, typer.Option("--all", help="Every peer and every feature.")
    ] = False,
    gguf: Annotated[
        Path | None, typer.Option(help="A folder with SmolVLM for llama.cpp, to time that too.")
    ] = None,
    cache: Cache = CACHE,
) -> None:
    """Time convqa beside stock BLIP, interleaved in one run."""
    from convqa.evaluation.bench import bench as measure

    figures = measure(data, photos, everything, cache, gguf)
    print(json.dumps(figures, indent=1, ensure_ascii=False))

"""The `convqa` command. Models are imported only by the commands that use them."""

import importlib
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import convqa
from convqa.errors import InputError, ModelError
from convqa.photo import open_photo
from convqa.scripting import playback

app = typer.Typer(
    help=convqa.__doc__, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)

Threshold = Annotated[float | None, typer.Option(help="Tr: ask when |γ5 − γ6| is above it.")]
Weights = Annotated[Path | None, typer.Option("--checkpoint", help="A folder that `train` wrote.")]
JustAnswer = Annotated[bool, typer.Option("--just-answer", help="List the readings; ask nothing.")]
DataFolder = Annotated[Path, typer.Option("--data", exists=True, file_okay=False)]
Cache = Annotated[Path, typer.Option(help="Where features and unfinished work are kept.")]
CACHE = Path(".cache/convqa")


@app.command()
def ask(
    photo: Path,
    questions: list[str],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON reply a line.")] = False,
    just_answer: JustAnswer = False,
    threshold: Threshold = None,
    checkpoint: Weights = None,
) -> None:
    """Say each message in turn, and print the replies."""
    opened = open_photo(photo)
    talk = convqa.Bot.load(threshold, checkpoint=checkpoint).chat(opened, asks=not just_answer)
    for question in questions:
        reply = talk.say(question)
        print(reply.model_dump_json() if as_json else reply.text)


@app.command()
def chat(
    photo: Path,
    just_answer: JustAnswer = False,
    threshold: Threshold = None,
    checkpoint: Weights = None,
) -> None:
    """Talk about a photo in the terminal."""
    from convqa.cli.terminal import converse

    opened = open_photo(photo)
    converse(convqa.Bot.load(threshold, checkpoint=checkpoint).chat(opened, asks=not just_answer))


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


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Loopback, unless on a Space.")] = None,
    port: int | None = None,
    api_key: Annotated[str | None, typer.Option(envvar="CONVQA_API_KEY")] = None,
    threshold: Threshold = None,
    checkpoint: Weights = None,
) -> None:
    """Start the page and the HTTP API."""
    bot = convqa.Bot.load(threshold, checkpoint=checkpoint)
    importlib.import_module("ui.server").serve(bot, host, port, api_key)


@app.command()
def download() -> None:
    """Fetch every pretrained model now, so that convqa works offline."""
    from convqa.models.hub import MODELS

    for model in MODELS:
        print(model.repo, model.folder())


@app.command()
def space(folder: Path, zero_gpu: Annotated[bool, typer.Option("--zero-gpu")] = False) -> None:
    """Write a folder that is ready to upload as a Hugging Face Space."""
    importlib.import_module("ui.space").write_space(folder, zero_gpu)
    print(f"Upload it with: hf upload YOUR_NAME/convqa {folder} . --repo-type space")


@app.command()
def train(
    data: DataFolder,
    out: Path = Path("trained"),
    cache: Cache = CACHE,
    epochs: int = 6,
    seed: int = 0,
) -> None:
    """Train every part. Run it again to go on after a stop."""
    from convqa.models.checkpoint import Checkpoint
    from convqa.training.data import Data
    from convqa.training.train import Training

    Training(Data(data), Checkpoint(out), cache, epochs, seed).run()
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
    """Measure quality: vqa, awcf, ablations, dialogue, references, trust, reading, telling."""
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
    cache: Cache = CACHE,
) -> None:
    """Time convqa beside stock BLIP, interleaved in one run."""
    from convqa.evaluation.bench import bench as measure

    print(json.dumps(measure(data, photos, everything, cache), indent=1, ensure_ascii=False))


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app()
    except (InputError, ModelError) as error:
        print(f"convqa: {error}", file=sys.stderr)
        sys.exit(2)

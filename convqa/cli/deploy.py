"""The commands that put convqa on a server."""

import importlib
from pathlib import Path
from typing import Annotated

import typer

from convqa.cli.options import Device, Threshold, Weights, loaded

app = typer.Typer()


@app.command()
def serve(
    host: Annotated[str | None, typer.Option(help="Loopback, unless on a Space.")] = None,
    port: int | None = None,
    api_key: Annotated[str | None, typer.Option(envvar="CONVQA_API_KEY")] = None,
    threshold: Threshold = None,
    checkpoint: Weights = None,
    device: Device = "cpu",
) -> None:
    """Start the page and the HTTP API."""
    bot = loaded(threshold, checkpoint, device)
    importlib.import_module("ui.server").serve(bot, host, port, api_key)


@app.command()
def download() -> None:
    """Fetch every pretrained model now, so that convqa works offline."""
    from convqa.models import hub

    for repo, folder in hub.download():
        print(repo, folder, flush=True)


@app.command()
def space(folder: Path, zero_gpu: Annotated[bool, typer.Option("--zero-gpu")] = False) -> None:
    """Write a folder that is ready to upload as a Hugging Face Space."""
    importlib.import_module("ui.space").write_space(folder, zero_gpu)
    print(f"Upload it with: hf upload YOUR_NAME/convqa {folder} . --repo-type space")

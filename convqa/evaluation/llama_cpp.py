"""SmolVLM in llama.cpp's server, as a peer that sees the same tiles as convqa."""

import json
import shutil
import socket
import struct
import subprocess
from base64 import b64encode
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from io import BytesIO
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from typing import Any

import torch
from PIL import Image

from convqa.answering.writer import ANSWER_LIMIT, BRIEFLY, TILES
from convqa.errors import InputError, ModelError
from convqa.evaluation.peers import Peer
from convqa.models.smolvlm import TILE

MODEL = "SmolVLM-500M-Instruct-Q8_0.gguf"
PROJECTOR = f"mmproj-{MODEL}"
LONGER_SIDE = b"clip.vision.preproc_image_size\x04\0\0\0"  # a GGUF key and its type, uint32
HOST = "127.0.0.1"
TIMEOUT = 600  # seconds to start or to answer: far more than either takes


@contextmanager
def llama_cpp(folder: Path) -> Iterator[Peer]:
    """Runs `llama-server` on the two GGUF files in `folder` until the block ends."""
    if not (program := shutil.which("llama-server")):
        raise InputError("llama-server is not on PATH. Install llama.cpp.")
    if missing := [name for name in (MODEL, PROJECTOR) if not (folder / name).is_file()]:
        raise InputError(
            f"{folder} lacks {' and '.join(missing)}. Convert SmolVLM-500M-Instruct with "
            "llama.cpp's convert_hf_to_gguf.py --outtype q8_0, with and without --mmproj."
        )
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    with TemporaryDirectory() as temporary:
        projector, log = Path(temporary, PROJECTOR), Path(temporary, "log")
        projector.write_bytes(_retiled(folder / PROJECTOR))
        command = [
            program, "--model", str(folder / MODEL), "--mmproj", str(projector),
            "--host", HOST, "--port", str(port), "--threads", str(torch.get_num_threads()),
            "--parallel", "1", "--no-cache-prompt", "--cache-ram", "0",
        ]  # fmt: skip
        with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out) as server:
            try:
                _wait(server, port, log)
                yield partial(_answer, port)
            finally:
                server.kill()


def _retiled(projector: Path) -> bytes:
    """llama.cpp scales every image, even up, to the longer side that the projector's file gives."""
    before, key, after = projector.read_bytes().partition(LONGER_SIDE)
    if not key:
        raise InputError(f"{projector} sets no size to tile at. Convert it with a newer llama.cpp.")
    return before + key + struct.pack("<I", TILES * TILE) + after[4:]


def _wait(server: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = monotonic() + TIMEOUT
    while server.poll() is None and monotonic() < deadline:
        with suppress(OSError, ModelError):  # not yet listening, or still loading
            _request(port, "/health")
            return
        sleep(0.1)
    raise ModelError(f"llama-server did not start:\n{log.read_text(errors='replace')[-1000:]}")


def _answer(port: int, image: Image.Image, question: str) -> str:
    # Stretched to whole tiles, as convqa's are: llama.cpp would pad it with black.
    width, height = (TILE * ceil(TILES * side / max(image.size)) for side in image.size)
    bitmap = BytesIO()
    image.convert("RGB").resize((width, height), Image.Resampling.LANCZOS).save(bitmap, "BMP")
    url = f"data:image/bmp;base64,{b64encode(bitmap.getvalue()).decode()}"
    content = [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": question + BRIEFLY},
    ]
    messages = [{"role": "user", "content": content}]
    body = {"messages": messages, "temperature": 0, "max_tokens": ANSWER_LIMIT}
    reply = _request(port, "/v1/chat/completions", json.dumps(body))
    return str(reply["choices"][0]["message"]["content"]).strip()


def _request(port: int, path: str, body: str | None = None) -> Any:
    with closing(HTTPConnection(HOST, port, timeout=TIMEOUT)) as connection:
        method = "POST" if body else "GET"
        connection.request(method, path, body, {"Content-Type": "application/json"})
        response = connection.getresponse()
        if response.status != 200:
            raise ModelError(f"llama-server failed: {response.read().decode()}")
        return json.load(response)

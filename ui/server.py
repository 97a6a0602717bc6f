"""Starting the page and the HTTP API together."""

import ctypes
import os
import platform
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gradio as gr

from convqa import Bot
from convqa.photo import MAX_BYTES

from .completions import api_routes
from .examples import EXAMPLES
from .page import build, launch_settings, routes
from .uploads import claim_upload_folder, delete_old_files
from .visitors import LIFETIME, MAX_CHATS, Visitors

SWEEP = 60  # seconds between deletions of old chats and files
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_ARENA_MAX = -8  # from malloc.h


@contextmanager
def _unproxied(host: str) -> Iterator[None]:
    """Gradio starts by calling itself, which must not go through `HTTP_PROXY`.

    Only for that long: while it is set, `no_proxy` hides the proxy settings of macOS and Windows.
    """
    before = os.environ.get("no_proxy")  # which wins over NO_PROXY
    os.environ.update(no_proxy=f"localhost,{host.strip('[]')}")
    try:
        yield
    finally:
        os.environ.pop("no_proxy")
        os.environ.update({} if before is None else {"no_proxy": before})


def start(
    bot: Bot, host: str | None = None, port: int | None = None, api_key: str | None = None
) -> gr.Blocks:
    """Serve in the background. With `api_key`, the page too asks for it, as its password."""
    if GLIBC:  # else each worker thread hoards a heap of its own
        GLIBC.mallopt(M_ARENA_MAX, 1)
    uploads = claim_upload_folder()
    delete_old_files(uploads, LIFETIME)  # what an earlier run left, before any of it is served
    visitors = Visitors()
    page = build(bot, visitors)
    host = host or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1")
    with _unproxied(host):
        page.launch(
            server_name=host,
            server_port=port,
            auth=(lambda _, given: secrets.compare_digest(given.encode(), api_key.encode()))
            if api_key
            else None,
            app_kwargs={"routes": [*api_routes(bot, api_key), *routes(bot, visitors)]},
            max_file_size=MAX_BYTES,
            prevent_thread_lock=True,
            state_session_capacity=2 * MAX_CHATS,  # Gradio copies the page for each of 10,000
            run_history=False,
            enable_monitoring=False,
            ssr_mode=False,
            share=False,
            **launch_settings(),
        )

    def sweep() -> None:
        while page.is_running:
            visitors.forget_idle()
            # Gradio's own sweep stops for good if an upload arrives while it runs.
            delete_old_files(uploads, LIFETIME)
            for known in page.temp_file_sets:
                known.difference_update([name for name in known.copy() if not Path(name).exists()])
            if GLIBC:
                GLIBC.malloc_trim(0)
            time.sleep(SWEEP)

    threading.Thread(target=sweep, daemon=True).start()
    return page


def serve(
    bot: Bot, host: str | None = None, port: int | None = None, api_key: str | None = None
) -> None:
    page = start(bot, host, port, api_key or os.environ.get("CONVQA_API_KEY"))
    question, photo = next(iter(EXAMPLES.items()))
    bot.chat(photo).say(question)  # loads the detector and the tagger before the first visitor
    page.block_thread()

"""Starting the page and the HTTP API together."""

import ctypes
import os
import platform
import secrets
import threading
import time
from contextlib import suppress
from pathlib import Path

import gradio as gr

from convqa import Bot
from convqa.photo import MAX_BYTES

from .completions import Completions
from .examples import EXAMPLES
from .page import build, launch_settings, routes
from .visitors import LIFETIME, MAX_CHATS, Visitors

SWEEP = 60  # seconds between deletions of old chats and files
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_ARENA_MAX = -8  # from malloc.h


def delete_old_files(page: gr.Blocks) -> None:
    """Gradio's own sweep stops for good if an upload arrives while it runs."""
    for known in page.temp_file_sets:
        for name in known.copy():
            path = Path(name)
            with suppress(OSError):
                if not path.exists() or time.time() - path.stat().st_mtime > LIFETIME:
                    known.discard(name)
                    path.unlink(missing_ok=True)
                    path.parent.rmdir()


def start(
    bot: Bot, host: str | None = None, port: int | None = None, api_key: str | None = None
) -> gr.Blocks:
    """Serve in the background. With `api_key`, the page too asks for it, as its password."""
    if GLIBC:  # else each worker thread hoards a heap of its own
        GLIBC.mallopt(M_ARENA_MAX, 1)
    visitors = Visitors()
    page = build(bot, visitors)
    page.launch(
        server_name=host or ("0.0.0.0" if os.environ.get("SPACE_ID") else "127.0.0.1"),
        server_port=port,
        auth=(lambda _, given: secrets.compare_digest(given.encode(), api_key.encode()))
        if api_key
        else None,
        app_kwargs={"routes": [*Completions(bot, api_key).routes(), *routes(bot, visitors)]},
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
            delete_old_files(page)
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

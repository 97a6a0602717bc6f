"""The Gradio app: the named API, and one HTML component that holds the whole chat.

The component talks to routes of its own, not to Gradio's queue, whose sessions end with a reload.
"""

from html import escape
from pathlib import Path
from string import Template
from typing import Any

import gradio as gr
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from convqa import Bot
from convqa.chat import MAX_CORRECTION
from convqa.photo import MAX_BYTES

from .endpoints import add_endpoints
from .examples import EXAMPLES, FOLDER
from .handlers import Handlers
from .visitors import LIFETIME, Visitors

MAX_WAITING = 64  # calls of the named API
STATIC = Path(__file__).with_name("static")
START = 'import(new URL("page/static/main.js", document.baseURI))'
LOGIN = "This convqa server needs its API key. Type the key as the password, with any user name."


class FreshFiles(StaticFiles):
    """A browser must check its copy, or it would run one release's scripts on the next."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def launch_settings() -> dict[str, Any]:
    """The arguments of `launch()` that decide how the page and its login look."""
    return {
        "theme": gr.themes.Default(
            primary_hue="indigo", font=["system-ui", "sans-serif"], font_mono=["monospace"]
        ),
        "footer_links": ["api"],
        "auth_message": LOGIN,
    }


def routes(bot: Bot, visitors: Visitors) -> list[BaseRoute]:
    """What the page asks of the server, all under /page."""
    return [
        Mount("/page/static", FreshFiles(directory=STATIC)),
        Mount("/page/examples", StaticFiles(directory=FOLDER)),
        Mount("/page", routes=Handlers(bot, visitors).routes()),
    ]


def _markup(threshold: float) -> str:
    examples = "".join(
        f'<button><img src="page/examples/{photo.name}" alt="">{escape(question)}</button>'
        for question, photo in EXAMPLES.items()
    )
    return Template((STATIC / "page.html").read_text("utf-8")).substitute(
        style=(STATIC / "style.css").read_text("utf-8"),
        examples=examples,
        threshold=threshold,
        max_bytes=MAX_BYTES,
        max_correction=MAX_CORRECTION,
    )


def build(bot: Bot, visitors: Visitors) -> gr.Blocks:
    # `delete_cache` empties the files at shutdown; the server sweeps them while it runs.
    page = gr.Blocks(
        title="convqa", analytics_enabled=False, delete_cache=(LIFETIME, LIFETIME), fill_width=True
    )
    with page:
        add_endpoints(bot, visitors)
        gr.HTML(_markup(bot.threshold), js_on_load=START, apply_default_css=False)
    page.queue(max_size=MAX_WAITING)
    return page

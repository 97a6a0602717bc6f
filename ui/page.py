"""The page's layout, and which event calls which handler."""

from pathlib import Path
from typing import Any

import gradio as gr
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from convqa import Bot

from . import drawing
from .endpoints import add_endpoints, raw_photo_input
from .examples import EXAMPLES, FOLDER
from .handlers import Handlers, Parts
from .visitors import LIFETIME, Visitors

MAX_WAITING = 64
TITLE = "<h1>convqa</h1><p>Ask about a photo. If your question can be read two ways, I ask which you mean.</p>"
ON_CLICK = """element.addEventListener('click', (event) => {
  const area = event.target.closest('.photo')?.getBoundingClientRect();
  if (area) trigger('click', {
    x: (event.clientX - area.left) / area.width, y: (event.clientY - area.top) / area.height});
});"""


def launch_settings() -> dict[str, Any]:
    """The arguments of `launch()` that decide how the page and its login look."""
    return {
        "theme": gr.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"]),
        "css_paths": Path(__file__).with_name("style.css"),
        "footer_links": ["api"],
        "auth_message": "Type any user name, and this server's API key as the password.",
    }


def routes(bot: Bot, visitors: Visitors) -> list[BaseRoute]:
    """What the page asks of the server, all under /page."""
    return [Mount("/page/examples", StaticFiles(directory=FOLDER))]


def build(bot: Bot, visitors: Visitors) -> gr.Blocks:
    # `delete_cache` empties the files at shutdown; the server sweeps them while it runs.
    page = gr.Blocks(title="convqa", analytics_enabled=False, delete_cache=(LIFETIME, LIFETIME))
    with page:
        add_endpoints(bot, visitors)  # first, so that the API gets the plain names
        gr.HTML(TITLE, elem_id="title")
        paint, started = gr.HTML(elem_id="paint"), gr.Checkbox(visible=False)
        with gr.Row(elem_id="main"):
            with gr.Column(scale=6):
                stage = gr.HTML(elem_id="stage", js_on_load=ON_CLICK)
                weights = gr.HTML(elem_id="weights")
                upload = raw_photo_input(
                    show_label=False,
                    sources=["upload", "clipboard", "webcam"],
                    placeholder="Drop a photo here, or click to choose one",
                    height=150,
                    elem_id="upload",
                )
                with gr.Row(elem_id="examples"):
                    examples = [gr.Button(question, size="sm") for question in EXAMPLES]
            with gr.Column(scale=5):
                conversation = gr.Chatbot(
                    label="Conversation",
                    show_label=False,
                    placeholder="Add a photo, or try an example.",
                    height=480,
                    render_markdown=False,
                    latex_delimiters=[],
                    buttons=[],
                    feedback_options=None,
                    elem_id="chat",
                )
                message = gr.Textbox(
                    label="Your message",
                    show_label=False,
                    placeholder="Ask about the photo",
                    submit_btn=True,
                    max_lines=1,
                    elem_id="message",
                )
        with gr.Row():
            with gr.Column(), gr.Accordion("Correct the explanation", open=False):
                caption = gr.Textbox(label="Caption", placeholder='Say "Why?" to fill this in')
                words = gr.Textbox(label="Words")
                correct = gr.Button("Answer from my words")
            with gr.Column(), gr.Accordion("Details and settings", open=False):
                gr.Checkbox(label="Show where the model looked", elem_id="heat")
                just_answer = gr.Checkbox(label="Just answer: list the readings and ask nothing")
                chart = gr.HTML(drawing.chart(None, bot.threshold))
                threshold = gr.Slider(
                    0, 1, bot.threshold, step=0.01, label="Tr", info="Higher asks less often"
                )
            with gr.Column(), gr.Accordion("Save or load a chat", open=False):
                save = gr.Button("Save this chat")
                download = gr.File(label="Saved chat", visible=False, interactive=False)
                load = gr.UploadButton("Load a saved chat", elem_id="load")

        parts = Parts(
            paint,
            stage,
            conversation,
            weights,
            chart,
            caption,
            words,
            download,
            started,
            threshold,
            just_answer,
        )
        handlers, settings = Handlers(bot, visitors, parts), [started, threshold, just_answer]
        # One queue for every event: a turn uses all the cores, and a visitor's turns stay in order.
        shared: dict[str, Any] = {
            "outputs": list(vars(parts).values()),
            "concurrency_id": "bot",
            "api_visibility": "private",
            "show_progress": "hidden",
        }
        upload.input(handlers.new_photo, upload, **shared).then(
            None, outputs=upload, js="() => null"
        )
        for button in examples:
            button.click(handlers.example, [button, *settings], **shared)
        message.submit(handlers.say, [message, *settings], trigger_mode="multiple", **shared)
        message.submit(None, outputs=message, js="() => ''")
        stage.click(handlers.point, settings, **shared)
        conversation.option_select(handlers.choose, settings, **shared)
        conversation.retry(handlers.retry, settings, **shared)
        conversation.undo(handlers.undo, **shared)
        conversation.clear(handlers.clear, **shared)
        correct.click(handlers.correct, [caption, words, *settings], **shared)
        threshold.release(handlers.redraw, threshold, **shared)
        save.click(handlers.save, **shared)
        load.upload(handlers.load, load, **shared)
    page.queue(max_size=MAX_WAITING)
    return page

"""HTML and SVG for the page. Every text that passes through here is escaped."""

import base64
import io
from html import escape

from convqa import Reply
from convqa.geometry import Box
from convqa.photo import Photo
from convqa.reply import Pixels

Size = tuple[int, int]
SHOWN_SIDE = 1280


def photo(shown: Photo) -> str:
    """The photo goes to the browser once, as a style that the stage and every highlight use."""
    image, content = shown.image.copy(), io.BytesIO()
    image.thumbnail((SHOWN_SIDE, SHOWN_SIDE))
    image.save(content, "JPEG", quality=85)
    url = f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
    shape = f"--shape:{shown.size[0] / shown.size[1]}"
    return f"<style>.photo{{{shape};background-image:url({url})}}</style>"


def _place(box: Pixels, size: Size) -> str:
    x0, y0, x1, y1 = Box(*box).scaled(100 / size[0], 100 / size[1])
    return f'style="left:{x0:.1f}%;top:{y0:.1f}%;width:{x1 - x0:.1f}%;height:{y1 - y0:.1f}%"'


def _boxes(reply: Reply, size: Size) -> str:
    labels = {reply.box: ""} | {each.box: str(each.number) for each in reply.candidates}
    return "".join(
        f'<div class="box{" chosen" * (box == reply.box)}" {_place(box, size)}><b>{label}</b></div>'
        for box, label in labels.items()
        if box
    )


def _heat(reply: Reply, size: Size) -> str:
    if not (reply.attention and reply.view):
        return ""
    peak, n = max(map(max, reply.attention)), len(reply.attention)
    cells = "".join(
        f'<rect x="{x}" y="{y}" width="1" height="1" opacity="{0.85 * weight / peak:.2f}"/>'
        for y, row in enumerate(reply.attention)
        for x, weight in enumerate(row)
        if weight > peak / 100
    )
    fit = f'preserveAspectRatio="none" {_place(reply.view, size)}'
    return f'<svg class="heat" viewBox="0 0 {n} {n}" {fit}>{cells}</svg>'


def stage(reply: Reply | None, size: Size) -> str:
    marks = _heat(reply, size) + _boxes(reply, size) if reply else ""
    return f'<div class="photo" role="img" aria-label="Your photo. Click a thing to point at it.">{marks}</div>'


def highlight(reply: Reply, size: Size) -> str:
    """The region or phrase that a reply asks about, for the conversation."""
    if reply.asks == "region":
        return f'<div class="photo small" role="img" aria-label="The highlighted region">{_boxes(reply, size)}</div>'
    before, phrase, after = map(escape, (reply.question or "").partition(reply.phrase or " "))
    return f"<p>{before}<mark>{phrase}</mark>{after}</p>"


def weights(reply: Reply | None, threshold: float) -> str:
    """The question with its word weights, and the numbers behind the decision to ask."""
    if reply is None or not reply.word_weights:
        return ""
    peak = max(weight for _, weight in reply.word_weights)
    words = " ".join(
        f'<span class="word" style="--weight:{weight / peak:.2f}" title="{weight:.0%}">{escape(word)}</span>'
        for word, weight in reply.word_weights
    )
    return (
        f'<p class="weights"><span>{words}</span><small>{reply.confidence or 0:.0%} sure · '
        f"γ5 {reply.gamma5:.2f} · γ6 {reply.gamma6:.2f} · Tr {threshold:.2f}</small></p>"
    )


def chart(reply: Reply | None, threshold: float) -> str:
    """γ5 and γ6 at each step. While both lie in the band, their gap is within Tr."""
    steps = reply.trace if reply else ()
    xs = [50 + 300 * (index + 0.5) / len(steps) for index in range(len(steps))]
    parts = [
        f'<rect class="band" x="40" y="{60 - 50 * threshold}" width="320" height="{100 * threshold}"/>',
        '<text x="30" y="14">1</text><text x="30" y="114">0</text><text x="385" y="64">Tr</text>',
        *(f'<text x="{x}" y="132">{step.stage}</text>' for x, step in zip(xs, steps, strict=True)),
    ]
    for name in ("gamma5", "gamma6"):
        points = [(x, 110 - 100 * getattr(step, name)) for x, step in zip(xs, steps, strict=True)]
        parts.append(
            f'<polyline class="{name}" points="{" ".join(f"{x},{y}" for x, y in points)}"/>'
        )
        parts += [f'<circle class="{name}" cx="{x}" cy="{y}" r="3"/>' for x, y in points]
    told = "; ".join(f"{step.stage}: γ5 {step.gamma5:.2f}, γ6 {step.gamma6:.2f}" for step in steps)
    return (
        f'<svg class="chart" viewBox="0 0 400 140" role="img" aria-label="{told}">{"".join(parts)}</svg>'
        '<p><b class="gamma5">γ5</b> is how much the answer hangs on which words you mean, and '
        '<b class="gamma6">γ6</b> on which part of the photo. I ask when they leave the band.</p>'
    )

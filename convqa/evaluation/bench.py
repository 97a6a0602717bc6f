"""`convqa bench`: convqa and its peers, interleaved on the same `test` photos and questions."""

import io
import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psutil
import torch
from PIL import Image
from tqdm import tqdm

from convqa.bot import Bot
from convqa.chat import Chat
from convqa.evaluation import machine, peers
from convqa.language.request import Context
from convqa.reply import Reply
from convqa.training.data import Data, Question, score

STOCK = "stock fp32 BLIP"
QUESTIONS = 5  # of each photo: a first, two by `answer`, two by `say`
CASES = 3  # ambiguous ones for each photo
PAUSE = 0.05  # seconds for one library's idle threads to stop spinning before the next is timed
CLI = "from convqa.cli.app import main; main()"
SCRIPT = "format: 1\nphoto: {}\nturns:\n" + "  - say: Is there a dog?\n  - say: What is this?\n" * 5


class Clock:
    def __init__(self) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)
        self.scores: dict[str, list[float]] = defaultdict(list)
        self.memory: dict[str, int] = {}

    def __call__[T](self, name: str, work: Callable[..., T], *arguments: Any) -> T:
        time.sleep(PAUSE)
        start = time.perf_counter()
        result = work(*arguments)
        self.times[name].append(time.perf_counter() - start)
        return result

    def loaded[T](self, name: str, load: Callable[[], T], warm: Callable[[T], object]) -> T:
        before, model = psutil.Process().memory_info().rss, load()
        warm(model)
        self.memory[name] = (psutil.Process().memory_info().rss - before) // 10**6
        return model

    def figures(self) -> dict[str, Any]:
        stock, figures = np.median(self.times[STOCK]), {}
        for name, times in self.times.items():
            median, slow = np.quantile(times, [0.5, 0.95])
            figures[name] = (
                f"median {1e3 * median:.1f} ms, p95 {1e3 * slow:.0f} ms, {stock / median:.1f}x stock, n={len(times)}"
            )
        accuracy = {
            name: round(100 * float(np.mean(each)), 1) for name, each in self.scores.items()
        }
        return figures | {
            "accuracy on first questions": accuracy,
            "MB added by loading": self.memory,
        }


def _turns(clock: Clock, bot: Bot, path: Path, asked: list[Question]) -> None:
    def first(ask: Callable[[Chat, str], Reply]) -> tuple[Chat, Reply]:
        chat = bot.chat(path)
        return chat, ask(chat, asked[0].question)

    chat, reply = clock("first answer", first, Chat.answer)
    clock.scores["convqa"].append(score(reply.answer, asked[0].answers))
    for question in asked[1:3]:
        clock("follow-up `answer`", chat.answer, question.question)
    clock("detector, once for a photo", chat.prepare)
    for question in asked[3:QUESTIONS]:
        clock("follow-up `say`", chat.say, question.question)
    bot.forget()
    for question in asked[:QUESTIONS]:
        clock("understanding a message", _understand, bot, question.question)
    bot.forget()
    chat, _ = clock("first `say`", first, Chat.say)
    for question in asked[1:QUESTIONS]:
        clock("later `say`", chat.say, question.question)


def _understand(bot: Bot, question: str) -> None:
    """At its slowest for such a question: wrapped, so that it has to be rewritten."""
    for _, text in bot.language.understand(
        f"quick question, {question}", Context("what is it", "dog")
    ):
        bot.language.parse(text)


def _clarification(clock: Clock, bot: Bot, image: Image.Image, question: str) -> None:
    chat = bot.chat(image)
    chat.prepare()
    reply = clock("asks back", chat.say, question)
    if reply.kind != "clarify":
        clock.times["asks back"].pop()
        return
    clock.times[f"asks back about a {reply.asks}"].append(clock.times["asks back"][-1])
    for word in ("yes", "no"):
        clock("after a yes or no", chat.say, word)
        chat.undo()
    clock("after a click", chat.point, image.width * 0.5, image.height * 0.9)


def _features(clock: Clock, bot: Bot, stock: peers.Peer, path: Path, question: str) -> None:
    chat = bot.chat(path)
    chat.answer(question)
    clock("first explanation", chat.explain)
    clock("first explanation, stock", stock, Image.open(path).convert("RGB"), question)
    clock("correct", chat.correct, "A ferret sleeps on a sofa.")
    for name, message in (
        ("describe", "Describe this"),
        ("describe in detail", "Describe it in detail"),
        ("read", "What does it say?"),
    ):
        clock(name, chat.say, message)
    with Image.open(path) as image:
        for name, width in (("640-pixel", 640), ("50-megapixel", 8192)):
            content = io.BytesIO()
            image.resize((width, width * 3 // 4)).save(content, "JPEG", quality=90)
            clock(
                f"first answer, {name} JPEG",
                lambda data: bot.chat(data).answer(question),
                content.getvalue(),
            )


def _processes(clock: Clock, path: Path) -> None:
    """Each from the start of a new process to its end."""
    photo, question = str(path.resolve()), "What color is the sky?"
    with TemporaryDirectory() as folder:
        script = Path(folder, "script.yaml")
        script.write_text(SCRIPT.format(json.dumps(photo)), "utf-8")
        commands = {
            "start to first answer": [
                f"from convqa import Bot; Bot.load().chat({photo!r}).answer({question!r})"
            ],
            "start to first answer, stock": [
                "from convqa.evaluation.peers import *; "
                f"stock_blip()(Image.open({photo!r}), {question!r})"
            ],
            "`convqa ask`": [CLI, "ask", photo, "What is the person doing?"],
            "`convqa run`, ten turns": [CLI, "run", str(script)],
        }
        for name, command in commands.items():
            run = partial(subprocess.run, check=True, capture_output=True)
            clock(name, run, [sys.executable, "-c", *command])


def bench(folder: Path, photos: int, everything: bool, cache: Path) -> dict[str, Any]:
    data, clock, rng = Data(folder), Clock(), random.Random(0)
    asked = [
        qs for p, qs in data.asked("test").items() if len(qs) >= QUESTIONS and p not in data.small
    ]
    spare, *asked = rng.sample(asked, min(photos + 1, len(asked)))
    cases = list({case.photos: case for case in data.cases("test")}.values())
    warm, image = data.path(spare[0].photo), data.image(spare[0].photo)
    bot = clock.loaded(
        "convqa", Bot.load, lambda bot: [bot.chat(warm).answer(q.question) for q in spare]
    )
    for question in spare:
        bot.chat(warm).say(question.question)
    for case in data.cases("dev")[:6]:  # loads what only a clarification needs
        _clarification(Clock(), bot, data.scene(case.photos)[0], case.question)
    loaders: dict[str, Callable[[], peers.Peer]] = {STOCK: peers.stock_blip}
    if everything:
        loaders["stock bf16 BLIP"] = lambda: peers.stock_blip(torch.bfloat16)
        loaders["ONNX Runtime int8 BLIP"] = lambda: peers.exported_blip(cache / "onnx")
        loaders["stock SmolVLM-500M, untiled"] = peers.stock_smolvlm
    others = {
        name: clock.loaded(name, load, lambda peer: peer(image, "What is this?"))
        for name, load in loaders.items()
    }
    for questions in tqdm(asked, "bench", mininterval=10):
        path, first = data.path(questions[0].photo), questions[0]
        for name, peer in others.items():
            given = clock(
                name, lambda p, f, q: p(Image.open(f).convert("RGB"), q), peer, path, first.question
            )
            clock.scores[name].append(score(given, first.answers))
        _turns(clock, bot, path, questions)
        for _ in range(min(CASES, len(cases))):
            case = cases.pop(rng.randrange(len(cases)))
            _clarification(clock, bot, data.scene(case.photos)[0], case.question)
    if not everything:
        return clock.figures()
    stock = peers.stock_explanation()
    _features(Clock(), bot, stock, warm, "What is this?")
    for questions in asked[:5]:
        path = data.path(questions[0].photo)
        _features(clock, bot, stock, path, questions[0].question)
        _processes(clock, path)
    return clock.figures() | machine.limits()

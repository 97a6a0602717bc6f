"""`convqa bench`: convqa and its peers, interleaved on the same `test` photos and questions."""

import io
import json
import random
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from PIL import Image
from tqdm import tqdm

from convqa.bot import Bot
from convqa.chat import Chat
from convqa.evaluation import bench_writing, machine, peers
from convqa.evaluation.clock import STOCK, Clock
from convqa.evaluation.llama_cpp import llama_cpp
from convqa.language.request import Context
from convqa.reply import Reply
from convqa.runtime.torch_backend import HAS_BF16
from convqa.training.data import Data, Question, score

QUESTIONS = 5  # of each photo
FEATURE_PHOTOS = 4
CLI = "from convqa.cli.app import main; main()"
SCRIPT = "format: 1\nphoto: {}\nturns:\n" + "  - say: Is there a dog?\n  - say: What is this?\n" * 5
BATCH = (
    "Is this indoors?",
    "Is there an animal?",
    "What is the main color?",
    "How many people are there?",
    "What is the weather like?",
)


def _turns(clock: Clock, bot: Bot, path: Path, asked: list[Question]) -> None:
    def first(ask: Callable[[Chat, str], Reply]) -> tuple[Chat, Reply]:
        chat = bot.chat(path)
        return chat, ask(chat, asked[0].question)

    chat, _ = clock("first `answer`", first, Chat.answer)
    for question in asked[1:3]:
        clock("later `answer`", chat.answer, question.question)
    bot.forget()
    for question in asked[:QUESTIONS]:
        clock("understanding a message", _understand, bot, question.question)
    bot.forget()
    chat, reply = clock("first `say`", first, Chat.say)
    clock.scores["convqa"].append(score(reply.answer, asked[0].answers))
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
    clock("preparing a photo, as the page does", chat.prepare)
    reply = clock("asks back", chat.say, question)
    if reply.kind != "clarify":
        clock.times["asks back"].pop()
        return
    for word in ("yes", "no"):
        clock("after a yes or no", chat.say, word)
        chat.undo()
    clock("after a click", chat.point, image.width * 0.5, image.height * 0.9)


def _features(clock: Clock, bot: Bot, stock: peers.Peer, path: Path, question: str) -> None:
    chat = bot.chat(path)
    chat.answer(question)
    clock("first explanation", chat.explain)
    clock("first explanation, stock", peers.from_file, stock, path, question)
    clock("correct", chat.correct, "A ferret sleeps on a sofa.")
    with Image.open(path) as image:
        for name, width in (("640-pixel", 640), ("50-megapixel", 8192)):
            content = io.BytesIO()
            image.resize((width, width * 3 // 4)).save(content, "JPEG", quality=90)
            clock(
                f"first answer, {name} JPEG",
                lambda data: bot.chat(data).answer(question),
                content.getvalue(),
            )


def _process(clock: Clock, name: str, *command: str) -> None:
    """From the start of a new process to its end."""
    run = partial(subprocess.run, check=True, capture_output=True)
    clock(name, run, [sys.executable, "-c", *command])


def _commands(clock: Clock, asked: list[tuple[str, str]], folder: Path) -> None:
    for photo, question in asked[: 2 * FEATURE_PHOTOS]:
        _process(clock, "`convqa ask`", CLI, "ask", photo, question)
    stock = f"from convqa.evaluation.peers import *; from_file(stock_blip(), *{asked[0]!r})"
    _process(clock, "one question in a new process, stock", stock)
    (script := folder / "script.yaml").write_text(SCRIPT.format(json.dumps(asked[0][0])), "utf-8")
    _process(clock, "`convqa run`, ten turns", CLI, "run", str(script))
    name, options = "`convqa batch`, for each row", ("--out", str(folder / "rows.csv"), "--ask")
    _process(clock, name, CLI, "batch", *(photo for photo, _ in asked), *options, *BATCH)
    clock.times[name][0] /= len(asked) * len(BATCH)


def _warmed(clock: Clock, data: Data, spare: list[Question]) -> Bot:
    """With every model loaded that a turn can need."""
    path = data.path(spare[0].photo)
    bot = clock.loaded("convqa", Bot.load, lambda bot: _turns(Clock(), bot, path, spare))
    for message in ("Describe this", "Read it"):
        bot.chat(path).say(message)
    for case in data.cases("dev")[:6]:
        _clarification(Clock(), bot, data.scene(case.photos)[0], case.question)
    return bot


def _peers(everything: bool, cache: Path) -> dict[str, Callable[[], peers.Peer]]:
    loaders: dict[str, Callable[[], peers.Peer]] = {STOCK: peers.stock_blip}
    if everything:
        loaders["ONNX Runtime int8 BLIP"] = lambda: peers.exported_blip(cache / "onnx")
    if everything and HAS_BF16:
        loaders["stock bf16 BLIP"] = lambda: peers.stock_blip(torch.bfloat16)
    return loaders


def bench(
    folder: Path, photos: int, everything: bool, cache: Path, gguf: Path | None
) -> dict[str, Any]:
    data, clock, rng = Data(folder), Clock(), random.Random(0)
    asked = [
        qs for p, qs in data.asked("test").items() if len(qs) >= QUESTIONS and p not in data.small
    ]
    spare, *asked = rng.sample(asked, min(photos + 1, len(asked)))
    cases = list({case.photos: case for case in data.cases("test")}.values())
    firsts = [(data.path(qs[0].photo).resolve(), qs[0].question) for qs in asked]
    with ExitStack() as held:
        readers = {"llama.cpp": held.enter_context(llama_cpp(gguf))} if gguf else {}
        bot, warm = _warmed(clock, data, spare), data.path(spare[0].photo)
        others = {
            name: clock.loaded(name, load, lambda peer: peers.from_file(peer, warm, "What is it?"))
            for name, load in _peers(everything, cache).items()
        }
        clock.peers["first `say`"] = list(others)
        for questions, (path, question) in zip(
            tqdm(asked, "bench", mininterval=10), firsts, strict=True
        ):
            for name, peer in others.items():
                given = clock(name, peers.from_file, peer, path, question)
                clock.scores[name].append(score(given, questions[0].answers))
            _turns(clock, bot, path, questions)
            if cases:
                case = cases.pop(rng.randrange(len(cases)))
                _clarification(clock, bot, data.scene(case.photos)[0], case.question)
        if everything:
            readers[bench_writing.SMOLVLM] = peers.stock_smolvlm(tiled=True)
        if readers:
            bench_writing.reading(clock, bot, data, readers)
    if not everything:
        return clock.figures()
    bench_writing.describing(clock, bot, [path for path, _ in firsts[: 2 * FEATURE_PHOTOS]])
    stock = peers.stock_explanation()
    _features(Clock(), bot, stock, warm, "What is this?")
    bot.forget()
    for path, question in firsts[:FEATURE_PHOTOS]:
        _features(clock, bot, stock, path, question)
    clock.peers["first explanation"] = ["first explanation, stock"]
    with TemporaryDirectory() as temporary:
        _commands(clock, [(str(path), question) for path, question in firsts], Path(temporary))
    return clock.figures() | machine.limits()

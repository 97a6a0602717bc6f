"""The benchmark's turns that read or describe, beside SmolVLM as others run it."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from tqdm import tqdm

from convqa.answering.describer import DESCRIBE
from convqa.bot import Bot
from convqa.dialogue.writing import WORKING
from convqa.evaluation import peers
from convqa.evaluation.clock import Clock
from convqa.training.data import Data
from convqa.training.everyday import TEXT_SETS, is_right, pictures

SMOLVLM = "stock SmolVLM-500M"
PICTURES = 2  # of each kind: stock SmolVLM takes half a minute for one
DESCRIPTION_TOKENS = 32  # about as many as convqa's short description has


def reading(clock: Clock, bot: Bot, data: Data, others: Mapping[str, peers.Peer]) -> None:
    """The first question about each picture, from the file."""

    def ours(path: Path, question: str) -> str | None:
        return bot.chat(path).say(question).answer

    for kind in TEXT_SETS:
        clock.peers[f"{kind}, convqa"] = [f"{kind}, {name}" for name in others]
        clock.peers |= {f"{kind}, {name}": [] for name in others}
        for picture in tqdm(pictures(data, kind, "test")[:PICTURES], kind, mininterval=10):
            path, (question, truths) = data.picture(picture.name), picture.asked[0]
            said = {"convqa": clock(f"{kind}, convqa", ours, path, question)}
            for name, peer in others.items():
                said[name] = clock(f"{kind}, {name}", peers.from_file, peer, path, question)
            for name, answer in said.items():
                clock.scores[f"text, {name}"].append(is_right(answer, truths))


def describing(clock: Clock, bot: Bot, paths: Sequence[Path]) -> None:
    stock, name = peers.stock_smolvlm("", DESCRIPTION_TOKENS, tiled=True), f"description, {SMOLVLM}"
    clock.peers |= {"description, whole": [name], name: []}
    for number, path in enumerate(tqdm(paths, "descriptions", mininterval=10)):
        bot.forget()
        clock("description, whole", _stream, clock, bot, path)
        if number < PICTURES:
            clock(name, peers.from_file, stock, path, DESCRIBE)


def _stream(clock: Clock, bot: Bot, path: Path) -> None:
    """As the page gets it. A sign of work that says nothing of the photo does not count."""
    start, firsts = time.perf_counter(), dict[str, float]()
    for reply in bot.chat(path).stream("Describe this", preview=True):
        if reply.text != WORKING:
            firsts.setdefault("first words", time.perf_counter() - start)
        if reply.kind == "answer":
            firsts.setdefault("first sentence", time.perf_counter() - start)
    for name, seconds in firsts.items():
        clock.times[f"description, {name}"].append(seconds)

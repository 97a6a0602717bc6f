"""The command that puts the same questions to many photos."""

import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer
from PIL import Image
from pillow_heif import register_heif_opener
from typer.core import TyperCommand

import convqa
from convqa.cli.options import Device, Threshold, Weights, loaded
from convqa.cli.questions import read_questions
from convqa.cli.results import Results, location, open_results
from convqa.cli.rows import Row
from convqa.errors import InputError
from convqa.photo import FORMATS, open_photo
from convqa.scripting.files import failing_to, files_in, printable

app = typer.Typer()


class SpreadAsk(TyperCommand):
    """Reads `--ask A B` as `--ask A --ask B`, up to the next option or path."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for arg in args:
            is_path = os.path.lexists(arg) or _is_photo(Path(arg))
            if spread[-2:-1] == ["--ask"] and not arg.startswith("-") and not is_path:
                spread.append("--ask")
            spread.append(arg)
        return super().parse_args(ctx, spread)


@app.command(cls=SpreadAsk)
def batch(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of them.")],
    out: Annotated[Path, typer.Option(help="A .csv or .jsonl file.")],
    ask: Annotated[list[str] | None, typer.Option(help="One or more questions.")] = None,
    files: Annotated[
        list[Path] | None, typer.Option("--questions", help="A text or CSV file of questions.")
    ] = None,
    threshold: Threshold = None,
    checkpoint: Weights = None,
    device: Device = "cpu",
) -> None:
    """Write a row for each photo and question. Run it again to go on after a stop."""
    from tqdm import tqdm

    photos, questions = _photos(paths), _questions(ask or [], files or [])
    _refuse_long(questions)
    with open_results(out) as results:
        waiting = _waiting(results, photos, questions)
        total = len(photos) * len(questions)
        done = total - sum(map(len, waiting.values()))
        _tell(f"Photos: {len(photos)}. Questions: {len(questions)}. Rows done: {done} of {total}.")
        if waiting:
            bot = loaded(threshold, checkpoint, device)
            rows = (
                r for p, asked in waiting.items() for r in _rows(bot, p, results.name(p), asked)
            )
            try:
                for row in tqdm(rows, total=total, initial=done, unit="row"):
                    results.add(row)
            except KeyboardInterrupt:
                _tell("Stopped. Run the same command to go on.")
                raise
        kinds = list(results.kinds().values())
    print(f"Rows in {out}: {len(kinds)}. Errors among them: {kinds.count('error')}.")


def _rows(bot: "convqa.Bot", path: Path, name: str, questions: list[str]) -> Iterator[Row]:
    """The bot keeps a photo's encoding, so the chats on one photo share it."""
    try:
        photo = open_photo(path)
    except InputError as error:
        text = printable(str(error))
        for question in questions:
            yield Row(photo=name, question=question, kind="error", reason="unreadable", text=text)
        return
    for question in questions:
        yield Row.of(name, question, bot.chat(photo, asks=False).say(question))


def _waiting(results: Results, photos: list[Path], questions: list[str]) -> dict[Path, list[str]]:
    """The questions without a row. The error rows of a photo that now opens are taken back."""
    kinds, waiting, mended = results.kinds(), {}, set()
    for photo in photos:
        name = results.name(photo)
        keys = {question: results.key(name, question) for question in questions}
        errors = {key for key in keys.values() if kinds.get(key) == "error"}
        if errors and _opens(photo):
            mended |= errors
        if asked := [each for each, key in keys.items() if key not in kinds or key in mended]:
            waiting[photo] = asked
    results.remove(mended)
    return waiting


def _opens(photo: Path) -> bool:
    try:
        open_photo(photo)
    except InputError:
        return False
    return True


def _photos(paths: list[Path]) -> list[Path]:
    photos: dict[Path, Path] = {}
    for path in paths:
        with failing_to(f"find {path}"):
            path.lstat()
        found = [path]
        if path.is_dir():
            files = files_in(path)
            if not (found := list(filter(_is_photo, files))):
                raise InputError(f"There are no photos in {path}.")
            if others := [each for each in files if not _is_photo(each)]:
                _tell(f"Left out of {path}, as not photos by name: {len(others)}, e.g. {others[0]}")
        for photo in found:
            photos.setdefault(location(photo), photo)
    return list(photos.values())


def _is_photo(path: Path) -> bool:
    return path.suffix.lower() in _photo_suffixes()


@cache
def _photo_suffixes() -> set[str]:
    register_heif_opener()
    return {suffix for suffix, name in Image.registered_extensions().items() if name in FORMATS}


def _questions(asked: list[str], files: list[Path]) -> list[str]:
    questions = [" ".join(each.split()) for each in asked]
    questions += [each for file in files for each in read_questions(file)]
    if not questions or not all(questions):
        raise InputError("Give questions that are not empty, with --ask or --questions FILE.")
    return list(dict.fromkeys(map(printable, questions)))


def _refuse_long(questions: list[str]) -> None:
    from convqa.chat import MAX_MESSAGE

    if len(longest := max(questions, key=len)) > MAX_MESSAGE:
        raise InputError(f'"{longest[:40]}…" is past the limit of {MAX_MESSAGE} characters.')


def _tell(text: str) -> None:
    print(text, file=sys.stderr)

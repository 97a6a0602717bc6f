"""A bounded load test against a server of its own on loopback, and what each interface adds.

Usage: .venv/bin/python scripts/load.py [CHATS]
"""

import base64
import io
import os
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

UPLOADS = tempfile.TemporaryDirectory()
os.environ["GRADIO_TEMP_DIR"] = UPLOADS.name

import httpx  # noqa: E402
import psutil  # noqa: E402
from gradio_client import Client, handle_file  # noqa: E402
from PIL import Image  # noqa: E402
from playwright.sync_api import sync_playwright  # noqa: E402

from convqa import Bot  # noqa: E402
from ui import server  # noqa: E402
from ui.admission import MAX_AT_ONCE  # noqa: E402
from ui.examples import EXAMPLES  # noqa: E402

QUESTION, CUPS = next(iter(EXAMPLES.items()))
THINGS = "dog car tree boat horse clock phone spoon book lamp chair".split()
server.SWEEP, server.LIFETIME = 5, 20  # so that deletion shows within the run


def photo(number):
    """A different photo for every number."""
    content = io.BytesIO()
    Image.open(CUPS).crop((number % 50, number // 50 % 50, 880, 400)).save(content, "JPEG")
    return content.getvalue()


def interleaved(bot, url, count=20):
    clients = [Client(url, verbose=False) for _ in range(count)]
    messages = [(QUESTION, ("yes", "no", "2", "both")[n % 4], "Is it red?") for n in range(count)]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(count) as pool:
        for number, client in enumerate(clients):
            (path := Path(folder, f"{number}.jpg")).write_bytes(photo(number))
            client.predict(handle_file(path), api_name="/new_photo")
        rounds = [
            list(pool.map(lambda c, m: c.predict(m, api_name="/say"), clients, turn))
            for turn in zip(*messages, strict=True)
        ]
    for client in clients:
        client.close()
    bot.forget()
    same = 0
    for number, together in enumerate(zip(*rounds, strict=True)):
        chat = bot.chat(photo(number))
        same += list(together) == [chat.say(m).model_dump(mode="json") for m in messages[number]]
    asked = sum(reply["kind"] == "clarify" for reply in rounds[0])
    print(f"{same} of {count} interleaved visitors got their own replies; {asked} were asked back")


def call(http, visitor, name, value):
    body = {"data": [value], "session_hash": visitor}
    http.post(f"gradio_api/call/{name}", json=body).raise_for_status()
    events = http.get("gradio_api/queue/data", params={"session_hash": visitor})
    assert '"success":true' in events.text


def median(name, turn, colour):
    times = []
    for thing in THINGS:
        begin = time.perf_counter()
        turn(f"Is there a {colour} {thing}?")
        times.append(time.perf_counter() - begin)
    print(f"follow-up through {name}: {1e3 * statistics.median(times):.0f} ms")


def interfaces(bot, url):
    median("Python", bot.chat(CUPS).say, "green")
    client = Client(url, verbose=False)
    client.predict(handle_file(CUPS), api_name="/new_photo")
    median("gradio_client", lambda text: client.predict(text, api_name="/say"), "pink")
    with httpx.Client(base_url=url) as http:
        say = partial(call, http, client.session_hash, "say")
        median("the Gradio API by plain HTTP", say, "purple")
    link = "data:image/jpeg;base64," + base64.b64encode(CUPS.read_bytes()).decode()
    messages = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": link}}]}]
    with httpx.Client(base_url=url) as http:

        def complete(text):
            messages.append({"role": "user", "content": text})
            http.post("v1/chat/completions", json={"messages": messages}).raise_for_status()

        median("/v1/chat/completions", complete, "black")
    with sync_playwright() as playwright:
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page()
        page.goto(url)
        page.get_by_text("Choose a photo").wait_for()
        page.locator("#photo-file").set_input_files(CUPS)
        page.get_by_text("Got the photo").wait_for()
        times = []
        for thing in THINGS:
            page.get_by_placeholder("Ask about the photo").fill(f"Is there a grey {thing}?")
            page.wait_for_timeout(400)
            timing = page.evaluate_handle(
                """thing => ({done: new Promise(done => {
                  let begin;
                  addEventListener('keydown', () => begin = performance.now(), {once: true});
                  const painted = () => setTimeout(() => done(performance.now() - begin));
                  const log = document.querySelector('#log');
                  new MutationObserver(() => log.lastChild.textContent.includes(thing)
                    && requestAnimationFrame(painted)).observe(log, {childList: true});
                })})""",
                thing,
            )
            page.keyboard.press("Enter")
            times.append(timing.evaluate("timing => timing.done"))
        print(f"follow-up through the page: {statistics.median(times):.0f} ms")


def history(number, turns):
    """A /v1 request about a photo of its own, with a different question in every turn."""
    link = "data:image/jpeg;base64," + base64.b64encode(photo(number)).decode()
    colours = "red blue white orange yellow".split()
    questions = [f"Is there a {colour} {thing}?" for colour in colours for thing in THINGS]
    contents = [[{"type": "image_url", "image_url": {"url": link}}], *questions[-turns:]]
    return {"messages": [{"role": "user", "content": content} for content in contents]}


def shared(url):
    """A long chat that no cache holds, and a newcomer beside many such."""
    with httpx.Client(base_url=url) as http, ThreadPoolExecutor(MAX_AT_ONCE) as pool:

        def timed(name, number, turns):
            body, begin = history(number, turns), time.perf_counter()
            status = http.post("v1/chat/completions", json=body, timeout=120).status_code
            print(f"{name}: {status} in {time.perf_counter() - begin:.2f} s")

        def impatient(number):
            with suppress(httpx.TimeoutException):
                http.post("v1/chat/completions", json=history(number, 50), timeout=1)

        timed("turn 1 on /v1", 101, 1)
        timed("turn 50, in no cache", 102, 50)
        list(pool.map(impatient, range(200, 200 + MAX_AT_ONCE)))
        time.sleep(0.1)
        timed(f"turn 1, once {MAX_AT_ONCE} such were given up after a second", 103, 1)


def many(url, count):
    """Four visitors at a time, and a new photo for every fifth. One in ten is asked back."""
    with httpx.Client(base_url=url, timeout=60) as http:

        def visit(number):
            files = {"files": ("a.jpg", photo(number // 5))}
            (path,) = http.post("gradio_api/upload", files=files).json()
            upload = {"path": path, "meta": {"_type": "gradio.FileData"}}
            call(http, f"chat{number}", "new_photo", upload)
            call(http, f"chat{number}", "say" if number % 10 == 0 else "answer", QUESTION)
            return number

        for number in ThreadPoolExecutor(4).map(visit, range(1, count + 1)):
            if number % 200 == 0 or number == count:
                disk = sum(f.stat().st_size for f in Path(UPLOADS.name).rglob("*.jpg")) / 1e6
                memory = psutil.Process().memory_info().rss / 1e9
                print(
                    f"{number} chats: {memory:.2f} GB of memory, {disk:.0f} MB of uploads",
                    flush=True,
                )


if __name__ == "__main__":
    bot = Bot.load()
    chat = bot.chat(CUPS)
    for message in (QUESTION, "yes", "Why?", "Describe this", "Read it"):  # loads every model
        chat.say(message)
    url = server.start(bot).local_url
    interfaces(bot, url)
    interleaved(bot, url)
    shared(url)
    many(url, min(int(sys.argv[1]) if sys.argv[1:] else 2000, 2500))

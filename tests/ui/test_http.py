import base64
import os
import socket
import subprocess
import sys
import time
from importlib.metadata import version
from types import SimpleNamespace

import httpx
import openai
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from huggingface_hub import SpaceCard

from convqa.scripting.saved import saved
from ui.server import delete_old_files
from ui.space import front_matter, write_space

QUESTION = "What color is the cup?"
KEY = "secret"


def with_photo(text, link):
    return {
        "role": "user",
        "content": [
            {"type": "text", "text": text},
            {"type": "image_url", "image_url": {"url": link}},
        ],
    }


def data_url(path):
    return f"data:image/jpeg;base64,{base64.b64encode(path.read_bytes()).decode()}"


def complete(url, messages, key=KEY, **settings):
    client = openai.OpenAI(base_url=f"{url}v1", api_key=key, max_retries=0)
    return client.chat.completions.create(model="convqa", messages=messages, **settings)


@pytest.fixture(scope="module")
def replica(tmp_path_factory, url):
    """A second process, started from a written Space folder as a Space starts it."""
    folder = tmp_path_factory.mktemp("space")
    write_space(folder, zero_gpu=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"GRADIO_SERVER_PORT": str(port), "CPU_CORES": "2", "CONVQA_API_KEY": KEY}
    address = f"http://127.0.0.1:{port}/"
    with subprocess.Popen(
        [sys.executable, "app.py"], cwd=folder, env=os.environ | settings
    ) as process:
        for _ in range(240):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                    break
            time.sleep(0.5)
        yield address
        process.terminate()


def test_one_dialogue_alternates_between_two_processes(url, replica, cups):
    messages, said = [with_photo(QUESTION, data_url(cups))], []
    for server, text in zip(
        (url, replica, url, replica), ("2", "Is it blue?", "and the other one?", ""), strict=True
    ):
        said.append(complete(server, messages))
        messages += [said[-1].choices[0].message.model_dump(), {"role": "user", "content": text}]
    assert said[0].convqa["kind"] == "clarify"
    assert "blue" in said[1].convqa["answer"]
    assert [each.convqa["answer"] for each in said[2:]] == ["yes", "no"]


def test_the_key_guards_the_api_and_the_page_but_not_health(replica):
    with pytest.raises(openai.AuthenticationError):
        complete(replica, [{"role": "user", "content": "hi"}], key="wrong")
    assert httpx.get(f"{replica}config").status_code == 401
    assert httpx.get(f"{replica}health").json() == {"status": "ok"}
    assert [m.id for m in openai.OpenAI(base_url=f"{replica}v1", api_key=KEY).models.list()] == [
        "convqa"
    ]


def test_streaming_adds_up_to_the_whole_reply(url, cat):
    messages = [with_photo("Describe this", data_url(cat))]
    pieces = [
        chunk.choices[0].delta.content or "" for chunk in complete(url, messages, stream=True)
    ]
    assert len(pieces) > 5
    assert "".join(pieces) == complete(url, messages).choices[0].message.content


@pytest.mark.parametrize("stream", [False, True])
def test_links_paths_and_bad_photos_are_refused(url, cat, stream):
    for link, cause in (
        (f"{url}health", "data URL"),
        (str(cat), "data URL"),
        ("data:image/png;base64,aGk=", "not an image"),
    ):
        with pytest.raises(openai.BadRequestError, match=cause):
            complete(url, [with_photo(QUESTION, link)], stream=stream)


@pytest.mark.parametrize(
    ("limit", "status"), [("MAX_BODY", 413), ("MAX_HELD", 429), ("MAX_AT_ONCE", 429)]
)
def test_a_request_past_a_limit_is_refused(url, monkeypatch, limit, status):
    monkeypatch.setattr(f"ui.completions.{limit}", 0)
    assert httpx.post(f"{url}v1/chat/completions", json={"messages": []}).status_code == status


def test_old_uploads_are_deleted_and_new_ones_kept(tmp_path):
    old, new = tmp_path / "old.jpg", tmp_path / "new.jpg"
    old.touch(), new.touch(), os.utime(old, (0, 0))
    page = SimpleNamespace(temp_file_sets=[{str(old), str(new)}])
    delete_old_files(page)
    assert (list(tmp_path.iterdir()), page.temp_file_sets) == ([new], [{str(new)}])


def test_it_binds_to_loopback(url):
    assert url.startswith("http://127.0.0.1:")


def test_gradio_clients_hold_their_own_dialogues(url, cups):
    first, second = Client(url), Client(url)
    first.predict(handle_file(cups), api_name="/new_photo")
    assert first.predict(QUESTION, api_name="/say")["asks"] == "region"
    with pytest.raises(AppError, match="photo"):
        second.predict("yes", api_name="/say")
    assert "blue" in first.predict(660, 150, api_name="/point")["answer"]


@pytest.mark.parametrize("meta", [{}, {"meta": {"_type": "gradio.FileData"}}])
@pytest.mark.parametrize("endpoint", ["new_photo", "new_photo_1", "load"])
def test_a_client_cannot_name_a_file_on_the_server(bot, url, cups, tmp_path, meta, endpoint):
    chat = bot.chat(cups)
    chat.say("hello")
    (tmp_path / "chat.zip").write_bytes(saved(chat))
    path = tmp_path / "chat.zip" if endpoint == "load" else cups
    call = f"{url}gradio_api/call/{endpoint}"
    event = httpx.post(call, json={"data": [{"path": str(path)} | meta]}).json()["event_id"]
    result = httpx.get(f"{call}/{event}").text
    assert "event: error" in result or "is empty" in result
    assert "base64" not in result


def test_the_repository_is_the_space_that_convqa_writes(root, tmp_path):
    card = SpaceCard.load(root / "README.md").data
    assert (root / "README.md").read_text("utf-8").startswith(front_matter(card.sdk_version))
    assert len(card.short_description) <= 60
    assert card.sdk_version.split(".")[0] == version("gradio").split(".")[0]
    write_space(tmp_path / "cpu", zero_gpu=False)
    write_space(tmp_path / "zero", zero_gpu=True)
    assert (tmp_path / "cpu/app.py").read_text() == (root / "app.py").read_text()
    assert "@spaces.GPU" in (tmp_path / "zero/app.py").read_text()

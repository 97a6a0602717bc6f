import os
import socket
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import httpx
import openai
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from huggingface_hub import SpaceCard

from convqa import InputError
from ui.server import start
from ui.space import front_matter, write_space
from ui.uploads import claim_upload_folder
from ui.visitors import LIFETIME

QUESTION = "What color is the cup?"
KEY = "secret"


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


def test_one_dialogue_alternates_between_two_processes(url, replica, cups, user):
    messages, said = [user(QUESTION, cups)], []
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
    assert httpx.get(f"{replica}v1/models/convqa").status_code == 401
    assert openai.OpenAI(base_url=f"{replica}v1", api_key=KEY).models.list().data


@pytest.fixture
def another(bot):
    """Starts one more server in this process, and gives its address."""
    pages = []

    def started(**settings):
        pages.append(start(bot, **settings))
        return pages[-1].local_url

    yield started
    for page in pages:
        page.close()


def test_a_key_with_an_accent_is_taken_as_curl_and_browsers_send_it(another):
    address = another(api_key="voilà-clé")

    def status(key):
        headers = {"authorization": b"Bearer " + key}
        return httpx.get(f"{address}v1/models", headers=headers).status_code

    assert status("voilà-clé".encode()) == status("voilà-clé".encode("latin-1")) == 200
    assert status(b"voila-cle") == status(b"\xff") == 401


def test_it_starts_behind_a_proxy_and_leaves_that_set(another, monkeypatch):
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))  # and never listens
        for name in ("http_proxy", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{dead.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert httpx.get(f"{another()}health", trust_env=False).status_code == 200
    assert "no_proxy" not in os.environ


def test_a_new_server_deletes_old_uploads_but_not_another_apps(
    another, monkeypatch, tmp_path, cups, cat
):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (foreign := tmp_path / "0a1b/photo.jpg").parent.mkdir()
    foreign.touch()
    files = [("files", (photo.name, photo.read_bytes())) for photo in (cups, cat)]
    old, new = map(Path, httpx.post(f"{another()}gradio_api/upload", files=files).json())
    for path in (old, foreign):
        os.utime(path, (time.time() - LIFETIME - 1,) * 2)
    served = f"{another()}gradio_api/file="
    assert [path.exists() for path in (old, new, foreign)] == [False, True, True]
    assert [httpx.get(f"{served}{p}").status_code for p in (old, new, foreign)] == [403, 200, 403]


def test_a_link_is_not_taken_for_the_upload_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    (folder := claim_upload_folder()).rename(tmp_path / "documents")
    folder.symlink_to(tmp_path / "documents")
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    with pytest.raises(InputError, match="link"):
        claim_upload_folder()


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
def test_a_client_cannot_name_a_file_on_the_server(url, cups, meta):
    call = f"{url}gradio_api/call/new_photo"
    event = httpx.post(call, json={"data": [{"path": str(cups)} | meta]}).json()["event_id"]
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

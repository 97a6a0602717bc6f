"""The hub's real client, with a temporary cache and a hub on loopback."""

import hashlib
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, hf_hub_download

from convqa import Bot, ModelError
from convqa.models import hub


class Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repo, revision, name = re.fullmatch("/(.+)/resolve/(.+)/(.+)", self.path).groups()
        if self.server.refuses:
            self.send_error(403)
            return None
        path = self.server.folders[repo] / name
        self.send_response(200)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(name.encode()).hexdigest())
        self.send_header("Content-Length", path.stat().st_size)
        self.end_headers()
        return path

    def do_GET(self):
        if path := self.do_HEAD():
            self.server.sent.append(path.name)
            with path.open("rb") as file:
                shutil.copyfileobj(file, self.wfile)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The repositories in its `folders` come from it, into a cache that starts empty."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Files)
    server.folders, server.sent, server.refuses = {}, [], False
    cache = tmp_path / "cache"
    own = {"endpoint": f"http://127.0.0.1:{server.server_port}", "cache_dir": cache, "token": False}

    def fetch(repo, name, **settings):
        return hf_hub_download(repo, name, **settings, **(own if repo in server.folders else {}))

    monkeypatch.setattr(hub, "hf_hub_download", fetch)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()
    shutil.rmtree(cache, ignore_errors=True)


@pytest.fixture
def small(server, tmp_path, monkeypatch):
    model = hub.Pretrained("some/model", "a" * 40, ("model.safetensors", "merges.txt"), (900, 40))
    for name, size in zip(model.files, model.sizes, strict=True):
        (tmp_path / name).write_bytes(b"x" * size)
    server.folders[model.repo] = tmp_path
    monkeypatch.setattr(hub, "MODELS", (model,))
    return model


@pytest.mark.parametrize("model", hub.MODELS, ids=lambda model: model.repo)
def test_the_table_has_the_size_of_every_file(model):
    assert model.sizes == tuple((model.folder() / name).stat().st_size for name in model.files)


@pytest.mark.parametrize("copied", [False, True], ids=["links", "copies"])
@pytest.mark.parametrize(("name", "kept"), [("model.safetensors", 899), ("merges.txt", 0)])
def test_a_cut_off_file_is_named_and_it_alone_is_fetched_again(server, small, name, kept, copied):
    path = small.folder() / name
    whole = path.read_bytes()
    if copied:  # as on Windows, or in a cache that was carried to another machine
        path.unlink()
    path.write_bytes(whole[:kept])
    with pytest.raises(ModelError, match=f"{re.escape(str(path))}.*cut off.*convqa download"):
        small.folder()
    server.sent.clear()
    assert list(hub.download()) == [(small.repo, path.parent)]
    assert (path.read_bytes(), server.sent) == (whole, [name])


def test_download_needs_no_hub_for_whole_files_and_says_when_it_cannot_mend(server, small):
    folder = small.folder()
    server.refuses = True
    assert list(hub.download()) == [(small.repo, folder)]
    (folder / "merges.txt").write_bytes(b"x")
    with pytest.raises(ModelError, match=r"Could not download some/model.*convqa download"):
        list(hub.download())


def test_a_failed_first_download_loses_nothing_and_the_turn_works_later(server, cups):
    chat = Bot.load().chat(cups)
    chat.answer("Is it daytime?")
    for model, message, kind in [
        (hub.SMOLVLM, "Describe this", "answer"),
        (hub.OWL, "What color is the cup?", "clarify"),
    ]:
        server.folders[model.repo] = model.folder()
        server.refuses, before = True, list(chat.history)
        with pytest.raises(ModelError, match=model.repo):
            chat.say(message)
        assert chat.history == before
        server.refuses = False
        assert chat.say(message).kind == kind
        assert len(chat.history) == len(before) + 1
    assert chat.say("the right one").answer == "blue"

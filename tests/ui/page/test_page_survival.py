"""The chat through reloads, lost connections and restarts, and apart from other visitors'."""

import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from convqa import Chat
from convqa.scripting import playback
from ui.server import start
from ui.visitors import Visitors

QUESTION = "What color is the cup?"


def test_the_chat_survives_a_reload_and_back_in_that_browser_alone(visit, url, cups):
    tab = visit(cups)
    tab.say(QUESTION)
    tab.box.fill("the right")
    tab.page.reload()
    expect(tab.box).to_have_value("the right")
    tab.page.goto(f"{url}health")
    tab.page.go_back()
    tab.shows(880, 400)

    other = visit()
    other.say("yes")
    expect(other.photo).to_be_hidden()
    expect(other.mine).to_have_count(0)

    tab.say("the right one")
    expect(tab.log.locator(".answer")).to_contain_text("blue")
    expect(tab.mine).to_have_count(2)


def test_a_message_arrives_once_whenever_the_connection_is_lost(visit, cups):
    tab = visit(cups)
    tab.page.context.set_offline(True)
    tab.send(QUESTION)
    expect(tab.problem).to_contain_text("cannot reach")
    tab.keep("offline")
    tab.page.context.set_offline(False)
    expect(tab.button("No")).to_be_visible()
    expect(tab.problem).to_be_empty()

    turn = tab.hold("turn")  # the server takes this one, but its reply is lost
    tab.send("no")
    turn().fetch()
    turn().abort()
    expect(tab.button("Why?")).to_be_visible()
    expect(tab.mine).to_have_count(2)

    turn = tab.hold("turn")  # and the page is reloaded before this one's
    tab.send("Is it full?")
    turn().fetch()
    tab.page.reload()
    expect(tab.mine.last).to_contain_text("Is it full?")
    expect(tab.mine).to_have_count(3)


def test_an_expired_chat_says_so_and_gives_the_message_back(visit, cat, monkeypatch):
    tab = visit(cat)
    with monkeypatch.context() as patch:
        patch.setattr(Visitors, "find", lambda *_: None)
        tab.say("What animal is this?")
    expect(tab.problem).to_contain_text("expired")
    expect(tab.box).to_have_value("What animal is this?")


@pytest.mark.parametrize("key", [None, "sésame"])
def test_a_restart_says_what_happened_and_loses_no_text(visit, bot, cat, key, request):
    def log_in():
        expect(tab.page.get_by_text("Type the key as the password")).to_be_visible()
        tab.keep("login")
        tab.page.get_by_label("username").fill("me")
        tab.page.get_by_label("password").fill(key)
        tab.button("Login").click()

    servers = [start(bot, api_key=key)]
    request.addfinalizer(lambda: servers[-1].close())
    address, port = servers[0].local_url, servers[0].server_port
    tab = visit(screen="phone", address=address)
    if key:
        assert httpx.post(f"{address}page/photo", content=cat.read_bytes()).status_code == 401
        log_in()
    expect(tab.box).to_be_visible()
    tab.add(cat)
    tab.say("Is it asleep?")
    servers[0].close()
    tab.send("What animal is this?")
    expect(tab.problem).to_contain_text("cannot reach")
    servers.append(start(bot, port=port, api_key=key))
    expect(tab.problem).to_contain_text("restarted")
    if key:
        tab.press("Log in again")
        log_in()
    expect(tab.button("Start again with this photo")).to_be_visible()
    expect(tab.box).to_have_value("What animal is this?")
    tab.keep("restarted")
    tab.press("Start again with this photo", "Send")
    expect(tab.replies.last).to_contain_text("cat", ignore_case=True)


def test_another_visitor_is_answered_while_a_saved_chat_loads(url, cat, monkeypatch):
    turns, content = 100, io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.write(cat, "cat.jpg")
        archive.writestr("chat.yaml", "format: 1\nphoto: cat.jpg\nturns:\n" + "- say: hi\n" * turns)
    loading, answered, played = threading.Event(), threading.Event(), []
    resume, stream = playback.resume, Chat.stream

    def slow_resume(chat, script):
        for step in resume(chat, script):
            loading.set()
            answered.wait(0.1)
            yield step

    def noted_stream(chat, message, **options):
        played.append(message)
        return stream(chat, message, **options)

    monkeypatch.setattr(playback, "resume", slow_resume)
    monkeypatch.setattr(Chat, "stream", noted_stream)
    with httpx.Client(base_url=f"{url}page/", timeout=60) as http, ThreadPoolExecutor() as pool:
        token = http.post("photo", content=cat.read_bytes()).json()["token"]
        load = pool.submit(http.post, "load?name=chat.zip", content=content.getvalue())
        assert loading.wait(60)
        order = {"id": "1", "threshold": 0.2, "asks": True, "say": "thanks"}
        http.post("turn", json=order, headers={"X-Chat": token}).raise_for_status()
        answered.set()
        assert '"token"' in load.result().text.splitlines()[-1]
    assert 0 < played.index("thanks") < turns


@pytest.mark.parametrize(
    ("order", "status"),
    [
        ({"say": "hi", "threshold": 5}, 400),
        ({"say": "hi", "command": "undo"}, 400),
        ({}, 400),
        ({"say": "a" * 200_000}, 413),
    ],
)
def test_a_bad_order_is_refused_and_changes_nothing(url, cat, order, status):
    with httpx.Client(base_url=f"{url}page/", timeout=60) as http:
        http.headers["X-Chat"] = http.post("photo", content=cat.read_bytes()).json()["token"]
        refusal = http.post("turn", json={"id": "1", "threshold": 0.2, "asks": True} | order)
        assert (refusal.status_code, "error" in refusal.json()) == (status, True)
        assert http.post("chat").json()["view"]["turns"] == []
        assert http.post("chat", headers={"X-Chat": ""}).status_code == 410

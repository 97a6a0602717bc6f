"""One client of /v1 cannot starve another."""

import json
import socket
import time
from contextlib import ExitStack

import httpx
import pytest

from convqa import Reply
from ui.admission import MAX_AT_ONCE, MAX_BODY

HELLO = {"role": "user", "content": "hello"}
ENDLESS = {"role": "user", "content": "endless"}


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def send(url):
    """Writes a request, or the start of one of `length` bytes, and leaves its connection open."""
    address = httpx.URL(url)
    with ExitStack() as connections:

        def sent(body, length=None):
            connection = socket.create_connection((address.host, address.port), timeout=30)
            head = f"POST /v1/chat/completions HTTP/1.1\r\nHost: {address.host}\r\n"
            connection.sendall(
                f"{head}Content-Length: {length or len(body)}\r\n\r\n{body}".encode()
            )
            return connections.enter_context(connection)

        yield sent


@pytest.fixture
def status(url):
    return lambda **headers: (
        httpx.post(
            f"{url}v1/chat/completions", json={"messages": [HELLO]}, headers=headers, timeout=30
        ).status_code
    )


@pytest.fixture
def running(monkeypatch):
    """The jobs under way. A history with ENDLESS in it, or the reply to that, never ends."""
    jobs = set()

    def forever(texts, step):
        jobs.add(job := object())
        try:
            while ENDLESS["content"] in texts:
                time.sleep(0.005)
                yield step
        finally:
            jobs.remove(job)

    def typed(_, line):
        yield from forever([line], Reply(kind="answer", text="A"))
        yield Reply(kind="notice", text="Hello")

    monkeypatch.setattr("ui.replay.catch_up", lambda _, earlier, last: forever(earlier, None))
    monkeypatch.setattr("ui.replay.typed", typed)
    return jobs


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("messages", [[ENDLESS, HELLO], [ENDLESS]], ids=["history", "reply"])
def test_long_jobs_let_others_by_and_stop_with_their_clients(
    send, status, running, messages, stream
):
    body = json.dumps({"messages": messages, "stream": stream})
    connections = [send(body) for _ in range(MAX_AT_ONCE - 1)]
    eventually(lambda: len(running) == MAX_AT_ONCE - 1)
    assert status() == 200
    connections.append(send(body))
    eventually(lambda: len(running) == MAX_AT_ONCE)
    assert status() == 429
    assert status(**{"x-forwarded-for": "127.0.0.2"}) == 200  # as a proxy names another client
    for connection in connections:
        connection.close()
    eventually(lambda: not running)
    assert status() == 200


def test_a_stream_has_a_time_limit(send, running, monkeypatch):
    monkeypatch.setattr("ui.admission.SEND_TIME", 0.2)
    response = send(json.dumps({"messages": [ENDLESS], "stream": True})).makefile("rb").read()
    assert response.startswith(b"HTTP/1.1 200") and b"[DONE]" not in response
    eventually(lambda: not running)


def test_stalled_uploads_keep_nobody_out(send, status, monkeypatch):
    monkeypatch.setattr("ui.admission.MAX_HELD", 10_000)
    for _ in range(MAX_AT_ONCE + 1):
        send("{", length=1000)
    send(" " * 9950, length=20_000)
    assert status() == 200


@pytest.mark.parametrize("limit", ["STALL", "UPLOAD_TIME"])
def test_a_stalled_upload_times_out(send, monkeypatch, limit):
    monkeypatch.setattr(f"ui.admission.{limit}", 0.1)
    assert send("{", length=1000).makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_a_body_that_is_declared_too_large_is_refused_unread(send):
    assert send("", length=MAX_BODY + 1).recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(("limit", "expected"), [("MAX_BODY", 413), ("MAX_HELD", 429)])
def test_a_chunked_body_past_a_limit_is_refused(url, monkeypatch, limit, expected):
    monkeypatch.setattr(f"ui.admission.{limit}", 0)
    assert httpx.post(f"{url}v1/chat/completions", content=iter([b"{}"])).status_code == expected

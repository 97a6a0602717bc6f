"""Each visitor's chat, kept on the server for a bounded time and number."""

import secrets
import threading

import gradio as gr
from cachetools import TTLCache

from convqa import Chat

from .visit import Visit

MAX_CHATS = 64  # about 3 MB each; the longest idle makes room
LIFETIME = 3600  # seconds that an idle chat, and any uploaded file, is kept


class Visitors:
    """A client of the named API is known by its session, and a tab of the page by a token."""

    def __init__(self) -> None:
        self._visits: TTLCache[tuple[str, str], Visit] = TTLCache(MAX_CHATS, LIFETIME)
        self._lock = threading.Lock()

    def get(self, request: gr.Request) -> Chat | None:
        visit = self._used(("session", request.session_hash or ""))
        return visit.chat if visit else None

    def put(self, request: gr.Request, chat: Chat) -> Chat:
        if request.session_hash:  # callers without one must not share a chat
            with self._lock:
                self._visits["session", request.session_hash] = Visit(chat)
        return chat

    def find(self, token: str) -> Visit | None:
        return self._used(("token", token))

    def replace(self, token: str, visit: Visit) -> str:
        """The token of `visit`. It is new, so that nothing meant for the old photo reaches it."""
        new = secrets.token_urlsafe()
        with self._lock:
            self._visits.pop(("token", token), None)
            self._visits["token", new] = visit
        return new

    def forget_idle(self) -> None:
        with self._lock:
            self._visits.expire()

    def _used(self, key: tuple[str, str]) -> Visit | None:
        with self._lock:
            if visit := self._visits.get(key):
                self._visits[key] = visit  # which restarts its time
            return visit

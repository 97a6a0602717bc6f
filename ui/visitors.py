"""Each visitor's chat, kept on the server for a bounded time and number."""

import threading

import gradio as gr
from cachetools import TTLCache

from convqa import Chat

MAX_CHATS = 64  # about 3 MB each; the longest idle makes room
LIFETIME = 3600  # seconds that an idle chat, and any uploaded file, is kept


class Visitors:
    def __init__(self) -> None:
        self._chats: TTLCache[str, Chat] = TTLCache(MAX_CHATS, LIFETIME)
        self._lock = threading.Lock()

    def get(self, request: gr.Request) -> Chat | None:
        with self._lock:
            chat = self._chats.get(request.session_hash or "")
        return chat and self.put(request, chat)  # which restarts its time

    def put(self, request: gr.Request, chat: Chat) -> Chat:
        if request.session_hash:  # callers without one must not share a chat
            with self._lock:
                self._chats[request.session_hash] = chat
        return chat

    def forget_idle(self) -> None:
        with self._lock:
            self._chats.expire()

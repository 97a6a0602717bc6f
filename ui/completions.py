"""The OpenAI-compatible API. It keeps no conversation: each request's history is played again."""

import base64
import binascii
import hashlib
import json
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.concurrency import iterate_in_threadpool, run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from convqa import Bot, Chat, InputError, ModelError, Reply
from convqa.chat import MAX_TURNS, Exchange
from convqa.dialogue import wording
from convqa.dialogue.state import notice
from convqa.photo import MAX_BYTES, Photo, open_photo
from convqa.runtime.cache import Cache
from convqa.scripting.commands import typed

MODEL = "convqa"
MAX_BODY = MAX_BYTES * 4 // 3 + 10**6  # the largest photo in base64, and the messages
MAX_AT_ONCE, MAX_HELD = 32, 3 * MAX_BODY  # requests, and their bytes together
KEPT_PHOTOS, KEPT_HISTORIES = 24, 256


class Link(BaseModel):
    url: str


class Part(BaseModel):
    type: Literal["text", "image_url", "refusal"]
    text: str = ""
    image_url: Link | None = None


class Message(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def parts(self) -> list[Part]:
        return (
            self.content
            if isinstance(self.content, list)
            else [Part(type="text", text=self.content or "")]
        )


class Completion(BaseModel):
    messages: list[Message] = Field(min_length=1, max_length=2 * MAX_TURNS + 10)
    stream: bool | None = False

    def dialogue(self) -> tuple[str, list[str]]:
        """The last photo, and what the person has said since first sending it."""
        if self.messages[-1].role != "user":
            raise InputError("The last message must be the user's.")
        url, texts = "", list[str]()
        for message in (m for m in self.messages if m.role == "user"):
            urls = {part.image_url.url for part in message.parts if part.image_url}
            if len(urls) > 1:
                raise InputError("Send one photo in a message.")
            if urls and urls != {url}:
                url, texts = urls.pop(), []
            texts.append(" ".join(part.text for part in message.parts).strip())
        return url, texts


def _error(status: int, message: str) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse(
        {"error": {"message": message, "type": kind, "param": None, "code": None}}, status
    )


def _decoded(url: str) -> Photo:
    header, _, content = url.partition(",")
    if not (header.lower().startswith("data:") and header.lower().endswith(";base64")):
        raise InputError("Send the photo as a base64 data URL. Links and paths are never opened.")
    try:
        return open_photo(base64.b64decode(content.encode()))
    except binascii.Error as error:
        raise InputError(f"The photo's base64 is damaged: {error}") from error


class Completions:
    def __init__(self, bot: Bot, api_key: str | None) -> None:
        self._bot = bot
        self._key = api_key
        self._bodies: dict[int, bytearray] = {}  # of the requests in hand
        # Both only save time: a replica that has neither gives the same reply.
        self._photos = Cache[Photo](KEPT_PHOTOS)
        self._histories = Cache[tuple[Exchange, ...]](KEPT_HISTORIES)

    def routes(self) -> list[Route]:
        return [
            Route("/health", lambda _: JSONResponse({"status": "ok"})),
            Route("/v1/models", self._models),
            Route("/v1/chat/completions", self._complete, methods=["POST"]),
        ]

    def _refusal(self, request: Request) -> Response | None:
        given = request.headers.get("authorization", "").partition(" ")[2]
        if self._key and not secrets.compare_digest(given.encode(), self._key.encode()):
            return _error(401, "The API key is missing or wrong.")
        return None

    async def _models(self, request: Request) -> Response:
        model = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
        return self._refusal(request) or JSONResponse({"object": "list", "data": [model]})

    async def _complete(self, request: Request) -> Response:
        if refusal := self._refusal(request):
            return refusal
        body = self._bodies[id(request)] = bytearray()
        try:
            return await self._receive(request, body) or await self._answer(body)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            return _error(
                400, f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}".lstrip(": ")
            )
        except InputError as error:
            return _error(400, str(error))
        except ModelError as error:
            return _error(503, str(error))
        finally:
            del self._bodies[id(request)]

    async def _receive(self, request: Request, body: bytearray) -> Response | None:
        async for chunk in request.stream():
            body += chunk
            if max(int(request.headers.get("content-length", 0)), len(body)) > MAX_BODY:
                return _error(
                    413, f"The request is larger than the limit of {MAX_BODY // 10**6} MB."
                )
            if len(self._bodies) > MAX_AT_ONCE or sum(map(len, self._bodies.values())) > MAX_HELD:
                return _error(429, "Too many requests are waiting. Try again shortly.")
        return None

    async def _answer(self, body: bytearray) -> Response:
        asked = Completion.model_validate_json(body)
        replies = self._replies(*asked.dialogue())
        head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": MODEL,
        }
        if asked.stream:
            first = await run_in_threadpool(next, replies)  # so that bad input is an HTTP error
            return StreamingResponse(_events(head, first, replies), media_type="text/event-stream")
        *_, reply = await run_in_threadpool(list[Reply], replies)
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": reply.text},
            "finish_reason": "stop",
        }
        return JSONResponse(
            head
            | {
                "object": "chat.completion",
                "choices": [choice],
                MODEL: reply.model_dump(mode="json"),
            }
        )

    def _replies(self, url: str, texts: list[str]) -> Iterator[Reply]:
        key = hashlib.sha256(url.encode()).digest()
        chat: Chat = self._bot.chat(self._photos.get(key, lambda: _decoded(url)) if url else None)
        if url and texts == [""]:
            yield notice("needs_more", wording.NEW_PHOTO)
            return
        *earlier, last = texts
        if known := self._histories.known(_digest(key, earlier)):
            chat.history, earlier = list(known), []
        for text in earlier:
            with suppress(InputError):  # it was refused when it was sent, and changed nothing
                list(typed(chat, text))
        yield from typed(chat, last)
        self._histories.keep(_digest(key, texts), tuple(chat.history))


def _digest(photo: bytes, texts: list[str]) -> bytes:
    return hashlib.sha256(photo + json.dumps(texts).encode()).digest()


async def _events(head: dict[str, Any], first: Reply, rest: Iterator[Reply]) -> AsyncIterator[str]:
    def event(delta: dict[str, str], finish: str | None = None, **more: Any) -> str:
        choices = [{"index": 0, "delta": delta, "finish_reason": finish}]
        return f"data: {json.dumps(head | {'object': 'chat.completion.chunk', 'choices': choices} | more)}\n\n"

    last = first
    yield event({"role": "assistant", "content": first.text})
    async for reply in iterate_in_threadpool(rest):
        if added := reply.text.removeprefix(last.text):
            yield event({"content": added})
        last = reply
    yield event({}, "stop", convqa=last.model_dump(mode="json"))
    yield "data: [DONE]\n\n"

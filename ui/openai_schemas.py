"""Requests and responses of OpenAI's Chat Completions API, as far as convqa can honour them."""

import re
import secrets
import time
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, model_validator

from convqa import Reply
from convqa.chat import MAX_TURNS

ASKING = "convqa"
MODELS = (ASKING, "convqa-direct")
MAX_MESSAGES = 2 * MAX_TURNS + 10  # both sides of the longest chat, and some instructions
MAX_PARTS = 64
MAX_N, MAX_STOPS = 128, 4  # OpenAI's own limits
MAX_QUOTED = 80  # characters of a client's value that an error repeats

Json = dict[str, Any]


class ApiError(Exception):
    def __init__(
        self, status: int, message: str, param: str | None = None, code: str | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


class Link(BaseModel):
    url: str


class Part(BaseModel):
    type: Literal["text", "image_url", "refusal"]
    text: str = ""
    image_url: Link | None = None

    @model_validator(mode="after")
    def _has_its_image(self) -> "Part":
        if self.type == "image_url" and not self.image_url:
            raise ValueError("a part of this type needs an image_url")
        return self


def _as_parts(content: object) -> object:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _as_list(value: object) -> object:
    return [value] if value and isinstance(value, str) else value or []


class Message(BaseModel):
    role: Literal["user", "assistant", "system", "developer", "tool", "function"]
    content: Annotated[list[Part], Field(max_length=MAX_PARTS), BeforeValidator(_as_parts)] = []


class ResponseFormat(BaseModel):
    type: Literal["text"]


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class CompletionRequest(BaseModel):
    """Other fields, such as `temperature` or `tools`, allow the reply that is given anyway."""

    messages: list[Message] = Field(min_length=1, max_length=MAX_MESSAGES)
    model: str = ASKING
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    n: int | None = Field(None, ge=1, le=MAX_N)
    max_tokens: int | None = Field(None, ge=1, lt=2**31)
    max_completion_tokens: int | None = Field(None, ge=1, lt=2**31)
    stop: Annotated[list[str], Field(max_length=MAX_STOPS), BeforeValidator(_as_list)] = []
    # Any other value of these asks for what convqa cannot give.
    response_format: ResponseFormat | None = None
    tool_choice: Literal["none", "auto"] | None = None
    function_call: Literal["none", "auto"] | None = None
    modalities: list[Literal["text"]] | None = None
    logprobs: Literal[False] | None = None
    web_search_options: None = None

    @classmethod
    def parse(cls, body: bytearray) -> "CompletionRequest":
        try:
            request = cls.model_validate_json(body)
        except ValidationError as error:
            problem = error.errors()[0]
            param, given = ".".join(map(str, problem["loc"])), problem["input"]
            quoted = f", not {given[:MAX_QUOTED]!r}" if param and isinstance(given, str) else ""
            message = f"{param or 'The body'}: {problem['msg']}{quoted}."
            raise ApiError(400, message, param or None) from error
        model_card(request.model)
        return request


def model_card(name: str) -> Json:
    if name not in MODELS:
        message = f"There is no model {name[:MAX_QUOTED]!r}. Use {' or '.join(MODELS)}."
        raise ApiError(404, message, "model", "model_not_found")
    return {"id": name, "object": "model", "created": 0, "owned_by": ASKING}


class Completion:
    """The response to one request, whole or in chunks. A word counts as a token."""

    def __init__(self, request: CompletionRequest, prompt_tokens: int) -> None:
        self._request = request
        self._prompt_tokens = prompt_tokens
        self._indexes = range(request.n or 1)  # nothing is sampled, so the choices are alike
        self._head = {
            "id": f"chatcmpl-{secrets.token_hex(12)}",
            "created": int(time.time()),
            "model": request.model,
        }
        self._sent = ""

    def whole(self, content: str, reply: Reply) -> Json:
        content, finish = self._clipped(content)
        message = {"role": "assistant", "content": content, "refusal": None}
        return self._head | {
            "object": "chat.completion",
            "choices": [_choice(index, finish, message=message) for index in self._indexes],
            "usage": self._usage(content),
            "convqa": reply.model_dump(mode="json"),
        }

    def opening(self) -> list[Json]:
        return self._chunks({"role": "assistant", "content": ""})

    def growing(self, content: str) -> list[Json]:
        # The end of the text so far may turn out to be the start of a stop sequence.
        held = max([1, *map(len, self._request.stop)]) - 1
        return self._added(self._clipped(content)[0][: max(len(content) - held, 0)])

    def closing(self, content: str, reply: Reply) -> list[Json]:
        content, finish = self._clipped(content)
        extension = {"convqa": reply.model_dump(mode="json")}
        chunks = self._added(content) + self._chunks({}, finish)
        chunks[-1] |= extension
        if self._reports_usage:
            chunks.append(self._chunk([]) | {"usage": self._usage(content)} | extension)
        return chunks

    @property
    def _reports_usage(self) -> bool:
        options = self._request.stream_options
        return bool(options and options.include_usage)

    def _clipped(self, content: str) -> tuple[str, str]:
        """What `stop` and `max_tokens` leave of `content`, and the finish reason."""
        request = self._request
        stops = [content.index(stop) for stop in request.stop if stop and stop in content]
        content = content[: min(stops, default=None)]
        if limit := request.max_completion_tokens or request.max_tokens:
            for excess in islice(re.finditer(r"\S+", content), limit, None):
                return content[: excess.start()].rstrip(), "length"
        return content, "stop"

    def _added(self, content: str) -> list[Json]:
        if self._sent.startswith(content):
            return []
        added, self._sent = content.removeprefix(self._sent), content
        return self._chunks({"content": added})

    def _chunks(self, delta: Json, finish: str | None = None) -> list[Json]:
        return [self._chunk([_choice(index, finish, delta=delta)]) for index in self._indexes]

    def _chunk(self, choices: list[Json]) -> Json:
        chunk = self._head | {"object": "chat.completion.chunk", "choices": choices}
        return chunk | {"usage": None} if self._reports_usage else chunk

    def _usage(self, content: str) -> Json:
        written = len(content.split()) * len(self._indexes)
        return {
            "prompt_tokens": self._prompt_tokens,
            "completion_tokens": written,
            "total_tokens": self._prompt_tokens + written,
        }


def _choice(index: int, finish: str | None, **said: Json) -> Json:
    return {"index": index, **said, "logprobs": None, "finish_reason": finish}

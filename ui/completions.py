"""The routes of the OpenAI-compatible API."""

import json
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, closing, contextmanager
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from convqa import Bot, InputError, ModelError, Reply

from .admission import Admission, Endpoint
from .client_prompts import Prompt
from .openai_schemas import MODELS, ApiError, Completion, CompletionRequest, Json, model_card
from .replay import Dialogue, Replayer

Handler = Callable[[Request, AsyncExitStack], Awaitable[Response]]


def api_routes(bot: Bot, api_key: str | None) -> list[Route]:
    admission, replayer = Admission(), Replayer(bot)

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def models(*_: object) -> Response:
        return JSONResponse({"object": "list", "data": [model_card(name) for name in MODELS]})

    async def model(request: Request, _: AsyncExitStack) -> Response:
        return JSONResponse(model_card(request.path_params["name"]))

    async def complete(request: Request, held: AsyncExitStack) -> Response:
        job = await held.enter_async_context(admission.admit(request))
        asked, dialogue = await job.run(lambda: _parsed(job.body))
        replies = job.results(held.enter_context(closing(replayer.replies(dialogue))))
        completion, prompt = Completion(asked, dialogue.words), dialogue.prompts[-1]
        reply = await anext(replies)  # ahead of a stream too, so that bad input is an HTTP error
        if asked.stream:
            events = _events(_chunks(completion, prompt, reply, replies))
            return StreamingResponse(events, media_type="text/event-stream")
        *_, reply = reply, *[each async for each in replies]
        return JSONResponse(completion.whole(prompt.content(reply), reply))

    async def unknown(*_: object) -> Response:
        raise ApiError(404, "This server has POST /v1/chat/completions and GET /v1/models only.")

    return [
        Route("/health", health),
        Route("/v1/models", _Endpoint(models, api_key), methods=["GET"]),
        Route("/v1/models/{name:path}", _Endpoint(model, api_key), methods=["GET"]),
        Route("/v1/chat/completions", _Endpoint(complete, api_key), methods=["POST"]),
        Route("/v1/{rest:path}", _Endpoint(unknown, api_key)),
    ]


@dataclass(frozen=True)
class _Endpoint(Endpoint):
    """Checks the key, and gives every refusal in OpenAI's form."""

    handler: Handler
    key: str | None

    async def respond(self, request: Request, held: AsyncExitStack) -> Response:
        try:
            with _as_api_errors():
                self._check_key(request)
                return await self.handler(request, held)
        except ApiError as error:
            headers = {"connection": "close"} if error.status == 408 else None
            return JSONResponse(error.body, error.status, headers)

    def _check_key(self, request: Request) -> None:
        given = request.headers.get("authorization", "").partition(" ")[2]
        # Starlette reads a header as Latin-1, as browsers write it. curl writes UTF-8.
        spellings = given.encode(), given.encode("latin-1")
        if self.key and not any(secrets.compare_digest(s, self.key.encode()) for s in spellings):
            raise ApiError(401, "The API key is missing or wrong.", code="invalid_api_key")


@contextmanager
def _as_api_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ApiError(400, str(error), "messages") from error
    except ModelError as error:
        raise ApiError(503, str(error)) from error


def _parsed(body: bytearray) -> tuple[CompletionRequest, Dialogue]:
    request = CompletionRequest.parse(body)
    return request, Dialogue.of(request)


async def _chunks(
    completion: Completion, prompt: Prompt, reply: Reply, rest: AsyncIterator[Reply]
) -> AsyncIterator[list[Json]]:
    yield completion.opening() + completion.growing(prompt.content(reply))
    async for reply in rest:
        yield completion.growing(prompt.content(reply))
    yield completion.closing(prompt.content(reply), reply)


async def _events(chunks: AsyncIterator[list[Json]]) -> AsyncIterator[str]:
    try:
        with _as_api_errors():
            async for some in chunks:
                yield "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in some)
    except ApiError as error:  # too late for a status: OpenAI's clients raise on this event
        yield f"data: {json.dumps(error.body)}\n\n"
    yield "data: [DONE]\n\n"

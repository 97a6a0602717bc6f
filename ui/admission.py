"""Which requests are taken, and how they share the machine. All of it runs on the event loop."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice

from anyio import move_on_after
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from convqa.photo import MAX_BYTES

from .openai_schemas import ApiError

MAX_BODY = MAX_BYTES * 4 // 3 + 10**6  # the largest photo in base64, and the messages
MAX_AT_ONCE, MAX_HELD = 32, 3 * MAX_BODY  # requests that have arrived whole, and bytes of all
STALL = 15  # seconds that a body may pause
UPLOAD_TIME = 300  # seconds for a whole body: a 20 MB photo at 1 Mbit/s fits
SEND_TIME = 600  # seconds for a client to read its response: as long as OpenAI's clients wait
# Steps at once. A client has two, so that one slow step does not hold up its other requests.
MAX_STEPS, MAX_STEPS_EACH = 8, 2


class Endpoint(ABC):
    """An ASGI app that lets go of a request's resources when its client leaves or stops reading."""

    @abstractmethod
    async def respond(self, request: Request, held: AsyncExitStack) -> Response:
        """What is put on `held` is kept until the last of the response has been sent."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            async with AsyncExitStack() as held:
                response = await self.respond(Request(scope, receive), held)
                with move_on_after(SEND_TIME):
                    await response(scope, receive, send)


@dataclass
class _Client:
    requests: int = 0
    steps: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_STEPS_EACH))


@dataclass(frozen=True)
class Job:
    """A request that was taken. Each step of its work queues anew, so long jobs let others by."""

    body: bytearray
    _request: Request
    _client_steps: asyncio.Semaphore
    _all_steps: asyncio.Semaphore

    async def run[T](self, step: Callable[[], T]) -> T:
        async with self._client_steps, self._all_steps:
            if await self._request.is_disconnected():
                raise ClientDisconnect
            return await run_in_threadpool(step)

    async def results[T](self, steps: Iterator[T | None]) -> AsyncIterator[T]:
        """What `steps` gives, leaving out its pauses."""
        while taken := await self.run(lambda: [*islice(steps, 1)]):
            if (result := taken[0]) is not None:
                yield result


class Admission:
    """When room runs out, only those who hold more than an equal share of it are refused."""

    def __init__(self) -> None:
        self._bodies: dict[int, bytearray] = {}
        self._clients: dict[str, _Client] = {}
        self._steps = asyncio.Semaphore(MAX_STEPS)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[Job]:
        body = self._bodies[id(request)] = bytearray()
        try:
            await self._receive(request, body)  # first, so that a stalled upload holds no place
            with self._place(request.client.host if request.client else "") as client:
                yield Job(body, request, client.steps, self._steps)
        finally:
            del self._bodies[id(request)]

    async def _receive(self, request: Request, body: bytearray) -> None:
        _check_size(int(request.headers.get("content-length", 0)))
        clock = asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(UPLOAD_TIME), asyncio.timeout(STALL) as stall:
                async for chunk in request.stream():
                    stall.reschedule(clock() + STALL)
                    body += chunk
                    _check_size(len(body))
                    held = sum(map(len, self._bodies.values()))
                    _check_share(len(body), held, len(self._bodies), MAX_HELD)
        except TimeoutError as error:
            message = f"The request paused for {STALL} s, or took over {UPLOAD_TIME} s to arrive."
            raise ApiError(408, message) from error

    @contextmanager
    def _place(self, address: str) -> Iterator[_Client]:
        client = self._clients.setdefault(address, _Client())
        client.requests += 1
        try:
            waiting = sum(each.requests for each in self._clients.values())
            _check_share(client.requests, waiting, len(self._clients), MAX_AT_ONCE)
            yield client
        finally:
            client.requests -= 1
            if not client.requests:
                del self._clients[address]


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise ApiError(413, f"The request is larger than the limit of {MAX_BODY // 10**6} MB.")


def _check_share(own: int, total: int, holders: int, limit: int) -> None:
    if total > limit and own > limit / holders:
        raise ApiError(429, "Too many requests are waiting. Try again shortly.")

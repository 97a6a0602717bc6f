"""The page's requests. Most answer in lines of JSON: any progress, then the result or an error."""

import json
import logging
import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Generator
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import ValidationError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from convqa import Bot, InputError, ModelError
from convqa.dialogue import wording
from convqa.photo import Photo
from convqa.scripting import playback
from convqa.scripting.saved import open_saved, saved
from convqa.scripting.script import Script

from .admission import Admission, Endpoint, Job
from .openai_schemas import ApiError
from .view import Data, picture, view
from .visit import Order, Visit
from .visitors import Visitors

MAX_ORDER = 100_000  # bytes: far past the longest message, so that the chat says its own limit
PRIVATE = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
FAILED = "Something went wrong on the server. Please try again."
Steps = Generator[Data, None, None]


@dataclass(frozen=True)
class Call:
    """A request that was taken. What is put on `held` is kept until its response has been sent."""

    request: Request
    job: Job
    held: AsyncExitStack

    @property
    def token(self) -> str:
        return self.request.headers.get("x-chat", "")

    def lines(self, steps: Steps) -> Response:
        """Other visitors get their turn after each step, and no step follows a client that left."""
        results = self.job.results(self.held.enter_context(closing(steps)))
        return StreamingResponse(_lines(results), media_type="application/x-ndjson")


class Handlers:
    def __init__(self, bot: Bot, visitors: Visitors) -> None:
        self._bot = bot
        self._visitors = visitors
        self._admission = Admission()
        self._run = secrets.token_hex(8)  # tells a restart from a chat that has expired

    def routes(self) -> list[Route]:
        return [
            Route(
                f"/{each.__name__}", _Endpoint(each, self._admission, self._run), methods=["POST"]
            )
            for each in (self.photo, self.load, self.chat, self.turn, self.explanation, self.save)
        ]

    async def photo(self, call: Call) -> Response:
        """A file that cannot be read leaves the last chat as it was."""
        visit = Visit(await call.job.run(lambda: self._bot.chat(bytes(call.job.body))))
        await call.held.enter_async_context(visit.lock)

        def steps() -> Steps:
            yield self._opened(call, visit)
            with suppress(ModelError):  # the first question will say so
                visit.chat.prepare()

        return call.lines(steps())

    async def load(self, call: Call) -> Response:
        name = call.request.query_params.get("name", "")
        script, photo = await call.job.run(lambda: _unpacked(name, call.job.body))
        chat = self._bot.chat(photo)

        def steps() -> Steps:
            for number, _ in enumerate(playback.resume(chat, script), 1):
                yield {"progress": f"Loading the chat: turn {number} of {len(script.turns)}…"}
            settings = {"threshold": chat.threshold, "asks": chat.asks}
            yield self._opened(call, Visit(chat)) | {"settings": settings}

        return call.lines(steps())

    async def chat(self, call: Call) -> Response:
        return JSONResponse({"view": view(await self._visit(call))})

    async def turn(self, call: Call) -> Response:
        if len(call.job.body) > MAX_ORDER:
            raise ApiError(413, "That message is far too long. Please shorten it.")
        order, visit = Order.model_validate_json(call.job.body), await self._visit(call)

        def steps() -> Steps:
            for reply in visit.obey(order):
                yield {"progress": wording.without_list(reply)}
            yield {"view": view(visit)}

        return call.lines(steps())

    async def explanation(self, call: Call) -> Response:
        told = await call.job.run((await self._visit(call)).chat.explain)
        return JSONResponse({"caption": told.caption, "words": ", ".join(told.words)})

    async def save(self, call: Call) -> Response:
        chat = (await self._visit(call)).chat
        return Response(await call.job.run(lambda: saved(chat)), media_type="application/zip")

    async def _visit(self, call: Call) -> Visit:
        visit = self._visitors.find(call.token)
        if visit is None:
            raise ApiError(410, wording.EXPIRED)
        await call.held.enter_async_context(visit.lock)
        return visit

    def _opened(self, call: Call, visit: Visit) -> Data:
        assert visit.chat.photo is not None
        shown = {"photo": picture(visit.chat.photo), "view": view(visit), "run": self._run}
        return shown | {"token": self._visitors.replace(call.token, visit)}


@dataclass(frozen=True)
class _Endpoint(Endpoint):
    """Checks Gradio's login, and gives every refusal in the page's form."""

    handler: Callable[[Call], Awaitable[Response]]
    admission: Admission
    run: str

    async def respond(self, request: Request, held: AsyncExitStack) -> Response:
        response = await self._response(request, held)
        response.headers.update(PRIVATE)
        return response

    async def _response(self, request: Request, held: AsyncExitStack) -> Response:
        try:
            if not await request.app.is_authenticated(request):
                raise ApiError(401, "Log in first.")
            job = await held.enter_async_context(self.admission.admit(request))
            return await self.handler(Call(request, job, held))
        except ApiError as error:
            refusal = {"error": str(error), "run": self.run}
            return JSONResponse(refusal, error.status, {"Connection": "close"})
        except ValidationError as error:
            return JSONResponse({"error": error.errors()[0]["msg"]}, 400)
        except (InputError, ModelError) as error:
            return JSONResponse({"error": str(error)}, 400)


async def _lines(results: AsyncIterator[Data]) -> AsyncIterator[str]:
    try:
        async for result in results:
            yield json.dumps(result) + "\n"
    except ClientDisconnect:
        return
    except (InputError, ModelError) as error:
        yield json.dumps({"error": str(error)})
    except Exception:  # a stream that just broke off would be asked for again, for ever
        logging.getLogger(__name__).exception("A request of the page failed")
        yield json.dumps({"error": FAILED})


def _unpacked(name: str, content: bytearray) -> tuple[Script, Photo]:
    """The file keeps its name, which the reader's errors quote."""
    with TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r"[^\w .-]", "_", name)[-60:].strip(" .") or "upload")
        path.write_bytes(content)
        return open_saved(path)

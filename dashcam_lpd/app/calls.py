"""Turning plain functions into the server's routes."""

import inspect
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ..base.errors import UserError
from .desk import Desk
from .troubles import EXPECTED, explained

_MOST_BYTES = 2 << 20  # of a request; the largest names every clip of a card


def route(method: str, path: str, function: Callable[..., object]) -> Route:
    """The function runs on a thread, and what it returns is sent as JSON.

    It may ask for the `desk`, and for the `work` on the card that the path names. Its other parameters are taken from
    the path, the query and the body, and checked against their types.
    """
    parameters = inspect.signature(function).parameters
    fields = [
        (name, own.annotation) if own.default is own.empty else (name, own.annotation, own.default)
        for name, own in parameters.items()
        if name not in ("desk", "work")
    ]
    arguments_type = msgspec.defstruct("Arguments", fields)

    def call(desk: Desk, given: dict[str, Any]) -> Response:
        arguments = msgspec.structs.asdict(msgspec.convert(given, arguments_type, strict=False))
        work = desk.work if "card" in given else None
        if "card" in given and not (work and work.serial == given["card"]):
            raise UserError("another card has been opened since; reload the page")
        with work.card.reading() if work else nullcontext():
            result = function(**arguments, **{k: own for k, own in (("desk", desk), ("work", work)) if k in parameters})
        return result if isinstance(result, Response) else _json(result)

    async def endpoint(request: Request) -> Response:
        try:
            given = {**await _body(request), **request.query_params, **request.path_params}
            return await run_in_threadpool(call, request.app.state.desk, given)
        except (*EXPECTED, msgspec.MsgspecError, RecursionError, ClientDisconnect) as error:
            return _json({"trouble": explained(error)}, 400)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request) -> dict[str, Any]:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MOST_BYTES:
            raise UserError(f"the request is past the limit of {_MOST_BYTES >> 20} MiB")
    return msgspec.json.decode(body or b"{}", type=dict[str, Any])


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")

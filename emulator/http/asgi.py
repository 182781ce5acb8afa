"""The little of ASGI that the front door needs."""

from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

import msgspec

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Any]]
Send = Callable[[Any], Awaitable[None]]


def request_headers(scope: Scope) -> dict[str, str]:
    """Repeated headers are joined with commas, as API Gateway does."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


async def read_body(receive: Receive, most: int) -> bytes | None:
    """Keeps little more than `most` bytes. None if the client hung up."""
    chunks, size = [], 0
    while (message := await receive())["type"] == "http.request":
        if size <= most:
            chunks.append(message["body"])
            size += len(message["body"])
        if not message["more_body"]:
            return b"".join(chunks)
    return None


async def respond(send: Send, status: int, headers: Mapping[str, str], body: bytes) -> None:
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send(
        {"type": "http.response.start", "status": status, "headers": [*raw, (b"content-length", b"%d" % len(body))]}
    )
    await send({"type": "http.response.body", "body": body})


async def respond_json(send: Send, status: int, body: object) -> None:
    headers = {"content-type": "application/json", "x-content-type-options": "nosniff"}
    await respond(send, status, headers, msgspec.json.encode(body))

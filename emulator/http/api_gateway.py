"""Plays API Gateway: turns an HTTP request into the API function's event, and its reply into the HTTP response.

Every SWF call passes through here, so it speaks ASGI directly and does not wait for Starlette to load.
"""

import uuid
from binascii import b2a_base64
from collections.abc import Mapping

from starlette.types import Receive, Scope, Send

from chalicelib.protocol import Json
from chalicelib.protocol.wire import MAX_REQUEST_BYTES, TARGET_PREFIXES


def request_headers(scope: Scope) -> dict[str, str]:
    """Returns the request's headers. Repeated ones are joined with commas, as API Gateway does."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = raw_name.decode("latin-1"), raw_value.decode("latin-1")
        headers[name] = f"{headers[name]},{value}" if name in headers else value
    return headers


def is_for_swf(headers: Mapping[str, str]) -> bool:
    """Returns whether the API function should answer the request.

    That includes a request that is only signed for SWF, or that names no service at all, because the API function
    explains best what is wrong with it.
    """
    target, credential = headers.get("x-amz-target", ""), headers.get("authorization", "").partition(",")[0]
    if target.startswith((*TARGET_PREFIXES, "Swflet.")) or "/swf/" in credential.lower():
        return True
    return not credential and headers.get("content-type") == "application/x-amz-json-1.0"


async def read_body(receive: Receive) -> bytes | None:
    """Returns the request's body, or None if the client hung up.

    A body that is too large is read to its end, but only enough is kept to show that it is too large.
    """
    chunks, size = [], 0
    while (message := await receive())["type"] == "http.request":
        if size <= MAX_REQUEST_BYTES:
            chunks.append(message["body"])
            size += len(message["body"])
        if not message["more_body"]:
            return b"".join(chunks)
    return None


def lambda_event(scope: Scope, headers: Mapping[str, str], body: bytes) -> Json:
    """Returns the event that API Gateway would send to the API function for this request."""
    return {
        "version": "2.0",
        "rawPath": scope["raw_path"].decode("latin-1"),
        "rawQueryString": scope["query_string"].decode("latin-1"),
        "headers": headers,
        "requestContext": {
            "requestId": str(uuid.uuid4()),
            "http": {"method": scope["method"], "sourceIp": scope["client"][0]},
        },
        "body": b2a_base64(body, newline=False).decode(),
        "isBase64Encoded": True,
    }


async def send_reply(send: Send, reply: Json) -> None:
    """Sends the API function's reply as the HTTP response."""
    body = reply["body"].encode()
    headers = [(name.encode(), value.encode()) for name, value in reply["headers"].items()]
    headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": reply["statusCode"], "headers": headers})
    await send({"type": "http.response.body", "body": body})

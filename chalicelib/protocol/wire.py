"""HTTP as Lambda delivers it (payload format 2.0), in both of SWF's JSON dialects."""

import re
from binascii import a2b_base64
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from chalicelib.protocol import Json, extension
from chalicelib.protocol.faults import Fault, SerializationException, UnknownOperationException, ValidationException
from chalicelib.protocol.validation import service_model

MAX_REQUEST_BYTES = 1024 * 1024
TARGET_PREFIXES = ("SimpleWorkflowService.", "com.amazonaws.swf.service.model.SimpleWorkflowService.")
_SIGNING_REGION = re.compile(r"/\d{8}/([a-z0-9-]{1,32})/swf/aws4_request")

encode = msgspec.json.Encoder(order="sorted").encode


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """One request. The names of its headers are in lower case."""

    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes
    source_ip: str

    @classmethod
    def from_event(cls, event: Json) -> Self:
        text, http = event.get("body", ""), event["requestContext"]["http"]
        body = a2b_base64(text) if event["isBase64Encoded"] else text.encode()
        return cls(http["method"], event["rawPath"], event["rawQueryString"], event["headers"], body, http["sourceIp"])

    @property
    def signing_region(self) -> str | None:
        """The region that the request says it was signed for. Nothing is verified."""
        match = _SIGNING_REGION.search(self.headers.get("authorization", ""))
        return match[1] if match else None

    def operation(self) -> str:
        """Returns the operation that X-Amz-Target names, or raises UnknownOperationException."""
        target = self.headers.get("x-amz-target", "")
        service, _, operation = target.rpartition(".")
        known = service + "." in TARGET_PREFIXES and operation in service_model()["operations"]
        known |= service + "." == extension.TARGET_PREFIX and operation in extension.OPERATIONS
        if self.method != "POST" or not known:
            raise UnknownOperationException(f"Expected a POST whose X-Amz-Target names an SWF operation: {target!r}")
        return operation

    def json(self) -> Any:
        try:
            return msgspec.json.decode(self.body or b"{}")
        except (ValueError, RecursionError) as error:
            raise SerializationException(f"The request body is not valid JSON: {error}") from None


def check_size(body: bytes) -> None:
    if len(body) > MAX_REQUEST_BYTES:
        raise ValidationException(f"Request size exceeded {MAX_REQUEST_BYTES} bytes")


def response(request: HttpRequest, request_id: str, result: Json | Fault | None) -> Json:
    """Returns Lambda's response for a result or a fault, in the request's dialect."""
    status, body = (result.status, result.body) if isinstance(result, Fault) else (200, result)
    older_dialect = request.headers.get("content-type", "").startswith("application/json")
    return {
        "statusCode": status,
        "headers": {
            "Content-Type": "application/json" if older_dialect else "application/x-amz-json-1.0",
            "x-amzn-RequestId": request_id,
        },
        # Recorded: an operation without output sends no body at all.
        "body": "" if body is None else encode(body).decode(),
    }

"""Python values as JSON text, by their declared types. Plain JSON, so that other languages can take part."""

from typing import Any, NewType

import msgspec

from swflet.flow.failures import BadPayload

Text = NewType("Text", str)
"""Declares a payload that is sent as it is, not as JSON: for programs that have their own format."""


def _dump_model(value: Any) -> Any:
    if not hasattr(value, "model_dump"):
        raise TypeError(f"{type(value).__name__} cannot be sent as JSON; use a dataclass or a pydantic model")
    return value.model_dump(mode="json", by_alias=True, round_trip=True)


def _load_model(declared: Any, plain: Any) -> Any:
    if declared is object:
        return plain
    if not hasattr(declared, "model_validate_json"):
        raise TypeError(f"{declared} cannot be read from JSON; use a dataclass or a pydantic model")
    return declared.model_validate_json(msgspec.json.encode(plain))


_encode = msgspec.json.Encoder(enc_hook=_dump_model).encode


def encode(value: object, declared: Any = Any) -> str:
    try:
        return str(value) if declared is Text else _encode(value).decode()
    except (TypeError, ValueError, RecursionError) as error:
        raise BadPayload(str(error)) from None


def decode(text: str | None, declared: Any = Any) -> Any:
    if declared is Text:
        return text or ""
    if declared in (None, type(None)):
        return None
    try:
        return msgspec.json.decode(text or "null", type=declared, dec_hook=_load_model)
    except (ValueError, RecursionError) as error:
        raise BadPayload(f"{error}, in {text!r:.200}") from None

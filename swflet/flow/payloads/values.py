"""Python values as JSON text, by their declared types. Plain JSON, so that other languages can take part."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, NewType, get_type_hints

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


class Signature:
    """One parameter travels as its own JSON. Several travel as an object by name; an array is read too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._signature = function, inspect.signature(function)
        for parameter in self._signature.parameters.values():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{function.__name__} must have only named parameters, unlike {parameter}")

    @cached_property
    def _types(self) -> dict[str, Any]:
        """Resolved late, since annotations may name what is defined further down."""
        return dict.fromkeys((*self._signature.parameters, "return"), Any) | get_type_hints(self._function)

    def encode_input(self, *args: Any, **kwargs: Any) -> str | None:
        given = self._signature.bind(*args, **kwargs).arguments
        if len(self._signature.parameters) > 1:
            return encode(given)
        return next((encode(value, self._types[name]) for name, value in given.items()), None)

    def decode_input(self, text: str | None) -> dict[str, Any]:
        """As keyword arguments."""
        names = list(self._signature.parameters)
        if text is None or not names:
            texts = {}
        elif len(names) == 1:
            texts = {names[0]: text}
        else:
            given = decode(text, dict[str, msgspec.Raw] | list[msgspec.Raw])
            if isinstance(given, list):
                given = dict(zip([*names, "one too many"], given, strict=False))
            texts = {name: bytes(raw).decode() for name, raw in given.items()}
        try:
            self._signature.bind(**texts)
        except TypeError as error:
            raise BadPayload(f"The input does not fit {self._function.__name__}{self._signature}: {error}") from None
        types = {name: str if self._types[name] is Text and len(names) > 1 else self._types[name] for name in texts}
        return {name: decode(raw, types[name]) for name, raw in texts.items()}

    def encode_result(self, value: object) -> str | None:
        return None if value is None else encode(value, self._types["return"])

    def decode_result(self, text: str | None) -> Any:
        return decode(text, self._types["return"])

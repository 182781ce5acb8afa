"""How a function's arguments and result travel as text."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Any, get_type_hints

import msgspec

from swflet.flow.failures import BadPayload
from swflet.flow.payloads.values import Text, decode, encode


class Parameters:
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

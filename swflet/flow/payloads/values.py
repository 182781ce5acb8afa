"""Python values as JSON text, by their declared types. A value arrives equal, or is refused where it is sent."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NewType

from swflet.flow.failures import BadPayload, OutdatedPayload
from swflet.flow.payloads.annotations import codec_for
from swflet.flow.payloads.codec import Misfit, RenamedField, rules, wrong_type
from swflet.flow.payloads.comparison import content_of
from swflet.flow.payloads.leaves import encode_unchecked

Text = NewType("Text", str)
"""Declares a payload that is sent as it is, not as JSON: for programs that have their own format."""

_NOTHING = (None, type(None))


def check_type(declared: Any, what: str) -> None:
    """Raises TypeError if no value of this type could be sent. `what` says where it is declared."""
    try:
        codec_for(declared)
    except TypeError as error:
        raise TypeError(f"The type of {what} cannot be sent: {error}") from None


def encode(value: object, declared: Any = Any, codec: Any = None) -> str:
    """Returns the value as text, or raises BadPayload if it would not arrive equal. `codec` replaces the type's own."""
    if rules.are_format_1:
        with suppress(TypeError, ValueError, RecursionError):
            return str(value) if declared is Text else encode_unchecked(value).decode()
    try:
        if declared is not Text:
            return encode_unchecked((codec or codec_for(declared)).dump(value)).decode()
        if not isinstance(value, str):
            raise wrong_type("Text", value)
        return value.encode().decode()  # refuses a lone surrogate
    except (Misfit, UnicodeError, ArithmeticError, RecursionError) as error:
        raise BadPayload(str(error)) from None


def decode(text: str | None, declared: Any = Any) -> Any:
    """Returns the value in the text, or raises BadPayload."""
    if declared is Text:
        return text or ""
    if declared in _NOTHING:
        return None
    try:
        return codec_for(declared).load((text or "null").encode())
    except (Misfit, UnicodeError, RecursionError) as error:
        kind = OutdatedPayload if isinstance(error, RenamedField) else BadPayload
        raise kind(f"{error}, in {text!r:.200}") from None


def meaning(text: str | None, declared: Any = Any) -> Hashable:
    """Returns a key that is equal for texts that are the same value under this type. Unreadable text is its own key."""
    try:
        return "value", content_of(decode(text, declared))
    except (BadPayload, Misfit, RecursionError):
        return "text", text

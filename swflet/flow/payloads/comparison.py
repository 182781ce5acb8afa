"""Compares values by their content: what was sent with what would arrive, and one call's input with another's."""

import dataclasses
from collections.abc import Hashable, Mapping
from datetime import datetime
from enum import Enum
from functools import cache
from typing import Any, get_args, get_origin

import msgspec

from swflet.flow.payloads.codec import Misfit


def is_model(kind: object) -> bool:
    """Returns whether this is a pydantic model's class. pydantic itself need not be installed."""
    return isinstance(kind, type) and hasattr(kind, "model_validate_json")


def generic_of(model: Any) -> Any:
    """Returns a model's class without its type arguments, since `Box(...)` is as good as `Box[int](...)`."""
    return model.__pydantic_generic_metadata__["origin"] or model


def refuse_secret(value: object) -> None:
    """Raises Misfit for a value such as pydantic's SecretStr."""
    if hasattr(type(value), "get_secret_value"):
        raise Misfit(
            f"A {type(value).__name__} would be readable in the history. Send its name, and look it up in the activity"
        )


def fields_of(value: Any) -> dict[str, Any] | None:
    """Returns the fields of a dataclass, pydantic model, msgspec struct or attrs class, and None for other values."""
    kind = type(value)
    if is_model(kind):
        return {name: vars(value).get(name) for name in kind.model_fields} | (value.model_extra or {})
    if dataclasses.is_dataclass(kind):
        names = [field.name for field in dataclasses.fields(kind)]
    elif isinstance(value, msgspec.Struct):
        names = list(value.__struct_fields__)
    elif hasattr(kind, "__attrs_attrs__"):
        names = [attribute.name for attribute in kind.__attrs_attrs__]
    else:
        return None
    return {name: getattr(value, name, msgspec.UNSET) for name in names}


def content_of(value: Any) -> Hashable:
    """Returns a key that is equal for values of the same content. Classes count; a list and a tuple are alike."""
    kind: Any = type(value)
    if value is None or kind in (str, int, float):
        return value  # type: ignore[no-any-return]
    if kind is bool:
        return bool, value
    if isinstance(value, list | tuple):
        return list, *map(content_of, value)
    if isinstance(value, Mapping):
        return dict, frozenset((content_of(key), content_of(item)) for key, item in value.items())
    if isinstance(value, set | frozenset):
        return set, frozenset(map(content_of, value))
    if isinstance(value, datetime) and value.tzinfo:  # `==` fails between zones in an hour that comes twice
        return value.replace(tzinfo=None), value.utcoffset()
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    refuse_secret(value)
    if is_model(kind):
        return _model_content(value)
    if (fields := fields_of(value)) is not None:
        return kind, content_of(fields)
    if kind.__eq__ is object.__eq__ and hasattr(value, "__dict__") and not isinstance(value, Enum | type):
        return kind, content_of(vars(value))
    return value if isinstance(value, Hashable) else (kind, repr(value))


def _model_content(model: Any) -> Hashable:
    kind: Any = type(model)
    fields = fields_of(model) or {}
    for name in (*_untyped_fields(kind), *(model.model_extra or ())):  # JSON's rules apply to these
        from pydantic_core import to_jsonable_python

        content_of(fields[name])  # refuses a secret, which the next line would hide
        fields[name] = to_jsonable_python(fields[name], fallback=repr)
    return generic_of(kind), content_of(fields), content_of(model.__pydantic_private__)


@cache
def _untyped_fields(model: Any) -> list[str]:
    def is_untyped(annotation: Any) -> bool:
        if get_origin(annotation) is None:
            return annotation in (Any, object, dict, list, tuple, set)
        return any(map(is_untyped, get_args(annotation)))

    return [name for name, field in model.model_fields.items() if is_untyped(field.annotation)]

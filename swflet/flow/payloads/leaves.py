"""The codecs of values that are not taken apart by their annotation: what msgspec knows, and anything under `Any`."""

from math import isfinite
from pathlib import PurePath
from typing import Any

import msgspec

from swflet.flow.payloads.codec import Encoded, Misfit, parse_any, parser, within, wrong_type
from swflet.flow.payloads.comparison import content_of, fields_of, is_model, refuse_secret
from swflet.flow.payloads.models import check_for_renames


def _dump_unknown(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    if not is_model(type(value)):
        raise TypeError(f"{type(value).__name__} cannot be sent as JSON; use a dataclass or a pydantic model")
    return value.model_dump(mode="json", by_alias=True, round_trip=True)


def _load_unknown(declared: Any, plain: Any) -> Any:
    if declared is object:
        return plain
    if is_model(declared):
        return declared.model_validate_json(msgspec.json.encode(plain))
    if not issubclass(declared, PurePath):
        raise TypeError(f"{declared.__name__} cannot be read from JSON")
    return declared(plain)


encode_unchecked = msgspec.json.Encoder(enc_hook=_dump_unknown).encode


class LeafCodec:
    """A number, string, time, enum, path, msgspec struct or the like. A value is read back before it is sent."""

    def __init__(self, annotation: Any) -> None:
        self._parse, self._annotation = parser(annotation, dec_hook=_load_unknown), annotation
        self._always_safe = annotation if annotation in (str, int, bool, type(None)) else None
        self._has_fields = isinstance(msgspec.inspect.type_info(annotation), _WITH_FIELDS)
        if self._has_fields:
            self.record = annotation

    def dump(self, value: Any) -> object:
        if type(value) is self._always_safe:
            return value
        content = content_of(_finite(value))
        try:
            encoded = encode_unchecked(value)
        except (TypeError, ValueError) as error:
            raise Misfit(str(error)) from None
        if content_of(arrived := self._parse(encoded)) == content:
            return msgspec.Raw(encoded)
        if type(arrived) is type(value):
            raise Misfit(f"This {type(value).__name__} would not arrive as it is")
        raise wrong_type(type(arrived).__name__, value)

    def load(self, encoded: Encoded) -> Any:
        value = self._parse(encoded)
        if self._has_fields:
            check_for_renames(value, parse_any(encoded))
        return value


_WITH_FIELDS = (msgspec.inspect.StructType, msgspec.inspect.DataclassType)


class AnyCodec:
    """A value with no declared type. It arrives as JSON's dicts, lists, strings and numbers."""

    def dump(self, value: Any) -> object:
        kind = type(value)
        if value is None or kind in (str, int, bool, float):
            return _finite(value)
        if isinstance(value, list | tuple):
            return [within(index, self.dump, item) for index, item in enumerate(value)]
        if isinstance(value, set | frozenset):
            return in_order(map(self.dump, value))
        if isinstance(value, dict):
            keys = [key if type(key) is str else _key_text(key) for key in value]
            if len(set(keys)) < len(keys):
                raise Misfit("Two of the keys are the same in JSON")
            return {key: within(key, self.dump, item) for key, item in zip(keys, value.values(), strict=True)}
        refuse_secret(value)
        for name, part in (fields_of(value) or {}).items():  # the library would hide a secret or an infinity
            if isinstance(part, float | list | tuple | set | dict) or fields_of(part) is not None:
                within(name, self.dump, part)
            refuse_secret(part)
        try:
            return self.dump(msgspec.to_builtins(value, enc_hook=_dump_unknown))
        except (TypeError, ValueError) as error:
            raise Misfit(str(error)) from None

    load = staticmethod(parse_any)


def in_order(members: Any) -> list[Any]:
    """Returns a set's dumped members in an order that is the same in every process."""
    return sorted(
        members, key=lambda member: (0, member, b"") if type(member) is int else (1, 0, encode_unchecked(member))
    )


def _finite(value: Any) -> Any:
    if isinstance(value, float) and not isfinite(value):
        raise Misfit(f"JSON has no {value}")
    return value


def _key_text(key: object) -> str:
    try:
        (text,) = parse_any(encode_unchecked({_finite(key): None}))
    except (TypeError, ValueError) as error:
        raise Misfit(str(error)) from None
    return str(text)

"""The codecs of dataclasses and typed dicts."""

import dataclasses
from collections.abc import Collection
from typing import Any

from swflet.flow.payloads.codec import (
    TYPE_TAG,
    Codec,
    Encoded,
    Misfit,
    check_tag,
    cut_down,
    parse_any,
    parse_object,
    refuse_renamed,
    within,
    wrong_type,
)
from swflet.flow.payloads.comparison import content_of
from swflet.flow.payloads.leaves import encode_unchecked


class _RecordCodec:
    def __init__(self, record: Any, fields: dict[str, Codec], required: Collection[str]) -> None:
        self.record, self._fields, self._required = record, fields, required

    def _load_fields(self, encoded: Encoded) -> dict[str, Any]:
        stored = parse_object(encoded)
        if TYPE_TAG in stored and TYPE_TAG not in self._fields:
            check_tag(self.record, parse_any(stored.pop(TYPE_TAG)))
        if stored.keys() != self._fields.keys():
            if lacking := next((name for name in self._required if name not in stored), None):
                raise Misfit(f"Object missing required field `{lacking}`")
            refuse_renamed(self.record, stored.keys() - self._fields.keys(), self._fields.keys() - stored.keys())
        return {name: within(name, codec.load, stored[name]) for name, codec in self._fields.items() if name in stored}


class DataclassCodec(_RecordCodec):
    def __init__(self, record: Any, fields: dict[str, Codec]) -> None:
        self._defaults = {
            field.name: field
            for field in dataclasses.fields(record)
            if field.default is not dataclasses.MISSING or field.default_factory is not dataclasses.MISSING
        }
        super().__init__(record, fields, [name for name in fields if name not in self._defaults])

    def dump(self, value: Any) -> object:
        if type(value) is not self.record:
            if isinstance(value, self.record):
                raise cut_down(value, self.record)
            raise wrong_type(self.record.__name__, value)
        try:
            dumped = {name: within(name, codec.dump, getattr(value, name)) for name, codec in self._fields.items()}
        except AttributeError as error:
            raise Misfit(str(error)) from None
        if hasattr(value, "__post_init__"):
            sent = self._load_fields(encoded := encode_unchecked(dumped))
            arrived = self.load(encoded)
            if changed := [name for name in sent if content_of(getattr(arrived, name)) != content_of(sent[name])]:
                raise Misfit(f"{self.record.__name__}.__post_init__ would change `{changed[0]}` again on arrival")
        return dumped

    def load(self, encoded: Encoded) -> Any:
        # Not through __init__, which need not take every field.
        value, stored = object.__new__(self.record), self._load_fields(encoded)
        for name in self._fields:
            object.__setattr__(value, name, stored[name] if name in stored else self._default(name))
        if hasattr(value, "__post_init__"):
            try:
                value.__post_init__()
            except (TypeError, ValueError) as error:
                raise Misfit(str(error)) from None
        return value

    def _default(self, name: str) -> Any:
        field = self._defaults[name]
        return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()


class TypedDictCodec(_RecordCodec):
    def dump(self, value: Any) -> object:
        if not isinstance(value, dict):
            raise wrong_type(self.record.__name__, value)
        if extra := value.keys() - self._fields.keys():
            raise Misfit(f"{self.record.__name__} has no key {extra.pop()!r:.100}")
        if lacking := [name for name in self._required if name not in value]:
            raise Misfit(f"Object missing required field `{lacking[0]}`")
        return {name: within(name, self._fields[name].dump, item) for name, item in value.items()}

    def load(self, encoded: Encoded) -> Any:
        return self._load_fields(encoded)

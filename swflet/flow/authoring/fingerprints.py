"""Digests of inputs that outlast harmless edits, such as a new optional field, and are the same in every process."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from hashlib import sha256
from typing import Any

import msgspec

from swflet.flow.authoring.specs import ActivitySpec, WorkflowSpec
from swflet.flow.payloads.codec import TYPE_TAG
from swflet.flow.payloads.comparison import fields_of, is_model

_EMPTY_MAKERS = (list, dict, set, frozenset, tuple)  # any other factory may give another value each time


def fingerprint(callee: ActivitySpec | WorkflowSpec, text: str | None) -> str:
    """Returns a digest of the arguments in this input. Arguments and fields that have their defaults do not count."""
    canonical = text or ""
    if "{" in canonical:
        with suppress(TypeError, ValueError, RecursionError):  # it has a part that only its own class can write
            if arguments := callee.parameters.decode_input(text):
                canonical = _Canonical(names_classes=TYPE_TAG in canonical).members(callee.function, arguments)
    return sha256(canonical.encode()).hexdigest()[:32]


@dataclasses.dataclass
class _Canonical:
    """Writes equal values as equal text."""

    names_classes: bool  # as it must where a union has several

    def members(self, owner: Callable[..., Any], values: Mapping[str, Any]) -> str:
        """Returns the text of a function's arguments, or of a record's fields."""
        texts, defaults = {name: self._text(value) for name, value in values.items()}, _defaults(owner)
        changed = (
            f"{name!r}={text}"
            for name, text in texts.items()
            if not (name in defaults and values[name] == defaults[name] and text == self._text(defaults[name]))
        )
        return f"({','.join(sorted(changed))})"

    def _text(self, value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{','.join(map(self._text, value))}]"
        if isinstance(value, Mapping | set | frozenset):
            return f"{{{','.join(sorted(map(self._text, value.items() if isinstance(value, Mapping) else value)))}}}"
        if (fields := fields_of(value)) is not None:
            return type(value).__name__ * self.names_classes + self.members(type(value), fields)
        return repr(value) if isinstance(value, float) else msgspec.json.encode(value, enc_hook=_path_text).decode()


def _path_text(value: Any) -> str:
    if not hasattr(value, "__fspath__"):
        raise TypeError(type(value).__name__)
    return str(value)


@cache
def _defaults(owner: Any) -> dict[str, Any]:
    """Returns the defaults of a record's fields or of a function's parameters. One that has none has a placeholder."""
    fields: dict[str, Any]
    if is_model(owner):
        fields = owner.model_fields
    elif dataclasses.is_dataclass(owner):
        fields = {field.name: field for field in dataclasses.fields(owner)}
    elif isinstance(owner, type) and issubclass(owner, msgspec.Struct):
        fields = {field.name: field for field in msgspec.structs.fields(owner)}
    else:
        fields = dict(inspect.signature(owner).parameters)
    makers = {name: getattr(field, "default_factory", None) for name, field in fields.items()}
    return {
        name: maker() if maker and maker in _EMPTY_MAKERS else fields[name].default for name, maker in makers.items()
    }

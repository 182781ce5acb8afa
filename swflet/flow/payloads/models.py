"""The codec of pydantic models. It adds what their own JSON leaves out, and checks that they would arrive equal."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

import msgspec

from swflet.flow.payloads.codec import (
    TYPE_TAG,
    UNSET,
    Encoded,
    Misfit,
    check_tag,
    cut_down,
    parse_any,
    refuse_renamed,
    wrong_type,
)
from swflet.flow.payloads.comparison import content_of, fields_of, generic_of, is_model


class ModelCodec:
    def __init__(self, model: Any) -> None:
        self.record = self._model = model
        model.model_rebuild()  # raises NameError if it refers to a class that does not exist

    def dump(self, value: Any) -> object:
        if not is_model(type(value)):
            raise wrong_type(self._model.__name__, value)
        if generic_of(type(value)) is not generic_of(self._model):
            if isinstance(value, self._model):
                raise cut_down(value, self._model)
            raise wrong_type(self._model.__name__, value)
        try:
            return self._checked_dump(value, exclude_unset=False)
        except Misfit:
            with suppress(Misfit):  # a default need not be valid, as in `count: int = None`
                return self._checked_dump(value, exclude_unset=True)
            raise

    def _checked_dump(self, value: Any, *, exclude_unset: bool) -> object:
        content, unset = content_of(value), _unset_paths(value)
        try:
            plain = value.model_dump(
                mode="json", by_alias=True, round_trip=True, exclude_unset=exclude_unset, warnings=False
            )
        except (TypeError, ValueError) as error:
            raise Misfit(str(error)) from None
        if unset and isinstance(plain, dict) and not exclude_unset:
            plain = plain | {UNSET: unset}
        arrived = self.load(msgspec.json.encode(plain))
        if content_of(arrived) != content or _unset_paths(arrived) != unset:
            raise Misfit(f"{_changed_part(value, arrived)} would not arrive as it is")
        return plain

    def load(self, encoded: Encoded) -> Any:
        plain, unset = parse_any(encoded), None
        if isinstance(plain, dict):
            check_tag(self._model, plain.pop(TYPE_TAG, None))
            unset = plain.pop(UNSET, None)
        _use_input_names(self._model, plain)
        try:
            value = self._model.model_validate_json(msgspec.json.encode(plain))
        except ValueError as error:
            raise Misfit(_described(error)) from None
        check_for_renames(value, plain)
        if isinstance(unset, list):
            paths = set(map(str, unset))
            for prefix, model in _models_in(value):
                model.model_fields_set.difference_update(n for n in type(model).model_fields if prefix + n in paths)
        return value


def check_for_renames(value: Any, plain: Any) -> None:
    """Raises RenamedField if a record anywhere in the value ignored one member of its JSON, and lacked another."""
    kind = type(value)
    if getattr(kind, "__pydantic_root_model__", False):
        return check_for_renames(value.root, plain)
    parts: Any = ()
    if isinstance(plain, list) and isinstance(value, list | tuple):
        parts = zip(value, plain, strict=False)
    elif isinstance(plain, dict) and isinstance(value, Mapping):
        parts = zip(value.values(), plain.values(), strict=False)
    elif isinstance(plain, dict) and (fields := fields_of(value)) is not None:
        keys = dict(zip(fields, getattr(kind, "__struct_encode_fields__", fields), strict=True))
        if is_model(kind):
            keys |= {
                name: key for name, field in kind.model_fields.items() for key in _keys(name, field) if key in plain
            }
            keys |= {name: name for name in value.model_fields_set if name in plain and keys[name] not in plain}
            missing = fields.keys() - value.model_fields_set
        else:
            missing = {name for name, key in keys.items() if key not in plain}
        tag = kind.__struct_config__.tag_field if isinstance(value, msgspec.Struct) else None
        refuse_renamed(kind, plain.keys() - {*keys.values(), tag, *getattr(kind, "model_computed_fields", ())}, missing)
        parts = [(fields[name], plain[key]) for name, key in keys.items() if key in plain]
    for part, plain_part in parts:
        if isinstance(plain_part, list | dict):
            check_for_renames(part, plain_part)
    return None


def _keys(name: str, field: Any) -> list[str]:
    """Returns the members of a JSON object from which pydantic reads this field."""
    choices = getattr(field.validation_alias, "choices", [field.validation_alias or name])
    return [choice if isinstance(choice, str) else choice.path[0] for choice in choices]


def _use_input_names(annotation: Any, plain: Any) -> None:
    """Renames the members that pydantic writes under one name and reads under another, in place."""
    if not isinstance(plain, list | dict):
        return
    if not is_model(annotation):
        for argument in get_args(annotation):  # of a union or of a container
            if is_model(argument) or get_args(argument):
                for part in (plain, *(plain if isinstance(plain, list) else plain.values())):
                    _use_input_names(argument, part)
    elif annotation.__pydantic_root_model__:
        _use_input_names(annotation.model_fields["root"].annotation, plain)
    elif isinstance(plain, dict):
        for name, field in annotation.model_fields.items():
            written, read = field.serialization_alias or name, _keys(name, field)
            _use_input_names(field.annotation, plain.get(written))
            if written in plain and plain.keys().isdisjoint(read):
                plain[read[0]] = plain.pop(written)


def _models_in(value: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each model in the value, with the beginning of its fields' paths, such as "lines.0."."""
    if is_model(type(value)):
        yield prefix, value
    parts = enumerate(value) if isinstance(value, list | tuple) else value.items() if isinstance(value, dict) else None
    for key, part in parts or (fields_of(value) or {}).items():
        if not isinstance(part, str | int | float | None):
            yield from _models_in(part, f"{prefix}{key}.")


def _unset_paths(value: Any) -> list[str]:
    return [
        prefix + name
        for prefix, model in _models_in(value)
        for name in type(model).model_fields
        if name not in model.model_fields_set
    ]


def _changed_part(sent: Any, arrived: Any) -> str:
    before, after = fields_of(sent) or {}, fields_of(arrived) or {}
    changed = [name for name in before if content_of(before[name]) != content_of(after.get(name))]
    return f"`{type(sent).__name__}.{changed[0]}`" if changed else f"A {type(sent).__name__}"


def _described(error: Any) -> str:
    """Returns pydantic's complaints on one line."""
    problems = error.errors()[:5] if hasattr(error, "errors") else ()
    return "; ".join(f"`{'.'.join(map(str, problem['loc']))}`: {problem['msg']}" for problem in problems) or str(error)

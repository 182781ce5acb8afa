"""Builds the codec for a declared type, or says why no value of that type could travel."""

import dataclasses
import re
import threading
import typing
from collections import abc
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Annotated, Any, Final, NotRequired, Required, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec

from swflet.flow.payloads.codec import Codec, Encoded
from swflet.flow.payloads.comparison import is_model
from swflet.flow.payloads.containers import DictCodec, ListCodec, OptionalCodec, SetCodec, TupleCodec, UnionCodec
from swflet.flow.payloads.leaves import AnyCodec, LeafCodec
from swflet.flow.payloads.models import ModelCodec
from swflet.flow.payloads.records import DataclassCodec, TypedDictCodec

_LISTS = (list, abc.Sequence, abc.MutableSequence, abc.Collection)
_SETS = (set, frozenset, abc.Set, abc.MutableSet)
_DICTS = (dict, abc.Mapping, abc.MutableMapping)

_built: dict[Any, Codec] = {}
_building: dict[Any, Codec] = {}  # none of these is published unless all can be built
_lock = threading.RLock()


class _Recursive:
    """Stands for a codec that is still being built, in a type that contains itself."""

    target: Codec

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("target"), name)

    def dump(self, value: Any) -> object:
        return self.target.dump(value)

    def load(self, encoded: Encoded) -> Any:
        return self.target.load(encoded)


def codec_for(annotation: Any) -> Codec:
    """Returns the type's codec. Raises TypeError if it can have none, and NameError if it names an unknown class."""
    if get_origin(annotation) is Annotated and not any(isinstance(x, msgspec.Meta) for x in annotation.__metadata__):
        annotation = annotation.__origin__
    if codec := _built.get(annotation):
        return codec
    with _lock:
        if annotation in _building:
            return _building[annotation]
        is_outermost = not _building
        _building[annotation] = placeholder = _Recursive()
        try:
            _building[annotation] = placeholder.target = codec = _build(annotation)
            if is_outermost:
                _built.update(_building)
        finally:
            if is_outermost:
                _building.clear()
        return codec


def _build(annotation: Any) -> Codec:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if annotation in (Any, object):
        return AnyCodec()
    if isinstance(annotation, TypeVar):
        return codec_for(annotation.__bound__ or Any)
    if origin in (Final, Required, NotRequired):
        return codec_for(arguments[0] if arguments else Any)
    if hasattr(annotation, "__supertype__"):  # a NewType
        return codec_for(annotation.__supertype__)
    if hasattr(origin, "__value__"):  # made by a `type` statement
        return codec_for(_filled_in(origin.__value__, dict(zip(origin.__type_params__, arguments, strict=False))))
    if origin in (Union, UnionType):
        return _union(arguments)
    if is_model(annotation):
        return ModelCodec(annotation)
    return _container(origin, arguments) or _record(origin, arguments) or _leaf(annotation)


def _union(members: tuple[Any, ...]) -> Codec:
    present = sorted((member for member in members if member is not NoneType), key=_reading_order)
    names = [getattr(member, "__name__", str(member)) for member in present]
    codec = UnionCodec(list(map(codec_for, present)), " | ".join(names)) if present[1:] else codec_for(present[0])
    return OptionalCodec(codec) if NoneType in members else codec


def _reading_order(member: Any) -> tuple[int, str]:
    """Sorts a union's members, JSON's own types first. Python takes `A | B` for `B | A`, so theirs is no order."""
    plain = (bool, int, float, str)
    return plain.index(member) if member in plain else len(plain), re.sub(r"[\w.<>]+\.", "", repr(member))


def _container(origin: Any, arguments: tuple[Any, ...]) -> Codec | None:
    first, second = (*arguments, Any, Any)[:2]
    if origin in _LISTS:
        return ListCodec(list, codec_for(first))
    if origin is tuple:
        if not arguments or second is ...:
            return ListCodec(tuple, codec_for(first))
        return TupleCodec(tuple, list(map(codec_for, arguments)))
    if origin in _SETS:
        return SetCodec(frozenset if origin is frozenset else set, codec_for(first))
    return DictCodec(codec_for(first), codec_for(second)) if origin in _DICTS else None


def _record(origin: Any, arguments: tuple[Any, ...]) -> Codec | None:
    def codecs(names: abc.Iterable[str]) -> dict[str, Codec]:
        hints = _hints(origin)
        variables = dict(zip(getattr(origin, "__parameters__", ()), arguments, strict=False))
        return {name: codec_for(_filled_in(hints.get(name, Any), variables)) for name in names}

    if not isinstance(origin, type):
        return None
    if dataclasses.is_dataclass(origin):
        if any(isinstance(hint, dataclasses.InitVar) for hint in origin.__annotations__.values()):
            raise TypeError(f"{origin.__name__} has an InitVar, whose value cannot be sent")
        return DataclassCodec(origin, codecs(field.name for field in dataclasses.fields(origin)))
    if hasattr(origin, "__required_keys__"):
        return TypedDictCodec(origin, codecs(origin.__annotations__), _required_keys(origin))
    if issubclass(origin, tuple) and hasattr(origin, "_fields"):
        return TupleCodec(origin, list(codecs(origin._fields).values()))
    return None


def _hints(record: type) -> dict[str, Any]:
    """Returns a class's annotations. It may name itself though it is local, and `make_dataclass` names `typing`."""
    return get_type_hints(record, localns={record.__name__: record, "typing": typing}, include_extras=True)


def _required_keys(typed_dict: Any) -> list[str]:
    """Returns the keys that it must have. Its own list misses `NotRequired` in annotations that are strings."""
    marks = {name: get_origin(hint) for name, hint in _hints(typed_dict).items()}
    unmarked = [name for name in typed_dict.__required_keys__ if marks[name] is not NotRequired]
    return [name for name, mark in marks.items() if mark is Required or name in unmarked]


def _leaf(annotation: Any) -> Codec:
    is_unknown = isinstance(msgspec.inspect.type_info(annotation), msgspec.inspect.CustomType)
    if is_unknown and not (isinstance(annotation, type) and issubclass(annotation, PurePath)):
        name = getattr(annotation, "__name__", annotation)
        if hasattr(annotation, "get_secret_value"):
            raise TypeError(f"a {name} would be readable in the history; send its name, and look it up in the activity")
        raise TypeError(f"{name} cannot be read from JSON; use a list, a dict, a dataclass or a pydantic model")
    return LeafCodec(annotation)


def _filled_in(annotation: Any, variables: dict[Any, Any]) -> Any:
    """Returns the annotation with a generic class's type variables replaced."""
    if isinstance(annotation, TypeVar):
        return variables.get(annotation, annotation)
    parameters = getattr(annotation, "__parameters__", ()) if get_origin(annotation) else ()
    return annotation[tuple(variables.get(name, name) for name in parameters)] if parameters else annotation

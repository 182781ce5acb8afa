"""Watches moto's models, and copies their fields to and from records of our own."""

import json
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import wraps
from typing import Any, TypeVar

T = TypeVar("T")
Record = dict[str, Any]

# A stored name, which never changes, and the attribute that holds it in this version of moto.
# A stored name that ends in "_at" is a time.
Fields = Mapping[str, str]


def pack(model: object, fields: Fields) -> Record:
    """Returns a model's fields as a record, without those that this version of moto lacks."""
    record = {name: getattr(model, attribute) for name, attribute in fields.items() if hasattr(model, attribute)}
    return record | {
        name: time.replace(tzinfo=UTC).isoformat() for name, time in record.items() if name.endswith("_at")
    }


def unpack(model: T, fields: Fields, record: Record) -> T:
    """Sets a model's fields from a record, and returns the model. A field that the record lacks keeps its default."""
    for name in fields.keys() & record.keys():
        value = record[name]
        if name.endswith("_at"):  # moto's times are UTC, but only some say so
            value = datetime.fromisoformat(value).replace(tzinfo=getattr(model, fields[name]).tzinfo)
        setattr(model, fields[name], value)
    return model


def encode(record: Record | None) -> bytes | None:
    return None if record is None else json.dumps(record, separators=(",", ":")).encode()


def key_of(*names: str) -> str:
    """Returns the key of the record that these names identify."""
    return json.dumps(names, separators=(",", ":"))


def watch(owner: type, method_name: str, watcher: Callable[..., object]) -> None:
    """Wraps a method, so that after each call `watcher` is given the result and then the call's arguments."""
    method = getattr(owner, method_name)

    @wraps(method)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        result = method(*arguments, **keywords)
        watcher(result, *arguments, **keywords)
        return result

    setattr(owner, method_name, watched)


def forget_instances(model: object) -> None:
    """Empties the list in which moto keeps every instance of a model that it ever made."""
    getattr(model, "instances_tracked" if hasattr(model, "instances_tracked") else "instances").clear()  # by version


def reset_backends(backends: Any) -> None:
    """Empties one of moto's services, in every account and region."""
    for account in list(backends.values()):
        for backend in list(account.values()):
            backend.reset()

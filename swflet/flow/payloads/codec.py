"""What all codecs share. A codec writes and reads the values of one type, and refuses those that it would change."""

import threading
from collections.abc import Callable, Collection
from typing import Any, Protocol

import msgspec

Encoded = bytes | msgspec.Raw  # one JSON value
TYPE_TAG = "$type"  # names a record's class, where a union has several
UNSET = "$unset"  # lists a model's fields that were not set. They are written, as other languages lack the defaults


class Codec(Protocol):
    def dump(self, value: Any) -> object:
        """Returns the value in a form that msgspec encodes, or raises Misfit if `load` would not give it back."""

    def load(self, encoded: Encoded) -> Any:
        """Returns the value, or raises Misfit."""


class Misfit(Exception):
    """A value or a text does not fit its type. `path` leads to the part that does not."""

    def __init__(self, message: str) -> None:
        self.message, self.path = message, ""

    def __str__(self) -> str:
        return f"{self.message}, at `{self.path.removeprefix('.')}`" if self.path else self.message


class RenamedField(Misfit):
    """Stored data has one field that its class lacks, and lacks another. Reading it would lose a value."""


class Rules(threading.local):
    """How this thread reads and writes values at the moment. Only replay changes them."""

    are_format_1 = False  # that format let more through, and its decisions must replay as they ran
    reverse_sets = False  # shows up code that depends on a set's order, as another process would


rules = Rules()


def within(key: str | int, convert: Callable[[Any], Any], part: Any) -> Any:
    """Returns `convert(part)`, and adds the part's name or index to the path of a Misfit."""
    try:
        return convert(part)
    except Misfit as misfit:
        misfit.path = (f"[{key}]" if isinstance(key, int) else f".{key}") + misfit.path
        raise


def parser(annotation: Any, **options: Any) -> Callable[[Encoded], Any]:
    """Returns a function that has msgspec read JSON as this type, and raises Misfit if it cannot."""
    decode = msgspec.json.Decoder(annotation, **options).decode

    def parse(encoded: Encoded) -> Any:
        try:
            return decode(encoded)
        except ValueError as error:
            raise Misfit(str(error)) from None

    return parse


parse_array, parse_object, parse_any = parser(list[msgspec.Raw]), parser(dict[str, msgspec.Raw]), parser(Any)


def wrong_type(expected: str, value: object) -> Misfit:
    """Returns the refusal of a value of another type. It does not show the value, which may be a secret."""
    return Misfit(f"Expected `{expected}`, got `{type(value).__name__}`")


def cut_down(value: object, declared: type) -> Misfit:
    """Returns the refusal of a value whose class is a subclass of the declared one."""
    kind = type(value).__name__
    return Misfit(f"A {kind} would arrive as a plain {declared.__name__}. Declare a union with {kind}")


def refuse_renamed(record: type, unknown: Collection[str], missing: Collection[str]) -> None:
    """Raises RenamedField if stored data has both unknown and missing fields. Either alone is an ordinary change."""
    if unknown and missing and not rules.are_format_1:
        raise RenamedField(
            f"The data has {_listed(unknown)}, which {record.__name__} lacks, and lacks {_listed(missing)}. "
            "If a field was renamed, keep the old one until nothing stored has it"
        )


def check_tag(record: type, tag: object) -> None:
    """Raises Misfit if stored data is tagged as another class."""
    if tag not in (None, record.__name__):
        raise Misfit(f"Expected `{record.__name__}`, got `{tag!s:.100}`")


def _listed(names: Collection[str]) -> str:
    return ", ".join(f"`{name:.100}`" for name in sorted(names)[:5])

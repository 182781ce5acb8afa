"""The codecs of lists, tuples, sets, dicts and unions."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from swflet.flow.payloads.codec import (
    TYPE_TAG,
    UNSET,
    Codec,
    Encoded,
    Misfit,
    RenamedField,
    parse_array,
    parse_object,
    rules,
    within,
    wrong_type,
)
from swflet.flow.payloads.comparison import content_of
from swflet.flow.payloads.leaves import AnyCodec, encode_unchecked, in_order


class ListCodec:
    """A list, or a tuple of any length. Either may be given for the other."""

    def __init__(self, kind: type, item: Codec) -> None:
        self._kind, self._item = kind, item

    def dump(self, value: Any) -> object:
        if not isinstance(value, list | tuple):
            raise wrong_type(self._kind.__name__, value)
        return [within(index, self._item.dump, item) for index, item in enumerate(value)]

    def load(self, encoded: Encoded) -> Any:
        return self._kind([within(index, self._item.load, item) for index, item in enumerate(parse_array(encoded))])


class TupleCodec:
    """A tuple with a type for each place, or a named tuple, whose last items may have defaults."""

    def __init__(self, kind: Any, items: list[Codec]) -> None:
        self._kind, self._items = kind, items
        self._fewest = len(items) - len(getattr(kind, "_field_defaults", ()))

    def dump(self, value: Any) -> object:
        if not isinstance(value, list | tuple) or len(value) != len(self._items):
            raise wrong_type(f"{self._kind.__name__} of {len(self._items)}", value)
        return [within(index, self._items[index].dump, item) for index, item in enumerate(value)]

    def load(self, encoded: Encoded) -> Any:
        parts = parse_array(encoded)
        if not self._fewest <= len(parts) <= len(self._items):
            raise Misfit(f"Expected {len(self._items)} items, got {len(parts)}")
        items = [within(index, self._items[index].load, item) for index, item in enumerate(parts)]
        return tuple(items) if self._kind is tuple else self._kind(*items)


class SetCodec:
    def __init__(self, kind: type, member: Codec) -> None:
        self._kind, self._member = kind, member

    def dump(self, value: Any) -> object:
        if not isinstance(value, set | frozenset):
            raise wrong_type("set", value)
        members = in_order(map(self._member.dump, value))
        if len(self.load(encode_unchecked(members))) < len(value):
            raise Misfit("Two of the set's members are the same in JSON")
        return members

    def load(self, encoded: Encoded) -> Any:
        try:
            members = self._kind(map(self._member.load, parse_array(encoded)))
        except TypeError as error:
            raise Misfit(f"A set cannot hold this: {error}") from None
        # A set of numbers has the same order in every process.
        if rules.reverse_sets and not all(isinstance(member, int | float) for member in members):
            return (_ReversedSet if self._kind is set else _ReversedFrozenSet)(members)
        return members


class _Reversed:
    def __iter__(self) -> Iterator[Any]:
        return reversed(list(super().__iter__()))  # type: ignore[misc]


class _ReversedSet(_Reversed, set[Any]):
    pass


class _ReversedFrozenSet(_Reversed, frozenset[Any]):
    pass


class DictCodec:
    """A dict whose keys have a declared type. JSON's keys are strings, so others are written as such."""

    def __init__(self, key: Codec, item: Codec) -> None:
        self._key, self._item = key, item

    def dump(self, value: Any) -> object:
        if not isinstance(value, Mapping):
            raise wrong_type("dict", value)
        dumped = {(name := self._dump_key(key)): within(name, self._item.dump, item) for key, item in value.items()}
        if len(dumped) < len(value):
            raise Misfit("Two of the keys are the same in JSON")
        return dumped

    def load(self, encoded: Encoded) -> Any:
        return {self._load_key(key): within(key, self._item.load, item) for key, item in parse_object(encoded).items()}

    def _dump_key(self, key: object) -> str:
        if type(dumped := self._key.dump(key)) is str:
            return dumped
        encoded = encode_unchecked(dumped)
        text = msgspec.json.decode(encoded, type=str) if encoded.startswith(b'"') else encoded.decode()
        if not isinstance(self._key, AnyCodec) and content_of(self._load_key(text)) != content_of(key):
            raise Misfit(f"The key {text!r:.100} would arrive as another type")
        return text

    def _load_key(self, text: str) -> Any:
        try:
            return self._key.load(encode_unchecked(text))
        except Misfit:
            return within(text, self._key.load, text.encode())


class UnionCodec:
    """One of several types. If two or more are records, such as dataclasses, the JSON names the class."""

    def __init__(self, members: list[Codec], name: str) -> None:
        self._members, self._name = members, name

    def dump(self, value: Any) -> object:
        records = [member for member in self._members if hasattr(member, "record")]
        refusals = []
        for member in sorted(self._members, key=lambda member: getattr(member, "record", None) is not type(value)):
            try:
                dumped = member.dump(value)
                if len(records) > 1 and member in records and isinstance(dumped, dict):
                    dumped = {TYPE_TAG: type_name(member)} | dumped
                chosen, arrived = self._read(encode_unchecked(dumped))
                if chosen is member or content_of(arrived) == content_of(value):
                    return dumped
                raise Misfit(f"A {type(value).__name__} would arrive as a {type(arrived).__name__}")
            except Misfit as misfit:
                refusals.append(misfit)
        raise self._refusal(refusals)

    def load(self, encoded: Encoded) -> Any:
        return self._read(encoded)[1]

    def _read(self, encoded: Encoded) -> tuple[Codec, Any]:
        fits, refusals = [], []
        for member in self._members:
            try:
                fits.append((member, member.load(encoded)))
            except Misfit as misfit:
                refusals.append(misfit)
        if not fits:
            raise self._refusal(refusals)
        records = [fit for fit in fits if hasattr(fit[0], "record")]
        if len(records) < 2 or fits[0] is not records[0]:
            return fits[0]
        # Another language wrote it, with no tag. The members' names may still tell.
        names = parse_object(encoded).keys()
        exact = [
            fit for fit in records if parse_object(encode_unchecked(fit[0].dump(fit[1]))).keys() - {UNSET} == names
        ]
        if len(exact) != 1:
            raise Misfit(f"The data fits more than one of `{self._name}`. Name its class in the member `{TYPE_TAG}`")
        return exact[0]

    def _refusal(self, refusals: list[Misfit]) -> Misfit:
        """Returns the most telling of the members' refusals: one from inside the value, if there is one."""
        telling = [m for m in refusals if m.path or isinstance(m, RenamedField) or not m.message.startswith("Expected")]
        return (
            telling[0]
            if telling
            else Misfit(f"Expected `{self._name}`, got {refusals[0].message.rpartition('got ')[2]}")
        )


class OptionalCodec:
    """A type or None. It is the commonest union, and needs none of the others' checks."""

    def __init__(self, present: Codec) -> None:
        self._present = present

    def dump(self, value: Any) -> object:
        if value is None:
            return None
        if (dumped := self._present.dump(value)) is None or dumped == _NULL:
            raise Misfit(f"This {type(value).__name__} would arrive as None")
        return dumped

    def load(self, encoded: Encoded) -> Any:
        return None if len(encoded) < 16 and bytes(encoded).strip() == b"null" else self._present.load(encoded)


def type_name(record_codec: Any) -> str:
    """Returns the name by which a union tags this codec's values."""
    return str(record_codec.record.__name__)


_NULL = msgspec.Raw(b"null")

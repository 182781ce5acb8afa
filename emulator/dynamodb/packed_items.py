"""Holds moto's items in less memory: values in a tuple, and names and types shared by all items of a kind."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from moto.dynamodb.models.dynamo_type import DynamoType, Item

from chalicelib.protocol import Json


class Layout:
    """What all items with the same attribute names and types share, such as the place of each in the tuple."""

    def __init__(self, names: tuple[str, ...], types: tuple[str, ...], index_keys: Mapping[Any, list[str]]) -> None:
        self.names, self.types = names, types
        self.places = places = {name: place for place, name in enumerate(names)}
        self.pk, self.sk = places["pk"], places["sk"]
        # The indexes that hold such an item, each with the places of its two keys.
        self.indexes = [
            (index, places[partition], places[order])
            for index, (partition, order) in index_keys.items()
            if partition in places and order in places
        ]
        self.texts = [place for place, kind in enumerate(types) if kind in ("S", "N")]
        self.binaries = [place for place, kind in enumerate(types) if kind == "B"]
        self.fixed_bytes = sum(map(len, names)) + types.count("BOOL")


class PackedItem(Item):
    """An item that moto can evaluate conditions on, held as a layout and a tuple of values."""

    layout: Layout
    values: tuple[Any, ...]
    stored_bytes: int

    @property
    def keys(self) -> tuple[str, str]:
        return self.values[self.layout.pk], self.values[self.layout.sk]

    @property
    def attrs(self) -> Mapping[str, DynamoType]:  # type: ignore[override]
        return _LazyAttributes(self)

    def attributes(self) -> Json:
        """Returns the item's attributes as DynamoDB's API gives them."""
        layout = self.layout
        return {name: {kind: value} for name, kind, value in zip(layout.names, layout.types, self.values, strict=True)}


class _LazyAttributes(Mapping[str, DynamoType]):
    """An item's attributes in moto's form. Each is made only when moto looks at it."""

    def __init__(self, item: PackedItem) -> None:
        self._layout, self._values = item.layout, item.values

    def __contains__(self, name: object) -> bool:
        return name in self._layout.places

    def __getitem__(self, name: str) -> DynamoType:
        place = self._layout.places[name]
        return DynamoType({self._layout.types[place]: self._values[place]})

    def __iter__(self) -> Iterator[str]:
        return iter(self._layout.names)

    def __len__(self) -> int:
        return len(self._values)


class Packer:
    """Packs one table's items, and keeps the layouts that they share."""

    def __init__(self, index_keys: Mapping[Any, list[str]]) -> None:
        self._index_keys = index_keys
        self._layouts: dict[tuple[tuple[str, ...], tuple[str, ...]], Layout] = {}

    def pack(self, attributes: Json) -> PackedItem:
        """Returns the item that has these attributes, which are as DynamoDB's API gives them."""
        typed: Iterable[Json] = attributes.values()
        shape = tuple(attributes), tuple(chain.from_iterable(typed))
        if (layout := self._layouts.get(shape)) is None:
            layout = self._layouts[shape] = Layout(*shape, self._index_keys)
        values = tuple(chain.from_iterable(map(dict.values, typed)))
        size = layout.fixed_bytes + len("".join(map(values.__getitem__, layout.texts)).encode())
        for place in layout.binaries:
            size += len(values[place])
        item = object.__new__(PackedItem)  # moto's constructor would keep a reference to it for ever
        item.layout, item.values, item.stored_bytes = layout, values, size
        return item

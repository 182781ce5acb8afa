"""moto's items in less room: values in a tuple, and names and types shared by all items of a kind."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from moto.dynamodb.models.dynamo_type import DynamoType, Item

Json = dict[str, Any]


class Layout:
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
    layout: Layout
    values: tuple[Any, ...]
    stored_bytes: int

    @property
    def keys(self) -> tuple[str, str]:
        return self.values[self.layout.pk], self.values[self.layout.sk]

    @property
    def attrs(self) -> Mapping[str, DynamoType]:  # type: ignore[override]
        return _Unpacking(self)

    def attributes(self) -> Json:
        """As DynamoDB's API gives them."""
        layout = self.layout
        return {name: {kind: value} for name, kind, value in zip(layout.names, layout.types, self.values, strict=True)}


class _Unpacking(Mapping[str, DynamoType]):
    """Makes only the attributes that moto looks at."""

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
    def __init__(self, index_keys: Mapping[Any, list[str]]) -> None:
        self._index_keys = index_keys
        self._layouts: dict[tuple[tuple[str, ...], tuple[str, ...]], Layout] = {}

    def pack(self, attributes: Json) -> PackedItem:
        typed: Iterable[Json] = attributes.values()
        form = tuple(attributes), tuple(chain.from_iterable(typed))
        if (layout := self._layouts.get(form)) is None:
            layout = self._layouts[form] = Layout(*form, self._index_keys)
        values = tuple(chain.from_iterable(map(dict.values, typed)))
        size = layout.fixed_bytes + len("".join(map(values.__getitem__, layout.texts)).encode())
        for place in layout.binaries:
            size += len(values[place])
        item = object.__new__(PackedItem)  # moto's constructor would keep a reference to it for ever
        item.layout, item.values, item.stored_bytes = layout, values, size
        return item

"""What arrives, what is refused and what is said, for the values that people commonly send."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, NotRequired, TypedDict, TypeVar
from uuid import UUID, uuid4

import msgspec
import pytest
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, RootModel, SecretStr, computed_field, field_serializer
from pydantic.alias_generators import to_camel

import swflet
from swflet.flow.replay.catalogue import Catalogue

T = TypeVar("T")


@dataclass
class Item:
    id: int
    note: str = ""


@dataclass
class Gift(Item):
    pass


@dataclass
class Box(Generic[T]):
    content: list[T]


@dataclass
class Tree:
    children: list["Tree | Item"] = field(default_factory=list)


@dataclass
class Doubling:
    cents: int

    def __post_init__(self):
        self.cents *= 2


class Invoice(BaseModel):
    cents: int = Field(0, serialization_alias="amountCents")


class Patch(BaseModel):
    name: str | None = None
    email: str | None = None


class Order(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True, extra="forbid")
    order_id: UUID = Field(default_factory=uuid4)
    invoices: dict[str, list[Invoice]] = {}
    patch: Patch | None = None
    extras: dict[str, Any] = {}

    @computed_field
    def size(self) -> int:
        return len(self.invoices)


class Card(BaseModel):
    kind: Literal["card"] = "card"


class Wire(BaseModel):
    kind: Literal["wire"] = "wire"


class Payment(BaseModel):
    by: Annotated[Card | Wire, Field(discriminator="kind")]


class Login(BaseModel):
    token: SecretStr


class Revealing(Login):
    @field_serializer("token")
    def reveal(self, token):
        return token.get_secret_value()


class Hidden(BaseModel):
    cents: int = Field(0, exclude=True)


class Loose(BaseModel):
    count: int = None


class Named(Patch):
    title: str = ""


class Point(msgspec.Struct, rename="camel"):
    the_x: int = 0


class Options(TypedDict):
    size: int
    colour: "NotRequired[str]"


def parameters(declared):
    def take(value): ...

    take.__annotations__ = {"value": declared}
    return swflet.activity(take).parameters


def trip(declared, value):
    return parameters(declared).decode_input(parameters(declared).encode_input(value))["value"]


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        (Invoice, Invoice(cents=500)),
        (Patch, Patch(name="Ada")),
        (Patch, Patch(email=None)),
        (Order, Order(invoices={"a": [Invoice(cents=1)]}, patch=Patch(name="Ada"))),
        (Loose, Loose()),
        (Card | Wire, Wire()),
        (Payment, Payment(by=Wire())),
        (RootModel[list[int]], RootModel[list[int]]([1])),
        (list[Item | Gift | None], [Item(1), Gift(1), None]),
        (Box[Item | Invoice], Box([Item(1), Invoice(cents=2)])),
        (Tree, Tree([Tree(), Item(1)])),
        (dict[Path, Decimal], {Path("/a"): Decimal("1.10")}),
        (Point, Point(1)),
        (Options, {"size": 1}),
        (int | str | list[int], "1"),
        (int, 10**30),
    ],
)
def test_a_value_arrives_as_it_was(declared, value):
    assert repr(arrived := trip(declared, value)) == repr(value)
    if isinstance(value, BaseModel):
        assert arrived.model_dump(exclude_unset=True) == value.model_dump(exclude_unset=True)


@pytest.mark.parametrize(
    ("declared", "value", "cause"),
    [
        (Login, Login(token="s3cret"), "SecretStr would be readable"),
        (Revealing, Revealing(token="s3cret"), "SecretStr would be readable"),
        (Any, {"login": [Login(token="s3cret")]}, "SecretStr would be readable.*login.0"),
        (Order, Order(extras={"key": SecretStr("s3cret")}), "SecretStr would be readable"),
        (Item, Gift(1), "A Gift would arrive as a plain Item"),
        (Patch, Named(title="Dr"), "A Named would arrive as a plain Patch"),
        (Hidden, Hidden(cents=5), "Hidden.cents"),
        (Doubling, Doubling(1), "__post_init__ would change `cents`"),
        (float | None, float("inf"), "JSON has no inf"),
        (Any, [Item(float("nan"))], "JSON has no nan"),
        (Order, Order(extras={"x": float("inf")}), "Order.extras"),
        (Any, {1: "a", "1": "b"}, "same in JSON"),
        (str | datetime, datetime(2030, 1, 1, tzinfo=UTC), "would arrive as a str"),
        (datetime | str, datetime(2030, 1, 1, tzinfo=UTC), "would arrive as a str"),
        (list[Item], [Item("1")], r"Expected `int`, got `str`, at `\[0\].id`"),
        (list[str], {"a"}, "Expected `list`, got `set`"),
        (Options, {"size": 1, "weight": 2}, "no key 'weight'"),
        (swflet.Text, "caf\udce9", "surrogate"),
        (swflet.Text, 1, "Expected `Text`"),
    ],
)
def test_a_value_that_would_change_is_refused_with_the_cause(declared, value, cause):
    with pytest.raises(swflet.BadPayload, match=f"The input of take cannot be sent: .*{cause}") as refusal:
        parameters(declared).encode_input(value)
    assert "s3cret" not in str(refusal.value)


def test_under_any_the_rules_are_jsons():
    moment = datetime(2030, 1, 1, tzinfo=UTC)
    assert trip(Any, {1: (Item(1), {"b", "a"}, moment)}) == {
        "1": [{"id": 1, "note": ""}, ["a", "b"], "2030-01-01T00:00:00Z"]
    }
    assert trip(Order, Order(extras={"at": (moment,)})).extras == {"at": ["2030-01-01T00:00:00Z"]}


@pytest.mark.parametrize(
    ("declared", "value", "written"),
    [
        (set[str], set("dcba"), ["a", "b", "c", "d"]),
        (frozenset[int], frozenset([10, 2]), [2, 10]),
        (Invoice, Invoice(cents=5), {"amountCents": 5}),
        (Patch, Patch(name="Ada"), {"name": "Ada", "email": None, "$unset": ["email"]}),
        (Item | None, Item(1), {"id": 1, "note": ""}),
        (Item | Gift, Gift(1), {"$type": "Gift", "id": 1, "note": ""}),
    ],
)
def test_what_other_languages_see(declared, value, written):
    assert json.loads(parameters(declared).encode_input(value)) == written


def test_a_union_reads_another_languages_json_only_if_it_tells_the_class():
    assert parameters(Card | Wire).decode_input('{"kind": "wire"}') == {"value": Wire(kind="wire")}
    assert parameters(Item | Patch).decode_input('{"id": 1, "note": ""}') == {"value": Item(1)}
    with pytest.raises(swflet.BadPayload, match="fits more than one"):
        parameters(Item | Gift).decode_input('{"id": 1, "note": ""}')
    with pytest.raises(swflet.BadPayload, match="Expected `Item`, got `Gift`"):
        parameters(Item).decode_input('{"$type": "Gift", "id": 1}')


@pytest.mark.parametrize(
    ("declared", "stored", "unknown", "missing"),
    [
        (Item, {"id": 1, "remark": "x"}, "remark", "note"),
        (list[Item | None], [{"id": 1, "remark": "x"}], "remark", "note"),
        (Patch, {"name": "Ada", "mail": "x"}, "mail", "email"),
        (RootModel[dict[str, list[Patch]]], {"a": [{"name": "Ada", "mail": "x"}]}, "mail", "email"),
        (Point, {"x": 1}, "x", "the_x"),
        (Options, {"size": 1, "color": "red"}, "color", "colour"),
    ],
)
def test_a_renamed_field_is_named(declared, stored, unknown, missing):
    with pytest.raises(swflet.BadPayload, match=f"has `{unknown}`.* lacks `{missing}`"):
        parameters(declared).decode_input(json.dumps(stored))


def test_a_field_that_is_only_new_or_only_gone_or_has_its_old_name_as_an_alias_is_read():
    class Renamed(BaseModel):
        email: str = Field("", validation_alias=AliasChoices("email", "mail"))
        name: str = ""

    assert parameters(Item).decode_input('{"id": 1}') == {"value": Item(1)}
    assert parameters(Item).decode_input('{"id": 1, "note": "", "gone": 2}') == {"value": Item(1)}
    assert parameters(Renamed).decode_input('{"mail": "x"}')["value"].email == "x"


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        (SecretStr, "readable in the history"),
        (list[complex], "complex cannot be read"),
        (Box[range], "range cannot be read"),
        ("Missing", "cannot be found at run time"),
    ],
)
def test_an_annotation_that_cannot_work_is_refused_when_a_worker_is_made(declared, cause):
    def take(value): ...

    take.__annotations__ = {"value": declared}
    with pytest.raises(TypeError, match=f"take.*{cause}"):
        Catalogue([swflet.activity(take)])


def test_signals_and_queries_check_their_types_at_once():
    for kind in (swflet.Signal, swflet.Query):
        with pytest.raises(TypeError, match="'odd' cannot be sent: complex"):
            kind("odd", complex)

"""For generated types, every value arrives equal or is refused, and every value without a flaw arrives."""

import dataclasses
import enum
import itertools
import math
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple
from uuid import UUID

import msgspec
import pydantic
from hypothesis import HealthCheck, given, reject, settings, strategies as st
from typing_extensions import TypedDict  # pydantic takes no other on Python 3.11

import swflet


class Size(enum.Enum):
    S = "s"
    L = "l"


class Typed(NamedTuple):
    """A type and its values. `is_sound`: none of them has a reason to be refused."""

    annotation: object
    values: st.SearchStrategy
    is_sound: bool = True


NUMBERS = itertools.count()
KEYS = [
    Typed(str, st.text(max_size=4) | st.sampled_from(["$type", "$unset", "$packed", "$carried", "null", "1"])),
    Typed(int, st.integers()),
    Typed(UUID, st.uuids()),
    Typed(date, st.dates()),
    Typed(Size, st.sampled_from(Size)),
]
LEAVES = [
    *KEYS,
    Typed(bool, st.booleans()),
    Typed(float, st.floats(allow_nan=False, allow_infinity=False)),
    Typed(datetime, st.datetimes(timezones=st.sampled_from([None, UTC]))),
    Typed(Decimal, st.decimals(allow_nan=False, allow_infinity=False)),
    Typed(Path, st.sampled_from([Path("/a/b"), Path("é"), Path()])),
    Typed(Literal["a", 1], st.sampled_from(["a", 1])),
    Typed(bytes, st.binary(max_size=4), False),  # pydantic takes only UTF-8
    Typed(timedelta, st.timedeltas(), False),
    Typed(float, st.floats() | st.integers(), False),
    Typed(str, st.sampled_from(["\udce9", Size.S, 1, None]), False),
    Typed(int, st.sampled_from([True, 1.0, 1.5, "1"]), False),
    Typed(Decimal, st.decimals(), False),
]


@st.composite
def records(draw, inner):
    fields = {f"f{number}": typed for number, typed in enumerate(draw(st.lists(inner, min_size=1, max_size=3)))}
    name, kind = (
        f"R{next(NUMBERS)}",
        draw(st.sampled_from(["dataclass", "subclass", "model", "typed", "named", "struct"])),
    )
    pairs = [(field, typed.annotation) for field, typed in fields.items()]
    members = st.fixed_dictionaries({field: typed.values for field, typed in fields.items()})
    is_sound = all(typed.is_sound for typed in fields.values())
    if kind == "model":
        alias = draw(
            st.sampled_from([{}, {"alias": "Other"}, {"serialization_alias": "Out"}, {"validation_alias": "In"}])
        )
        declared = {field: (annotation, ...) for field, annotation in pairs}
        try:
            model = pydantic.create_model(name, **declared, extra=(int, pydantic.Field(0, **alias)))
        except pydantic.PydanticSchemaGenerationError:  # it does not know msgspec's structs
            reject()
        members = st.tuples(members, st.sampled_from([{}, {"extra": 0}, {"extra": 5}]))
        values = members.map(lambda parts: model.model_construct(**parts[0], **parts[1]))
        return Typed(
            model,
            values,
            is_sound
            and all(isinstance(annotation, type) and annotation in (str, int, bool) for _, annotation in pairs),
        )
    made = {
        "dataclass": lambda: dataclasses.make_dataclass(name, pairs),
        "subclass": lambda: dataclasses.make_dataclass(name, pairs),
        "typed": lambda: TypedDict(name, dict(pairs)),
        "named": lambda: NamedTuple(name, pairs),
        "struct": lambda: msgspec.defstruct(name, pairs),
    }[kind]()
    actual = dataclasses.make_dataclass(f"{name}Sub", [], bases=(made,)) if kind == "subclass" else made
    return Typed(made, members.map(lambda given: actual(**given)), is_sound and kind in ("dataclass", "typed", "named"))


def union(first, second):
    are_records = dataclasses.is_dataclass(first.annotation) and dataclasses.is_dataclass(second.annotation)
    return Typed(
        first.annotation | second.annotation,
        first.values | second.values,
        are_records and first.is_sound and second.is_sound,
    )


def nested(inner):
    keys = st.sampled_from(KEYS)
    return st.one_of(
        inner.map(lambda t: Typed(list[t.annotation], st.lists(t.values, max_size=3), t.is_sound)),
        inner.map(lambda t: Typed(t.annotation | None, st.none() | t.values, t.is_sound)),
        keys.map(lambda t: Typed(set[t.annotation], st.sets(t.values, max_size=3))),
        st.builds(
            lambda a, b: Typed(
                tuple[a.annotation, b.annotation], st.tuples(a.values, b.values), a.is_sound and b.is_sound
            ),
            inner,
            inner,
        ),
        st.builds(
            lambda k, t: Typed(
                dict[k.annotation, t.annotation], st.dictionaries(k.values, t.values, max_size=3), t.is_sound
            ),
            keys,
            inner,
        ),
        st.builds(union, inner, inner),
        st.builds(union, records(inner), records(inner)),
        records(inner),
    )


def assert_same(sent, arrived):
    """Compares more strictly than `==`, and shares nothing with the framework's own comparison."""
    if isinstance(sent, pydantic.BaseModel):
        assert (type(arrived), arrived.model_fields_set) == (type(sent), sent.model_fields_set)
        assert_same(vars(sent), vars(arrived))
    elif dataclasses.is_dataclass(sent) or isinstance(sent, msgspec.Struct):
        assert type(arrived) is type(sent)
        for name in type(sent).__match_args__:
            assert_same(getattr(sent, name), getattr(arrived, name))
    elif isinstance(sent, list | tuple):
        assert isinstance(arrived, list | tuple)
        for pair in zip(sent, arrived, strict=True):
            assert_same(*pair)
    elif isinstance(sent, dict):
        assert arrived.keys() == sent.keys()
        for key in sent:
            assert_same(sent[key], arrived[key])
    else:
        assert arrived == sent
        assert isinstance(arrived, bool) == isinstance(sent, bool)
        assert not isinstance(sent, float) or math.isfinite(sent)


@settings(max_examples=400, suppress_health_check=list(HealthCheck))
@given(st.recursive(st.sampled_from(LEAVES), nested, max_leaves=5), st.data())
def test_a_value_arrives_equal_or_is_refused(typed, data):
    def take(value): ...

    take.__annotations__ = {"value": typed.annotation}
    parameters, value = swflet.activity(take).parameters, data.draw(typed.values)
    try:
        parameters.check()
        text = parameters.encode_input(value)
    except (TypeError, swflet.BadPayload):
        assert not typed.is_sound
    else:
        assert_same(value, parameters.decode_input(text)["value"])

"""Checks requests against botocore's SWF model.

Each shape is compiled once into a function that returns a clean copy of its value, without nulls or unknown
members, and notes each constraint that the value breaks.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from botocore.loaders import Loader

from chalicelib.protocol import Json, extension
from chalicelib.protocol.faults import SerializationException, ValidationException
from chalicelib.protocol.formats import ENUM_ORDERS, MEMBER_FORMATS, SHAPE_FORMATS, Format

Check = Callable[[Any, str, "Violations"], Any]

MAX_VIOLATIONS = 100
NOT_NULL = "Member must not be null"
_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "structure": (dict,),
    "list": (list,),
    "string": (str,),
    "boolean": (bool,),
    "integer": (int,),
    "timestamp": (int, float),
}


class Violations(list[str]):
    """The constraints that a request breaks, in AWS's wording."""

    def add(self, value: object, path: str, rule: str) -> None:
        shown = "null" if value is None else f"'{value}'"
        self.append(f"Value {shown} at '{path}' failed to satisfy constraint: {rule}")
        if len(self) == MAX_VIOLATIONS:
            self.raise_any()

    def raise_any(self) -> None:
        if self:
            plural = "s" if len(self) > 1 else ""
            raise ValidationException(f"{len(self)} validation error{plural} detected: {'; '.join(self)}")


@cache
def service_model() -> Json:
    """Returns the SWF model that ships with botocore."""
    loader = Loader(extra_search_paths=[Loader.BUILTIN_DATA_PATH], include_default_search_paths=False)
    model: Json = loader.load_data("swf/2012-01-25/service-2")
    return model


def validate(operation: str, request: object) -> Json:
    """Returns a clean copy of the request, or raises a fault that lists what is wrong with it."""
    violations = Violations()
    modelled = extension.OPERATIONS.get(operation) or service_model()["operations"][operation]
    try:
        clean: Json = _compile(modelled["input"]["shape"])(request, "", violations)
    except RecursionError:
        raise ValidationException("The request is nested too deeply") from None
    violations.raise_any()
    return clean


def decision_member(decision_type: str) -> str:
    """Returns the name of the member that holds this type of decision's attributes."""
    return f"{decision_type[0].lower()}{decision_type[1:]}DecisionAttributes"


def _shape(name: str) -> Json:
    shape: Json = extension.SHAPES.get(name) or service_model()["shapes"][name]
    if "extends" not in shape:
        return shape
    base = _shape(shape["extends"])
    return shape | {"members": base["members"] | shape["members"], "required": base["required"] + shape["required"]}


@cache
def _compile(name: str, member_format: Format | None = None) -> Check:
    """Returns the check for the shape of this name."""
    shape = _shape(name)
    kind = shape["type"]
    if kind == "structure":
        check = _decision(_structure(name, shape)) if name == "Decision" else _structure(name, shape)
    elif kind == "list":
        check = _list(shape)
    elif kind == "string":
        check = _string(name, shape, member_format or SHAPE_FORMATS.get(name))
    else:
        check = _number(shape)
    json_types = _JSON_TYPES[kind]

    def typed(value: Any, path: str, violations: Violations) -> Any:
        if type(value) not in json_types:
            raise SerializationException(f"Value at '{path}' must be of type {kind}")
        return check(value, path, violations)

    return typed


def _structure(name: str, shape: Json) -> Check:
    members = {
        member: _compile(target["shape"], MEMBER_FORMATS.get(member) or MEMBER_FORMATS.get(f"{name}.{member}"))
        for member, target in shape["members"].items()
    }
    required = shape.get("required", ())

    def check(value: Json, path: str, violations: Violations) -> Json:
        prefix = path and path + "."
        clean = {}
        for member, given in value.items():
            if given is not None and member in members:
                checked = members[member](given, prefix + member, violations)
                if checked is not None:
                    clean[member] = checked
        for member in required:
            if value.get(member) is None:
                violations.add(None, prefix + member, NOT_NULL)
        return clean

    return check


def _decision(structure: Check) -> Check:
    """Extends a decision's check: it needs the attributes of its own type, which the model cannot say."""
    shapes = service_model()["shapes"]
    needs_attributes = {
        decision_type: decision_member(decision_type)
        for decision_type in shapes["DecisionType"]["enum"]
        if shapes[f"{decision_type}DecisionAttributes"].get("required")
    }

    def check(value: Json, path: str, violations: Violations) -> Json:
        clean: Json = structure(value, path, violations)
        member = needs_attributes.get(clean.get("decisionType"))
        if member and member not in clean:
            violations.add(None, f"{path}.{member}", NOT_NULL)
        return clean

    return check


def _list(shape: Json) -> Check:
    minimum, maximum = shape.get("min", 0), shape.get("max")

    def check(value: list[Any], path: str, violations: Violations) -> list[Any]:
        member = _compile(shape["member"]["shape"])  # only now, since a shape may hold a list of itself
        clean = [
            member(item, f"{path}.{number}.member", violations)
            for number, item in enumerate(value, 1)
            if item is not None
        ]
        if len(clean) < minimum:
            violations.add(clean, path, f"Member must have length greater than or equal to {minimum}")
        elif maximum is not None and len(clean) > maximum:
            shown = f"[{', '.join(map(str, clean))}]"
            violations.add(shown, path, f"Member must have length less than or equal to {maximum}")
        return clean

    return check


def _string(name: str, shape: Json, string_format: Format | None) -> Check:
    minimum, maximum = shape.get("min", 0), shape.get("max")
    choices = ENUM_ORDERS.get(name) or shape.get("enum")
    # These shapes allow "", and it can only mean that no value was chosen.
    empty_is_absent = name.endswith("Optional") or name in ("PageToken", "TaskPriority")

    def check(value: str, path: str, violations: Violations) -> str | None:
        if not value and empty_is_absent:
            return None
        if len(value) < minimum:
            violations.add(value, path, f"Member must have length greater than or equal to {minimum}")
        elif maximum is not None and len(value) > maximum:
            violations.add(value, path, f"Member must have length less than or equal to {maximum}")
        elif choices and value not in choices:
            violations.add(value, path, f"Member must satisfy enum value set: [{', '.join(choices)}]")
        elif string_format and not string_format.accepts(value):
            violations.add(value, path, string_format.rule)
        return value

    return check


def _number(shape: Json) -> Check:
    minimum, maximum = shape.get("min"), shape.get("max")

    def check(value: float, path: str, violations: Violations) -> float:
        if minimum is not None and value < minimum:
            violations.add(value, path, f"Member must have value greater than or equal to {minimum}")
        elif maximum is not None and value > maximum:
            violations.add(value, path, f"Member must have value less than or equal to {maximum}")
        return value

    return check

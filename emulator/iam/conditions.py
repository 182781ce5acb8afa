"""Parses and evaluates a statement's Condition block: one test for each key under each operator."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from emulator.iam.errors import PolicyEvaluationError
from emulator.iam.operators import OPERATORS, Operator
from emulator.iam.patterns import as_text
from emulator.iam.variables import Context, Template, fill_all

_OPERATOR_NAME = re.compile(r"(?:(ForAllValues|ForAnyValue):)?([A-Za-z]+?)(IfExists)?")


@dataclass(frozen=True, slots=True)
class Condition:
    """One test: an operator, a condition key, and the values that the policy lists for it."""

    name: str
    operator: Operator
    quantifier: str | None
    if_exists: bool
    key: str
    templates: tuple[Template, ...]

    def __post_init__(self) -> None:
        # A bad value is reported at once, not when some request first reaches it.
        self._expected((template for template in self.templates if template.is_constant), {})

    def holds(self, context: Context) -> bool:
        """Returns whether the request's context passes this test."""
        actual, expected = context.get(self.key, ()), self._expected(self.templates, context)
        if self.name == "Null":
            return (not actual) in expected
        if self.if_exists and not actual:
            return True
        if not self.quantifier:
            return any(self._matches(value, expected) for value in actual) != self.operator.negated
        members = () if actual == ("",) else actual  # documented: an empty string counts as an empty set
        verdicts = (self._matches(value, expected) != self.operator.negated for value in members)
        return all(verdicts) if self.quantifier == "ForAllValues" else any(verdicts)

    def _expected(self, templates: Iterable[Template], context: Context) -> list[Any]:
        expected = []
        for pattern in fill_all(templates, context):
            try:
                expected.append(self.operator.read_expected(pattern))
            except ValueError:
                raise PolicyEvaluationError(f"{self.name} cannot compare with {as_text(pattern)!r}.") from None
        return expected

    def _matches(self, text: str, expected: list[Any]) -> bool:
        try:
            actual = self.operator.read_actual(text)
        except ValueError:
            return False  # inferred: a value of another type equals nothing, and is no fault of the policy
        return any(self.operator.compare(actual, value) for value in expected)


def parse_conditions(block: object, *, with_variables: bool) -> Iterator[Condition]:
    """Yields the block's tests, all of which must hold for the statement to apply."""
    if not isinstance(block, Mapping):
        raise PolicyEvaluationError("Condition must be an object.")
    for name, tests in block.items():
        match = _OPERATOR_NAME.fullmatch(name)
        if not match or match[2] not in OPERATORS or (match[2] == "Null" and name != "Null"):
            raise PolicyEvaluationError(f"The condition operator {name} is not supported.")
        if not isinstance(tests, Mapping):
            raise PolicyEvaluationError(f"{name} must be an object of condition keys.")
        operator = OPERATORS[match[2]]
        variables = with_variables and operator.takes_variables
        for key, listed in tests.items():
            if "${" in key:
                raise PolicyEvaluationError(f"The condition key {key} holds a variable, which is not supported.")
            templates = tuple(Template.parse(text, with_variables=variables) for text in _texts(key, listed))
            yield Condition(name, operator, match[1], bool(match[3]), key.lower(), templates)


def _texts(key: str, listed: object) -> list[str]:
    items = listed if isinstance(listed, list) else [listed]
    if not all(isinstance(item, str | int | float) for item in items):
        raise PolicyEvaluationError(f"The values for {key} must be strings, numbers or booleans.")
    return [item if isinstance(item, str) else json.dumps(item) for item in items]

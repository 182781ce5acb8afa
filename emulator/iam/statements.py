"""Parses an identity policy into statements, and refuses whatever it would otherwise have to skip."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from emulator.iam.conditions import Condition, parse_conditions
from emulator.iam.errors import PolicyEvaluationError
from emulator.iam.patterns import Pattern, matches, matches_arn, with_wildcards
from emulator.iam.variables import Context, Template, fill_all

# JSON text, or the same already parsed.
Document = str | Mapping[str, Any]

_VERSION_WITH_VARIABLES = "2012-10-17"
_DEFAULT_VERSION = "2008-10-17"
_POLICY_ELEMENTS = {"Version", "Id", "Statement"}
_STATEMENT_ELEMENTS = {"Sid", "Effect", "Action", "NotAction", "Resource", "NotResource", "Condition"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Statement:
    """A parsed statement. `excludes_actions` and `excludes_resources` stand for NotAction and NotResource."""

    effect: str
    actions: tuple[Pattern, ...]
    excludes_actions: bool
    resources: tuple[Template, ...]
    excludes_resources: bool
    conditions: tuple[Condition, ...]

    def applies(self, action: str, resource: str, context: Context) -> bool:
        """Returns whether the statement names this action and resource, and all its conditions hold."""
        names_action = any(matches(action.lower(), pattern) for pattern in self.actions)
        if names_action == self.excludes_actions:
            return False
        names_resource = any(matches_arn(resource, pattern) for pattern in fill_all(self.resources, context))
        if names_resource == self.excludes_resources:
            return False
        return all(condition.holds(context) for condition in self.conditions)


def parse_policy(document: Document) -> list[Statement]:
    """Returns a policy's statements. Raises PolicyEvaluationError for anything that it does not understand."""
    try:
        policy = _object(json.loads(document) if isinstance(document, str) else document, "policy", _POLICY_ELEMENTS)
    except ValueError as error:
        raise PolicyEvaluationError(f"A policy is not valid JSON: {error}") from None
    version = policy.get("Version", _DEFAULT_VERSION)
    if version not in (_VERSION_WITH_VARIABLES, _DEFAULT_VERSION):
        raise PolicyEvaluationError(f"The policy Version {version} is not supported.")
    if "Statement" not in policy:
        raise PolicyEvaluationError("A policy needs a Statement.")
    return [_statement(item, version == _VERSION_WITH_VARIABLES) for item in _as_list(policy["Statement"])]


def _statement(item: object, with_variables: bool) -> Statement:
    statement = _object(item, "statement", _STATEMENT_ELEMENTS)
    if statement.get("Effect") not in ("Allow", "Deny"):
        raise PolicyEvaluationError(f"Effect must be Allow or Deny, not {statement.get('Effect')!r}.")
    actions, resources = _one_of(statement, "Action", "NotAction"), _one_of(statement, "Resource", "NotResource")
    for action in actions:
        if "${" in action:
            raise PolicyEvaluationError(f"The action {action} holds a variable, which is not supported.")
    return Statement(
        effect=statement["Effect"],
        actions=tuple(with_wildcards(action.lower()) for action in actions),
        excludes_actions="NotAction" in statement,
        resources=tuple(Template.parse(resource, with_variables=with_variables) for resource in resources),
        excludes_resources="NotResource" in statement,
        conditions=tuple(parse_conditions(statement.get("Condition", {}), with_variables=with_variables)),
    )


def _object(value: object, kind: str, known: set[str]) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise PolicyEvaluationError(f"A {kind} must be an object.")
    if unknown := sorted(value.keys() - known):
        raise PolicyEvaluationError(f"The {kind} element {unknown[0]} is not supported.")
    return value


def _one_of(statement: Mapping[str, Any], name: str, opposite: str) -> list[str]:
    if (name in statement) == (opposite in statement):
        raise PolicyEvaluationError(f"A statement needs exactly one of {name} and {opposite}.")
    element = name if name in statement else opposite
    texts = _as_list(statement[element])
    if not texts or not all(isinstance(text, str) for text in texts):
        raise PolicyEvaluationError(f"{element} must be one or more strings.")
    return texts


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]

"""Makes moto's policy validation accept forms that IAM accepts."""

from typing import Any

from moto.iam.policy_validation import (
    VALID_RESOURCE_PATH_STARTING_VALUES,
    BaseIAMPolicyValidator,
    IAMPolicyDocumentValidator,
)

from emulator.iam import values


def relax_policy_validation() -> None:
    """Replaces the checks that are stricter than IAM's. Calling it again changes nothing."""
    # moto's validators all call these two through this subclass, which leaves the originals on the base.
    validator: Any = IAMPolicyDocumentValidator
    validator._validate_condition_syntax = staticmethod(_check_condition_syntax)
    validator._legacy_parse_date_condition_value = staticmethod(_check_date)
    iam_resource_prefixes = VALID_RESOURCE_PATH_STARTING_VALUES["iam"]["values"]
    if "*" not in iam_resource_prefixes:  # as in iam:PassRole on arn:aws:iam::123456789012:*
        iam_resource_prefixes.append("*")


def _check_condition_syntax(statement: dict[str, Any]) -> None:
    """Checks a Condition block, and allows unquoted numbers. It edits only the validator's copy of the policy."""
    for tests in statement.get("Condition", {}).values():
        for key, value in tests.items():
            if isinstance(value, int | float):
                tests[key] = str(value)
    BaseIAMPolicyValidator._validate_condition_syntax(statement)


def _check_date(value: object) -> None:
    """Raises ValueError unless this is a date. moto's own parser fails on time zones west of Greenwich."""
    values.epoch_seconds(str(value))

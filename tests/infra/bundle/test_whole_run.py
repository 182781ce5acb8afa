"""What holds of everything that the other tests made the functions do."""

import json

import pytest

from tests.infra.bundle.stand_in.audit import missing, unused

FUNCTIONS = ["Api", "Scheduler", "Timers", "Runner", "Sweeper"]


def own_calls(stack, name):
    """Without the runner's assuming of the Lambda role, which that role's trust policy grants."""
    calls = stack.audit.calls[stack.functions[name].properties["Role"]]
    return calls - {("sts:AssumeRole", stack.lambda_role, ())} if name == "Runner" else calls


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_role_allows_every_call_that_was_made_and_nothing_else(stack, name):
    policies, calls = stack.policies(stack.functions[name]), own_calls(stack, name)
    assert {"missing": missing(policies, calls), "unused": unused(policies, calls)} == {"missing": [], "unused": []}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_audit_notices_any_statement_taken_away_and_a_grant_added(stack, name):
    (policy,), calls = stack.policies(stack.functions[name]), own_calls(stack, name)
    statements = policy["Statement"]
    for taken in statements:
        assert missing([policy | {"Statement": [other for other in statements if other is not taken]}], calls), taken
    added = {"Effect": "Allow", "Action": "dynamodb:Scan", "Resource": "*"}
    assert ("dynamodb:Scan", "*") in unused([policy | {"Statement": [*statements, added]}], calls)


def test_every_function_is_audited_and_an_assumed_role_only_invokes(stack):
    assert sorted(stack.functions) == sorted(FUNCTIONS)
    assert {call.action for call in stack.audit.calls[None]} == {"lambda:InvokeFunction"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_stayed_within_its_memory_and_logged_no_error(stack, name):
    function = stack.functions[name]
    assert function.peak_megabytes() < function.properties["MemorySize"]
    problems = [entry for entry in map(json.loads, function.log_lines()) if "level" in entry and "fault" not in entry]
    assert [entry for entry in problems if entry.get("message_id") != "unreadable"] == []

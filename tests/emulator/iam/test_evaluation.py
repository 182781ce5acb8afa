import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from emulator.iam.errors import PolicyEvaluationError
from emulator.iam.evaluation import evaluate
from tests.emulator.iam.policies import ACCOUNT, DOMAINS, ORDERS, allow, deny, policy, statement

ACTION = "swf:DescribeDomain"


@pytest.mark.parametrize(
    ("policies", "boundary", "decision"),
    [
        ([], None, "implicitDeny"),
        ([allow()], None, "allowed"),
        ([json.dumps({"Statement": statement()})], None, "allowed"),
        ([allow(), deny()], None, "explicitDeny"),
        ([allow(), deny(Action="swf:Register*")], None, "allowed"),
        ([allow(), deny(Condition={"Null": {"a:b": False}})], None, "allowed"),
        ([allow(Action=["s3:*", "SWF:describe??main"])], None, "allowed"),
        ([allow(Action="swf:Describe")], None, "implicitDeny"),
        ([allow(NotAction="iam:*")], None, "allowed"),
        ([allow(NotAction=["iam:*", "swf:d*"])], None, "implicitDeny"),
        ([allow(NotResource=ORDERS)], None, "implicitDeny"),
        ([allow(), deny(NotResource=f"{DOMAINS}other")], None, "explicitDeny"),
        ([allow(), deny(NotResource=f"{DOMAINS}${{a:missing}}")], None, "explicitDeny"),
        ([allow()], allow(), "allowed"),
        ([], allow(), "implicitDeny"),
        ([allow()], allow(Action="s3:*"), "implicitDeny"),
        ([allow()], deny(), "explicitDeny"),
        ([deny()], allow(Action="s3:*"), "explicitDeny"),
    ],
)
def test_decision(policies, boundary, decision):
    assert evaluate(policies, ACTION, ORDERS, boundary=boundary) == decision


@pytest.mark.parametrize(
    ("pattern", "resource", "matches"),
    [
        (f"arn:aws:swf:*:{ACCOUNT}:/domain/orders", ORDERS, True),
        (f"arn:aws:swf:*:{ACCOUNT}:/domain/orders", f"arn:aws:swf:r:999:x:{ACCOUNT}:/domain/orders", False),
        ("arn:aws:swf:*", ORDERS, True),
        ("arn:aws:logs:*:*:log-group:/a/*", "arn:aws:logs:r:1:log-group:/a/b:log-stream:c", True),
        ("arn:*:*:*:*:*", "*", False),
        (f"{DOMAINS}Orders", ORDERS, False),
        (f"{DOMAINS}[o]rder.", ORDERS, False),
        (ORDERS, f"{DOMAINS}*", False),
        (ORDERS, f"{ORDERS}\n", False),
        (f"{DOMAINS}a?b*", f"{DOMAINS}a\nb\n", True),
        (DOMAINS + "${AWS:UserName}", f"{DOMAINS}ann", True),
        (DOMAINS + "${aws:username, 'shared'}", f"{DOMAINS}shared", False),
        (DOMAINS + "${a:missing, 'shared'}", f"{DOMAINS}shared", True),
        (DOMAINS + "${a:missing, ''}x", f"{DOMAINS}x", True),
        (DOMAINS + "${a:missing}*", ORDERS, False),
        (DOMAINS + "${a:star}", ORDERS, False),
        (DOMAINS + "${a:star}", f"{DOMAINS}*", True),
        (DOMAINS + "${a:nested}", f"{DOMAINS}ann", False),
        (DOMAINS + "${*}", ORDERS, False),
        (DOMAINS + "order${?}", ORDERS, False),
        (DOMAINS + "${*}${?}${$}{x}", DOMAINS + "*?${x}", True),
    ],
)
def test_resource(pattern, resource, matches):
    context = {"aws:username": "ann", "a:star": "*", "a:nested": "${aws:username}"}
    assert (evaluate([allow(Resource=pattern)], ACTION, resource, context) == "allowed") is matches


@pytest.mark.parametrize("version", [{"Version": "2008-10-17"}, {}])
def test_variables_are_plain_text_in_older_policies(version):
    older = {**version, "Statement": statement(Resource=DOMAINS + "${a:b}")}
    assert evaluate([older], ACTION, ORDERS, {"a:b": "orders"}) == "implicitDeny"
    assert evaluate([older], ACTION, DOMAINS + "${a:b}", {"a:b": "orders"}) == "allowed"


@pytest.mark.parametrize(
    ("operator", "expected", "actual", "holds"),
    [
        ("StringEquals", ["a", "b"], "b", True),
        ("StringEquals", "a", "A", False),
        ("StringEquals", "a*", "ab", False),
        ("StringEquals", "a*", "a*", True),
        ("StringEquals", "", "", True),
        ("StringEquals", "a", None, False),
        ("StringEquals", "a", ["b", "a"], True),
        ("StringEquals", "${aws:username}", "ann", True),
        ("StringEquals", "${a:missing}", "", False),
        ("StringNotEquals", "${a:missing}", "", True),
        ("StringNotEquals", ["a", "b"], "b", False),
        ("StringNotEquals", "a", None, True),
        ("StringEqualsIgnoreCase", "a", "A", True),
        ("StringNotEqualsIgnoreCase", "a", "A", False),
        ("StringLike", "${aws:username}-*", "ann-1", True),
        ("StringLike", "*", None, False),
        ("StringNotLike", "a?", "abc", True),
        ("NumericEquals", 10, "10.0", True),
        ("NumericEquals", "9007199254740993", "9007199254740992", False),
        ("NumericNotEquals", "10", "9", True),
        ("NumericLessThan", "10", "9", True),
        ("NumericLessThan", "10", "10", False),
        ("NumericLessThan", "10", "NaN", False),
        ("NumericLessThanEquals", "10", "10", True),
        ("NumericGreaterThan", -1.5, "-1", True),
        ("NumericGreaterThanEquals", "10", "9", False),
        ("DateEquals", "2030-01-01T00:00:00Z", "2029-12-31T19:00:00-05:00", True),
        ("DateEquals", "1970-01-02", "86400", True),
        ("DateNotEquals", 86400, "1970-01-02T00:00:00Z", False),
        ("DateLessThan", "2030-01", "2029-12-31T23:59:59.5Z", True),
        ("DateLessThanEquals", "2030-01-01", "2030-01-01T00:00:01Z", False),
        ("DateGreaterThan", "2030-01-01", "2030-01-01", False),
        ("DateGreaterThanEquals", "2030-01-01", "2030-01-01", True),
        ("Bool", True, "true", True),
        ("Bool", "False", "true", False),
        ("Bool", "false", None, False),
        ("BoolIfExists", "false", None, True),
        ("BinaryEquals", "QUI=", "QUI=", True),
        ("BinaryEquals", "QUI=", "QUM=", False),
        ("IpAddress", "203.0.113.9/24", "203.0.113.200", True),
        ("IpAddress", "203.0.113.9", "203.0.113.10", False),
        ("IpAddress", ["0.0.0.0/0", "2001:DB8::/32"], "2001:db8::1", True),
        ("NotIpAddress", "0.0.0.0/0", "2001:db8::1", True),
        ("ArnEquals", "arn:aws:iam::*:role/a*", "arn:aws:iam::1:role/ab", True),
        ("ArnLike", "arn:aws:iam::*:role/a", "arn:aws:iam::1:user/x:role/a", False),
        ("ArnNotEquals", ORDERS, ORDERS, False),
        ("ArnNotLike", ORDERS, None, True),
        ("Null", "true", None, True),
        ("Null", "true", [], True),
        ("Null", "true", "a", False),
        ("Null", False, "a", True),
        ("StringEqualsIfExists", "a", "b", False),
        ("StringNotEqualsIfExists", "a", None, True),
        ("ForAllValues:StringEquals", ["a", "b"], ["b", "a"], True),
        ("ForAllValues:StringEquals", ["a", "b"], ["a", "c"], False),
        ("ForAllValues:StringEquals", "a", None, True),
        ("ForAllValues:StringEquals", "a", "", True),
        ("ForAllValues:StringNotLike", "a*", ["b", "ab"], False),
        ("ForAnyValue:StringEquals", "a", ["c", "a"], True),
        ("ForAnyValue:StringEquals", "a", None, False),
        ("ForAnyValue:StringNotEquals", "a", ["a", "b"], True),
        ("ForAnyValue:StringNotEquals", "a", None, False),
        ("ForAnyValue:StringEqualsIfExists", "a", None, True),
    ],
)
def test_condition(operator, expected, actual, holds):
    condition = {operator: {"SWF:Key": expected}}
    context = {"aws:username": "ann"} | ({} if actual is None else {"swf:KEY": actual})
    allowing, denying = [allow(Condition=condition)], [allow(), deny(Condition=condition)]
    assert evaluate(allowing, ACTION, ORDERS, context) == ("allowed" if holds else "implicitDeny")
    assert evaluate(denying, ACTION, ORDERS, context) == ("explicitDeny" if holds else "allowed")


@pytest.mark.parametrize("wrong", ["a:a", "a:b", "a:c"])
def test_every_key_under_every_operator_must_hold(wrong):
    policies = [allow(Condition={"StringEquals": {"a:a": "1", "a:b": "1"}, "NumericEquals": {"a:c": 1}})]
    context = {"a:a": "1", "a:b": "1", "a:c": "1"}
    assert evaluate(policies, ACTION, ORDERS, context) == "allowed"
    assert evaluate(policies, ACTION, ORDERS, context | {wrong: "2"}) == "implicitDeny"


@pytest.mark.parametrize(
    ("document", "named"),
    [
        (deny(Action="s3:*", Condition={"StringRhymes": {"a:b": "c"}}), "StringRhymes"),
        (deny(Condition={"ForSomeValues:StringEquals": {}}), "ForSomeValues"),
        (deny(Condition={"NullIfExists": {"a:b": "true"}}), "NullIfExists"),
        (deny(Action="s3:*", Condition={"NumericEquals": {"a:b": "ten"}}), "ten"),
        (deny(Condition={"NumericEquals": {"a:b": "${a:c}"}}), "${a:c}"),
        (deny(Condition={"IpAddress": {"a:b": "10.0.0.0/40"}}), "10.0.0.0/40"),
        (deny(Condition={"Null": {"a:b": "yes"}}), "yes"),
        (deny(Condition={"StringEquals": {"a:b": None}}), "a:b"),
        (deny(Condition={"StringEquals": {"a:${a:c}": "x"}}), "a:${a:c}"),
        (deny(Condition={"StringEquals": "x"}), "StringEquals"),
        (deny(Condition=[]), "Condition"),
        (deny(Principal="*"), "Principal"),
        (deny(Action="*", NotAction="s3:*"), "NotAction"),
        (deny(Action="swf:${a:b}"), "swf:${a:b}"),
        (deny(Resource=[]), "Resource"),
        (deny(Resource=[{"Ref": "Table"}]), "Resource"),
        (deny(Resource=DOMAINS + "${a:b"), "${a:b"),
        (deny(Resource=DOMAINS + "${a:b, c}"), "${a:b, c}"),
        (deny(Resource=DOMAINS + "${aws:TagKeys}"), "several values"),
        (policy(statement("deny")), "Effect"),
        (policy("Deny"), "statement"),
        (policy(version="2030-01-01"), "2030-01-01"),
        (allow() | {"Conditions": {}}, "Conditions"),
        ({}, "Statement"),
        ("{", "JSON"),
    ],
)
def test_what_is_not_understood_is_named_in_an_error(document, named):
    context = {"aws:TagKeys": ["a", "b"]}
    with pytest.raises(PolicyEvaluationError, match=re.escape(named)):
        evaluate([allow(), document], ACTION, ORDERS, context)
    with pytest.raises(PolicyEvaluationError, match=re.escape(named)):
        evaluate([], ACTION, ORDERS, context, boundary=document)


def test_the_evaluator_does_not_load_moto():
    program = "import sys, emulator.iam.evaluation; sys.exit('moto' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], cwd=Path(__file__).parents[3]).returncode == 0

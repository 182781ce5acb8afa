import re

import pytest
from hypothesis import given, strategies as st

from emulator.iam.evaluation import evaluate
from emulator.iam.patterns import matches, with_wildcards
from tests.emulator.iam.policies import DOMAINS, ORDERS, allow, policy, statement

texts = st.text("ab*?\n", max_size=5)
statements = st.builds(
    lambda effect, action, resource: statement(effect, **dict([action, resource])),
    st.sampled_from(["Allow", "Allow", "Deny"]),
    st.tuples(st.sampled_from(["Action", "NotAction"]), st.sampled_from(["*", "swf:A", "swf:B", "s3:*"])),
    st.tuples(st.sampled_from(["Resource", "NotResource"]), st.sampled_from(["*", ORDERS, f"{DOMAINS}x*"])),
)
policies = st.lists(statements, max_size=3).map(lambda listed: policy(*listed))
STRICTNESS = ["allowed", "implicitDeny", "explicitDeny"]


def holds(operator, expected, actual):
    return evaluate([allow(Condition={operator: {"a:b": expected}})], "swf:A", ORDERS, {"a:b": actual}) == "allowed"


@given(texts, texts)
def test_wildcards_agree_with_regular_expressions(text, pattern):
    expression = pattern.replace("?", ".").replace("*", ".*")
    assert matches(text, with_wildcards(pattern)) == bool(re.fullmatch(expression, text, re.DOTALL))


@pytest.mark.timeout(20)
def test_many_wildcards_do_not_backtrack_without_end():
    assert not matches("a" * 5_000, with_wildcards("*a" * 200 + "b"))


@given(st.text("ab*?${}:", max_size=4), texts)
def test_a_substituted_value_matches_only_itself(value, other):
    policies, context = [allow(Resource=DOMAINS + "${a:b}")], {"a:b": value}
    assert evaluate(policies, "swf:A", DOMAINS + value, context) == "allowed"
    assert (evaluate(policies, "swf:A", DOMAINS + other, context) == "allowed") == (other == value)


@given(st.lists(policies, max_size=4), st.data())
def test_order_and_grouping_of_statements_do_not_matter(documents, data):
    shuffled = data.draw(st.permutations([item for document in documents for item in document["Statement"]]))
    assert evaluate([policy(*shuffled)], "swf:A", ORDERS) == evaluate(documents, "swf:A", ORDERS)


@given(policies, policies)
def test_with_a_boundary_the_stricter_decision_wins(document, boundary):
    alone = [evaluate([each], "swf:A", ORDERS) for each in (document, boundary)]
    assert evaluate([document], "swf:A", ORDERS, boundary=boundary) == max(alone, key=STRICTNESS.index)


@given(st.sampled_from(["Equals", "Like"]), st.lists(texts, min_size=1, max_size=3), st.lists(texts, max_size=3))
def test_negated_operators_are_exact_opposites(kind, expected, actual):
    for positive, negative in [("", ""), ("ForAllValues:", "ForAnyValue:"), ("ForAnyValue:", "ForAllValues:")]:
        assert holds(f"{positive}String{kind}", expected, actual) != holds(
            f"{negative}StringNot{kind}", expected, actual
        )

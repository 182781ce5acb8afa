import pytest

from tests.infra.bundle.stand_in.functions import OWN_KEY_ID
from tests.infra.bundle.stand_in.user_functions import THROTTLED_ATTEMPTS
from tests.support.decisions import invoke
from tests.support.iam import unique


@pytest.fixture
def outcome(stack, swf):
    """Runs one Lambda task to the given event, and returns that event's attributes."""

    def run_task(name, kind, **attributes):
        run = swf.start(name, name, lambdaRole=stack.lambda_role).decide(invoke(name, **attributes))
        run.wait_for(kind)
        stack.settle()
        return dict(run.events())[kind]

    return run_task


def test_a_function_is_invoked_once_and_under_the_run_s_role(stack, outcome):
    name = unique("echo")
    stack.stream.deliver = lambda records: stack.stream.invoke(records) or stack.stream.invoke(records)
    assert outcome(name, "LambdaFunctionCompleted", input='{"n": 1}')["result"] == '{"n": 1}'
    assert stack.user_functions.attempts[name] == 1
    assert stack.user_functions.signers[name] != OWN_KEY_ID


def test_a_throttled_invoke_is_tried_again(stack, outcome):
    name = unique("throttled")
    outcome(name, "LambdaFunctionCompleted")
    assert stack.user_functions.attempts[name] == THROTTLED_ATTEMPTS + 1


@pytest.mark.parametrize(("kind", "reason"), [("raising", "UnhandledError"), ("unavailable", "ServiceException")])
def test_a_function_that_may_have_run_is_not_invoked_again(stack, outcome, kind, reason):
    name = unique(kind)
    assert outcome(name, "LambdaFunctionFailed")["reason"] == reason
    assert stack.user_functions.attempts[name] == 1


def test_a_slow_function_times_out_and_is_not_invoked_again(stack, outcome):
    name = unique("slow")
    assert outcome(name, "LambdaFunctionTimedOut", startToCloseTimeout="2")["timeoutType"] == "START_TO_CLOSE"
    assert stack.user_functions.attempts[name] == 1


def test_a_result_is_kept_though_the_run_moved_on_while_the_function_ran(stack, swf):
    name = unique("slow")
    run = swf.start(lambdaRole=stack.lambda_role).decide(invoke(name))
    run.wait_for("LambdaFunctionStarted")
    run.signal()
    stack.user_functions.released[name].set()
    run.wait_for("LambdaFunctionCompleted")
    assert stack.user_functions.attempts[name] == 1


def test_the_stack_s_own_functions_are_refused(stack, swf):
    names = [name for function in stack.functions.values() for name in (function.name, function.arn)]
    names = [name for name in names if len(name) <= 64] + [f"{stack.api.name}:$LATEST"]
    run = swf.start(lambdaRole=stack.lambda_role).decide(*(invoke(name, str(n)) for n, name in enumerate(names)))
    run.wait_for("LambdaFunctionFailed", len(names))
    assert {attributes["reason"] for _, attributes in run.events() if "reason" in attributes} == {
        "AccessDeniedException"
    }
    assert not stack.user_functions.attempts.keys() & names

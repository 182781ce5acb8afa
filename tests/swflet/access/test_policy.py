import json

import pytest
from botocore.exceptions import ClientError
from click.testing import CliRunner

from swflet.access.policies import sticky_prefix
from swflet.cli import main
from tests.support import decisions
from tests.support.driver import ROLE, Driver, fault
from tests.support.iam import REQUESTS, prepare, send, unique

JOBS = {
    "decider": {"PollForDecisionTask", "GetWorkflowExecutionHistory", "RespondDecisionTaskCompleted"},
    "worker": {
        "PollForActivityTask",
        "RecordActivityTaskHeartbeat",
        "RespondActivityTaskCanceled",
        "RespondActivityTaskCompleted",
        "RespondActivityTaskFailed",
    },
    "starter": {
        "StartWorkflowExecution",
        "SignalWorkflowExecution",
        "RequestCancelWorkflowExecution",
        "DescribeWorkflowExecution",
        "GetWorkflowExecutionHistory",
        "ListOpenWorkflowExecutions",
        "ListClosedWorkflowExecutions",
    },
    "viewer": {operation for operation in REQUESTS if operation.startswith(("Count", "Describe", "Get", "List"))},
    "admin": set(REQUESTS),
}


def policy(*options):
    return CliRunner().invoke(main, ["policy", *options])


def statements(role, domain, *options):
    result = policy("--role", role, "--domain", domain, *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)["Statement"]


def is_allowed(client, operation, request):
    try:
        send(client, operation, request)
    except ClientError as error:
        if error.response["Error"]["Code"] != "AccessDeniedException":
            raise
        return False
    return True


@pytest.fixture
def swf(account):
    return Driver.in_new_domain(account.admin)


@pytest.fixture
def acting(account, swf):
    return lambda role, *options: account.role(*statements(role, swf.domain, *options)).driver(swf.domain)


@pytest.mark.parametrize("role", JOBS)
def test_a_role_can_do_its_job_in_its_domain_and_nothing_more(account, role):
    user = account.user()
    at_home, elsewhere = set(), set()

    for operation in REQUESTS:
        domain = unique("domain")
        user.grant(*statements(role, domain))
        for allowed, name in [(at_home, domain), (elsewhere, f"{domain}-2")]:
            if is_allowed(user.client, operation, prepare(account.admin, operation, name)):
                allowed.add(operation)

    assert len(REQUESTS) == 39
    assert at_home == JOBS[role]
    assert elsewhere == JOBS[role] & {"ListDomains"}


def test_three_roles_run_a_workflow_on_their_own_task_lists_only(swf, acting):
    starter = acting("starter", "--task-list", "deciders")
    decider = acting("decider", "--task-list", "deciders", "--account", "123456789012", "--region", "us-east-1")
    worker = acting("worker", "--task-list", "spare", "--task-list", "workers")

    run = starter.start()
    decider.respond(decider.take_decision(), decisions.schedule())
    worker.complete(worker.take_activity())
    decider.respond(decider.take_decision(), decisions.complete())

    assert run.status() == "COMPLETED"
    for call in (starter.start, decider.poll_decision, worker.poll_activity):
        with fault("AccessDeniedException"):
            call(task_list="another")


@pytest.mark.parametrize("close", decisions.CLOSES, ids=lambda close: close["decisionType"])
def test_a_decider_may_make_every_decision(swf, acting, close):
    decider = acting("decider", "--task-list", "deciders")
    busy = swf.start("busy")
    decider.respond(
        decider.take_decision(),
        decisions.schedule(),
        decisions.cancel_activity(),
        decisions.start_timer(100),
        decisions.cancel_timer(),
        decisions.marker(),
        decisions.start_child(),
        decisions.signal_external("child"),
        decisions.cancel_external("child"),
    )
    closing = swf.start("closing", task_list="closers")
    closer = acting("decider")
    closer.respond(closer.take_decision("closers"), close)

    assert "StartChildWorkflowExecutionInitiated" in busy.kinds()
    assert "OPERATION_NOT_PERMITTED" not in str(busy.events())
    assert closing.status() != "OPEN"


def test_only_the_named_lambda_role_can_be_passed(acting):
    starter = acting("starter", "--lambda-role", ROLE)

    assert starter.start(lambdaRole=ROLE).status() == "OPEN"
    for driver, role in [(starter, f"{ROLE}-2"), (acting("starter"), ROLE)]:
        with fault("OperationNotPermittedFault"):
            driver.start("another", lambdaRole=role)


@pytest.mark.parametrize(("name", "lookalike"), [("a*", "ab"), ("a?", "ab"), ("${*}", "*")])
def test_special_characters_in_names_stay_text(account, name, lookalike):
    prefix = unique("domain")
    for domain in (name, lookalike):
        account.admin.register_domain(name=prefix + domain, workflowExecutionRetentionPeriodInDays="1")
    worker = account.user(*statements("worker", prefix + name, "--task-list", name))

    assert "taskToken" not in worker.driver(prefix + name).poll_activity(name)
    for domain, task_list in [(lookalike, name), (name, lookalike)]:
        with fault("AccessDeniedException"):
            worker.driver(prefix + domain).poll_activity(task_list)


@pytest.mark.parametrize("name", ["a*", "x" * 256])
def test_a_decider_may_poll_the_sticky_lists_of_its_own_list_only(acting, name):
    decider = acting("decider", "--task-list", name)

    assert "taskToken" not in decider.poll_decision(sticky_prefix(name) + "0" * 16)
    with fault("AccessDeniedException"):
        decider.poll_decision(sticky_prefix(name[:-1] + "b") + "0" * 16)


def test_the_region_decides_the_partition():
    (first, _) = statements("worker", "orders", "--region", "cn-north-1", "--account", "111122223333")

    assert first["Resource"] == ["arn:aws-cn:swf:cn-north-1:111122223333:/domain/orders"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["viewer", "--task-list", "a"], "--task-list does not apply"),
        (["admin", "--task-list", "a"], "--task-list does not apply"),
        (["worker", "--lambda-role", ROLE], "--lambda-role does not apply"),
        (["decider", "--lambda-role", "invoker"], "not the ARN of an IAM role"),
        (["worker", "--task-list", ""], "not a task list"),
        (["worker", "--domain", "a/b"], "not a domain"),
        (["worker", "--account", "12"], "not an account id"),
        (["worker", "--region", "us:east"], "not a region"),
    ],
)
def test_options_that_make_no_sense_are_refused(options, reason):
    result = policy("--domain", "orders", "--role", *options)

    assert (result.exit_code, result.stdout) == (2, "")
    assert reason in result.stderr

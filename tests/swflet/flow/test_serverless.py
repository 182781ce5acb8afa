"""A worker's module as a Lambda function, in the emulator and called by hand."""

import asyncio
import json
import subprocess
import sys
from contextlib import closing

import pytest

import swflet
from swflet.emulator_process import running_emulator
from tests.support.driver import Driver, eventually
from tests.support.endpoints import swf_client
from tests.support.iam import Account, allow, unique

SHOP = """
import asyncio

import swflet


@swflet.activity(task_list="tills")
def price(count: int) -> int:
    if count < 0:
        raise swflet.Failure("no returns")
    return 3 * count


@swflet.activity(wait_for_cancel=True)
async def wait_to_be_cancelled() -> None:
    while True:
        swflet.current_activity().heartbeat()
        await asyncio.sleep(0.01)


@swflet.workflow
async def order(counts: list[int]) -> int:
    return sum(await asyncio.gather(*map(price, counts)))


@swflet.workflow
async def vigil() -> None:
    await wait_to_be_cancelled()
"""
runs = []
poke = swflet.Signal("poke")


@swflet.activity
def approve() -> str:
    swflet.current_activity().complete_later()


@swflet.workflow(name="checkout")
async def count_pokes() -> str:
    runs.append(swflet.info().run_id)
    for _ in range(2):
        await poke.receive()
    return await approve()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "shop.py").write_text(SHOP)
    (folder / "handler.py").write_text('import swflet\n\nhandler = swflet.lambda_handler("shop")\n')
    return folder


@pytest.fixture(scope="module")
def endpoint(project):
    options = ("--in-memory", "--poll-seconds", "0.1", "--function", "shop=handler:handler")
    with running_emulator(*options, cwd=project) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def command(project, endpoint):
    def run(*arguments, status=0):
        words = [sys.executable, "-P", "-m", "swflet", *arguments, "--endpoint", endpoint]
        result = subprocess.run(words, cwd=project, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.fixture(scope="module")
def shop(command, endpoint):
    command("bind", "shop", "--register", "shop.py", "--domain", "shop")
    return Driver(swf_client(endpoint), "shop")


def start(shop, workflow, **request):
    return shop.start(unique(workflow), workflowType={"name": workflow, "version": "1"}, **request)


def ending(run):
    eventually(lambda: run.status() != "OPEN", "the run to close")
    return run.events()[-1]


def test_a_module_runs_with_no_worker(shop):
    @swflet.workflow
    async def order(counts: list[int]) -> int: ...

    async def place(counts):
        async with swflet.Client("shop", endpoint=shop.client.meta.endpoint_url) as client:
            return await client.run(order, counts)

    assert asyncio.run(place([1, 2])) == 9
    with pytest.raises(swflet.WorkflowFailed, match="no returns"):
        asyncio.run(place([-1]))


def test_an_activity_learns_of_its_cancellation_from_heartbeats(shop):
    run = start(shop, "vigil")
    run.wait_for("ActivityTaskStarted")
    run.request_cancel()
    assert ending(run)[0] == "WorkflowExecutionCanceled"
    assert "ActivityTaskCanceled" in run.kinds()


def test_the_commands_show_and_remove_bindings(shop, command):
    shown = [line.partition(" as ")[0] for line in command("bindings", "--domain", "shop").splitlines()]
    assert shown == [
        "default (activity tasks) -> shop",
        "default (decision tasks) -> shop",
        "tills (activity tasks) -> shop",
    ]
    assert "Unknown binding, taskList = other" in command("unbind", "--domain=shop", "--task-list=other", status=1)


def serve(handler, swf, endpoint, **paging):
    task = swf.take_decision(**paging)
    wire = json.loads(json.dumps(task, default=lambda moment: moment.timestamp()))
    answer = handler({"decisionTask": wire, "domain": swf.domain, "taskList": "deciders", "endpoint": endpoint})
    assert (answer["operation"], "taskList" in answer["request"]) == ("RespondDecisionTaskCompleted", False)
    swf.client.respond_decision_task_completed(**answer["request"])


@pytest.mark.parametrize(
    "paging",
    [{}, {"maximumPageSize": 2}, {"reverseOrder": True}, {"reverseOrder": True, "maximumPageSize": 1}],
    ids=str,
)
def test_a_cold_function_replays_whatever_page_it_is_given(endpoint, paging):
    swf = Driver.in_new_domain(swf_client(endpoint))
    run = swf.start()
    for _ in range(3):
        with closing(swflet.lambda_handler(count_pokes)) as handler:
            serve(handler, swf, endpoint, **paging)
        run.signal()
    assert runs.count(run.run_id) == 3
    assert "ScheduleActivityTaskFailed" in run.kinds()  # it got as far as `approve`, which is not registered


def test_a_warm_function_needs_only_the_newest_events(endpoint):
    swf = Driver.in_new_domain(swf_client(endpoint))
    swf.call("register_activity_type", **approve.registration("deciders"))
    run = swf.start()
    with closing(swflet.lambda_handler(count_pokes)) as handler:
        for _ in range(3):
            serve(handler, swf, endpoint, reverseOrder=True, maximumPageSize=5)
            run.signal()
    assert runs.count(run.run_id) == 1
    assert "ActivityTaskScheduled" in run.kinds()


def test_an_activity_that_is_completed_later_gives_no_answer(endpoint):
    execution = {"workflowId": "id", "runId": "run"}
    task = {"taskToken": "token", "activityId": "a", "activityType": approve.type, "workflowExecution": execution}
    with closing(swflet.lambda_handler(approve)) as handler:
        assert handler({"activityTask": task, "domain": "d", "taskList": "l", "endpoint": endpoint}) is None
        with pytest.raises(ValueError, match="swflet bind"):
            handler({"key": "value"})


def test_further_pages_are_read_with_exchanged_keys_where_iam_is_enforced():
    with running_emulator("--in-memory", "--enforce-iam") as endpoint:
        account = Account(endpoint)
        swf, role = Driver.in_new_domain(account.admin), account.role(allow("swf:PollForDecisionTask"))
        run = swf.start()
        with closing(swflet.lambda_handler(count_pokes, session=role.session)) as handler:
            serve(handler, swf, endpoint, maximumPageSize=1)
        assert run.kinds()[-1] == "DecisionTaskCompleted"

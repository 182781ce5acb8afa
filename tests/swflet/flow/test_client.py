import asyncio
import random
import subprocess
import sys
import threading
import uuid
from datetime import UTC, datetime, timedelta

import boto3
import pytest
from botocore.credentials import RefreshableCredentials

import swflet
from swflet.access.identity import session_signing_with
from swflet.access.policies import policy_for
from swflet.transport import http as transport
from tests.support.iam import Account, allow
from tests.swflet.flow import served
from tests.swflet.flow.live import Network, advance, asynchronous, boto, emulator, events, new_client, serving, until
from tests.swflet.flow.served import add, double, finish, octuple, tally, total


@swflet.workflow
async def countdown(left: int) -> str:
    total.answer(lambda: left)
    await finish.receive()
    if left:
        countdown.continue_as_new(left - 1)
    return "lift-off"


@swflet.activity
def reverse(text: str) -> str:
    return text[::-1]


@swflet.workflow
async def mirror(text: str) -> str:
    return await reverse(text)


@asynchronous
async def test_a_start_registers_what_is_missing_and_an_open_id_is_taken():
    async with new_client() as client:
        first = await client.start(octuple.options(id="order-1", tags=["rush"]), 5)
        with pytest.raises(swflet.AlreadyStarted, match="order-1"):
            await client.start(octuple.options(id="order-1"), 5)
        async with swflet.Worker(client, served):
            assert await first.result() == 40
        assert (await first.describe())["executionInfo"]["tagList"] == ["rush"]


@asynchronous
async def test_signals_and_queries():
    async with serving(served) as client:
        handle = await client.start(tally)
        assert await handle.query(total) == 0
        await handle.signal(add, 3)
        await client.handle(handle.id).signal(add, 4)
        await handle.signal(finish)

        assert (await handle.result(), await handle.query(total), await handle.stuck()) == (7, 7, None)
        with pytest.raises(LookupError, match="'other'"):
            await handle.query(swflet.Query("other", int))
        with pytest.raises(swflet.SwfError) as refusal:
            await handle.signal(add, 1)
        assert refusal.value.code == "UnknownResourceFault"


@asynchronous
async def test_a_query_waits_for_the_decision_on_its_handles_signal(monkeypatch):
    monkeypatch.setattr("swflet.flow.client.handle._PATIENCE_SECONDS", 60)
    async with Network() as network, serving(tally, endpoint=network.url) as client:
        handle = await client.start(tally)
        assert await handle.query(total) == 0
        network.faults["RespondDecisionTaskCompleted"] += ["throttle"] * 3
        await handle.signal(add, 3)
        assert await handle.query(total) == 3


@asynchronous
async def test_a_handle_follows_continue_as_new():
    async with serving(countdown) as client:
        handle = await client.start(countdown, 2)
        for left in (2, 1, 0):

            async def has_come(left=left):
                return await client.handle(handle.id, handle.run_id).query(total) == left

            await until(has_come)
            await client.handle(handle.id, handle.run_id).signal(finish)

        assert await handle.result() == "lift-off"
        assert (await handle.describe())["executionInfo"]["closeStatus"] == "CONTINUED_AS_NEW"


@asynchronous
async def test_an_id_alone_means_the_open_run_or_else_the_latest_closed(monkeypatch):
    monkeypatch.setattr("swflet.flow.client.starting.LISTING_PAUSES", (0,))
    async with serving(served) as client:
        for number in (1, 2):
            await client.run(octuple.options(id="same"), number)
        assert await client.handle("same").result() == 16

        running, found = await client.start(tally.options(id="same")), client.handle("same")
        await found.describe()
        assert found.run_id == running.run_id
        with pytest.raises(swflet.SwfError, match="no workflow 'other'"):
            await client.handle("other").result()


@asynchronous
async def test_each_bad_ending_has_its_reason():
    @swflet.workflow
    async def refuse() -> None:
        raise swflet.Failure("no stock", reason="SoldOut")

    async with serving(refuse, tally) as client:
        failed, cancelled, ended = [await client.start(workflow) for workflow in (refuse, tally, tally)]
        late = await client.start(tally.options(timeout=100))
        await cancelled.cancel()
        await ended.terminate("x" * 300)
        await asyncio.gather(cancelled.result(), failed.result(), late.query(total), return_exceptions=True)
        await advance(client, 101)
        errors = await asyncio.gather(*(h.result() for h in (failed, cancelled, ended, late)), return_exceptions=True)

    assert {type(error) for error in errors} == {swflet.WorkflowFailed}
    assert [error.reason for error in errors] == ["SoldOut", "CANCELED", "TERMINATED", "START_TO_CLOSE"]
    assert errors[0].message == "no stock"


@asynchronous
async def test_a_worker_on_the_same_client_wakes_the_wait_for_a_result(monkeypatch):
    monkeypatch.setattr("swflet.flow.client.handle._pause", lambda *_: 3_600)
    async with Network() as network, serving(served, endpoint=network.url) as client:
        assert await client.run(octuple, 1) == 8
    assert len(network.requests("GetWorkflowExecutionHistory")) == 1


@asynchronous
async def test_on_plain_swf_an_unanswered_signal_is_not_repeated_and_an_unanswered_termination_succeeds():
    async with Network(is_plain=True) as network, new_client(network.url) as client:
        handle = await client.start(tally)
        network.faults["SignalWorkflowExecution"] += ["throttle", "lose"]
        network.faults["TerminateWorkflowExecution"].append("lose")
        with pytest.raises(swflet.SwfError) as error:
            await handle.signal(add, 1)
        await handle.terminate("enough")

        assert error.value.code == "OutcomeUnknown"
        assert len(await events(handle, "WorkflowExecutionSignaled")) == 1
        assert (await events(handle, "WorkflowExecutionTerminated"))[0]["reason"] == "enough"


@asynchronous
async def test_faults_and_outages_are_named(monkeypatch):
    monkeypatch.setattr(transport, "_OUTAGE_PATIENCE_SECONDS", 0)
    async with Network() as network, new_client(network.url) as client:
        with pytest.raises(swflet.SwfError) as fault:
            await client.call("DescribeDomain", name="nowhere")
        await network.go_down()
        with pytest.raises(swflet.SwfError) as outage:
            await client.call("DescribeDomain", name="nowhere")

    assert (fault.value.code, fault.value.message) == ("UnknownResourceFault", "Unknown domain: nowhere")
    assert (outage.value.code, network.url in outage.value.message) == ("Unreachable", True)
    with pytest.raises(RuntimeError, match="async with"):
        await client.call("ListDomains")


@pytest.mark.parametrize("source", ["environment", "profile", "no settings"])
@asynchronous
async def test_the_endpoint_and_keys_are_found_as_boto3_finds_them(monkeypatch, tmp_path, source):
    endpoint = emulator()
    if source == "profile":
        config = tmp_path / "config"
        config.write_text(f"[profile work]\nservices = s\n[services s]\nswf =\n  endpoint_url = {endpoint}\n")
        monkeypatch.setenv("AWS_CONFIG_FILE", str(config))
        monkeypatch.setenv("AWS_PROFILE", "work")
    else:
        monkeypatch.setenv("AWS_ENDPOINT_URL_SWF", endpoint)
    if source == "no settings":
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_DEFAULT_REGION"):
            monkeypatch.delenv(name)
    async with swflet.Client(uuid.uuid4().hex) as client:
        assert client.endpoint == endpoint
        assert (await client.start(tally)).run_id


@asynchronous
async def test_keys_are_renewed_off_the_event_loop(monkeypatch):
    monkeypatch.setattr(transport, "_KEYS_SECONDS", -1)
    threads = []

    def renew():
        threads.append(threading.current_thread())
        soon = datetime.now(UTC) + timedelta(minutes=1)
        return {"access_key": "test", "secret_key": "test", "token": "t", "expiry_time": soon.isoformat()}

    credentials = RefreshableCredentials.create_from_metadata(renew(), renew, "test")
    async with new_client(session=boto3.Session(botocore_session=session_signing_with(credentials))) as client:
        threads.clear()
        await client.call("ListDomains", registrationStatus="DEPRECATED")
    assert threads
    assert threading.current_thread() not in threads


@asynchronous
async def test_large_values_travel_through_s3():
    bucket, text = uuid.uuid4().hex, random.Random(1).randbytes(100_000).hex()
    boto("s3").create_bucket(Bucket=bucket)
    async with new_client(payloads=f"s3://{bucket}/big") as client, swflet.Worker(client, mirror, reverse):
        assert await client.run(mirror, text) == text[::-1]
    assert boto("s3").list_objects_v2(Bucket=bucket, Prefix="big/")["KeyCount"] == 2

    async with new_client() as client:
        with pytest.raises(swflet.BadPayload, match="payloads="):
            await client.start(mirror, text)


@asynchronous
async def test_least_privilege_roles_run_a_workflow_with_exchanged_keys(caplog):
    account, domain = Account(emulator("--enforce-iam")), uuid.uuid4().hex

    def acting(role, **options):
        lists = [] if role == "admin" else ["default"]
        session = account.role(*policy_for(role, domain, task_lists=lists)["Statement"]).session
        return new_client(account.endpoint, domain, session=session, **options)

    async with acting("admin", exchange_keys=True) as admin, swflet.Worker(admin, served):
        pass
    async with (
        acting("starter") as starter,
        acting("decider") as deciding,
        acting("worker") as working,
        swflet.Worker(deciding, octuple, cache_size=1),  # so that histories must be read
        swflet.Worker(working, double),
    ):
        handles = [await starter.start(octuple, number) for number in range(3)]
        assert [await starter.handle(handle.id).result() for handle in handles] == [0, 8, 16]
        assert not await events(handles[0], "DecisionTaskTimedOut")
    assert not [record for record in caplog.records if record.levelname != "INFO"]

    async with acting("starter", exchange_keys=False) as unexchanged:
        with pytest.raises(swflet.SwfError, match="UnrecognizedClientException"):
            await unexchanged.start(octuple, 1)


@asynchronous
async def test_a_decider_that_may_not_poll_a_sticky_list_does_without(caplog):
    account = Account(emulator("--enforce-iam"))
    polls = allow("swf:PollFor*", StringEquals={"swf:taskList.name": "default"})
    role = account.role(polls, {"Effect": "Allow", "NotAction": "swf:PollFor*", "Resource": "*"})
    async with (
        new_client(account.endpoint, session=role.session) as client,
        swflet.Worker(client, served, sticky_timeout=1),
    ):
        assert await client.run(octuple, 1) == 8
    assert caplog.text.count("Sticky task lists are now off") == 1


def test_the_framework_loads_no_server_code():
    code = "import swflet, sys; swflet.Worker; print({'moto', 'chalice', 'chalicelib'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@asynchronous
async def test_a_local_endpoint_is_never_reached_through_a_proxy(monkeypatch):
    async with Network() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        async with new_client() as client:
            assert client.transport.caller.proxy is None

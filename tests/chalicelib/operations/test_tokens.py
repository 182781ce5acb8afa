import base64
from functools import partial
from itertools import permutations

import pytest

from tests.support.decisions import complete, continue_as_new, schedule
from tests.support.driver import ALL_TIME, DAY, HOUR, Driver, body, fault, without

ACTIVITY_CALLS = pytest.mark.parametrize("call", [Driver.complete, Driver.fail, Driver.cancel, Driver.heartbeat])
NONSENSE = ["nonsense", "=", "字", base64.b64encode(bytes(240)).decode(), base64.b64encode(b"{}").decode()]


def tampered(token):
    """The token cut short, extended, and with one character changed at each of several places."""
    yield token[: len(token) // 2]
    yield token + "AAAA"
    for at in range(0, len(token) - 4, len(token) // 12):
        yield token[:at] + ("B" if token[at] == "A" else "A") + token[at + 1 :]


class TestTaskTokens:
    @pytest.mark.parametrize("call", [Driver.respond, Driver.complete, Driver.fail, Driver.cancel, Driver.heartbeat])
    def test_nonsense_is_invalid(self, swf, call):
        for token in NONSENSE:
            with fault("ValidationException", "Invalid token"):
                call(swf, {"taskToken": token})

    def test_a_tampered_token_closes_nothing(self, swf):
        run = swf.start().decide(schedule("a"), schedule("b"))
        activity, _ = swf.take_activity(), swf.take_activity()
        run.signal()
        decision_task = run.take()
        history = run.history()
        for call, task in [(swf.complete, activity), (swf.respond, decision_task)]:
            for token in tampered(task["taskToken"]):
                with fault("ValidationException", "Invalid token"):
                    call({"taskToken": token})
        assert run.history() == history

    @ACTIVITY_CALLS
    def test_an_activitys_token_ends_with_its_task_even_if_the_id_is_used_again(self, swf, call):
        run = swf.start().decide(schedule())
        task = swf.take_activity()
        swf.complete(task)
        run.decide(schedule())
        swf.take_activity()
        with fault("UnknownResourceFault", "Unknown activity, scheduledEventId = 5"):
            call(swf, task)
        assert run.kinds(since=12) == ["ActivityTaskStarted"]

    @pytest.mark.parametrize("ending", ["answered", "timed out"])
    def test_a_decision_token_ends_with_its_task(self, swf, advance, ending):
        run = swf.start()
        task = run.take()
        run.signal()
        if ending == "answered":
            swf.respond(task)
        else:
            advance(600)
        run.take()
        with fault("UnknownResourceFault", "Unknown decision task, scheduledEventId = 2"):
            swf.respond(task, complete())
        assert run.kinds(since=7) == ["DecisionTaskStarted"]

    @ACTIVITY_CALLS
    def test_a_decision_token_is_no_activitys(self, swf, call):
        run = swf.start()
        task = run.take()
        with fault("UnknownResourceFault", "Unknown activity, scheduledEventId = 2"):
            call(swf, task)
        swf.respond(task, complete())
        assert run.status() == "COMPLETED"

    def test_an_activitys_token_is_no_decision_tasks(self, swf):
        run = swf.start().decide(schedule())
        task = swf.take_activity()
        run.signal()
        run.take()
        with fault("UnknownResourceFault", "Unknown decision task, scheduledEventId = 5"):
            swf.respond(task, complete())
        assert run.status() == "OPEN"

    @ACTIVITY_CALLS
    def test_an_activitys_token_does_not_work_on_the_next_run(self, swf, call):
        old = swf.start().decide(schedule())
        task = swf.take_activity()
        old.signal()
        old.decide(continue_as_new())
        new = swf.find("order").decide(schedule())
        assert swf.take_activity()["startedEventId"] == task["startedEventId"]
        with fault("UnknownResourceFault", old.unknown):
            call(swf, task)
        assert new.events(since=7) == []

    def test_a_decision_token_does_not_work_on_the_next_run(self, swf):
        old = swf.start()
        task = old.take()
        old.terminate()
        new = swf.start()
        new.take()
        with fault("UnknownResourceFault", old.unknown):
            swf.respond(task, complete())
        assert new.events(since=4) == []


class TestPageTokens:
    @pytest.fixture
    def calls(self, swf):
        """Each paged operation, ready to give a first page that is not its last."""
        for name in "ab":
            swf.start(name).terminate()
            run = swf.start(name, taskStartToCloseTimeout="NONE")
        swf.call("register_workflow_type", name="second", version="1")
        swf.call("register_activity_type", name="second", version="1")
        Driver.in_new_domain(swf.client, types=False)
        domain, registered = {"domain": swf.domain}, {"registrationStatus": "REGISTERED"}
        requests = {
            "list_domains": registered,
            "list_workflow_types": domain | registered,
            "list_activity_types": domain | registered,
            "list_open_workflow_executions": domain | {"startTimeFilter": ALL_TIME},
            "list_closed_workflow_executions": domain | {"startTimeFilter": ALL_TIME},
            "get_workflow_execution_history": domain | {"execution": run.reference},
            "poll_for_decision_task": domain | {"taskList": {"name": "deciders"}},
        }
        return {
            operation: partial(getattr(swf.client, operation), maximumPageSize=1, **request)
            for operation, request in requests.items()
        }

    def test_nonsense_and_tampered_tokens_are_invalid(self, calls):
        for call in calls.values():
            for token in [*NONSENSE, *tampered(call()["nextPageToken"])]:
                with fault("ValidationException", "Invalid token"):
                    call(nextPageToken=token)

    def test_a_token_works_only_in_the_operation_that_gave_it(self, calls):
        tokens = {operation: call()["nextPageToken"] for operation, call in calls.items()}
        for giver, taker in permutations(calls, 2):
            with fault("ValidationException", "Invalid token"):
                calls[taker](nextPageToken=tokens[giver])

    def test_a_token_can_be_used_again_for_a_day(self, calls, advance):
        tokens = {call: call()["nextPageToken"] for call in calls.values()}

        def second_pages():
            pages = [call(nextPageToken=token) for call, token in tokens.items()]
            return [without(body(page), "nextPageToken", "taskToken") for page in pages]

        before = second_pages()
        advance(DAY - HOUR)
        assert second_pages() == before
        advance(HOUR + 1)
        for call, token in tokens.items():
            with fault("ValidationException", "Specified token has exceeded its maximum lifetime"):
                call(nextPageToken=token)

    def test_a_token_reads_nothing_from_another_domain(self, swf, client):
        token = swf.start().take(maximumPageSize=1)["nextPageToken"]
        with fault("ValidationException", "Invalid token"):
            Driver.in_new_domain(client).poll_decision(maximumPageSize=1, nextPageToken=token)

    def test_page_and_task_tokens_are_not_interchangeable(self, swf):
        task = swf.start().take(maximumPageSize=1)
        with fault("ValidationException", "Invalid token"):
            swf.poll_decision(maximumPageSize=1, nextPageToken=task["taskToken"])
        with fault("ValidationException", "Invalid token"):
            swf.respond({"taskToken": task["nextPageToken"]})

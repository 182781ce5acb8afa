import json
import stat
import time

import pytest

from tests.emulator.harness import Application, decision, request
from tests.emulator.persistence.servers import reconnect, serving, swflet_after, swflet_at

FUNCTIONS = ("--function", "note=handlers:note", "--function", "kill=handlers:note_and_kill_the_server")


def test_plain_serve_keeps_a_private_folder_that_git_ignores(tmp_path):
    with serving(None, cwd=tmp_path) as server:
        Application(server.endpoint)
        for control in ("/_swflet/reset", "/moto-api/reset", "/_swflet/clock"):
            reply = request(server.endpoint, "POST", control, '{"advance": 1}')
            assert (reply.status, "--in-memory" in reply.text) == (409, True)
        assert request(server.endpoint, "GET", "/_swflet/health").status == 200

    folder = tmp_path / ".swflet"
    assert (folder / ".gitignore").read_text() == "*\n"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.glob("swflet.db*")} == {0o600}


def test_an_overdue_timer_fires_at_start_and_a_far_one_waits(folder):
    with serving(folder) as server:
        application = Application(server.endpoint)
        runs = []
        for seconds in ("600", "7200"):
            runs.append(application.start())
            application.decide(decision("StartTimer", timerId="t", startToFireTimeout=seconds))

    with serving(folder, command=swflet_at(time.time() + 3_600)) as server:
        reconnect(application, server)

        assert ["TimerFired" in application.event_types(run) for run in runs] == [True, False]


@pytest.mark.parametrize(
    "hindrance",
    [
        "from emulator.runtime.cloud import Cloud; Cloud._settle = lambda cloud: None",
        "from chalicelib.scheduler.dispatcher import Dispatcher; Dispatcher.dispatch = None",
    ],
    ids=["in the stream", "set aside on the queue"],
)
def test_work_that_the_scheduler_had_not_done_is_done_after_a_kill(folder, hindrance):
    with serving(folder, "--poll-seconds", "0", command=swflet_after(hindrance)) as server:
        application = Application(server.endpoint)
        execution = application.start()
        assert "taskToken" not in application.poll()

    with serving(folder) as server:
        reconnect(application, server)

        assert application.poll()["workflowExecution"] == execution


def test_a_queued_lambda_job_runs_after_a_kill(folder, tmp_path):
    trace, never_runs = (
        tmp_path / "trace",
        "from emulator.runtime.cloud import Cloud; Cloud._start_job = lambda *_: None",
    )
    with serving(folder, command=swflet_after(never_runs)) as server:
        application = Application(server.endpoint)
        execution = application.schedule_function("note", input=json.dumps({"file": str(trace), "name": "once"}))

    with serving(folder, *FUNCTIONS) as server:
        reconnect(application, server)

        assert application.function_outcome(execution)[0] == "LambdaFunctionCompleted"
    assert trace.read_text() == "once\n"


def test_a_function_that_was_running_is_not_invoked_again(folder, tmp_path):
    trace = tmp_path / "trace"
    slow_disk = (
        "import asyncio; from emulator.persistence.journal import DiskJournal\n"
        "DiskJournal._commit_after = lambda journal, _: asyncio.get_running_loop().call_later(0.1, journal.commit)\n"
        # The claim must not ride on the commit of the call that scheduled it.
        "from emulator.runtime.cloud import Cloud; start = Cloud._start_job\n"
        "Cloud._start_job = lambda *job: asyncio.get_running_loop().call_later(0.5, start, *job)"
    )
    with serving(folder, *FUNCTIONS, command=swflet_after(slow_disk)) as server:
        application = Application(server.endpoint)
        event = {"file": str(trace), "name": "once", "server": server.process.pid}
        execution = application.schedule_function("kill", input=json.dumps(event), startToCloseTimeout="3")
        server.process.wait()

    with serving(folder, "--function", "kill=handlers:note") as server:
        reconnect(application, server)

        assert application.function_outcome(execution)[0] == "LambdaFunctionTimedOut"
        assert application.event_types(execution).count("LambdaFunctionStarted") == 1
    assert trace.read_text() == "once\n"

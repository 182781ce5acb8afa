import os

import pytest
from botocore.exceptions import ClientError

from tests.emulator.harness import Application, client, eventually, reply_on, request
from tests.emulator.persistence.servers import reconnect, serving, swflet_after

FEW_PAGES = "from emulator.persistence import database; database._SETTINGS += 'PRAGMA max_page_count = 60;'"

# No file may grow while the marker exists.
FULL_WHILE_MARKED = """
import os, resource
from emulator.persistence.database import Database
write, (usual, most) = Database.write, resource.getrlimit(resource.RLIMIT_FSIZE)
def limited_write(database, changes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (0 if os.path.exists({marker!r}) else usual, most))
    try:
        write(database, changes)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (usual, most))
Database.write = limited_write
"""


def unavailable(call, **members):
    with pytest.raises(ClientError, match=r"\(ServiceUnavailable\).*cannot write to its data folder") as refused:
        call(**members)
    assert refused.value.response["ResponseMetadata"]["HTTPStatusCode"] == 503
    return str(refused.value)


def signals(application, execution):
    attributes = (event.get("workflowExecutionSignaledEventAttributes") for event in application.history(execution))
    return [signal["signalName"] for signal in attributes if signal]


def test_a_full_disk_keeps_exactly_what_was_acknowledged(folder):
    acknowledged = []
    with serving(folder, command=swflet_after(FEW_PAGES)) as server:
        application = Application(server.endpoint)
        execution = application.start()

        def fill():
            for name in map(str, range(100)):
                members = {"signalName": name, "input": os.urandom(16_000).hex()}
                application.swf.signal_workflow_execution(domain=application.domain, **execution, **members)
                acknowledged.append(name)

        assert "database or disk is full" in unavailable(fill)

    with serving(folder) as server:
        reconnect(application, server)

        assert acknowledged
        assert signals(application, execution) == acknowledged


def test_refused_calls_leave_no_trace_and_service_returns_with_the_room(folder, tmp_path):
    marker = tmp_path / "full"
    with serving(folder, command=swflet_after(FULL_WHILE_MARKED.format(marker=str(marker)))) as server:
        application, s3, iam = (
            Application(server.endpoint),
            client("s3", server.endpoint),
            client("iam", server.endpoint),
        )
        execution, signal = application.start(), application.swf.signal_workflow_execution
        token = application.poll()["taskToken"]
        s3.create_bucket(Bucket="payloads")
        s3.put_object(Bucket="payloads", Key="k", Body=b"kept")

        with application.parked_poll() as poll:
            marker.touch()
            unavailable(signal, domain=application.domain, **execution, signalName="refused")
            assert reply_on(poll).status == 503
        unavailable(application.history, execution=execution)
        unavailable(s3.put_object, Bucket="payloads", Key="k", Body=b"refused")
        unavailable(iam.create_user, UserName="refused")
        assert request(server.endpoint, "GET", "/_swflet/health").status == 503
        assert s3.get_object(Bucket="payloads", Key="k")["Body"].read() == b"kept"
        assert iam.list_users()["Users"] == []

        marker.unlink()
        eventually(lambda: request(server.endpoint, "GET", "/_swflet/health").status == 200)
        signal(domain=application.domain, **execution, signalName="taken")
        application.swf.respond_decision_task_completed(taskToken=token)
        s3.put_object(Bucket="payloads", Key="k", Body=b"taken")

        assert signals(application, execution) == ["taken"]
        assert s3.get_object(Bucket="payloads", Key="k")["Body"].read() == b"taken"

import json
import signal
import socket
from urllib.parse import urlsplit

import pytest

from swflet.emulator_process import running_emulator
from tests.emulator.harness import PATIENCE_SECONDS, Application, refusal_to_serve, reply_on, request, serve_process


def test_it_listens_on_loopback_by_default(endpoint):
    assert urlsplit(endpoint).hostname == "127.0.0.1"


def test_a_port_in_use_is_named_with_the_way_out():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])

        message = refusal_to_serve("--port", port)

    assert port in message
    assert "in use" in message
    assert "--port" in message


@pytest.mark.parametrize(
    ("option", "value"), [("--poll-seconds", "-1"), ("--poll-seconds", "soon"), ("--port", "70000")]
)
def test_a_bad_option_is_named(option, value):
    assert option in refusal_to_serve("--port", "0", option, value)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_stop_signal_answers_parked_polls_instead_of_waiting_for_them(stop, capfd):
    with serve_process("--poll-seconds", "59") as (process, endpoint):
        application = Application(endpoint)
        with application.parked_poll() as first, application.parked_poll() as second:
            process.send_signal(stop)

            process.wait(PATIENCE_SECONDS)

            for reply in map(reply_on, (first, second)):
                assert reply.status == 200
                assert "taskToken" not in json.loads(reply.text)
    assert "Traceback" not in capfd.readouterr().err


def test_the_port_can_be_used_again_at_once():
    with running_emulator("--in-memory") as endpoint:
        application = Application(endpoint)  # keeps its connection, so that the emulator is the one to close it

    with running_emulator("--in-memory", "--port", str(urlsplit(endpoint).port)):
        assert request(application.endpoint, "GET", "/_swflet/health").status == 200


def test_the_users_aws_profile_does_not_matter_to_the_emulator():
    with serve_process(environment={"AWS_PROFILE": "missing", "AWS_DEFAULT_REGION": "eu-west-1"}) as (_, endpoint):
        application = Application(endpoint)
        execution = application.start()

        assert application.poll()["workflowExecution"] == execution

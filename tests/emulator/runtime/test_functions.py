import json
import subprocess
from pathlib import Path

import pytest

from swflet.emulator_process import running_emulator
from tests.emulator.harness import (
    SERVE,
    Application,
    client,
    eventually,
    is_running,
    refusal_to_serve,
    request,
    serve_process,
)

HERE = Path(__file__).parent
HANDLERS = ["echo", "describe_context", "raise_error", "crash", "return_a_set", "hang", "make_bucket"]


def function_options(*names):
    return [f"--function={name}=handlers:{name}" for name in names]


@pytest.fixture(scope="module")
def application():
    with running_emulator("--in-memory", *function_options(*HANDLERS), cwd=HERE) as endpoint:
        yield Application(endpoint)


def start_hanging(application, folder, timeout):
    """Returns the execution and the id of the handler's process, once the handler is running."""
    file = folder / "process-id"
    execution = application.schedule_function("hang", input=json.dumps(str(file)), startToCloseTimeout=timeout)
    return execution, int(eventually(lambda: file.exists() and file.read_text()))


def test_a_handler_gets_the_input_and_gives_the_result(application):
    ending, attributes = application.run_function("echo", input='{"text": "é", "numbers": [1, 2]}')

    assert ending == "LambdaFunctionCompleted"
    assert json.loads(attributes["result"]) == {"text": "é", "numbers": [1, 2]}


def test_the_context_knows_the_function_and_its_time(application):
    _, attributes = application.run_function("describe_context", startToCloseTimeout="200")

    context = json.loads(attributes["result"])
    assert context["name"] == "describe_context"
    assert 0 < context["remaining"] <= 200_000


def test_a_handlers_clients_reach_the_emulator(application):
    event = {"endpoint": application.endpoint, "bucket": "made-by-a-function"}

    ending, attributes = application.run_function("make_bucket", input=json.dumps(event))

    assert ending == "LambdaFunctionCompleted", attributes
    buckets = client("s3", application.endpoint).list_buckets()["Buckets"]
    assert [bucket["Name"] for bucket in buckets] == ["made-by-a-function"]


def test_an_exception_fails_the_task_with_its_message(application):
    ending, attributes = application.run_function("raise_error")

    assert ending == "LambdaFunctionFailed"
    assert "ValueError" in str(attributes)
    assert "no such order" in attributes["details"]


@pytest.mark.parametrize("name", ["crash", "return_a_set", "never_given"])
def test_a_function_that_gives_no_answer_fails_its_task_and_no_other(application, name):
    ending, attributes = application.run_function(name)

    assert ending == "LambdaFunctionFailed"
    assert attributes["details"]
    assert application.run_function("echo", input="1")[0] == "LambdaFunctionCompleted"


def test_the_timeout_kills_the_handlers_process(application, tmp_path):
    execution, process_id = start_hanging(application, tmp_path, timeout="3")

    assert application.function_outcome(execution)[0] == "LambdaFunctionTimedOut"
    assert eventually(lambda: not is_running(process_id))


def test_a_reset_kills_running_handlers_and_keeps_the_functions(tmp_path):
    with running_emulator("--in-memory", *function_options("hang", "echo"), cwd=HERE) as endpoint:
        _, process_id = start_hanging(Application(endpoint), tmp_path, timeout="300")

        request(endpoint, "POST", "/_swflet/reset")

        assert eventually(lambda: not is_running(process_id))
        assert Application(endpoint).run_function("echo", input="1")[0] == "LambdaFunctionCompleted"


def test_a_running_handler_holds_up_nothing_and_ends_with_the_emulator(tmp_path):
    with serve_process(*function_options("hang", "echo"), cwd=HERE) as (process, endpoint):
        application = Application(endpoint)
        _, process_id = start_hanging(application, tmp_path, timeout="300")
        assert application.run_function("echo", input="1")[0] == "LambdaFunctionCompleted"
        assert is_running(process_id)

        process.terminate()

        assert eventually(lambda: process.poll() is not None and not is_running(process_id))


def test_what_a_handler_prints_is_shown_and_stays_out_of_its_result(capfd):
    with running_emulator("--in-memory", *function_options("chatter"), cwd=HERE) as endpoint:
        ending, attributes = Application(endpoint).run_function("chatter")

    assert (ending, attributes["result"]) == ("LambdaFunctionCompleted", '"done"')
    shown = capfd.readouterr().err
    assert all(text in shown for text in ("said on stdout", "said on stderr", "said past Python"))


@pytest.mark.parametrize("value", ["f", "f=handlers", "f=handlers:", "f=:echo", "=handlers:echo", "handlers:echo"])
def test_a_malformed_function_option_shows_the_form(value):
    assert "NAME=module:handler" in refusal_to_serve("--port", "0", "--function", value, cwd=HERE)


@pytest.mark.parametrize(
    ("target", "culprit"),
    [("absent_module:echo", "absent_module"), ("handlers:absent", "absent"), ("handlers:not_callable", "not_callable")],
)
def test_a_handler_that_cannot_be_loaded_stops_the_start(target, culprit):
    assert culprit in refusal_to_serve("--port", "0", "--function", f"f={target}", cwd=HERE)


def test_a_module_that_fails_on_import_stops_the_start_with_its_error(tmp_path):
    (tmp_path / "broken.py").write_text("raise KeyError('TABLE_NAME')")

    assert "TABLE_NAME" in refusal_to_serve("--port", "0", "--function", "f=broken:handler", cwd=tmp_path)


def test_a_function_name_given_twice_is_refused():
    assert "twice" in refusal_to_serve("--port", "0", *function_options("echo", "echo"), cwd=HERE)


def test_sigterm_stops_an_emulator_that_is_still_importing_a_handler(tmp_path):
    file = tmp_path / "process-id"
    (tmp_path / "slow.py").write_text(f"{(HERE / 'handlers.py').read_text()}\nhang({str(file)!r}, None)")
    with subprocess.Popen([*SERVE, "--port", "0", "--function", "f=slow:echo"], cwd=tmp_path) as process:
        try:
            process_id = int(eventually(lambda: file.exists() and file.read_text()))

            process.terminate()

            assert eventually(lambda: process.poll() is not None and not is_running(process_id))
        finally:
            process.kill()

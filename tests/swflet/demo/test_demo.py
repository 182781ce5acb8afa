import asyncio
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from PIL import Image

from swflet.demo.command import DemoFailed, convert


@contextmanager
def demo_process(*options, cwd=None, **environment):
    """The demo leads a process group, so that whatever it leaves behind can be found."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "swflet", "demo", *options],
        cwd=cwd,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def assert_nothing_is_left(process, output):
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(re.search(r"http://[\d.:]+\d", output)[0]).port))


def test_the_demo_prints_a_whole_history_and_cleans_up(tmp_path):
    with demo_process(cwd=tmp_path, TMPDIR=str(tmp_path), HOME=str(tmp_path)) as process:
        output, errors = process.communicate(timeout=120)

    assert (process.returncode, errors) == (0, "")
    event_types = re.findall(r"^ *\d+ +[\d.]+s +(\w+)", output, re.MULTILINE)
    milestones = [name for name in event_types if not name.startswith(("DecisionTask", "ActivityTaskStarted"))]
    three_at_once = ["ActivityTaskScheduled"] * 3 + ["ActivityTaskCompleted"] * 3
    assert milestones == [
        "WorkflowExecutionStarted",
        *three_at_once,
        "WorkflowExecutionSignaled",
        *three_at_once,
        "TimerStarted",
        "TimerFired",
        "StartChildWorkflowExecutionInitiated",
        "ChildWorkflowExecutionStarted",
        "ChildWorkflowExecutionCompleted",
        "LambdaFunctionScheduled",
        "LambdaFunctionStarted",
        "LambdaFunctionCompleted",
        "WorkflowExecutionCompleted",
    ]
    assert "7 pictures: sunset, mountains, sailboat in sepia." in output
    assert list(tmp_path.iterdir()) == []
    assert_nothing_is_left(process, output)


def test_a_folder_that_cannot_be_made_is_reported_plainly(tmp_path):
    (tmp_path / "file").touch()
    with demo_process("--out", tmp_path / "file" / "pictures") as process:
        _, errors = process.communicate(timeout=120)

    assert process.returncode == 1
    assert re.fullmatch(r"Error: The demo could not finish.*Not a directory.*\n", errors)


def test_the_demo_saves_its_pictures_whatever_the_users_profile_endpoint_and_proxy(tmp_path):
    (tmp_path / "config").write_text("not a configuration file")
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        decoy.setblocking(False)
        elsewhere = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        settings = dict.fromkeys(["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_SWF", "http_proxy"], elsewhere)
        settings |= {"no_proxy": "", "AWS_PROFILE": "missing", "AWS_CONFIG_FILE": str(tmp_path / "config")}

        with demo_process("--out", "new/pictures", cwd=tmp_path, **settings) as process:
            _, errors = process.communicate(timeout=120)

        assert process.returncode == 0, errors
        with pytest.raises(BlockingIOError):
            decoy.accept()
    folder = tmp_path / "new" / "pictures"
    assert len(list(folder.iterdir())) == 7
    with Image.open(folder / "sailboat.png") as before, Image.open(folder / "sailboat-sepia.png") as after:
        assert any(blue > red for _, (red, _, blue) in before.getcolors())
        assert all(red >= green >= blue for _, (red, green, blue) in after.getcolors())


def test_a_terminated_demo_takes_its_emulator_along():
    with demo_process() as process:
        first_line = process.stdout.readline()
        process.terminate()
        _, errors = process.communicate(timeout=60)

    assert "Traceback" not in errors
    assert_nothing_is_left(process, first_line)


@pytest.mark.parametrize(
    ("patience_seconds", "message"),
    [(60, r"(?s)The workflow failed.*LambdaFunctionFailed"), (0, r"(?s)did not complete in 0 s.*ExecutionStarted")],
)
def test_a_conversion_that_cannot_complete_is_reported_with_its_history(swf_endpoint, patience_seconds, message):
    with pytest.raises(DemoFailed, match=message):
        asyncio.run(convert(swf_endpoint, patience_seconds))  # this emulator lacks the Lambda function

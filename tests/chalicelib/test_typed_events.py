"""mypy sees inside events: each misspelling here, made in a copy of the service's source, must be reported."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MISSPELLINGS = [
    # In the fold
    ("engine/fold.py", '"TimerFired": _timer_closed', '"TimerFried": _timer_closed'),
    ("engine/fold.py", '"TimerStarted": _timer_started', '"TimerStarted": _activity_started'),
    ("engine/fold.py", 'event["startToFireTimeout"]', 'event["startToFireTimeOut"]'),
    ("engine/fold.py", 'event.get("heartbeatTimeout", "NONE")', 'event.get("heartBeatTimeout", "NONE")'),
    ("engine/fold.py", '"CONTINUED_AS_NEW"', '"CONTINUE_AS_NEW"'),
    # Where an event is recorded
    ("engine/decisions.py", 'record("TimerStarted"', 'record("TimerStartd"'),
    ("engine/decisions.py", 'record("LambdaFunctionScheduled"', 'record("ActivityTaskScheduled"'),
    ("engine/decisions.py", "startedEventId=timer.started_id", "startEventId=timer.started_id"),
    ("engine/decisions.py", 'Refused("TIMER_ID_UNKNOWN")', 'Refused("UNKNOWN_TIMER_ID")'),
    ("engine/decisions.py", '"RecordMarker": Rule', '"RecordMark": Rule'),
    ("engine/decisions.py", '"MarkerRecorded"', '"MarkerRecord"'),
    ("engine/tasks.py", 'pick(request, "identity")', 'pick(request, "identiy")'),
    ("engine/deadlines.py", "timerId=subject", "timerID=subject"),
    # Where an event or a status is read
    ("scheduler/reporter.py", 'since(decision["scheduledEventId"])', 'since(decision["scheduleEventId"])'),
    ("scheduler/courier.py", '"CONTINUED_AS_NEW"', '"CONTINUE_AS_NEW"'),
    ("operations/starts.py", 'status != "REGISTERED"', 'status != "REGISTRED"'),
]


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    """mypy's errors once every misspelling is made. Each begins with `path:line:`."""
    folder = tmp_path_factory.mktemp("misspelt")
    shutil.copytree(ROOT / "chalicelib", folder / "chalicelib")
    for path, right, wrong in MISSPELLINGS:
        file = folder / "chalicelib" / path
        file.write_text(file.read_text().replace(right, wrong))
    command = [sys.executable, "-m", "mypy", "--config-file", ROOT / "pyproject.toml", "chalicelib"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    return [line for line in report.splitlines() if ": error:" in line]


@pytest.mark.xdist_group("typed_events")
@pytest.mark.parametrize(("path", "right", "wrong"), MISSPELLINGS, ids=[wrong for _, _, wrong in MISSPELLINGS])
def test_a_misspelling_fails_mypy(errors, path, right, wrong):
    lines = (ROOT / "chalicelib" / path).read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if right in line]
    # mypy reports an unknown key on the table's first line, so there the error must name the misspelling.
    is_named = any(
        error.startswith(f"chalicelib/{path}:") and f"Extra key {wrong.split(':')[0]} " in error for error in errors
    )
    assert is_named or any(error.startswith(f"chalicelib/{path}:{number}:") for error in errors)

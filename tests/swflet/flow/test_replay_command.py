"""`swflet replay` and `check_history`, on histories that the emulator recorded."""

import json
import sys
from datetime import datetime, timedelta, timezone
from itertools import count

import pytest
from click.testing import CliRunner

import swflet
from swflet.cli import main
from swflet.flow.replay.catalogue import load_module
from swflet.testing import BadHistory, Workflows, check_history

SOURCE = """\
import swflet

@swflet.activity
def pack() -> None: ...

@swflet.activity
def ship() -> None: ...

@swflet.workflow
async def order(note: str = "") -> None:
    await pack()
    await swflet.sleep(3600)
    await ship()

@swflet.workflow
async def lottery() -> None:
    for _ in range(24):
        await (pack() if swflet.random().random() < 0.5 else ship())
"""
CHANGED = SOURCE.replace("    await swflet.sleep(3600)\n", "")
_numbers = count()


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Writes a module, and gives its path."""
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write(source=SOURCE):
        path = tmp_path / str(number := next(_numbers)) / f"replayed_{number}.py"
        path.parent.mkdir()
        path.write_text(source)
        return str(path)

    return write


@pytest.fixture
def events(workflows, module):
    code = load_module(module())
    workflows.serve(code)
    run = workflows.start(code.order)
    run.result()
    return run.history()


def replay(*arguments, input=None):
    return CliRunner().invoke(main, ["replay", *map(str, arguments)], input=input, catch_exceptions=False)


def timed(events, spell):
    zone = timezone(timedelta(hours=-7))
    return [
        event | {"eventTimestamp": spell(datetime.fromtimestamp(event["eventTimestamp"], zone))} for event in events
    ]


def test_histories_are_read_as_people_save_them(events, module, tmp_path):
    started = [event["eventId"] for event in events if event["eventType"] == "DecisionTaskStarted"][-1]
    task = {"taskToken": "t", "workflowExecution": {"workflowId": "w", "runId": "r"}, "events": events[:started]}
    forms = {
        "v1": json.dumps({"events": events}, indent=4).encode(),
        "v2": json.dumps({"events": timed(events, datetime.isoformat)}).encode(),
        "boto3": json.dumps({"events": timed(events, str), "ResponseMetadata": {}}).encode(),
        "reversed": json.dumps({"events": events[::-1], "NextToken": None}).encode(),
        "bare": json.dumps(events).encode(),
        "powershell": json.dumps({"events": events}).encode("utf-16"),
        "task": json.dumps(task).encode(),
    }
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
    files = [*(tmp_path / name for name in forms), "-"]

    same, changed = (replay(module(source), *files, input=forms["v2"]) for source in (SOURCE, CHANGED))

    assert (same.exit_code, same.output.splitlines()[-1]) == (0, "8 ok")
    assert (changed.exit_code, changed.output.splitlines()[-1]) == (1, "8 broken")
    assert changed.output.count("The file names no run id") == 7


def test_a_break_names_its_event_and_line(events, module):
    result = replay(path := module(CHANGED), "-", "--run-id", "r", input=json.dumps(events))

    assert result.output.splitlines() == [
        "broken     -",
        "           The history has StartTimer, where the code now asks for ScheduleActivityTask ship",
        f"           at event 11, {path}:12",
        "1 broken",
    ]


def test_what_is_no_whole_history_is_refused(events, module):
    cases = [
        ({"events": events[:5], "nextPageToken": "t"}, "only one page"),
        ({"events": events[:5], "NextToken": "t"}, "only one page"),
        (events[5:], "Event 1 is missing"),
        (events[:5] + events[6:], "Event 6 is missing"),
        (events + events, "Event 1 is there twice"),
        ({"events": []}, "no events"),
        ({"executionInfo": {}}, "missing required field `events`"),
        ([1], "not a history"),
        (timed(events, lambda time: f"{time:%F %T}"), "ISO 8601 with an offset"),
        (timed(events, lambda time: time.timestamp() * 1000), "neither epoch seconds"),
        ([{name: event[name] for name in ("eventId", "eventType", "eventTimestamp")} for event in events], "lacks its"),
        ([events[0] | {"workflowExecutionStartedEventAttributes": {"input": ""}}], "Event 1 is not a whole"),
        ([events[0], events[3] | {"eventId": 2}], "SWF always sends"),
    ]
    texts = [(json.dumps(document), message) for document, message in cases]
    path = module()
    for text, message in [*texts, ("", "--output json"), ("EVENTS\t1", "--output json"), ("[" * 10**5, "JSON")]:
        result = replay(path, "-", input=text)
        assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_break_outranks_an_unreadable_file(events, module, tmp_path):
    result = replay(module(CHANGED), tmp_path / "absent.json", "-", input=json.dumps(events))

    assert (result.exit_code, result.output.splitlines()[-1]) == (1, "1 broken, 1 unreadable")


def test_text_from_a_history_cannot_drive_the_terminal(events, module):
    events[4]["activityTaskScheduledEventAttributes"]["activityType"]["name"] = "\x1b]0;x\x07\nok\u202e\ud800"

    assert r"\x1b]0;x\x07\nok\u202e\ud800" in replay(module(), "-", input=json.dumps(events)).output


def test_random_choices_need_the_run_id(workflows, module, tmp_path):
    code = load_module(path := module())
    workflows.serve(code)
    run = workflows.start(code.lottery)
    run.result()
    (file := tmp_path / "history.json").write_text(json.dumps(run.history()))

    assert "names no run id" in replay(path, file).output
    assert replay(path, file, "--run-id", run.run_id).exit_code == 0
    check_history(file, code.lottery, run_id=run.run_id)
    with pytest.raises(swflet.WorkflowBug, match="names no run id"):
        check_history(file, code)
    file.write_text("{}")
    with pytest.raises(BadHistory):
        check_history(file, code)


def test_open_runs_are_checked_and_left_as_they_are(swf_endpoint, module):
    @swflet.workflow
    async def foreign() -> None: ...

    code = load_module(module())
    with Workflows(swf_endpoint, domain="shop", patience=0.2) as workflows:
        workflows.serve(code)
        workflows.run(code.order)
        run = workflows.start(code.order.options(id="waiting"))
        workflows.start(foreign.options(task_list="elsewhere"))
        workflows.settle()
        before = run.history()

        same, changed = (replay(module(source), "--open", "--domain", "shop") for source in (SOURCE, CHANGED))

        assert (same.exit_code, same.output.splitlines()[-1]) == (0, "1 ok, 1 skipped")
        assert changed.exit_code == 1
        assert f"broken     order waiting {run.run_id}\n" in changed.output
        assert run.history() == before


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (SOURCE, [], "either files or --open"),
        (SOURCE, ["a", "--open"], "either files or --open"),
        (SOURCE, ["a", "b", "--run-id", "r"], "exactly one file"),
        (SOURCE, ["--open", "--domain", "absent"], "Unknown domain"),
        (SOURCE, ["a", "--payloads", "bucket"], "s3://BUCKET"),
        ("1 / 0", ["a"], "cannot be imported: division by zero"),
        ("", ["a"], "no workflow"),
    ],
    ids=range(7),
)
def test_what_cannot_be_checked_exits_with_2(swf_endpoint, module, source, arguments, message):
    result = replay(module(source), *arguments)

    assert (result.exit_code, message in result.output) == (2, True), result.output

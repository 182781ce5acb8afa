"""Actions on many runs."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest


@contextmanager
def asked(site, *words):
    """Runs a command with a terminal to read from, until it asks. Yields the process and what answers it."""
    keyboard, terminal = pty.openpty()
    command = [sys.executable, "-m", "swflet", "workflow", *words, *site.options]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            shown = b""
            while b"[y/N]" not in shown:
                shown += (more := process.stderr.read1())
                assert more, shown
            yield process, lambda answer: os.write(keyboard, answer)
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)


def test_only_the_previewed_runs_are_ended(site):
    for name in ("stays-open", "replaced"):
        site.start(name)
    with asked(site, "terminate", "--type", "order") as (process, answer):
        site.run("workflow", "terminate", "replaced")
        site.start("replaced")
        site.start("late")
        answer(b"y\n")
        assert process.communicate()[0].strip() == b"Terminated 1 of 2 runs. 1 had closed since the preview."
    assert (process.returncode, sorted(site.ids("--status", "open"))) == (0, ["late", "replaced"])


@pytest.mark.parametrize("status", [1, 130])
def test_no_and_ctrl_c_do_nothing(site, status):
    site.start("a")
    with asked(site, "terminate", "--all") as (process, answer):
        if status == 130:
            process.send_signal(signal.SIGINT)
        answer(b"y\n" if status == 130 else b"\n")  # input() hears late of a signal that came just before its read
        printed, complaints = process.communicate()
    assert (printed.strip(), b"Traceback" in complaints) == (b"", False)
    assert (process.returncode, site.ids("--status", "open")) == (status, ["a"])


def test_nothing_is_done_unasked(site):
    site.start("a")
    assert "--yes" in site.run("workflow", "terminate", "--all", stdin="y\n", status=2).stderr
    for words in (["-y"], ["a", "--type", "order"], ["--all", "--run-id", "r", "-y"], ["--status", "failed", "-y"]):
        site.run("workflow", "terminate", *words, status=2)
    for unset in (["", "-y"], ["--id", "", "-y"], ["a", "--run-id", ""]):  # as a script's empty variable gives
        site.run("workflow", "terminate", *unset, status=2)
    for words in (["a"], ["--all", "--yes"]):
        assert len(site.json("workflow", "terminate", *words, "--dry-run")) == 1
    assert site.ids("--status", "open") == ["a"]


def test_signal_and_cancel_reach_the_matches(site):
    tagged, other = site.start("a", tagList=["eu"]), site.start("b")
    reports = site.json("workflow", "signal", "--name", "pause", "--input", "[1]", "--tag", "eu", "--yes")
    assert reports == [tagged | {"outcome": "done"}]
    site.run("workflow", "cancel", "--id", "b", "--yes")
    assert site.events(tagged)[-1]["workflowExecutionSignaledEventAttributes"]["input"] == "[1]"
    assert [event["eventType"] for event in site.events(other)[2:]] == ["WorkflowExecutionCancelRequested"]


def test_a_rerun_is_not_done_twice_and_reports_failures(site):
    site.fail("a", input="old")
    last = site.fail("a", input="new", tagList=["eu"], taskPriority="3")
    site.fail("b", "refund")
    site.run("type", "deprecate", "workflow", "refund", "--yes")
    reports = {each["workflowId"]: each for each in site.json("workflow", "rerun", "--all", "--yes", status=8)}
    assert (reports["a"]["outcome"], reports["b"]["outcome"]) == ("done", "failed")
    old, new = (site.events(last | {"runId": reports["a"][run]})[0] for run in ("runId", "newRunId"))
    assert new | {"eventTimestamp": 0} == old | {"eventTimestamp": 0}
    assert reports["a"]["runId"] == last["runId"]
    assert site.json("workflow", "rerun", "--type", "order", "--yes") == []

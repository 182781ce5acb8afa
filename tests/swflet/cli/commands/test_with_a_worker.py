"""The commands, on workflows that are written with swflet."""

import asyncio
import json
import threading
import time
from concurrent.futures import Future

import pytest
from click.testing import CliRunner

import swflet
from swflet.cli import main
from tests.swflet.cli import shop


@pytest.fixture(autouse=True)
def _worker(site):
    ready, stop = Future(), threading.Event()

    async def serve():
        async with swflet.Client(site.domain, endpoint=site.endpoint) as client, swflet.Worker(client, shop):
            ready.set_result(None)
            await asyncio.to_thread(stop.wait)

    shop.calls.clear()
    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    ready.result(60)
    yield
    stop.set()
    thread.join()


def test_a_failed_run_is_explained_resumed_replayed_and_run_again(site):
    failed = site.run("workflow", "start", "checkout", "--id", "c", "--input", '"tea"', "--wait", status=5)
    assert (failed.stdout, "the card was declined" in failed.stderr) == ("", True)
    assert "Traceback (most recent call last)" in site.run("workflow", "show", "c").stdout

    site.run("workflow", "resume", "c")
    assert json.loads(site.run("workflow", "wait", "c").stdout) == {"sold": "tea"}
    assert shop.calls == ["reserve", "charge", "charge"]
    assert site.json("workflow", "show", "c")["input"] == '"tea"'
    assert "has completed" in site.run("workflow", "resume", "c", status=4).stderr

    saved = site.run("workflow", "history", "c", "--json").stdout
    replayed = CliRunner().invoke(main, ["replay", shop.__name__, "-"], saved)
    assert (replayed.exit_code, replayed.stdout.splitlines()[-1]) == (0, "1 ok")

    site.run("workflow", "rerun", "c")
    assert site.json("workflow", "wait", "c")["result"] == {"sold": "tea"}
    assert shop.calls[3:] == ["reserve", "charge"]


def test_signals_and_queries(site):
    site.run("workflow", "start", "basket", "--id", "b")
    site.run("workflow", "signal", "b", "--name", "add", "--input", "3")
    assert site.json("workflow", "query", "b", "total", "--timeout", "1m") == 3
    assert "no answer" in site.run("workflow", "query", "b", "sum", "--timeout", "0.1s", status=3).stderr
    site.run("workflow", "signal", "b", "--name", "add", "--input", "-", stdin="4\n")
    assert site.run("workflow", "wait", "b").stdout == "7\n"


def test_a_packed_payload_is_shown_unpacked(site):
    text = "é" * 50_000
    assert site.json("workflow", "start", "echo", "--id", "e", "--input", f'"{text}"', "--wait")["result"] == text
    assert json.loads(site.json("workflow", "show", "e")["result"]) == text
    assert 'input="ééé' in site.run("workflow", "history", "e").stdout


def test_a_bug_is_listed_with_its_line(site):
    site.run("workflow", "start", "buggy", "--id", "bug")
    while not site.ids("--stuck", "--patience", "1h"):
        time.sleep(0.05)
    reason = site.run("workflow", "list", "--stuck").stdout
    assert "ZeroDivisionError" in reason
    assert "shop.py:" in reason

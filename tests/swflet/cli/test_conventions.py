"""What all the commands share: input, times, errors, signals and start-up."""

import json
import os
import signal
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from swflet.cli import main
from swflet.cli.options.times import parse_moment

NOW = 1_798_891_200


def spawn(site, *words, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, "-m", "swflet", "workflow", *words, *site.options], **streams)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2h", NOW - 7_200),
        ("1h 30m", NOW - 5_400),
        ("3 Days ago", NOW - 3 * 86_400),
        ("1798000000.5", 1_798_000_000.5),
        ("2027-01-02T10:00Z", datetime(2027, 1, 2, 10, tzinfo=UTC).timestamp()),
        ("2027-01-02", datetime(2027, 1, 2).astimezone().timestamp()),
        ("2027-01-02 15:04", datetime(2027, 1, 2, 15, 4).astimezone().timestamp()),
    ],
)
def test_times(text, expected):
    assert parse_moment(text, NOW) == expected


def test_until_a_day_takes_in_that_day():
    day = parse_moment("2027-01-02", NOW, end_of_day=True) - parse_moment("2027-01-02", NOW)
    assert round(day) == 86_400


@pytest.mark.parametrize("text", ["01/02/2027", "2", "2mo", "2M", "-2h", ""])
def test_unclear_times_are_refused(text):
    with pytest.raises(ValueError, match="Write it like"):
        parse_moment(text, NOW)


def test_payloads_come_from_arguments_files_and_pipes(site, tmp_path):
    text, file = '{"name": "Zoë", "n": 12345678901234567890.10}', tmp_path / "input.json"

    def received(*words, stdin=None):
        execution = site.json("workflow", "start", "order", *words, stdin=stdin)
        return site.events(execution)[0]["workflowExecutionStartedEventAttributes"]["input"]

    assert received("--input", text) == received("--input", "-", stdin=text) == text
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        file.write_text(text + "\r\n", encoding)
        assert received("--input-file", str(file)) == received("--input", f"file://{file}") == text
    assert received("--raw", "--input", " a,b\n") == " a,b\n"


def test_a_bad_payload_starts_nothing(site, tmp_path):
    for words, stdin, advice in (
        (["--input", "hello"], None, "--raw"),
        (["--input", "NaN"], None, "no NaN"),
        (["--input", "-"], b'"Zo\xeb"', "UTF-8"),
        (["--input-file", str(tmp_path / "none")], None, "cannot be read"),
    ):
        assert advice in site.run("workflow", "start", "order", *words, stdin=stdin, status=2).stderr
    assert site.ids() == []


def test_errors_say_what_to_do(site, monkeypatch):
    for command in ("workflow list", "workflow count", "workflow cancel a", "workflow start order", "type list"):
        assert "swflet domain list" in site.run(*command.split(), "--domain", "typo", status=3).stderr
    assert "swflet type list" in site.run("workflow", "start", "odrer", status=3).stderr
    assert "swflet workflow list" in site.run("workflow", "cancel", "nobody", status=3).stderr
    assert "no workflow 'nobody'" in site.run("workflow", "show", "nobody", status=3).stderr
    site.start("a")
    assert "another id" in site.run("workflow", "start", "order", "--id", "a", status=4).stderr
    assert "nowhere" in site.run("workflow", "list", "--profile", "nowhere", status=7).stderr
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        assert "swflet serve" in site.run("workflow", "list", "--endpoint", f"http://{address}", status=6).stderr
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        assert "Sign in" in site.run("workflow", "list", "--endpoint", f"https://{address}", status=7).stderr


def test_the_endpoint_and_region_are_found_as_the_aws_cli_finds_them(site, tmp_path):
    config = tmp_path / "config"
    config.write_text(f"[profile far]\nregion = eu-west-1\nendpoint_url = {site.endpoint}\n")

    def looked_in(*words, **variables):
        variables = {"AWS_CONFIG_FILE": str(config), "AWS_DEFAULT_REGION": None} | variables
        return CliRunner(env=variables).invoke(main, ["domain", "describe", "typo", *words]).stderr

    assert f"at {site.endpoint} in eu-west-1" in looked_in(AWS_PROFILE="far")
    assert "in eu-west-2" in looked_in("--profile", "far", AWS_REGION="eu-west-2")
    assert "in eu-west-3" in looked_in("--region", "eu-west-3", AWS_REGION="x", AWS_ENDPOINT_URL_SWF=site.endpoint)


def test_a_followed_history_ends_with_the_run(site):
    execution = site.start("a")
    with spawn(site, "history", "a", "--follow", "--json") as process:
        begun = b"".join(process.stdout.readline() for _ in range(3))
        site.decide("a", *[("RecordMarker", {"markerName": "m"})] * 150, ("CompleteWorkflowExecution", {}))
        saved = json.loads(begun + process.stdout.read())
    assert (process.returncode, saved["workflowExecution"]) == (0, execution)
    assert [event["eventId"] for event in saved["events"]] == list(range(1, 156))


def test_ctrl_c_and_a_closed_pipe_are_quiet(site):
    site.start("a")
    with spawn(site, "history", "a", "--follow") as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"", 130)
    reader, writer = os.pipe()
    os.close(reader)
    with spawn(site, "history", "a", stdout=writer) as process:
        os.close(writer)
        assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_help_imports_nothing_heavy():
    program = """
import sys
from swflet.cli import main

def show_help(command, words):
    main([*words, "--help"], "swflet", standalone_mode=False)
    for name, inner in getattr(command, "commands", {}).items():
        show_help(inner, [*words, name])

show_help(main, [])
sys.exit(" ".join({"aiohttp", "asyncio", "botocore", "msgspec", "rich"} & sys.modules.keys()) or 0)
"""
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (ran.stderr, "Usage: swflet workflow terminate" in ran.stdout) == ("", True)


def test_the_shell_completes_commands_and_statuses():
    def offered(line):
        variables = {"_SWFLET_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return CliRunner(env=variables).invoke(main, prog_name="swflet").stdout.split()

    assert offered("swflet workflow re") == ["plain,rerun", "plain,resume", "plain,rewind"]
    assert offered("swflet workflow list --status t") == ["plain,terminated", "plain,timed-out"]

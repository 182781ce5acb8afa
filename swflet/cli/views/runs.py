"""Runs and their outcomes, for people and as JSON."""

import asyncio
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click
import msgspec

from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.output import clock_time, note, print_fields, print_json, print_table, printable
from swflet.flow.client.client import Client
from swflet.flow.failures import Failure, WorkflowFailed
from swflet.inspection import diagnosis, readable
from swflet.inspection.filters import status_of
from swflet.inspection.runs import is_carrying, started_attributes
from swflet.swf.events import cause_of, members_of
from swflet.swf.faults import SwfError
from swflet.swf.shapes import Json

_MAX_FINDINGS, _MAX_ACTIONS, _MAX_CHARACTERS = 10, 20, 2_000
_WATCH_SECONDS = 10


@contextmanager
def progress(label: str, total: int | None) -> Iterator[Callable[[], object]]:
    """Shows a progress bar while the block runs, if there is a terminal. Yields a function that advances it."""
    from tqdm import tqdm

    with tqdm(desc=label, total=total, unit=" runs", leave=False, disable=not sys.stderr.isatty()) as bar:
        yield bar.update


def finding_json(finding: diagnosis.Finding) -> Json:
    words = {"kind": finding.kind.value, "message": finding.message}
    return words | {"since": finding.since, "isStuck": finding.is_stuck, "eventId": finding.event_id}


def print_runs(infos: list[Json], *, err: bool = False) -> None:
    """Prints execution infos as a table."""
    last = "REASON" if "findings" in infos[0] else "TAGS"
    rows = (
        (
            info["execution"]["workflowId"],
            _type_of(info),
            status_of(info),
            clock_time(info["startTimestamp"]),
            _age_of(info),
            info["execution"]["runId"],
            info["findings"][0]["message"] if last == "REASON" else ", ".join(info.get("tagList", ())),
        )
        for info in infos
    )
    print_table(("WORKFLOW ID", "TYPE", "STATUS", "STARTED", "TIME", "RUN ID", last), rows, err=err)


def print_value(text: str) -> None:
    """Prints a result or a query's answer, indented if it is JSON."""
    with suppress(ValueError, RecursionError):
        text = msgspec.json.format(text)
    click.echo("\n".join(map(printable, text.split("\n"))))


async def summary(client: Client, description: Json, patience: float) -> Json:
    """Returns SWF's description of a run, with its input, its ending and the findings."""
    info = description["executionInfo"]
    execution, more = info["execution"], Json()
    started = await started_attributes(client, execution)
    if "input" in started:
        more["input"] = await readable(
            client, started["input"], is_carried=await is_carrying(client, execution, started)
        )
    if "continuedExecutionRunId" in started:
        more["continuedExecutionRunId"] = started["continuedExecutionRunId"]
    if info["executionStatus"] == "OPEN":
        findings = await diagnosis.diagnose_run(client, execution, patience=patience, description=description)
        return description | more | {"findings": [finding_json(finding) for finding in findings]}
    ending = await client.edge_event(execution, last=True)
    if ending.type == "WorkflowExecutionCompleted" and "result" in ending.attributes:
        more["result"] = await readable(client, ending.attributes["result"])
    elif ending.type == "WorkflowExecutionContinuedAsNew":
        more["newExecutionRunId"] = ending.attributes["newExecutionRunId"]
    elif ending.type != "WorkflowExecutionCompleted":
        cause = members_of(ending).get("timeoutType") or cause_of(ending) or status_of(info)
        more["failure"] = _failure_json(Failure.from_event({"reason": cause} | members_of(ending)))
    return description | more | {"findings": []}


def print_summary(run: Json) -> None:
    """Prints what `summary` returned, for people."""
    info, findings, failure = run["executionInfo"], run["findings"], run.get("failure", {})
    fields = {
        "Workflow id": info["execution"]["workflowId"],
        "Run id": info["execution"]["runId"],
        "Type": _type_of(info),
        "Status": status_of(info)
        + ", paused" * ("pause" in run)
        + ", asked to cancel" * info.get("cancelRequested", False),
        "Paused": who_and_why(run["pause"]) if "pause" in run else None,
        "Started": clock_time(info["startTimestamp"]),
        "Closed": clock_time(info.get("closeTimestamp")),
        "Time": _age_of(info),
        "Task list": run["executionConfiguration"]["taskList"]["name"],
        "Tags": ", ".join(info.get("tagList", ())),
        "Parent": "{workflowId} (run {runId})".format_map(info["parent"]) if "parent" in info else None,
        "Continues": run.get("continuedExecutionRunId"),
        "Continued as": run.get("newExecutionRunId"),
        "Rewound from": run.get("rewoundFrom"),
        "Rewound to": ", ".join(run.get("rewoundTo", ())),
        "Input": _shortened(run.get("input", "")),
        "Result": _shortened(run.get("result", "")),
        "Reason": failure.get("reason"),
        "Message": failure.get("message"),
        "Traceback": failure.get("trace"),
    }
    for label, is_stuck in (("Stuck", True), ("Waiting", False)):
        messages = [finding["message"] for finding in findings if finding["isStuck"] == is_stuck]
        rest = [f"and {len(messages) - _MAX_FINDINGS:,} more"] if len(messages) > _MAX_FINDINGS else []
        fields[label] = "\n".join(messages[:_MAX_FINDINGS] + rest)
    print_fields(fields | {"Actions": _action_lines(run.get("actions", []))})


def who_and_why(record: Json, what: str = "") -> str:
    """Returns a pause or an action as one line: when, by whom and why."""
    caller = f" by {record['caller']}" if "caller" in record else ""
    reason = f": {record['reason']}" if record.get("reason") else ""
    return printable(f"{clock_time(record['timestamp'])} {what}".rstrip() + caller + reason)


def _action_lines(actions: list[Json]) -> str:
    """Returns a line for each of a run's actions. Of many, it keeps the first and the latest."""
    lines = [who_and_why(action, action["action"].lower()) for action in actions]
    if len(lines) > _MAX_ACTIONS:
        lines[1 : 1 - _MAX_ACTIONS] = [f"({len(lines) - _MAX_ACTIONS:,} more with --json)"]
    return "\n".join(lines)


async def print_result(client: Client, execution: Json, as_json: bool) -> None:
    """Waits for a run's result, through continue-as-new, and prints it. Fails if the run does not complete."""
    watcher = asyncio.create_task(_tell_if_stuck(client, execution))
    try:
        result = await client.handle(execution["workflowId"], execution["runId"]).result()
    except WorkflowFailed as failure:
        if as_json:
            print_json(execution | {"failure": _failure_json(failure)})
        lines = (f"{execution['workflowId']!r} did not complete. {failure}", *failure.trace.split("\n"))
        raise CommandFailed(
            Exit.NOT_COMPLETED, *lines, "`swflet workflow resume` goes on from what succeeded."
        ) from None
    finally:
        watcher.cancel()
    if as_json:
        print_json(execution | {"result": result})
    elif result is not None:
        print_value(json.dumps(result, ensure_ascii=False))


async def _tell_if_stuck(client: Client, execution: Json) -> None:
    """Checks the run now and then, and notes each new way in which it is stuck or paused."""
    told = set[str]()
    with suppress(SwfError):  # the wait itself reports those that matter
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for finding in await diagnosis.diagnose_run(client, execution, patience=_WATCH_SECONDS / 2):
                if (finding.is_stuck or finding.kind is diagnosis.Kind.PAUSED) and finding.kind not in told:
                    told.add(finding.kind)
                    note(f"Still waiting. {finding.message}")


def _failure_json(failure: Failure) -> Json:
    return {"reason": failure.reason, "message": failure.message, "trace": failure.trace}


def _type_of(info: Json) -> str:
    return "{name} {version}".format_map(info["workflowType"])


def _age_of(info: Json) -> str:
    return diagnosis.format_duration(info.get("closeTimestamp", time.time()) - info["startTimestamp"])


def _shortened(text: str) -> str:
    rest = len(text) - _MAX_CHARACTERS
    return f"{text[:_MAX_CHARACTERS]}... ({rest:,} more characters with --json)" if rest > 0 else text

"""Does one thing to one run, or to many: after a preview, and then to exactly the runs that were previewed."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any

import click

from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.consent import confirm
from swflet.cli.options.selection import Selection, described_run
from swflet.cli.output import note, print_json, print_outcome
from swflet.cli.views.previews import print_previews
from swflet.cli.views.runs import print_runs, progress
from swflet.flow.client.client import Client
from swflet.flow.failures import BadPayload
from swflet.inspection import search
from swflet.inspection.concurrency import map_bounded
from swflet.inspection.steering import tell
from swflet.swf.faults import UNKNOWN_OPERATION, UNKNOWN_RESOURCE, UNREACHABLE, SwfError
from swflet.swf.shapes import Json

_MAX_PREVIEWED = 20


@dataclass(frozen=True)
class Action:
    """Something to do to runs. `verb` and `done` word it for messages, and `possible` has the statuses it suits."""

    verb: str
    done: str
    apply: Callable[[Json], Awaitable[Json]]  # takes the execution, and gives what to add to the report
    usual: tuple[str, ...] = ("open",)  # the statuses of a filter that names none
    possible: tuple[str, ...] = ("open",)
    preview: Callable[[Json], Awaitable[Json]] | None = None  # takes the execution, and gives what `apply` would do
    is_rewind: bool = False  # it repeats finished work, so even one run needs consent

    @property
    def starts_runs(self) -> bool:
        return "open" not in self.possible


def swf_call(client: Client, operation: str, reason: str, **members: Any) -> Callable[[Json], Awaitable[Json]]:
    """Returns a function that calls an operation on exactly the run that it is given."""
    members |= {"reason": reason} if reason else {}

    async def call(execution: Json) -> Json:
        try:
            reply = await tell(client, operation, execution, members)
        except SwfError as error:
            if error.code == UNKNOWN_RESOURCE and error.maybe_applied and operation == "TerminateWorkflowExecution":
                return {}  # an earlier attempt closed it
            raise
        return {"changed": reply["changed"]} if "changed" in reply else {}

    return call


async def act(
    client: Client,
    action: Action,
    *,
    workflow_id: str | None,
    run_id: str | None,
    selection: Selection,
    everything: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Applies the action to the named run or, once the user agrees, to the selected runs.

    With `dry_run` it lists them, with their previews if the action has any.
    """
    if [workflow_id is not None, not selection.is_everything, everything].count(True) != 1:
        raise click.UsageError("Give one of these: a workflow id, filters such as --type or --stuck, or --all.")
    if run_id is not None and workflow_id is None:
        raise click.UsageError("--run-id goes with a workflow id.")
    if run_id == "":  # as from a script's unset variable. To SWF it would mean whichever run is open
        raise click.UsageError("--run-id is empty.")
    if workflow_id is None:
        runs = await _selected_runs(client, action, selection)
    elif dry_run or action.starts_runs:
        runs = [(await described_run(client, workflow_id, run_id))["executionInfo"]]
    else:  # this needs no permission to list, and cannot miss a run that the lists do not show yet
        runs = [{"execution": {"workflowId": workflow_id} | ({} if run_id is None else {"runId": run_id})}]

    place = f"in the domain {client.domain!r} at {client.endpoint}"
    if dry_run or not runs:
        runs = await _previewed(action, runs)
        if as_json:
            print_json(runs)
        elif runs:
            _show(action, runs, is_named=workflow_id is not None)
        refused = sum(bool(run.get("preview", {}).get("obstacles")) for run in runs)
        rest = f", and {refused:,} would be refused." if refused else "."
        count = _count_of_runs(len(runs) - refused)
        note(f"This would {action.verb.lower()} {count}{rest}" if runs else "No run matches.")
    elif workflow_id is not None:
        if action.is_rewind:
            (run,) = await _previewed(action, runs)
            if obstacles := run["preview"]["obstacles"]:
                raise CommandFailed(Exit.CONFLICT, f"The workflow {workflow_id!r} cannot go on like that.", *obstacles)
            _show(action, [run], is_named=True, err=True)
            ending = " Its open run will be terminated." if run["executionStatus"] == "OPEN" else ""
            confirm(f"{action.verb} {workflow_id} {place}?{ending}", yes)
        report = runs[0]["execution"] | await action.apply(runs[0]["execution"])
        new_run = f" (new run {report['newRunId']})" if "newRunId" in report else ""
        sentence = f"{action.done} {workflow_id}{new_run}."
        unchanged = f"{workflow_id} was already {action.done.lower()}."
        print_outcome(as_json, report, sentence if report.get("changed", True) else unchanged)
    else:
        _show(action, await _previewed(action, runs[:_MAX_PREVIEWED]), is_named=False, err=True)
        if len(runs) > _MAX_PREVIEWED:
            note(f"and {len(runs) - _MAX_PREVIEWED:,} more, which --dry-run lists.")
        confirm(f"{action.verb} {_count_of_runs(len(runs))} {place}?", yes)
        await _act_on_all(action, runs, as_json)


async def _previewed(action: Action, runs: list[Json]) -> list[Json]:
    """Returns the runs, each with its `preview` if the action has one."""
    if not action.preview:
        return runs
    previews = await map_bounded(action.preview, [run["execution"] for run in runs])
    return [run | {"preview": preview} for run, preview in zip(runs, previews, strict=True)]


def _show(action: Action, runs: list[Json], *, is_named: bool, err: bool = False) -> None:
    if not (action.preview and is_named):
        print_runs(runs, err=err)
    if action.preview:
        print_previews(runs, err=err)


async def _selected_runs(client: Client, action: Action, selection: Selection) -> list[Json]:
    """Returns the runs that pass the filter and that the action suits."""
    statuses = selection.statuses or (("open",) if selection.stuck else action.usual)
    if unfit := set(statuses) - set(action.possible):
        raise click.UsageError(f"{action.verb} is for runs that are {' or '.join(action.possible)}, not {min(unfit)}.")
    runs = await replace(selection, statuses=statuses).find(client)
    if not action.starts_runs:
        return runs

    async def is_latest(info: Json) -> bool:
        same_id = search.Filter(workflow_id=info["execution"]["workflowId"], since=info["startTimestamp"] - 1)
        latest = [run async for batch in search.executions(client, same_id, 1) for run in batch]
        return all(run["execution"] == info["execution"] for run in latest)

    # Or else the same command, given twice, would do the work twice.
    kept = [info for info, keep in zip(runs, await map_bounded(is_latest, runs), strict=True) if keep]
    if len(kept) < len(runs):
        note(f"Leaving out {_count_of_runs(len(runs) - len(kept))} whose workflow id has a later run.")
    if action.is_rewind and (repaired := sum(map(_is_rewound, kept))):
        note(f"Leaving out {_count_of_runs(repaired)} that a rewind or a resume started. Name such a run by its id.")
        return [info for info in kept if not _is_rewound(info)]
    return kept


def _is_rewound(info: Json) -> bool:
    return str(info["execution"]["runId"]).startswith("rw")  # as no other run's id does


async def _act_on_all(action: Action, runs: list[Json], as_json: bool) -> None:
    """Applies the action to several runs at a time, and reports how many were done and which failed."""
    reports: list[Json] = []

    async def attempt(info: Json) -> None:
        execution = info["execution"]
        try:
            reports.append(execution | {"outcome": "done"} | await action.apply(execution))
        except (SwfError, BadPayload, CommandFailed) as error:
            code = error.code if isinstance(error, SwfError) else None
            if code in (UNREACHABLE, UNKNOWN_OPERATION):  # the rest would fare no better
                raise
            is_closed = code == UNKNOWN_RESOURCE and not action.starts_runs
            reports.append(execution | {"outcome": "closed" if is_closed else "failed", "error": str(error)})
        advance()

    try:
        with progress(action.verb, len(runs)) as advance:
            await map_bounded(attempt, runs)
    finally:  # after Ctrl-C too, it matters how far this got
        outcomes = [report["outcome"] for report in reports]
        closed = f" {outcomes.count('closed'):,} had closed since the preview." if "closed" in outcomes else ""
        print_outcome(
            as_json, reports, f"{action.done} {outcomes.count('done'):,} of {_count_of_runs(len(runs))}.{closed}"
        )
    failures = [f"{report['workflowId']}: {report['error']}" for report in reports if report["outcome"] == "failed"]
    if failures:
        raise CommandFailed(
            Exit.PARTLY_DONE, f"It failed for {_count_of_runs(len(failures))}.", *failures[:_MAX_PREVIEWED]
        )


def _count_of_runs(count: int) -> str:
    return f"{count:,} run{'' if count == 1 else 's'}"

"""`swflet replay`."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from swflet.cli.options.connection import chosen_session, connection_options, domain_option
from swflet.cli.output import printable

if TYPE_CHECKING:
    from swflet.flow.client.client import Client
    from swflet.flow.replay.catalogue import Catalogue
    from swflet.flow.replay.decider import Decider
    from swflet.flow.replay.saved_histories import SavedHistory

_PASSED, _BROKEN, _UNREADABLE, _SKIPPED = "ok", "broken", "unreadable", "skipped"


class _CannotCheck(click.ClickException):
    exit_code = 2


class _Report:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def add(self, verdict: str, subject: str, *lines: str) -> None:
        self.counts[verdict] += 1
        click.echo(f"{verdict:<11}{printable(subject)}")
        for line in lines:
            click.echo(f"{'':<11}{printable(line)}")

    async def check(self, subject: str, read: Callable[[], "SavedHistory"], decider: "Decider") -> None:
        from swflet.flow.failures import WorkflowBug
        from swflet.flow.replay.saved_histories import BadHistory

        try:
            history = read()
            await history.check(decider)
        except WorkflowBug as bug:
            place = f"at event {bug.event_id}, {bug.line}"
            self.add(_BROKEN, subject, bug.message[:2_000], place, *getattr(bug, "__notes__", ()))
        except (BadHistory, OSError) as error:
            self.add(_UNREADABLE, subject, str(error))
        else:
            self.add(_PASSED, f"{subject} ({len(history.events):,} events)")


@click.command()
@click.argument("module")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--open", "open_runs", is_flag=True, help="Check the domain's open runs instead of files.")
@click.option(
    "--run-id", metavar="ID", help="Of the one FILE. It seeds swflet.random(), and the AWS CLI leaves it out."
)
@click.option("--workflow-id", metavar="ID", help="Of the one FILE, for code that reads swflet.info().")
@domain_option
@connection_options
@click.option("--payloads", metavar="s3://BUCKET/PREFIX", envvar="SWFLET_PAYLOADS", help="Where large values are.")
def replay(
    *,
    module: str,
    files: tuple[str, ...],
    open_runs: bool,
    run_id: str | None,
    workflow_id: str | None,
    domain: str,
    endpoint: str | None,
    profile: str | None,
    region: str | None,
    payloads: str | None,
) -> None:
    """Check that the workflows of a module or .py file still fit their histories.

    A FILE is the JSON of `aws swf get-workflow-execution-history`, or - for standard input. No activity runs, and
    nothing is written. Exits with 1 if the code breaks a history, or else with 2 if something could not be checked.
    """
    if open_runs == bool(files):
        raise click.UsageError("Give either files or --open.")
    if (run_id or workflow_id) and len(files) != 1:
        raise click.UsageError("--run-id and --workflow-id describe one run, so give exactly one file.")
    import asyncio

    from botocore.exceptions import BotoCoreError, ClientError

    from swflet.access.errors import AccessError
    from swflet.flow.client.client import Client
    from swflet.flow.replay.decider import Decider
    from swflet.swf.faults import SwfError

    catalogue, report = _load(module), _Report()

    async def check_all() -> None:
        client = Client(domain, endpoint=endpoint, session=chosen_session(profile, region), payloads=payloads)
        async with AsyncExitStack() as stack:
            if open_runs or payloads:  # files alone need no credentials
                await stack.enter_async_context(client)
            decider = Decider(catalogue.workflows.values(), client.payloads)
            for file in files:
                await report.check(file, partial(_read, file, workflow_id, run_id), decider)
            if open_runs:
                await _check_open(client, {name for name, _ in catalogue.workflows}, decider, report)

    try:
        asyncio.run(check_all())
    except (AccessError, SwfError, BotoCoreError, ClientError, ValueError) as error:
        raise _CannotCheck(printable(str(error))) from None
    counts = report.counts
    click.echo(", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items())) or "No run is open.")
    sys.exit(1 if counts[_BROKEN] else 2 if counts[_UNREADABLE] else 0)


def _load(module: str) -> "Catalogue":
    import traceback

    from swflet.flow.replay.catalogue import Catalogue, load_module

    try:
        loaded = load_module(module)
    except Exception as error:
        if not (isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}.")):
            traceback.print_exc()  # the module's own import failed, and this says where
        raise _CannotCheck(printable(f"{module} cannot be imported: {error}")) from None
    try:
        catalogue = Catalogue([loaded])
    except ValueError as error:
        raise _CannotCheck(f"{module}: {error}") from None
    if not catalogue.workflows:
        raise _CannotCheck(f"{module} has no workflow.")
    return catalogue


def _read(file: str, workflow_id: str | None, run_id: str | None) -> "SavedHistory":
    from swflet.flow.replay.saved_histories import read_history

    return read_history(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes(), workflow_id, run_id)


async def _check_open(client: "Client", names: set[str], decider: "Decider", report: _Report) -> None:
    """Types of other names are some other worker's. A known name with an unknown version is reported."""
    from swflet.flow.replay.saved_histories import SavedHistory
    from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError

    listing = {"domain": client.domain, "startTimeFilter": {"oldestDate": 0}}
    runs = await client.rows("ListOpenWorkflowExecutions", "executionInfos", **listing)
    if not runs:  # a mistyped domain lists as empty, and must not pass the check
        await client.call("DescribeDomain", name=client.domain)
    for run in runs:
        name, workflow_id, run_id = (
            run["workflowType"]["name"],
            run["execution"]["workflowId"],
            run["execution"]["runId"],
        )
        subject = f"{name} {workflow_id} {run_id}"
        if name not in names:
            report.add(_SKIPPED, f"{subject} (not a workflow of this module)")
            continue
        try:
            events = await client.history(run["execution"])
        except SwfError as error:
            report.add(_SKIPPED if error.code == UNKNOWN_RESOURCE else _UNREADABLE, subject, str(error))
        else:
            await report.check(subject, partial(SavedHistory, events, workflow_id, run_id), decider)

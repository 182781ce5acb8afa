"""`swflet workflow`, and its commands that read runs."""

import click

import swflet
from swflet.cli.commands import recovery, starting, workflow_actions
from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.connection import check_domain, combine_options, connected, domain_option, payloads_option
from swflet.cli.options.selection import (
    Selection,
    filter_options,
    named_run,
    patience_option,
    run_id_option,
)
from swflet.cli.options.times import duration
from swflet.cli.output import note, print_json, print_outcome

_DEFAULT_LIMIT = 50

_one_run = combine_options(click.argument("workflow_id"), run_id_option, domain_option, payloads_option)


@click.group(
    commands=[starting.start, starting.signal_with_start, *workflow_actions.COMMANDS, recovery.resume, recovery.rewind]
)
def workflow() -> None:
    """Start, find, watch and steer workflow executions."""


@workflow.command("wait")
@_one_run
@connected
async def wait_for(client: "swflet.Client", *, workflow_id: str, run_id: str | None, as_json: bool) -> None:
    """Wait for a run's end, and print its result."""
    from swflet.cli.views.runs import print_result
    from swflet.flow.client.starting import LISTING_PAUSES

    execution = await named_run(client, workflow_id, run_id, LISTING_PAUSES)
    await print_result(client, execution, as_json)


@workflow.command("list")
@filter_options
@click.option("--limit", type=click.IntRange(0), help=f"0 for all.  [default: {_DEFAULT_LIMIT}, or all with --json]")
@domain_option
@connected
async def list_runs(client: "swflet.Client", *, selection: Selection, limit: int | None, as_json: bool) -> None:
    """List runs: the open ones and then the closed, each from the latest."""
    from swflet.cli.views.runs import print_runs

    max_shown = _DEFAULT_LIMIT if limit is None and not as_json else limit or None
    found = await selection.find(client, max_shown and max_shown + 1)  # one more tells whether that is all
    if as_json:
        print_json(found[:max_shown])
    elif found:
        print_runs(found[:max_shown])
    else:
        note("No run matches.")
    if max_shown and len(found) > max_shown:
        note(f"These are the first {max_shown:,}. Narrow the filter, or add --limit 0.")


@workflow.command()
@filter_options
@domain_option
@connected
async def count(client: "swflet.Client", *, selection: Selection, as_json: bool) -> None:
    """Count runs."""
    from swflet.inspection import search

    if selection.stuck:
        total = len(await selection.find(client))
    elif not (total := await search.count(client, selection.filter())):
        await check_domain(client)
    print_outcome(as_json, {"count": total}, str(total))


@workflow.command()
@_one_run
@patience_option
@connected
async def show(
    client: "swflet.Client", *, workflow_id: str, run_id: str | None, patience: float, as_json: bool
) -> None:
    """Show a run: its input, how it ended or what it waits for, and who did what to it."""
    from swflet.cli.views.runs import print_summary, summary

    run_id = run_id or (await named_run(client, workflow_id, None))["runId"]
    run = await summary(client, await client.handle(workflow_id, run_id).describe(), patience)
    (print_json if as_json else print_summary)(run)


@workflow.command()
@_one_run
@click.option("--follow", "-f", is_flag=True, help="Print new events too, until the run closes.")
@click.option("--last", metavar="N", type=click.IntRange(1), help="Begin with the last N events.")
@click.option("--full", is_flag=True, help="Every attribute, and payloads uncut.")
@connected
async def history(
    client: "swflet.Client",
    *,
    workflow_id: str,
    run_id: str | None,
    follow: bool,
    last: int | None,
    full: bool,
    as_json: bool,
) -> None:
    """Print a run's events. `swflet replay` reads what --json prints."""
    from swflet.cli.views.history import event_batches, print_as_json, print_as_table

    execution = await named_run(client, workflow_id, run_id)
    batches = event_batches(client, execution, last, follow)
    await (print_as_json(execution, batches) if as_json else print_as_table(client, batches, full))


@workflow.command()
@_one_run
@click.argument("name")
@click.option("--timeout", type=duration, metavar="DURATION", default="10s", help="To wait for a first answer.")
@connected
async def query(
    client: "swflet.Client", *, workflow_id: str, run_id: str | None, name: str, timeout: float, as_json: bool
) -> None:
    """Print the answer to a swflet.Query, as of the run's last decision."""
    import asyncio

    from swflet.cli.views.runs import print_value
    from swflet.flow.client.starting import LISTING_PAUSES
    from swflet.flow.payloads import values

    # Found first, so that an unknown run is reported as that, whatever the timeout.
    handle = client.handle(workflow_id, (await named_run(client, workflow_id, run_id, LISTING_PAUSES))["runId"])
    try:
        answer = await asyncio.wait_for(handle.query(swflet.Query(name, values.Text)), timeout)
    except (TimeoutError, LookupError):
        advice = "Check the query's name. `swflet workflow show` says whether a worker has taken the run."
        raise CommandFailed(Exit.NOT_FOUND, f"{workflow_id!r} has no answer to the query {name!r}.", advice) from None
    if not as_json:
        print_value(answer)
        return
    try:
        print_json(values.decode(answer))
    except swflet.BadPayload:  # it was declared as Text
        print_json(answer)

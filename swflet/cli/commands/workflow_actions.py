"""The commands of `swflet workflow` that act on one run, or on all that pass a filter."""

from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.options.connection import combine_options, connected, domain_option, payloads_option
from swflet.cli.options.consent import reason_option, yes_option
from swflet.cli.options.payload import payload_options
from swflet.cli.options.selection import filter_options, run_id_option
from swflet.cli.output import note

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

UNFINISHED = ("failed", "timed-out", "terminated", "canceled")

target_options = combine_options(
    click.argument("workflow_id", required=False),
    run_id_option,
    filter_options,
    click.option("--all", "everything", is_flag=True, help="With no filter: every run that this applies to."),
    click.option("--dry-run", is_flag=True, help="Show what would be done, and do nothing."),
    yes_option,
    domain_option,
    payloads_option,
)


@click.command()
@click.option("--name", metavar="SIGNAL", required=True, help="The signal's name.")
@payload_options
@reason_option
@target_options
@connected
async def signal(client: "swflet.Client", *, name: str, payload: str | None, reason: str, **targets: Any) -> None:
    """Send a signal to a run, or to the open runs that pass a filter."""
    from swflet.cli.commands.batch import Action, act, swf_call

    members = {} if payload is None else {"input": await client.payloads.pack(payload)}
    call = swf_call(client, "SignalWorkflowExecution", reason, signalName=name, **members)
    await act(client, Action("Signal", "Signalled", call), **targets)


@click.command()
@reason_option
@target_options
@connected
async def cancel(client: "swflet.Client", *, reason: str, **targets: Any) -> None:
    """Ask a run, or the open runs that pass a filter, to clean up and stop."""
    from swflet.cli.commands.batch import Action, act, swf_call

    call = swf_call(client, "RequestCancelWorkflowExecution", reason)
    await act(client, Action("Cancel", "Asked to cancel", call), **targets)


@click.command()
@reason_option
@target_options
@connected
async def terminate(client: "swflet.Client", *, reason: str, **targets: Any) -> None:
    """End a run at once, or the open runs that pass a filter."""
    from swflet.cli.commands.batch import Action, act, swf_call

    call = swf_call(client, "TerminateWorkflowExecution", reason)
    await act(client, Action("Terminate", "Terminated", call), **targets)


@click.command()
@reason_option
@target_options
@connected
async def pause(client: "swflet.Client", *, reason: str, **targets: Any) -> None:
    """Have a run, or the open runs that pass a filter, hand out no tasks.

    Tasks in progress may finish, and signals are recorded. Timers, children and the run's own timeout go on.
    """
    from swflet.cli.commands.batch import Action, act, swf_call

    await client.require("PauseRun")
    await act(client, Action("Pause", "Paused", swf_call(client, "PauseRun", reason)), **targets)
    note("Tasks in progress may finish. Timers, children and a run's own timeout go on.")


@click.command()
@reason_option
@target_options
@connected
async def unpause(client: "swflet.Client", *, reason: str, **targets: Any) -> None:
    """Have a run, or the open runs that pass a filter, hand out tasks again."""
    from swflet.cli.commands.batch import Action, act, swf_call

    await client.require("UnpauseRun")
    await act(client, Action("Unpause", "Unpaused", swf_call(client, "UnpauseRun", reason)), **targets)


@click.command()
@target_options
@connected
async def rerun(client: "swflet.Client", **targets: Any) -> None:
    """Start runs again from the beginning, with the same id, input and settings.

    A filter takes only runs that did not complete, unless --status says otherwise.
    """
    from swflet.cli.commands.batch import Action, act
    from swflet.inspection import run_again

    async def again(execution: "Json") -> "Json":
        return {"newRunId": (await run_again(client, execution))["runId"]}

    action = Action("Rerun", "Reran", again, usual=UNFINISHED, possible=(*UNFINISHED, "completed", "closed"))
    await act(client, action, **targets)


COMMANDS = [signal, cancel, terminate, pause, unpause, rerun]

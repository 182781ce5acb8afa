"""The commands of `swflet workflow` that act on one run, or on all that pass a filter."""

from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.connection import combine_options, connected, domain_option, payloads_option
from swflet.cli.options.consent import yes_option
from swflet.cli.options.payload import payload_options
from swflet.cli.options.selection import filter_options, run_id_option

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

_UNFINISHED = ("failed", "timed-out", "terminated", "canceled")

_targets = combine_options(
    click.argument("workflow_id", required=False),
    run_id_option,
    filter_options,
    click.option("--all", "everything", is_flag=True, help="With no filter: every run that this applies to."),
    click.option("--dry-run", is_flag=True, help="List the runs, and do nothing."),
    yes_option,
    domain_option,
    payloads_option,
)


@click.command()
@click.option("--name", metavar="SIGNAL", required=True, help="The signal's name.")
@payload_options
@_targets
@connected
async def signal(client: "swflet.Client", *, name: str, payload: str | None, **targets: Any) -> None:
    """Send a signal to a run, or to the open runs that pass a filter."""
    from swflet.cli.commands.batch import Action, act, swf_call

    members = {} if payload is None else {"input": await client.payloads.pack(payload)}
    call = swf_call(client, "SignalWorkflowExecution", signalName=name, **members)
    await act(client, Action("Signal", "Signalled", call), **targets)


@click.command()
@_targets
@connected
async def cancel(client: "swflet.Client", **targets: Any) -> None:
    """Ask a run, or the open runs that pass a filter, to clean up and stop."""
    from swflet.cli.commands.batch import Action, act, swf_call

    call = swf_call(client, "RequestCancelWorkflowExecution")
    await act(client, Action("Cancel", "Asked to cancel", call), **targets)


@click.command()
@click.option("--reason", default="", help="For the history.")
@_targets
@connected
async def terminate(client: "swflet.Client", *, reason: str, **targets: Any) -> None:
    """End a run at once, or the open runs that pass a filter."""
    from swflet.cli.commands.batch import Action, act, swf_call

    call = swf_call(client, "TerminateWorkflowExecution", **({"reason": reason} if reason else {}))
    await act(client, Action("Terminate", "Terminated", call), **targets)


@click.command()
@click.option("--redo", metavar="NAME", multiple=True, help="Run this activity or child again even so. Repeatable.")
@_targets
@connected
async def resume(client: "swflet.Client", *, redo: tuple[str, ...], **targets: Any) -> None:
    """Go on from what succeeded, in runs that did not complete.

    Only for workflows that are written with swflet. For others, use rerun.
    """
    from swflet.cli.commands.batch import Action, act

    async def go_on(execution: "Json") -> "Json":
        try:
            handle = await client.handle(execution["workflowId"], execution["runId"]).resume(redo=redo)
        except swflet.BadPayload:
            raise
        except ValueError as error:
            raise CommandFailed(Exit.CONFLICT, str(error), "`swflet workflow rerun` starts a run like it.") from None
        return {"newRunId": handle.run_id}

    await act(client, Action("Resume", "Resumed", go_on, usual=_UNFINISHED, possible=_UNFINISHED), **targets)


@click.command()
@_targets
@connected
async def rerun(client: "swflet.Client", **targets: Any) -> None:
    """Start runs again from the beginning, with the same id, input and settings.

    A filter takes only runs that did not complete, unless --status says otherwise.
    """
    from swflet.cli.commands.batch import Action, act
    from swflet.inspection import run_again

    async def again(execution: "Json") -> "Json":
        return {"newRunId": (await run_again(client, execution))["runId"]}

    action = Action("Rerun", "Reran", again, usual=_UNFINISHED, possible=(*_UNFINISHED, "completed", "closed"))
    await act(client, action, **targets)


COMMANDS = [signal, cancel, terminate, resume, rerun]

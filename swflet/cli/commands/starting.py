"""`swflet workflow start` and `swflet workflow signal-with-start`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.commands.types import named_type, run_options, version_option
from swflet.cli.options.connection import Command, combine_options, connected, domain_option, payloads_option
from swflet.cli.options.consent import reason_option
from swflet.cli.options.payload import payload_options, read_payload
from swflet.cli.output import note, print_outcome

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

_MEMBERS = {
    "task_list": "taskList",
    "timeout": "executionStartToCloseTimeout",
    "decision_timeout": "taskStartToCloseTimeout",
    "child_policy": "childPolicy",
    "lambda_role": "lambdaRole",
    "priority": "taskPriority",
    "tags": "tagList",
}

_start_options = combine_options(
    version_option,
    payload_options,
    reason_option,
    click.option("--wait", is_flag=True, help="Wait for the end, and print the result."),
    click.option("--tag", "tags", metavar="TAG", multiple=True, help="Up to five."),
    run_options,
    domain_option,
    payloads_option,
)


def _if_completed_option(*choices: str) -> Callable[[Command], Command]:
    help = "If a run with this id has completed."
    return click.option("--if-completed", type=click.Choice(choices), default="allow", help=help)


@click.command()
@click.argument("name", metavar="TYPE")
@click.option("--id", "workflow_id", metavar="ID", help="[default: a random one]")
@click.option("--if-open", type=click.Choice(["refuse", "return"]), default="refuse", help="If one with this id is.")
@_if_completed_option("allow", "refuse", "return")
@_start_options
@connected
async def start(client: "swflet.Client", *, if_open: Any, if_completed: Any, **options: Any) -> None:
    """Start a run. Settings that you leave out are the type's defaults."""
    from swflet.flow.options import start_policies

    policies = start_policies({"if_open": if_open, "if_completed": if_completed})
    if policies and options["workflow_id"] is None:
        raise click.UsageError("--if-open and --if-completed go with --id.")
    await _start(client, policies, **options)


@click.command("signal-with-start")
@click.argument("name", metavar="TYPE")
@click.option("--id", "workflow_id", metavar="ID", required=True, help="The workflow id.")
@click.option("--name", "signal", metavar="SIGNAL", required=True, help="The signal's name.")
@click.option("--signal-input", metavar="JSON", help="The signal's input, given as --input is.")
@_if_completed_option("allow", "refuse")
@_start_options
@connected
async def signal_with_start(
    client: "swflet.Client", *, signal: str, signal_input: str | None, if_completed: Any, **options: Any
) -> None:
    """Signal the open run with this id. If there is none, start one that has the signal, in one step."""
    from swflet.flow.options import start_policies

    own = start_policies({"if_completed": if_completed}) | {"signalName": signal}
    if (text := read_payload(signal_input, None, click.get_current_context().params["raw"])) is not None:
        own["signalInput"] = await client.payloads.pack(text)
    await _start(client, own, **options)


async def _start(
    client: "swflet.Client",
    own_members: "Json",
    *,
    name: str,
    version: str | None,
    workflow_id: str | None,
    payload: str | None,
    reason: str,
    wait: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Starts a run and reports it. `own_members` are those that SWF's own start lacks."""
    import uuid

    from swflet.cli.views.runs import print_result
    from swflet.flow.client.starting import start_run
    from swflet.flow.options import checked_name, workflow_settings

    chosen: Any = {option: value for option, value in options.items() if value not in (None, ())}
    every_setting = workflow_settings(chosen, client.task_list)
    settings = {_MEMBERS[option]: every_setting[_MEMBERS[option]] for option in chosen}
    settings["workflowType"] = await named_type(client, "workflow", name, version)
    is_new_id = workflow_id is None
    workflow_id = str(uuid.uuid4()) if workflow_id is None else checked_name(workflow_id, "a workflow id")
    if own := own_members | ({"reason": reason} if reason else {}):
        # `start_run` would not tell whether the run is a new one.
        request = settings | own | ({} if payload is None else {"input": await client.payloads.pack(payload)})
        operation = "SignalWithStartRun" if "signalName" in own else "StartRun"
        reply = await client.call(
            operation, domain=client.domain, workflowId=workflow_id, requestId=uuid.uuid4().hex, **request
        )
    else:
        reply = {"runId": await start_run(client, workflow_id, settings, payload, is_new_id=is_new_id)}

    done = "Started" if reply.get("started", True) else "Started nothing, and found"
    if reply.get("signaled"):
        done = "Started and signalled" if reply["started"] else "Signalled"
    sentence = f"{done} {workflow_id} (run {reply['runId']})."
    if wait:
        note(sentence)
        await print_result(client, {"workflowId": workflow_id, "runId": reply["runId"]}, as_json)
    else:
        print_outcome(as_json, {"workflowId": workflow_id} | reply, sentence)

"""`swflet workflow resume` and `swflet workflow rewind`."""

from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.commands.workflow_actions import UNFINISHED, target_options
from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.connection import combine_options, connected
from swflet.cli.options.consent import reason_option

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

_LAST = "last"


def _name_or_event(text: str) -> str | int:
    return int(text) if text.isascii() and text.isdecimal() else text


def _steps_option(name: str, help: str) -> Any:
    return click.option(name, metavar="STEP", type=_name_or_event, multiple=True, help=help)


_plan_options = combine_options(
    _steps_option("--redo", "Run it again although it succeeded. A step is a name or an event's id. Repeatable."),
    _steps_option("--cleanup", "It came after the cut and undid another step. Forget it. Repeatable."),
    _steps_option("--keep", "It came after the cut and still stands. Give its result again. Repeatable."),
    click.option("--allow-new", metavar="NAME", multiple=True, help="Its calls with new inputs may run. Repeatable."),
    click.option(
        "--late-signals",
        type=click.Choice(["deliver", "drop"]),
        help="For signals that came after a timer which will start afresh.",
    ),
    click.option("--latest-run-id", metavar="ID", help="Go back to an earlier run than this. If it is open, it ends."),
    click.option("--detach", is_flag=True, help="Go on with a child whose parent no longer waits for it."),
    reason_option,
)


@click.command()
@_plan_options
@target_options
@connected
async def resume(client: "swflet.Client", **options: Any) -> None:
    """Go on from before the setback, in runs that did not complete.

    A step that succeeded does not run again unless you name it. --dry-run shows what would happen.
    """
    from swflet.cli.commands.batch import Action, act

    recovery = await _Recovery.checked(client, None, options)
    action = Action("Resume", "Resumed", recovery.apply, UNFINISHED, UNFINISHED, preview=recovery.preview)
    await act(client, action, **options)


@click.command()
@click.option("--to", metavar="EVENT", type=_name_or_event, required=True, help=f"An event's id, or `{_LAST}`.")
@_plan_options
@target_options
@connected
async def rewind(client: "swflet.Client", *, to: str | int, **options: Any) -> None:
    """Take a run back to before an event, even if it is open or has completed.

    Steps from there on run again, unless you --keep them. `--to last --redo NAME` goes back to that step, wherever it
    is, and so works with a filter too. A filter takes completed runs, unless --status says otherwise.
    """
    from swflet.cli.commands.batch import Action, act

    if isinstance(to, str) and to != _LAST:
        raise click.UsageError(f"--to takes an event's id or `{_LAST}`, not {to!r}. See `swflet workflow history`.")
    recovery = await _Recovery.checked(client, to, options)
    statuses = {"usual": ("completed",), "possible": (*UNFINISHED, "completed")}
    action = Action("Rewind", "Rewound", recovery.apply, preview=recovery.preview, is_rewind=True, **statuses)
    await act(client, action, **options)


class _Recovery:
    """Resumes runs, or rewinds them to the event `to`, with one set of `Handle.resume`'s options."""

    def __init__(self, client: "swflet.Client", to: str | int | None, plan: Any) -> None:
        self._client, self._to, self._plan = client, to, plan
        self._last_events: dict[str, int] = {}  # so that an open run is cut where its preview said

    @classmethod
    async def checked(cls, client: "swflet.Client", to: str | int | None, options: "Json") -> "_Recovery":
        """Takes its own options out of the command's, and refuses those that cannot work."""
        from swflet.flow.recovery.options import RewindOptions

        plan = {name: options.pop(name) for name in RewindOptions.__optional_keys__ & options.keys()}
        steps = [step for name in ("redo", "cleanup", "keep") for step in set(plan[name])]
        if twice := [step for step in steps if steps.count(step) > 1]:
            raise click.UsageError(f"{twice[0]!r} can be in only one of --redo, --cleanup and --keep.")
        names_one_run = plan["latest_run_id"] or any(isinstance(each, int) for each in (to, *steps))
        if names_one_run and options["workflow_id"] is None:
            raise click.UsageError("An event's id and --latest-run-id are about one run, so give a workflow id.")
        await client.require("RewindRun")
        return cls(client, to, plan)

    async def preview(self, execution: "Json") -> "Json":
        """Returns what would become of the run: `report` for people, and the rest for scripts."""
        from swflet.cli.views.previews import preview_json

        handle = self._client.handle(execution["workflowId"], execution["runId"])
        return preview_json(await handle.preview(await self._event(execution), **self._plan))

    async def apply(self, execution: "Json") -> "Json":
        from swflet.inspection.steering import with_command_options

        handle, to = self._client.handle(execution["workflowId"], execution["runId"]), await self._event(execution)
        try:
            new = await (handle.resume(**self._plan) if to is None else handle.rewind(to, **self._plan))
        except swflet.RewindRefused as refusal:
            raise CommandFailed(Exit.CONFLICT, with_command_options(str(refusal))) from None
        return {"newRunId": new.run_id}

    async def _event(self, execution: "Json") -> int | None:
        if not isinstance(self._to, str):
            return self._to
        if execution["runId"] not in self._last_events:
            self._last_events[execution["runId"]] = (await self._client.edge_event(execution, last=True)).id
        return self._last_events[execution["runId"]]

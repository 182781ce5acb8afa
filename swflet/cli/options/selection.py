"""Which runs a command is about: one by its id, or those that pass a filter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.connection import check_domain, combine_options
from swflet.cli.options.times import duration, moment

if TYPE_CHECKING:
    from swflet.inspection.search import Filter
    from swflet.swf.shapes import Json

STATUSES = ("open", "closed", "completed", "failed", "canceled", "terminated", "continued-as-new", "timed-out")
_LISTING_PAUSES = (0, 0.5)

run_id_option = click.option("--run-id", metavar="ID", help="[default: the open run, or else the latest]")
patience_option = click.option(
    "--patience", type=duration, metavar="DURATION", default="60s", help="A task or retry that waits longer is stuck."
)


class _Status(click.Choice[str]):
    """A --status, in any of its spellings."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Accepts SWF's own spelling too, such as TIMED_OUT, since that is what a table shows."""
        return str(choice).lower().replace("_", "-").replace("cancelled", "canceled")


@dataclass(frozen=True, kw_only=True)
class Selection:
    """The values of the filter options."""

    statuses: tuple[str, ...]
    since: float | None
    until: float | None
    type_name: str | None
    type_version: str | None
    tag: str | None
    with_id: str | None
    stuck: bool
    patience: float

    @property
    def is_everything(self) -> bool:
        """Whether no filter was given."""
        conditions = (self.since, self.until, self.type_name, self.type_version, self.tag, self.with_id)
        return not self.statuses and not self.stuck and all(condition is None for condition in conditions)

    def filter(self) -> "Filter":
        from swflet.inspection.search import Filter

        if self.stuck and set(self.statuses) - {"open"}:
            raise click.UsageError("Only an open run can be stuck. Leave out --status or --stuck.")
        return Filter(
            statuses=("OPEN",) if self.stuck else tuple(name.upper().replace("-", "_") for name in self.statuses),
            since=self.since or 0,
            until=self.until,
            type_name=self.type_name,
            type_version=self.type_version,
            tag=self.tag,
            workflow_id=self.with_id,
        )

    async def find(self, client: "swflet.Client", limit: int | None = None) -> list["Json"]:
        """Returns the matching runs, as SWF's execution infos. With --stuck, each has its `findings`."""
        from swflet.inspection import search

        found: list[Json] = []
        if self.stuck:
            found = await self._stuck(client, limit)
        else:
            async for batch in search.executions(client, self.filter(), limit):
                found += batch
        if not found:
            await check_domain(client)
        return found

    async def _stuck(self, client: "swflet.Client", limit: int | None) -> list["Json"]:
        from swflet.cli.views.runs import finding_json, progress
        from swflet.inspection import diagnosis, search

        found: list[Json] = []
        with progress("Examining open runs", None) as advance:
            async for batch in search.executions(client, self.filter()):
                async for info, findings in diagnosis.diagnose_each(client, batch, patience=self.patience):
                    advance()
                    if findings and findings[0].is_stuck:
                        found.append(info | {"findings": [finding_json(finding) for finding in findings]})
                    if len(found) == limit:
                        return found
        return found


async def described_run(client: "swflet.Client", workflow_id: str, run_id: str | None) -> "Json":
    """Returns SWF's description of a run: by default the open one, or else the latest."""
    run_id = run_id or (await named_run(client, workflow_id, None))["runId"]
    client.handle(workflow_id)  # which checks the id
    execution = {"workflowId": workflow_id, "runId": run_id}
    return await client.call("DescribeWorkflowExecution", domain=client.domain, execution=execution)


async def named_run(
    client: "swflet.Client", workflow_id: str, run_id: str | None, pauses: Sequence[float] = _LISTING_PAUSES
) -> "Json":
    """Returns the ids of a run that exists: by default the open one, or else the latest.

    Lists may lag, so it tries after each of `pauses`. A Handle's own pauses would take seconds to report a mistyped id.
    """
    import asyncio

    from swflet.inspection import search

    client.handle(workflow_id)  # which checks the id
    if run_id:
        await described_run(client, workflow_id, run_id)
        return {"workflowId": workflow_id, "runId": run_id}
    for pause in pauses:
        await asyncio.sleep(pause)
        async for found in search.executions(client, search.Filter(workflow_id=workflow_id), 1):
            if found:
                return dict(found[0]["execution"])
        await check_domain(client)
    raise CommandFailed(
        Exit.NOT_FOUND,
        f"There is no workflow {workflow_id!r} in the domain {client.domain!r}.",
        "See `swflet workflow list`. A run that has only just started can be named with --run-id.",
    )


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the filter options. The command gets their values as a `selection`."""

    @wraps(command)
    def run(**options: Any) -> None:
        selection = Selection(**{field.name: options.pop(field.name) for field in fields(Selection)})
        command(selection=selection, **options)

    return combine_options(
        click.option("--status", "statuses", type=_Status(STATUSES), multiple=True, help="Repeat it for any of them."),
        click.option("--since", metavar="TIME", callback=moment, help="Started since then: 2h, today, 2027-01-02."),
        click.option("--until", metavar="TIME", callback=moment, help="Started no later than then."),
        click.option("--type", "type_name", metavar="NAME", help="Of this workflow type."),
        click.option("--version", "type_version", metavar="VERSION", help="Of this version."),
        click.option("--tag", metavar="TAG", help="With this tag."),
        click.option("--id", "with_id", metavar="ID", help="With this workflow id."),
        click.option("--stuck", is_flag=True, help="Open, and unlikely to go on without help."),
        patience_option,
    )(run)

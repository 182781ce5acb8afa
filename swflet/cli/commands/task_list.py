"""`swflet task-list`."""

from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.options.connection import check_domain, combine_options, connected, domain_option
from swflet.cli.options.consent import confirm, reason_option, yes_option
from swflet.cli.output import clock_time, note, print_json, print_table, printable

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

_MAX_POLLERS_SHOWN = 3

_targets = combine_options(
    click.argument("names", metavar="[TASK_LIST]...", nargs=-1),
    click.option("--all", "everything", is_flag=True, help="Every list in use that this applies to."),
    click.option("--kind", type=click.Choice(["decision", "activity"]), help="[default: both]"),
    reason_option,
    click.option("--dry-run", is_flag=True, help="Name the lists, and do nothing."),
    yes_option,
    domain_option,
)


@click.group("task-list")
def task_list() -> None:
    """See the task lists in use, and pause them. Amazon SWF can do neither."""


@task_list.command("list")
@domain_option
@connected
async def list_all(client: "swflet.Client", *, as_json: bool) -> None:
    """Show each list in use: its backlog, who polls it, and whether it is paused."""
    if not (rows := await _lists_in_use(client)):
        await check_domain(client)
    if as_json:
        print_json(rows)
    elif rows:
        print_table(("TASK LIST", "KIND", "BACKLOG", "OLDEST", "LAST POLL", "POLLERS", "PAUSED"), map(_cells, rows))
    else:
        note("No task list is in use.")


@task_list.command()
@_targets
@connected
async def pause(client: "swflet.Client", **targets: Any) -> None:
    """Have lists hand out no tasks. Tasks in progress may finish, and timers and runs' own timeouts go on."""
    if await _set_pause(client, "Pause", **targets):
        note("Tasks in progress may finish. Timers and each run's own timeout go on.")


@task_list.command()
@_targets
@connected
async def unpause(client: "swflet.Client", **targets: Any) -> None:
    """Have lists hand out their tasks again."""
    await _set_pause(client, "Unpause", **targets)


async def _set_pause(
    client: "swflet.Client",
    verb: str,
    *,
    names: tuple[str, ...],
    everything: bool,
    kind: str | None,
    reason: str,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> bool:
    """Pauses or unpauses the lists, and returns whether there were any."""
    from swflet.flow.options import checked_name

    if bool(names) == everything:
        raise click.UsageError("Give either the names of task lists or --all.")
    await client.require(f"{verb}TaskList")
    if everything:
        rows = [row for row in await _lists_in_use(client) if kind in (None, row["taskKind"])]
        names = tuple(row["taskList"]["name"] for row in rows if ("pause" in row) == (verb == "Unpause"))
    names = tuple(checked_name(name, "a task list's name") for name in dict.fromkeys(names))
    if verb == "Pause" and not everything:
        await _note_unused(client, names)
    if dry_run or not names:
        await check_domain(client)
        if as_json:
            print_json([{"taskList": {"name": name}} for name in names])
        note(f"This would {verb.lower()} {', '.join(names)}." if names else "No task list matches.")
        return False
    if everything:
        confirm(f"{verb} {', '.join(names)} in the domain {client.domain!r} at {client.endpoint}?", yes)
    members = ({"taskKind": kind} if kind else {}) | ({"reason": reason} if reason else {})
    reports: list[Json] = []
    try:
        for name in names:
            reply = await client.call(f"{verb}TaskList", domain=client.domain, taskList={"name": name}, **members)
            reports.append({"taskList": {"name": name}, "changed": reply["changed"]})
            if not as_json:
                unchanged = f"{name} was {'already' if verb == 'Pause' else 'not'} paused."
                click.echo(printable(f"{verb}d {name}." if reply["changed"] else unchanged))
    finally:  # after an error too, it matters how far this got
        if as_json:
            print_json(reports)
    return True


async def _note_unused(client: "swflet.Client", names: tuple[str, ...]) -> None:
    """Points out names that may be mistyped. Any name can be paused, so the server would not."""
    from swflet.inspection.pauses import visible_lists

    for name in names:
        if await visible_lists(client, taskList={"name": name}) == []:
            note(f"The list {name!r} is not in use. Check its name with `swflet task-list list`.")


async def _lists_in_use(client: "swflet.Client") -> list["Json"]:
    return await client.rows("ListTaskLists", "taskLists", domain=client.domain)


def _cells(row: "Json") -> tuple[str, ...]:
    from swflet.cli.views.runs import who_and_why
    from swflet.inspection.diagnosis import format_duration

    pollers = row["pollers"]
    names = [poller.get("identity") or poller.get("caller") or "unnamed" for poller in pollers[:_MAX_POLLERS_SHOWN]]
    return (
        row["taskList"]["name"],
        row["taskKind"],
        f"{row['backlog']}{'+' if row.get('truncated') else ''}",
        format_duration(row["oldestTaskAge"]) if "oldestTaskAge" in row else "-",
        clock_time(pollers[0]["lastPollTimestamp"]) if pollers else "-",
        (", ".join(names) or "-") + (f" and {len(pollers) - len(names)} more" if len(pollers) > len(names) else ""),
        f"since {who_and_why(row['pause'])}" if "pause" in row else "no",
    )

"""`swflet tasks`."""

import click

import swflet
from swflet.cli.options.connection import check_domain, connected, domain_option
from swflet.cli.output import note, print_json, print_table


@click.command()
@click.argument("names", metavar="[TASK_LIST]...", nargs=-1)
@click.option("--sample", default=100, type=click.IntRange(1, 1_000), help="How many types and open runs to read.")
@domain_option
@connected
async def tasks(client: "swflet.Client", *, names: tuple[str, ...], sample: int, as_json: bool) -> None:
    """Show task lists, and how many tasks wait on each.

    SWF cannot list them. Unless you name some, these are the types' defaults and those of a sample of open runs.
    On a swflet, `swflet task-list list` shows them all.
    """
    from dataclasses import asdict

    from swflet.inspection import task_lists

    found = await task_lists(client, sample=0 if names else sample, also=names)
    if not any(task_list.backlog for task_list in found):
        await check_domain(client)
    if as_json:
        print_json([asdict(task_list) for task_list in found])
    elif found:
        rows = (
            (each.name, each.kind, f"{each.backlog}{'+' * each.truncated}{' (paused)' * each.paused}") for each in found
        )
        print_table(("TASK LIST", "KIND", "BACKLOG"), rows)
    else:
        note("No type or open run names a task list.")

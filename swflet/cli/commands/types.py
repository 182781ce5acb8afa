"""`swflet type`."""

from typing import TYPE_CHECKING, Any

import click

import swflet
from swflet.cli.exits import CommandFailed, Exit
from swflet.cli.options.connection import check_domain, combine_options, connected, domain_option
from swflet.cli.options.consent import confirm, yes_option
from swflet.cli.options.times import duration
from swflet.cli.output import clock_time, note, print_fields, print_json, print_outcome, print_table

if TYPE_CHECKING:
    from swflet.swf.shapes import Json

_KINDS = ("workflow", "activity")
_ONLY_FOR = {
    "workflow": {"decision_timeout", "child_policy", "lambda_role"},
    "activity": {"queue_timeout", "heartbeat_timeout"},
}

version_option = click.option("--version", metavar="VERSION", help="[default: the only one there is]")
run_options = combine_options(
    click.option("--task-list", metavar="NAME"),
    click.option("--timeout", type=duration, metavar="DURATION", help="From start to close, such as 15m."),
    click.option("--decision-timeout", type=duration, metavar="DURATION", help="Of one decision task."),
    click.option("--child-policy", type=click.Choice(["TERMINATE", "REQUEST_CANCEL", "ABANDON"], case_sensitive=False)),
    click.option("--lambda-role", metavar="ARN"),
    click.option("--priority", type=int, help="Higher goes first."),
)
_one_type = combine_options(click.argument("kind", type=click.Choice(_KINDS)), click.argument("name"), domain_option)


@click.group("type")
def type_group() -> None:
    """List, describe, register and deprecate workflow and activity types."""


async def named_type(client: "swflet.Client", kind: str, name: str, version: str | None, *statuses: str) -> "Json":
    """Returns a type's name and version.

    Without a version it takes the only one of the first status that has any, since versions have no order to choose by.
    """
    if version is not None:
        return {"name": name, "version": version}

    for status in statuses or ("REGISTERED", "DEPRECATED"):
        versions = [info[f"{kind}Type"]["version"] for info in await _listed(client, kind, status, name=name)]
        if len(versions) == 1:
            return {"name": name, "version": versions[0]}
        if versions:
            raise CommandFailed(
                Exit.USAGE, f"{name!r} has the versions {', '.join(versions)}.", "Choose one with --version."
            )
    await check_domain(client)
    raise CommandFailed(
        Exit.NOT_FOUND,
        f"There is no {kind} type {name!r} in the domain {client.domain!r}.",
        "See `swflet type list`. A worker registers its types when it starts, and so does `swflet type register`.",
    )


@type_group.command("list")
@click.argument("kind", type=click.Choice(_KINDS), required=False)
@click.option("--deprecated", is_flag=True, help="List the deprecated ones instead.")
@domain_option
@connected
async def list_types(client: "swflet.Client", *, kind: str | None, deprecated: bool, as_json: bool) -> None:
    """List the types."""

    status = "DEPRECATED" if deprecated else "REGISTERED"
    found = [(each, info) for each in ([kind] if kind else _KINDS) for info in await _listed(client, each, status)]
    if not found:
        await check_domain(client)
    if as_json:
        print_json([info for _, info in found])
    elif found:
        rows = (
            (each, (named := info[f"{each}Type"])["name"], named["version"], status, info.get("description", ""))
            for each, info in found
        )
        print_table(("KIND", "NAME", "VERSION", "STATUS", "DESCRIPTION"), rows)
    else:
        note(f"No type is {status.lower()}.")


@type_group.command()
@_one_type
@version_option
@connected
async def describe(client: "swflet.Client", *, kind: str, name: str, version: str | None, as_json: bool) -> None:
    """Show a type's defaults."""
    named = await named_type(client, kind, name, version)
    description = await client.call(f"Describe{kind.title()}Type", domain=client.domain, **{f"{kind}Type": named})
    if as_json:
        print_json(description)
        return
    info = description["typeInfo"]
    fields = {
        "Name": name,
        "Version": named["version"],
        "Status": info["status"],
        "Description": info.get("description"),
        "Registered": clock_time(info["creationDate"]),
        "Deprecated": clock_time(info.get("deprecationDate")),
    }
    defaults = description["configuration"].items()
    print_fields(fields | {member: value["name"] if isinstance(value, dict) else value for member, value in defaults})


@type_group.command()
@_one_type
@click.option("--version", metavar="VERSION", default="1")
@click.option("--description", default="")
@run_options
@click.option("--queue-timeout", type=duration, metavar="DURATION", help="Until a worker takes an activity.")
@click.option("--heartbeat-timeout", type=duration, metavar="DURATION", help="Between an activity's heartbeats.")
@connected
async def register(
    client: "swflet.Client", *, kind: str, name: str, version: str, description: str, as_json: bool, **defaults: Any
) -> None:
    """Create a type. Defaults that you leave out are those of @swflet.workflow and @swflet.activity."""
    chosen: Any = {option: value for option, value in defaults.items() if value is not None}
    other = "activity" if kind == "workflow" else "workflow"
    if misplaced := _ONLY_FOR[other] & chosen.keys():
        raise click.UsageError(f"--{min(misplaced).replace('_', '-')} is only for {other} types.")

    async def unwritten() -> None: ...

    define = swflet.workflow if kind == "workflow" else swflet.activity
    request = define(name=name, version=version, **chosen)(unwritten).registration(client.task_list)
    request |= {"description": description} if description else {}
    await client.call(f"Register{kind.title()}Type", domain=client.domain, **request)
    _report(kind, {"name": name, "version": version}, "REGISTERED", as_json)


@type_group.command()
@_one_type
@version_option
@yes_option
@connected
async def deprecate(
    client: "swflet.Client", *, kind: str, name: str, version: str | None, yes: bool, as_json: bool
) -> None:
    """Let no more of a type start. Those that have started go on."""
    named = await named_type(client, kind, name, version)
    confirm(f"Deprecate version {named['version']!r} of the {kind} {name!r}?", yes)
    await client.call(f"Deprecate{kind.title()}Type", domain=client.domain, **{f"{kind}Type": named})
    _report(kind, named, "DEPRECATED", as_json)


@type_group.command()
@_one_type
@version_option
@connected
async def undeprecate(client: "swflet.Client", *, kind: str, name: str, version: str | None, as_json: bool) -> None:
    """Bring a deprecated type back."""
    named = await named_type(client, kind, name, version, "DEPRECATED", "REGISTERED")
    await client.call(f"Undeprecate{kind.title()}Type", domain=client.domain, **{f"{kind}Type": named})
    _report(kind, named, "REGISTERED", as_json)


async def _listed(client: "swflet.Client", kind: str, status: str, **members: str) -> list["Json"]:
    operation = f"List{kind.title()}Types"
    return await client.rows(operation, "typeInfos", domain=client.domain, registrationStatus=status, **members)


def _report(kind: str, named: "Json", status: str, as_json: bool) -> None:
    sentence = f"Version {named['version']!r} of the {kind} {named['name']!r} is {status.lower()}."
    print_outcome(as_json, {f"{kind}Type": named, "status": status}, sentence)

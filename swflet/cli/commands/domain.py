"""`swflet domain`."""

import click

import swflet
from swflet.cli.options.connection import connected
from swflet.cli.options.consent import confirm, yes_option
from swflet.cli.output import note, print_fields, print_json, print_outcome, print_table

_name = click.argument("domain", metavar="NAME")


@click.group()
def domain() -> None:
    """List, describe, register and deprecate domains."""


@domain.command("list")
@click.option("--deprecated", is_flag=True, help="List the deprecated ones instead.")
@connected
async def list_domains(client: "swflet.Client", *, deprecated: bool, as_json: bool) -> None:
    """List the domains."""
    status = "DEPRECATED" if deprecated else "REGISTERED"
    infos = await client.rows("ListDomains", "domainInfos", registrationStatus=status)
    if as_json:
        print_json(infos)
    elif infos:
        print_table(("NAME", "STATUS", "DESCRIPTION"), ((i["name"], status, i.get("description", "")) for i in infos))
    else:
        note(f"No domain is {status.lower()}." + ("" if deprecated else " Create one with `swflet domain register`."))


@domain.command()
@_name
@connected
async def describe(client: "swflet.Client", *, as_json: bool) -> None:
    """Show a domain's settings."""
    description = await client.call("DescribeDomain", name=client.domain)
    if as_json:
        print_json(description)
        return
    info, days = description["domainInfo"], description["configuration"]["workflowExecutionRetentionPeriodInDays"]
    fields = {"Name": info["name"], "Status": info["status"], "Description": info.get("description")}
    print_fields(fields | {"Retention": "none" if days == "NONE" else f"{days} days", "ARN": info.get("arn")})


@domain.command()
@_name
@click.option("--retention-days", default=30, type=click.IntRange(0), help="How long closed runs are kept.")
@click.option("--description", default="")
@connected
async def register(client: "swflet.Client", *, retention_days: int, description: str, as_json: bool) -> None:
    """Create a domain."""
    await client.call(
        "RegisterDomain",
        name=client.domain,
        workflowExecutionRetentionPeriodInDays=str(retention_days),
        **({"description": description} if description else {}),
    )
    _report(client, "REGISTERED", as_json)


@domain.command()
@_name
@yes_option
@connected
async def deprecate(client: "swflet.Client", *, yes: bool, as_json: bool) -> None:
    """Let no more runs start in a domain. Open ones go on."""
    confirm(f"Deprecate the domain {client.domain!r} and all its types?", yes)
    await client.call("DeprecateDomain", name=client.domain)
    _report(client, "DEPRECATED", as_json)


@domain.command()
@_name
@connected
async def undeprecate(client: "swflet.Client", *, as_json: bool) -> None:
    """Bring a deprecated domain back."""
    await client.call("UndeprecateDomain", name=client.domain)
    _report(client, "REGISTERED", as_json)


def _report(client: "swflet.Client", status: str, as_json: bool) -> None:
    sentence = f"The domain {client.domain!r} is {status.lower()}."
    print_outcome(as_json, {"name": client.domain, "status": status}, sentence)

"""`swflet credentials`, `swflet configure` and `swflet policy`."""

import json

import click

from swflet.access.errors import AccessError
from swflet.access.policies import ROLES, InvalidPolicyRequest, policy_for

_endpoint = click.option("--endpoint", metavar="URL", required=True, help="The deployment's address.")
_source = click.option(
    "--profile",
    "source",
    metavar="SOURCE",
    help="The profile that has your AWS credentials.  [default: wherever an SDK would find them]",
)


@click.command()
@_endpoint
@_source
@click.option("--refresh", is_flag=True, help="Discard the endpoint's cached keys, as after restarting an emulator.")
def credentials(*, endpoint: str, source: str | None, refresh: bool) -> None:
    """Print one-hour keys, as a credential_process."""
    from swflet.access.credential_process import process_output

    try:
        click.echo(json.dumps(process_output(endpoint, source, refresh=refresh)))
    except AccessError as error:
        raise click.ClickException(str(error)) from None


@click.command()
@_endpoint
@click.option("--name", default="swflet", help="The profile to write.")
@_source
def configure(*, endpoint: str, name: str, source: str | None) -> None:
    """Write an AWS profile for a deployment."""
    from swflet.access.profiles import configure_profile

    try:
        path = configure_profile(endpoint, name, source)
    except AccessError as error:
        raise click.ClickException(str(error)) from None
    click.echo(
        f"Profile {name} is in {path}. Try it:\n\n"
        f"  aws --profile {name} swf list-domains --registration-status REGISTERED"
    )


@click.command()
@click.option("--role", type=click.Choice(list(ROLES)), required=True, help="The job to allow.")
@click.option("--domain", metavar="NAME", required=True, help="The domain to allow it in.")
@click.option(
    "--task-list",
    "task_lists",
    metavar="NAME",
    multiple=True,
    help="Limit a decider's or worker's polls, or a starter's starts, to this task list. Repeatable.",
)
@click.option(
    "--lambda-role",
    "lambda_roles",
    metavar="ARN",
    multiple=True,
    help="Let a decider, starter or admin pass this role to Lambda tasks. Repeatable.",
)
@click.option("--account", metavar="ID", default="*", help="The domain's account.")
@click.option("--region", metavar="NAME", default="*", help="The domain's region.")
def policy(
    *, role: str, domain: str, task_lists: tuple[str, ...], lambda_roles: tuple[str, ...], account: str, region: str
) -> None:
    """Print a least-privilege IAM policy."""
    try:
        document = policy_for(
            role, domain, task_lists=task_lists, lambda_roles=lambda_roles, account=account, region=region
        )
    except InvalidPolicyRequest as error:
        raise click.UsageError(str(error)) from None
    click.echo(json.dumps(document, indent=2))

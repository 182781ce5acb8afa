"""The options that say where to connect, and commands that run with an open client."""

import os
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from swflet.cli.exits import Exit, Stop, quietly

if TYPE_CHECKING:
    from boto3 import Session

    from swflet.flow.client.client import Client

Command = TypeVar("Command", bound=Callable[..., Any])

_PROBE_SECONDS = 10


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


connection_options = together(
    click.option(
        "--endpoint",
        "--endpoint-url",
        "endpoint",
        metavar="URL",
        help="[default: AWS_ENDPOINT_URL_SWF, the profile's, or Amazon SWF]",
    ),
    click.option("--profile", metavar="NAME", help="The AWS profile."),
    click.option("--region", metavar="NAME", help="The AWS region."),
)
domain_option = click.option("--domain", metavar="NAME", default="default", help="The SWF domain.")
payloads_option = click.option(
    "--payloads", metavar="s3://BUCKET/PREFIX", help="Where large values go.  [default: SWFLET_PAYLOADS]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def chosen_session(profile: str | None, region: str | None) -> "Session | None":
    import boto3

    region = region or os.environ.get("AWS_REGION")  # the AWS CLI puts it first, and boto3 does not read it
    return boto3.Session(profile_name=profile, region_name=region) if profile or region else None


def connected(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Adds the connection's options and --json. The command gets a client in place of them, `domain` and `payloads`."""

    @wraps(command)
    def run(*, endpoint: str | None, profile: str | None, region: str | None, **options: Any) -> None:
        with quietly():
            import asyncio

            from swflet.cli.advice import advising, advising_on_setup
            from swflet.flow.client.client import Client

            async def main() -> None:
                domain, payloads = options.pop("domain", "default"), options.pop("payloads", None)
                client = Client(domain, endpoint=endpoint, session=chosen_session(profile, region), payloads=payloads)
                async with client, advising(client):
                    await _probe(client)
                    await command(client, **options)

            with advising_on_setup():
                asyncio.run(main())

    return together(json_option, connection_options)(run)


async def _probe(client: "Client") -> None:
    """A client sits out an outage for a while. Someone who has mistyped an address should hear of it at once."""
    import asyncio

    from yarl import URL

    url = URL(client.transport.caller.proxy or client.endpoint)
    if not url.host:  # a proxy without a scheme, which the transport reports
        return
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(url.host, url.port), _PROBE_SECONDS)
    except OSError as error:
        advice = "Start the emulator with `swflet serve`, or check --endpoint, --region and AWS_ENDPOINT_URL_SWF."
        raise Stop(Exit.UNREACHABLE, f"{url.origin()} cannot be reached: {str(error) or 'no answer'}", advice) from None
    writer.close()

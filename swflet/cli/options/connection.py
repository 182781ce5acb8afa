"""The options that say where to connect, and commands that run with an open client."""

import os
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

import swflet
from swflet.cli.exits import CommandFailed, Exit, exiting_quietly

if TYPE_CHECKING:
    from boto3 import Session


Command = TypeVar("Command", bound=Callable[..., Any])

_PROBE_SECONDS = 10


def combine_options(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Returns one decorator that adds all these click options, in this order."""

    def add(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return add


connection_options = combine_options(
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
    """Returns a session for the chosen profile and region, or None if neither was chosen."""
    import boto3

    region = region or os.environ.get("AWS_REGION")  # the AWS CLI puts it first, and boto3 does not read it
    return boto3.Session(profile_name=profile, region_name=region) if profile or region else None


def connected(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Turns an async function that takes a client into a click callback.

    It adds the connection's options and --json. The function gets an open client in place of the connection's options,
    `domain` and `payloads`.
    """

    @wraps(command)
    def run(*, endpoint: str | None, profile: str | None, region: str | None, **options: Any) -> None:
        with exiting_quietly():
            import asyncio

            from swflet.cli.advice import explain_swf_error, explaining_setup_errors
            from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError

            async def main() -> None:
                domain, payloads = options.pop("domain", "default"), options.pop("payloads", None)
                client = swflet.Client(
                    domain, endpoint=endpoint, session=chosen_session(profile, region), payloads=payloads
                )
                async with client:
                    await _probe(client)
                    try:
                        await command(client, **options)
                    except SwfError as error:
                        if error.code == UNKNOWN_RESOURCE:
                            await check_domain(client)
                        raise explain_swf_error(error, client.endpoint) from None

            with explaining_setup_errors():
                asyncio.run(main())

    return combine_options(json_option, connection_options)(run)


async def check_domain(client: "swflet.Client") -> None:
    """Fails the command if its domain does not exist.

    A mistyped domain lists as empty, which must not pass for an answer.
    """
    from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError

    try:
        await client.call("DescribeDomain", name=client.domain)
    except SwfError as error:
        if error.code == UNKNOWN_RESOURCE:  # a caller who may not ask is left with the first answer
            raise CommandFailed(
                Exit.NOT_FOUND,
                f"There is no domain {client.domain!r} at {client.endpoint} in {client.transport.caller.region}.",
                "See `swflet domain list` and choose one with --domain, or create it with `swflet domain register`.",
            ) from None


async def _probe(client: "swflet.Client") -> None:
    """Fails the command if nothing listens at the endpoint.

    A client sits out an outage for a while. Someone who has mistyped an address should hear of it at once.
    """
    import asyncio

    from yarl import URL

    url = URL(client.transport.caller.proxy or client.endpoint)
    if not url.host:  # a proxy without a scheme, which the transport reports
        return
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(url.host, url.port), _PROBE_SECONDS)
    except OSError as error:
        advice = "Start the emulator with `swflet serve`, or check --endpoint, --region and AWS_ENDPOINT_URL_SWF."
        raise CommandFailed(
            Exit.UNREACHABLE, f"{url.origin()} cannot be reached: {str(error) or 'no answer'}", advice
        ) from None
    writer.close()

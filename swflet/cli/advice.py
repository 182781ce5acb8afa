"""Turns errors into an exit status, and into words on what to do next."""

from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from botocore.exceptions import BotoCoreError, ClientError, ProfileNotFound

from swflet.access.errors import AccessError
from swflet.cli.exits import Exit, Stop
from swflet.flow.client.client import Client
from swflet.flow.failures import BadPayload
from swflet.swf.faults import (
    ALREADY_STARTED,
    DENIED,
    OUTCOME_UNKNOWN,
    THROTTLED,
    UNKNOWN_RESOURCE,
    UNREACHABLE,
    SwfError,
)

_SIGN_IN = (Exit.DENIED, "Sign in again, or choose other credentials with --profile.")
_ASK_FOR_ACCESS = (Exit.DENIED, "Choose other credentials with --profile. `swflet policy` prints what a role needs.")
_ADVICE = {
    UNKNOWN_RESOURCE: (
        Exit.NOT_FOUND,
        "See `swflet workflow list` or `swflet type list`. A closed run cannot be signalled or ended.",
    ),
    UNREACHABLE: (Exit.UNREACHABLE, "Check --endpoint, --region and AWS_ENDPOINT_URL_SWF."),
    OUTCOME_UNKNOWN: (Exit.UNREACHABLE, "The call may have taken effect. Look before you repeat it."),
    THROTTLED: (Exit.FAILED, "Try again later, or narrow the filter."),
    **dict.fromkeys(DENIED, _ASK_FOR_ACCESS),
    "ExpiredTokenException": _SIGN_IN,
    "InvalidSignatureException": _SIGN_IN,
    "UnrecognizedClientException": _SIGN_IN,
    "DefaultUndefinedFault": (Exit.USAGE, "The type has no default for that, so give it as an option: see --help."),
    "ValidationException": (Exit.USAGE, ""),
    "DomainAlreadyExistsFault": (Exit.CONFLICT, "See it with `swflet domain describe`."),
    "TypeAlreadyExistsFault": (Exit.CONFLICT, "A type cannot be changed. Register another --version."),
    "DomainDeprecatedFault": (Exit.CONFLICT, "`swflet domain undeprecate` brings it back."),
    "TypeDeprecatedFault": (Exit.CONFLICT, "`swflet type undeprecate` brings it back."),
    ALREADY_STARTED: (Exit.CONFLICT, "Choose another id, or end that run first."),
}


@contextmanager
def advising_on_setup() -> Iterator[None]:
    try:
        yield
    except ProfileNotFound as error:
        raise Stop(Exit.DENIED, str(error), "`swflet configure` writes a profile for a deployment.") from None
    except AccessError as error:
        advice = "For the emulator, which needs no credentials, add --endpoint http://127.0.0.1:4566."
        raise Stop(Exit.DENIED, str(error), advice) from None
    except (BadPayload, BotoCoreError, ClientError) as error:  # the last two come from S3, for a large payload
        raise Stop(Exit.FAILED, str(error), "Large values are kept where --payloads says.") from None
    except ValueError as error:  # how the client refuses a name or a setting
        raise Stop(Exit.USAGE, str(error)) from None


@asynccontextmanager
async def advising(client: Client) -> AsyncIterator[None]:
    try:
        yield
    except SwfError as error:
        if error.code == UNKNOWN_RESOURCE:
            await check_domain(client)
        other = f"Is {client.endpoint} an SWF endpoint?" if error.code.startswith("HTTP") else ""
        status, advice = _ADVICE.get(error.code, (Exit.FAILED, other))
        raise Stop(status, str(error), advice) from None


async def check_domain(client: Client) -> None:
    """A mistyped domain lists as empty, which must not pass for an answer."""
    try:
        await client.call("DescribeDomain", name=client.domain)
    except SwfError as error:
        if error.code == UNKNOWN_RESOURCE:  # a caller who may not ask is left with the first answer
            raise Stop(
                Exit.NOT_FOUND,
                f"There is no domain {client.domain!r} at {client.endpoint} in {client.transport.caller.region}.",
                "See `swflet domain list` and choose one with --domain, or create it with `swflet domain register`.",
            ) from None

"""Turns errors into an exit status, and into words on what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError, ProfileNotFound

from swflet.access.errors import AccessError
from swflet.cli.exits import CommandFailed, Exit
from swflet.flow.failures import BadPayload
from swflet.swf.faults import (
    ALREADY_STARTED,
    DENIED,
    OUTCOME_UNKNOWN,
    THROTTLED,
    UNKNOWN_OPERATION,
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
    "WorkflowExecutionAlreadyCompletedFault": (Exit.CONFLICT, "`swflet workflow wait` prints its result."),
}


@contextmanager
def explaining_setup_errors() -> Iterator[None]:
    """Reports errors of credentials, settings and payloads in the block as `CommandFailed`, with advice."""
    try:
        yield
    except ProfileNotFound as error:
        raise CommandFailed(Exit.DENIED, str(error), "`swflet configure` writes a profile for a deployment.") from None
    except AccessError as error:
        advice = "For the emulator, which needs no credentials, add --endpoint http://127.0.0.1:4566."
        raise CommandFailed(Exit.DENIED, str(error), advice) from None
    except (BadPayload, BotoCoreError, ClientError) as error:  # the last two come from S3, for a large payload
        raise CommandFailed(Exit.FAILED, str(error), "Large values are kept where --payloads says.") from None
    except ValueError as error:  # how the client refuses a name or a setting
        raise CommandFailed(Exit.USAGE, str(error)) from None


def explain_swf_error(error: SwfError, endpoint: str) -> CommandFailed:
    """Returns the failure to report for a fault, with its exit status and advice."""
    if error.code == UNKNOWN_OPERATION:
        return CommandFailed(Exit.UNSUPPORTED, error.message)
    if error.maybe_applied and error.code == UNREACHABLE:
        return CommandFailed(Exit.UNREACHABLE, str(error), _ADVICE[OUTCOME_UNKNOWN][1])
    other = f"Is {endpoint} an SWF endpoint?" if error.code.startswith("HTTP") else ""
    status, advice = _ADVICE.get(error.code, (Exit.FAILED, other))
    return CommandFailed(status, str(error), advice)

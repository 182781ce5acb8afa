"""Logs refused calls. A fault's message may quote a payload, so only its type is logged."""

import logging
from dataclasses import asdict, dataclass

from chalicelib.protocol import faults

logger = logging.getLogger(__name__)

_OF_ACCESS = (
    faults.AccessDeniedException,
    faults.OperationNotPermittedFault,
    faults.MissingAuthenticationTokenException,
    faults.IncompleteSignatureException,
    faults.InvalidSignatureException,
    faults.UnrecognizedClientException,
)


@dataclass
class Attempt:
    """As much as is known of a call when it is refused."""

    request_id: str
    source_ip: str
    operation: str | None = None
    caller: str | None = None
    domain: str | None = None


def log_refusal(attempt: Attempt, fault: faults.Fault) -> None:
    """Logs a refusal of access as a warning, and any other as information. Throttling is routine, and is left out."""
    level = logging.WARNING if isinstance(fault, _OF_ACCESS) else logging.INFO
    if logger.isEnabledFor(level) and not isinstance(fault, faults.ThrottlingException):
        name = fault.body["__type"].partition("#")[2]
        who = attempt.caller or attempt.source_ip
        extra = asdict(attempt) | {"fault": name}
        logger.log(level, "refused %s from %s: %s", attempt.operation or "a call", who, name, extra=extra)

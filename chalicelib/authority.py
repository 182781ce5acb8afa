"""What access control needs from its host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

# IAM condition keys and their values. A tuple is a key with many values.
Context = tuple[tuple[str, str | tuple[str, ...]], ...]


class Identity(NamedTuple):
    """What sts:GetCallerIdentity says."""

    account: str
    arn: str
    user_id: str


class Principal(NamedTuple):
    """An IAM user or role. The ARN includes its path."""

    arn: str
    unique_id: str
    tags: tuple[tuple[str, str], ...]


class Iam(Protocol):
    """Answers questions about identities and policies. Each method raises ServiceUnavailable when it cannot tell."""

    def identify(self, headers: Mapping[str, str], body: bytes) -> Identity:
        """Sends this signed request to STS, and returns who signed it."""

    def principal(self, kind: str, name: str) -> Principal | None:
        """Returns the "user" or "role" of this name, if there is one."""

    def decision(self, principal_arn: str, action: str, resource: str, context: Context) -> str:
        """Returns IAM's verdict on an action: allowed, explicitDeny or implicitDeny."""


class Keyring(Protocol):
    """Holds the secrets that sign callers' keys."""

    def secrets(self, *, refresh: bool = False) -> Sequence[bytes]:
        """Returns the secret that signs keys now, then any whose keys may still be in use."""


@dataclass(frozen=True, kw_only=True)
class Authority:
    """Everything that a host hands in to turn access control on."""

    iam: Iam
    keyring: Keyring
    listed: tuple[str, ...]  # the ARNs of the users and roles that may obtain keys; `*` is a wildcard
    audience: str | None  # this deployment's host name; None where the front door has vetted the Host header
    wall_time: Callable[[], float]  # clients sign with real time, whatever the workflows' clock says

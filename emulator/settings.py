"""The emulator's settings, and the error that says why it cannot start with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from chalicelib.platform import Quotas

ACCOUNT = "123456789012"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of `swflet serve`, whose --help describes each one."""

    host: str
    port: int
    allowed_hosts: tuple[str, ...]
    poll_seconds: float
    functions: Mapping[str, str]  # from a name to its "module:handler"
    quotas: Quotas
    region: str
    enforce_iam: bool
    chaos_seed: int | None
    data: Path | None  # None with --in-memory


class CannotServe(Exception):
    """The server cannot start. The message tells the user what to change."""

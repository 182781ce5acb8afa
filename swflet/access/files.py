"""Where AWS tools keep their settings, and how to replace a file that others may be reading."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def aws_config_file() -> Path:
    """Returns the path of the AWS config file."""
    return _located("AWS_CONFIG_FILE", "~/.aws/config")


def aws_credentials_file() -> Path:
    """Returns the path of the AWS credentials file."""
    return _located("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials")


def write_atomically(path: Path, content: bytes, *, like: Path | None = None) -> None:
    """Replaces a file in one step. It is private, unless it takes its permissions and owner from the file `like`."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if like:
            with suppress(PermissionError):  # not everyone may
                os.chown(draft, like.stat().st_uid, like.stat().st_gid)
            shutil.copymode(like, draft)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _located(variable: str, default: str) -> Path:
    # Unlike Path.expanduser, this does not fail in a container whose user has no home.
    return Path(os.path.expanduser(os.path.expandvars(os.environ.get(variable) or default)))  # noqa: PTH111

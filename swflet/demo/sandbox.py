"""A temporary emulator, and an environment in which boto3 reaches nothing else."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from swflet.emulator_process import running_emulator


@contextmanager
def sandbox(*options: str) -> Iterator[str]:
    """Runs a temporary emulator, and yields its endpoint. The options are those of `swflet serve`."""
    with dummy_aws_settings(), _unwinding_on_sigterm(), running_emulator("--in-memory", *options) as endpoint:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        yield endpoint


@contextmanager
def dummy_aws_settings() -> Iterator[None]:
    """Hides the user's profiles, endpoints and proxies from our clients, and from the emulator, which inherits them."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith(("AWS_", "SWFLET_")) or name.lower().endswith("_proxy"))
    }
    with patch.dict(
        os.environ,
        kept,
        clear=True,
        AWS_ACCESS_KEY_ID="demo",
        AWS_SECRET_ACCESS_KEY="demo",
        AWS_DEFAULT_REGION="us-east-1",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        no_proxy="*",  # macOS has proxy settings outside the environment too
    ):
        yield


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Makes SIGTERM raise KeyboardInterrupt inside the block.

    By default SIGTERM skips every `finally`, which would orphan the emulator.
    """
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)

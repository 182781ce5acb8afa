"""The pytest plugin. Every pytest run in the environment loads it, so fixtures import what they need."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from swflet.testing.blocking import Workflows

_DUMMY_SETTINGS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("swflet_options", "More options for `swflet serve`, such as --function.", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "swflet(*options, **settings): options for this test's `swflet serve`, and settings for its `workflows`: "
        "time_skipping, patience, timeout, payloads, replay.",
    )


@pytest.fixture(scope="session")
def _swflet_emulators(pytestconfig: pytest.Config) -> Iterator[Callable[[tuple[str, ...]], str]]:
    """Gives the endpoint for a set of options. Each xdist worker has a session, and so emulators, of its own."""
    from functools import cache

    from swflet.emulator_process import running_emulator

    with ExitStack() as stack:
        yield cache(
            lambda options: stack.enter_context(running_emulator("--in-memory", *options, cwd=pytestconfig.rootpath))
        )


@pytest.fixture
def swf_endpoint(
    request: pytest.FixtureRequest,
    monkeypatch: pytest.MonkeyPatch,
    _swflet_emulators: Callable[[tuple[str, ...]], str],
) -> Iterator[str]:
    """The URL of an empty SWF emulator. For this test, the environment sends every AWS client there."""
    from swflet.testing.controls import control

    for name in [name for name in os.environ if name.startswith(("AWS_", "SWFLET_"))]:
        monkeypatch.delenv(name)
    direct_hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    for name, value in _DUMMY_SETTINGS.items():
        monkeypatch.setenv(name, value)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, ",".join(filter(None, [direct_hosts, "127.0.0.1"])))
    marked = [option for marker in _markers(request) for option in marker.args]
    endpoint = _swflet_emulators((*request.config.getini("swflet_options"), *marked))
    control(endpoint, "reset")
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    monkeypatch.setenv("AWS_ENDPOINT_URL_SWF", endpoint)
    _forget_default_session()
    yield endpoint
    _forget_default_session()


@pytest.fixture
def swf_client(swf_endpoint: str) -> Iterator[Any]:
    """A boto3 SWF client for `swf_endpoint`."""
    import boto3

    client = boto3.client("swf", endpoint_url=swf_endpoint)
    yield client
    client.close()


@pytest.fixture
def workflows(request: pytest.FixtureRequest, swf_endpoint: str) -> Iterator["Workflows"]:
    """Serves and runs workflows on `swf_endpoint`, and skips the time in which they only wait."""
    from swflet.testing.blocking import Workflows

    settings = {name: value for marker in _markers(request) for name, value in marker.kwargs.items()}
    with Workflows(swf_endpoint, **settings) as environment:
        yield environment


def _markers(request: pytest.FixtureRequest) -> list[pytest.Mark]:
    """Returns the test's swflet markers, the module's first so that the test's own win."""
    return list(request.node.iter_markers("swflet"))[::-1]


def _forget_default_session() -> None:
    """Drops boto3's default session, which keeps the keys that it found first. They may be real ones."""
    if boto3 := sys.modules.get("boto3"):
        vars(boto3)["DEFAULT_SESSION"] = None

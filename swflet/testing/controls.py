"""Calls the emulator's own controls."""

import json
from contextlib import closing
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

from swflet.emulator_process import EmulatorFailed


def control(endpoint: str, name: str, **members: object) -> dict[str, Any]:
    """Posts to /_swflet/`name`, and returns the answer."""
    with closing(HTTPConnection(urlsplit(endpoint).netloc, timeout=120)) as connection:
        connection.request("POST", f"/_swflet/{name}", json.dumps(members).encode())
        response = connection.getresponse()
        body = response.read()
    if response.status != 200:
        raise EmulatorFailed(f"The emulator refused {name} with status {response.status}: {body[:500]!r}")
    answer: dict[str, Any] = json.loads(body)
    return answer

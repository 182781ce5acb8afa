"""The address of a deployment."""

import re
from typing import NamedTuple, Self

from swflet.access.errors import AccessError

_URL = re.compile(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Endpoint(NamedTuple):
    """A deployment's URL in one normal form."""

    scheme: str
    audience: str  # a proof of identity names this, so one server cannot replay it to another

    @classmethod
    def parse(cls, url: str) -> Self:
        """Reads a URL, and raises AccessError if it has more than a scheme, a host and a port."""
        match = _URL.fullmatch(url.strip().lower())
        if not match or int(match[3] or 0) > 65535:
            # The URL is not repeated, as it may hold a password.
            raise AccessError("The endpoint must look like https://HOST or http://HOST:PORT, with no path or user.")
        scheme, host, port = match.groups()
        return cls(scheme, f"{host}:{int(port)}" if port and int(port) != _DEFAULT_PORTS[scheme] else host)

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.audience}"

"""Keeps the web pages that a user visits from driving the emulator, which asks for no credentials."""

from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from urllib.parse import parse_qs, urlsplit


class BrowserGuard:
    """Recognises requests that a browser sends on behalf of another web site."""

    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        self._names = {"localhost", *(name.lower() for name in allowed_hosts)}

    def reason_to_refuse(self, headers: Mapping[str, str], query: str) -> str | None:
        """Returns why the request must be refused, or None if it may go on."""
        host = headers.get("host", "")
        if not self._allows_host(host):
            return f"The host {host!r} is not allowed. To use that name, start swflet with --allow-host NAME."
        own = f"http://{host}"
        foreign = (
            headers.get("origin", own) != own
            or not f"{headers.get('referer', own)}/".startswith(f"{own}/")
            or headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
            # The URL of an image or a link can hold a whole call in AWS's query protocol, with none of those headers.
            or (query and "authorization" not in headers and "Action" in parse_qs(query))
        )
        return "Requests from other web sites are refused." if foreign else None

    def _allows_host(self, host: str) -> bool:
        """Returns whether the Host header is an allowed name or an IP address.

        This stops DNS rebinding, which needs a name that the page's owner controls. An address cannot be rebound.
        """
        try:
            name = urlsplit(f"//{host}").hostname or ""
            # Subdomains are allowed too, because S3 clients put the bucket's name there.
            return any(f".{name}".endswith(f".{allowed}") for allowed in self._names) or bool(ip_address(name))
        except ValueError:
            return False

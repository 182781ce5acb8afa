"""Signs calls with SigV4.

botocore signs each operation once a second, and only the body's digest is worked in for each call. Signing every
call with botocore costs more than the 5% of a workflow's CPU time that such a shortcut must save.
"""

import time
from hashlib import sha256

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import ReadOnlyCredentials

from swflet.swf.operations import target_of


class _Template:
    """An operation's signed request, with the body left blank."""

    def __init__(self, url: str, region: str, operation: str, keys: ReadOnlyCredentials) -> None:
        headers = {"Content-Type": "application/x-amz-json-1.0", "X-Amz-Target": target_of(operation)}
        self._auth, self._request = SigV4Auth(keys, "swf", region), AWSRequest("POST", url, headers)
        self._auth.add_auth(self._request)
        self._headers = dict(self._request.headers.items())
        self._before_signature = self._headers["Authorization"].rpartition("=")[0]
        del self._request.headers["Authorization"]
        self._before_digest = self._auth.canonical_request(self._request).rpartition("\n")[0]

    def headers_for(self, body: bytes) -> dict[str, str]:
        text = self._auth.string_to_sign(self._request, f"{self._before_digest}\n{sha256(body).hexdigest()}")
        signature = self._auth.signature(text, self._request)
        return self._headers | {"Authorization": f"{self._before_signature}={signature}"}


class Signer:
    """Signs the calls to one URL."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._templates: dict[str, _Template] = {}
        self._made_for: object = None

    def headers(self, operation: str, body: bytes, region: str, keys: ReadOnlyCredentials) -> dict[str, str]:
        """Returns all the headers of a signed call."""
        if (occasion := (int(time.time()), region, keys)) != self._made_for:
            self._templates, self._made_for = {}, occasion
        if operation not in self._templates:
            self._templates[operation] = _Template(self._url, region, operation, keys)
        return self._templates[operation].headers_for(body)

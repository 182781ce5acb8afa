"""Verifies Signature Version 4, over the headers that the request itself says it signed."""

import hmac
import re
from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, quote

from chalicelib.protocol.faults import (
    IncompleteSignatureException,
    InvalidSignatureException,
    MissingAuthenticationTokenException,
)
from chalicelib.protocol.wire import HttpRequest

ALGORITHM = "AWS4-HMAC-SHA256"
_MAX_SKEW_SECONDS = 300
_TIME = re.compile(r"[0-9]{8}T[0-9]{6}Z")
_AUTHORIZATION = re.compile(
    ALGORITHM + r" +Credential=([^/,\s]+)/([0-9]{8})/([^/,\s]+)/([^/,\s]+)/aws4_request *,"
    r" *SignedHeaders=([^,\s]+) *, *Signature=([0-9a-f]{64})"
)


class RequestSignature(NamedTuple):
    """The parts of a request's Authorization header."""

    access_key_id: str
    day: str
    region: str
    service: str
    signed_headers: str
    value: str

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        if "authorization" not in request.headers:
            raise MissingAuthenticationTokenException("Missing Authentication Token")
        match = _AUTHORIZATION.fullmatch(request.headers["authorization"])
        if not match:
            raise IncompleteSignatureException(
                f"Authorization header requires the '{ALGORITHM}' algorithm and the 'Credential', 'SignedHeaders' "
                "and 'Signature' parameters."
            )
        return cls(*match.groups())

    def check_scope(self, region: str, service: str, *must_sign: str) -> None:
        """Raises unless it was made for this region and service, and covers the host and these headers."""
        if self.region != region:
            raise InvalidSignatureException(f"Credential should be scoped to a valid region: '{region}'.")
        if self.service != service:
            raise InvalidSignatureException(f"Credential should be scoped to correct service: '{service}'.")
        signed = self.signed_headers.split(";")
        for name in ("host", *must_sign):
            if name not in signed:
                raise IncompleteSignatureException(f"'{name}' must be a 'SignedHeader' in the AWS Authorization.")

    def verify(self, request: HttpRequest, secret_key: str, now: float) -> None:
        """Raises unless this secret key signed the request, recently."""
        signed_at = request.headers.get("x-amz-date", "")
        check_time(signed_at, now)
        if signed_at[:8] != self.day:
            raise InvalidSignatureException("Date in Credential scope does not match YYYYMMDD from 'X-Amz-Date'.")
        scope = f"{self.day}/{self.region}/{self.service}/aws4_request"
        signer = _signer(secret_key, scope).copy()
        signer.update(f"{ALGORITHM}\n{signed_at}\n{scope}\n{sha256(self._canonical(request)).hexdigest()}".encode())
        if not hmac.compare_digest(signer.hexdigest(), self.value):
            raise InvalidSignatureException(
                "The request signature we calculated does not match the signature you provided. "
                "Check your AWS Secret Access Key and signing method."
            )

    def _canonical(self, request: HttpRequest) -> bytes:
        names = self.signed_headers.split(";")
        if len(set(names)) < len(names):  # or a short request could name one long header thousands of times
            raise IncompleteSignatureException("'SignedHeaders' names a header twice.")
        headers = "".join(f"{name}:{' '.join(request.headers.get(name, '').split())}\n" for name in names)
        body_hash = sha256(request.body).hexdigest()
        lines = (request.method, quote(request.path), _canonical_query(request.query), headers, self.signed_headers)
        return "\n".join((*lines, body_hash)).encode()


@lru_cache(1_024)
def _signer(secret_key: str, scope: str) -> hmac.HMAC:
    key = f"AWS4{secret_key}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    return hmac.new(key, digestmod="sha256")


def check_time(signed_at: str, now: float) -> None:
    """Raises unless an X-Amz-Date is within five minutes of now."""
    try:
        age = now - datetime.fromisoformat(signed_at if _TIME.fullmatch(signed_at) else "").timestamp()
    except ValueError:
        raise IncompleteSignatureException(
            "Authorization header requires an 'X-Amz-Date' in ISO-8601 basic format."
        ) from None
    if age > _MAX_SKEW_SECONDS:
        earliest = _basic_format(now - _MAX_SKEW_SECONDS)
        raise InvalidSignatureException(
            f"Signature expired: {signed_at} is now earlier than {earliest} ({_basic_format(now)} - 5 min.)"
        )
    if -age > _MAX_SKEW_SECONDS:
        latest = _basic_format(now + _MAX_SKEW_SECONDS)
        raise InvalidSignatureException(
            f"Signature not yet current: {signed_at} is still later than {latest} ({_basic_format(now)} + 5 min.)"
        )


def _basic_format(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y%m%dT%H%M%SZ")


def _canonical_query(query: str) -> str:
    if not query:
        return ""
    pairs = [(quote(name, ""), quote(value, "")) for name, value in parse_qsl(query, keep_blank_values=True)]
    return "&".join(map("=".join, sorted(pairs)))

"""Answers sts:GetCallerIdentity, and checks the caller's credentials, for requests that are proofs of identity."""

import hmac
import re
import time
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from moto.iam.models import iam_backends
from moto.sts.models import AssumedRole, sts_backends
from moto.sts.responses import TokenResponse

from chalicelib.access.exchange import AUDIENCE_HEADER
from chalicelib.access.signatures import RequestSignature
from chalicelib.protocol.faults import Fault
from chalicelib.protocol.wire import HttpRequest
from emulator.iam.query_protocol import STS_NAMESPACE, Reply, error_reply, result_reply

_REGIONAL_HOST = re.compile(r"sts\.([a-z0-9-]+)\.amazonaws\.com(\.cn)?")


@dataclass(frozen=True, slots=True)
class _KeyHolder:
    account: str
    arn: str
    user_id: str
    secret_key: str
    session_token: str = ""
    expires_at: float = float("inf")


class VerifyingSts(TokenResponse):
    """moto's STS handlers, with a GetCallerIdentity that verifies the signature of a proof of identity."""

    def setup_class(self, request: Any, *args: Any, **kwargs: Any) -> None:
        # Parsing the form uses up the body, whose exact bytes are signed.
        self._signed_body = request.get_data(cache=True)
        super().setup_class(request, *args, **kwargs)

    def get_caller_identity(self) -> Any:
        if AUDIENCE_HEADER not in self.headers:  # set-up scripts call it with made-up keys
            return super().get_caller_identity()
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = HttpRequest(self.method, self.raw_path, self.parsed_url.query, headers, self._signed_body, "")
        try:
            return _identify(request, self.partition, time.time())
        except Fault as fault:
            return _forbidden("SignatureDoesNotMatch", str(fault))


def _identify(request: HttpRequest, partition: str, now: float) -> Reply:
    """Returns the identity whose key signed the request, or a refusal. Raises Fault if the signature is wrong."""
    signature = RequestSignature.of(request)
    holder = _user(signature.access_key_id, partition) or _role_session(signature.access_key_id, partition)
    token = request.headers.get("x-amz-security-token", "")
    if not holder or not hmac.compare_digest(token.encode(), holder.session_token.encode()):
        return _forbidden("InvalidClientTokenId", "The security token included in the request is invalid.")
    if now >= holder.expires_at:
        return _forbidden("ExpiredToken", "The security token included in the request is expired")
    host = _REGIONAL_HOST.fullmatch(request.headers.get("host", ""))
    signature.check_scope(host[1] if host else signature.region, "sts")
    signature.verify(request, holder.secret_key, now)
    identity = {"Account": holder.account, "Arn": holder.arn, "UserId": holder.user_id}
    return result_reply(STS_NAMESPACE, "GetCallerIdentity", identity)


def _forbidden(code: str, message: str) -> Reply:
    return error_reply(STS_NAMESPACE, 403, code, message)


def _user(access_key_id: str, partition: str) -> _KeyHolder | None:
    # Copied to lists, because other requests' threads add to these meanwhile.
    for account in list(iam_backends.values()):
        for user in list(account[partition].users.values()):
            for key in user.access_keys:
                if key.access_key_id == access_key_id and key.status == "Active":
                    return _KeyHolder(user.account_id, user.arn, user.id, key.secret_access_key)
    return None


def _role_session(access_key_id: str, partition: str) -> _KeyHolder | None:
    for account in list(sts_backends.values()):
        session = account[partition].get_assumed_role_from_access_key(access_key_id)
        if session and not _predates_its_role(session):
            expires_at = session.expiration.replace(tzinfo=UTC).timestamp()
            secrets = session.secret_access_key, session.session_token
            return _KeyHolder(session.account_id, session.arn, session.user_id, *secrets, expires_at)
    return None


def _predates_its_role(session: AssumedRole) -> bool:
    """Returns whether the session's role was made anew. moto would pass the session off as one of the new role."""
    roles = list(iam_backends[session.account_id][session.partition].roles.values())
    return any(role.arn == session.role_arn and role.create_date > session.access_key.create_date for role in roles)

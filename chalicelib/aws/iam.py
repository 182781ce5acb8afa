"""STS and IAM. Answers are kept for a minute; a failure is never kept, and never taken for an answer."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from xml.etree import ElementTree

from botocore.exceptions import BotoCoreError, ClientError
from cachetools import TTLCache

from chalicelib.authority import Context, Identity, Principal
from chalicelib.protocol.faults import ServiceUnavailable, UnrecognizedClientException
from chalicelib.store.keys import digest

logger = logging.getLogger(__name__)

# Posts headers and a body to STS, follows no redirect, and returns the status and body.
PostToSts = Callable[[Mapping[str, str], bytes], tuple[int, bytes]]

_CACHE_SECONDS = 60
_KEY_TYPES = {
    "aws:SourceIp": "ip",
    "aws:SecureTransport": "boolean",
    "aws:PrincipalIsAWSService": "boolean",
    "aws:ViaAWSService": "boolean",
    "aws:CurrentTime": "date",
    "aws:TokenIssueTime": "date",
    "aws:EpochTime": "numeric",
}


class AwsIam:
    """The authority's `Iam`, on STS and IAM's policy simulator."""

    def __init__(self, client: Callable[[], Any], post_to_sts: PostToSts, wall_time: Callable[[], float]) -> None:
        self._client, self._post_to_sts, self._wall_time = client, post_to_sts, wall_time
        self._principals: TTLCache[tuple[str, str], Principal] = TTLCache(1_000, _CACHE_SECONDS, wall_time)
        self._decisions: TTLCache[str, str] = TTLCache(5_000, _CACHE_SECONDS, wall_time)

    def forget(self) -> None:
        """Drops the cached answers."""
        self._principals.clear()
        self._decisions.clear()

    def identify(self, headers: Mapping[str, str], body: bytes) -> Identity:
        with _unavailable_on_error("STS"):
            status, reply = self._post_to_sts(headers, body)
            root = ElementTree.fromstring(reply)
        # STS's own message may quote the caller's session token, so only its code is passed on.
        code = root.findtext(".//{*}Code")
        if status in (400, 401, 403) and code and "Throttl" not in code:
            raise UnrecognizedClientException(f"STS refused these AWS credentials: {code}.")
        members = [root.findall(f"{{*}}GetCallerIdentityResult/{{*}}{name}") for name in ("Account", "Arn", "UserId")]
        answered = status == 200 and root.tag.rpartition("}")[2] == "GetCallerIdentityResponse"
        if not answered or any(len(found) != 1 or not found[0].text for found in members):
            raise ServiceUnavailable(f"STS gave no identity (status {status}). Try again.")
        return Identity(*(found[0].text or "" for found in members))

    def principal(self, kind: str, name: str) -> Principal | None:
        if known := self._principals.get((kind, name)):
            return known
        noun, client = kind.capitalize(), self._client()
        with _unavailable_on_error("IAM"):
            try:
                found = getattr(client, f"get_{kind}")(**{f"{noun}Name": name})[noun]
            except client.exceptions.NoSuchEntityException:
                return None
        tags = tuple((tag["Key"], tag["Value"]) for tag in found.get("Tags", ()))
        principal = self._principals[kind, name] = Principal(found["Arn"], found[f"{noun}Id"], tags)
        return principal

    def decision(self, principal_arn: str, action: str, resource: str, context: Context) -> str:
        question = digest(principal_arn, action, resource, context)
        if known := self._decisions.get(question):
            return known
        now = self._wall_time()
        times = (
            ("aws:CurrentTime", datetime.fromtimestamp(int(now), UTC).isoformat()),
            ("aws:EpochTime", str(int(now))),
        )
        with _unavailable_on_error("IAM"):
            results = self._client().simulate_principal_policy(
                PolicySourceArn=principal_arn,
                ActionNames=[action],
                ResourceArns=[resource],
                ContextEntries=[_context_entry(*entry) for entry in (*context, *times)],
            )["EvaluationResults"]
        if len(results) != 1:
            raise ServiceUnavailable("IAM gave no decision. Try again.")
        decision = self._decisions[question] = _decision(results[0])
        return decision


def _decision(result: dict[str, Any]) -> str:
    """Returns the verdict in a simulation's result. It is "allowed" only if every part of the result says so."""
    decisions = {
        result["EvalDecision"],
        *(r["EvalResourceDecision"] for r in result.get("ResourceSpecificResults", ())),
    }
    limits = (
        result.get("OrganizationsDecisionDetail", {}).get("AllowedByOrganizations", True),
        result.get("PermissionsBoundaryDecisionDetail", {}).get("AllowedByPermissionsBoundary", True),
    )
    if decisions == {"allowed"} and all(limits):
        return "allowed"
    return "explicitDeny" if "explicitDeny" in decisions else "implicitDeny"


def _context_entry(key: str, value: str | tuple[str, ...]) -> dict[str, Any]:
    values, key_type = ([value], _KEY_TYPES.get(key, "string")) if isinstance(value, str) else (value, "stringList")
    return {"ContextKeyName": key, "ContextKeyValues": values, "ContextKeyType": key_type}


@contextmanager
def _unavailable_on_error(service: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, ElementTree.ParseError) as error:
        logger.warning("%s did not answer: %s", service, error)
        raise ServiceUnavailable(f"{service} could not answer, so the call was not made: {error}") from None

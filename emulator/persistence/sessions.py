"""Keeps assumed-role sessions until a while after they expire."""

# moto's models leave some CloudFormation methods abstract.
# mypy: disable-error-code="abstract"

import json
from datetime import timedelta
from heapq import heappop, heappush
from typing import Any

from moto.core.utils import utcnow
from moto.iam.models import AccessKey, iam_backends
from moto.sts.models import AssumedRole, STSBackend, sts_backends

from emulator.persistence.database import Changes, Database, Kind
from emulator.persistence.iam_records import ACCESS_KEY
from emulator.persistence.moto_models import Record, encode, pack, reset_backends, unpack, watch

_KNOWN_AS_EXPIRED_FOR = timedelta(hours=1)
_SESSION = {
    "account": "account_id",
    "region": "region_name",
    "role": "role_arn",
    "name": "session_name",
    "policy": "policy",
    "external_id": "external_id",
    "token": "session_token",
    "expires_at": "expiration",
}


class StoredSessions:
    """Copies moto's role sessions to and from the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._new: list[AssumedRole] = []
        self._by_expiry: list[tuple[Any, str, AssumedRole]] = []
        for method in ("assume_role", "assume_role_with_saml"):
            watch(STSBackend, method, lambda session, *_, **__: self._new.append(session))

    def restore(self) -> None:
        """Replaces moto's sessions with the stored ones. Restore IAM first, because it holds their keys."""
        reset_backends(sts_backends)
        self._new, self._by_expiry = [], []
        for _, value in self._database.read(Kind.SESSION):
            self._schedule_removal(_restore(json.loads(value)))

    def take_changes(self) -> Changes:
        """Returns the sessions that are new since the last call, and the deletions of those that expired long ago."""
        changes: Changes = {}
        # Only beside a write, so that reads never need room on the disk.
        while self._new and self._by_expiry and self._by_expiry[0][0] + _KNOWN_AS_EXPIRED_FOR < utcnow():
            *_, session = heappop(self._by_expiry)
            _forget(session)
            changes[Kind.SESSION, session.access_key_id] = None
        while self._new:
            self._schedule_removal(session := self._new.pop())
            record = pack(session, _SESSION) | {"access_key": pack(session.access_key, ACCESS_KEY)}
            changes[Kind.SESSION, session.access_key_id] = encode(record)
        return changes

    def _schedule_removal(self, session: AssumedRole) -> None:
        heappush(self._by_expiry, (session.expiration, session.access_key_id, session))


def _restore(record: Record) -> AssumedRole:
    key = unpack(AccessKey(None, "ASIA", record["account"]), ACCESS_KEY, record["access_key"])
    session = unpack(AssumedRole(record["account"], record["region"], key, "", "", "", 0, ""), _SESSION, record)
    key.role_arn = session.role_arn
    iam_backends[session.account_id][session.partition].access_keys[key.access_key_id] = key
    sts_backends[session.account_id][session.partition].assumed_roles.append(session)
    return session


def _forget(session: AssumedRole) -> None:
    iam_backends[session.account_id][session.partition].access_keys.pop(session.access_key_id, None)
    sessions = sts_backends[session.account_id][session.partition].assumed_roles
    if session in sessions:  # moto files a SAML session under the caller's account
        sessions.remove(session)

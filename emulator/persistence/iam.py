"""Stores IAM's entities. moto must look one up to change it, so only those looked up are compared with the disk."""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from moto.iam.models import AWSManagedPolicy, IAMBackend, iam_backends

from emulator.persistence.database import Changes, Database, Kind
from emulator.persistence.iam_records import CONVERTERS
from emulator.persistence.moto_models import encode, key_of, reset_backends, watch


class _WatchedDict(dict[str, Any]):
    """A dict that reports each key that is looked up, set or deleted."""

    def __init__(self, entries: dict[str, Any], note: Callable[[str], None]) -> None:
        super().__init__(entries)
        self.note = note


for _method in ("__getitem__", "__setitem__", "__delitem__", "get", "pop"):
    watch(_WatchedDict, _method, lambda _, entries, key, *__: entries.note(key))


class StoredIam:
    """Copies moto's IAM entities to and from the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._looked_up: set[tuple[Kind, IAMBackend, str]] = set()
        watch(IAMBackend, "__init__", lambda _, backend, *__, **___: self._watch_collections(backend))
        # moto finds these two by going through the values.
        watch(IAMBackend, "get_role", lambda role, backend, *_, **__: self._note(Kind.ROLE, backend, role.id))
        watch(
            IAMBackend,
            "get_instance_profile",
            lambda profile, backend, *_, **__: self._note(Kind.INSTANCE_PROFILE, backend, profile.name),
        )

    def restore(self) -> None:
        """Replaces moto's entities with the stored ones."""
        stored = [(kind, key, value) for kind in CONVERTERS for key, value in self._database.read(kind)]
        if any(b":iam::aws:policy/" in value for *_, value in stored):  # attached by a server that had them loaded
            os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
        reset_backends(iam_backends)
        for kind, key, value in stored:
            account, partition, name = json.loads(key)
            backend, converter = iam_backends[account][partition], CONVERTERS[kind]
            getattr(backend, converter.collection)[name] = converter.from_record(backend, json.loads(value))
        self._looked_up.clear()

    def take_changes(self) -> Changes:
        """Returns the records that have changed since the last call."""
        changes: Changes = {}
        while self._looked_up:
            kind, backend, name = self._looked_up.pop()
            entity = dict.get(getattr(backend, CONVERTERS[kind].collection), name)
            if not isinstance(entity, AWSManagedPolicy):
                key = key_of(backend.account_id, backend.partition, name)
                changes[kind, key] = encode(entity and CONVERTERS[kind].to_record(backend, entity))
        return self._database.without_unchanged(changes)

    def _watch_collections(self, backend: IAMBackend) -> None:
        for kind, converter in CONVERTERS.items():
            entities = getattr(backend, converter.collection)
            setattr(backend, converter.collection, _WatchedDict(entities, partial(self._note, kind, backend)))

    def _note(self, kind: Kind, backend: IAMBackend, name: str) -> None:
        self._looked_up.add((kind, backend, name))

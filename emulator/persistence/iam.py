"""Keeps IAM's entities. moto has to look one up to change it, so only those looked up are compared with the disk."""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from moto.iam.models import AWSManagedPolicy, IAMBackend, iam_backends

from emulator.persistence.database import Changes, Database, Kind
from emulator.persistence.iam_records import FORMS
from emulator.persistence.moto_models import encode, key_of, reset_backends, watch


class _WatchedDict(dict[str, Any]):
    def __init__(self, entries: dict[str, Any], note: Callable[[str], None]) -> None:
        super().__init__(entries)
        self.note = note

    def __getitem__(self, key: str) -> Any:
        self.note(key)
        return super().__getitem__(key)

    def __setitem__(self, key: str, value: Any) -> None:
        self.note(key)
        super().__setitem__(key, value)

    def __delitem__(self, key: str) -> None:
        self.note(key)
        super().__delitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.note(key)
        return super().get(key, default)

    def pop(self, key: str, *default: Any) -> Any:
        self.note(key)
        return super().pop(key, *default)


class StoredIam:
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
        stored = [(kind, key, value) for kind in FORMS for key, value in self._database.read(kind)]
        if any(b":iam::aws:policy/" in value for *_, value in stored):  # attached by a server that had them loaded
            os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"
        reset_backends(iam_backends)
        for kind, key, value in stored:
            account, partition, name = json.loads(key)
            backend, form = iam_backends[account][partition], FORMS[kind]
            getattr(backend, form.collection)[name] = form.entity(backend, json.loads(value))
        self._looked_up.clear()

    def take_changes(self) -> Changes:
        changes: Changes = {}
        while self._looked_up:
            kind, backend, name = self._looked_up.pop()
            entity = dict.get(getattr(backend, FORMS[kind].collection), name)
            if not isinstance(entity, AWSManagedPolicy):
                key = key_of(backend.account_id, backend.partition, name)
                changes[kind, key] = encode(entity and FORMS[kind].record(entity))
        return self._database.without_unchanged(changes)

    def _watch_collections(self, backend: IAMBackend) -> None:
        for kind, form in FORMS.items():
            entities = getattr(backend, form.collection)
            setattr(backend, form.collection, _WatchedDict(entities, partial(self._note, kind, backend)))

    def _note(self, kind: Kind, backend: IAMBackend, name: str) -> None:
        self._looked_up.add((kind, backend, name))

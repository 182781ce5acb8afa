"""Stores S3's buckets and objects as records. A request stores only what it looked up and then changed."""

import json
from typing import Any
from weakref import WeakSet

from moto.s3.models import (
    FakeAcl,
    FakeBucket,
    FakeDeleteMarker,
    FakeGrant,
    FakeGrantee,
    FakeKey,
    FakeMultipart,
    S3Backend,
    s3_backends,
)

from emulator.persistence.database import Changes, Database, Kind
from emulator.persistence.moto_models import Record, encode, key_of, pack, reset_backends, unpack, watch

_BUCKET = {
    "account": "account_id",
    "region": "region_name",
    "created_at": "creation_date",
    "versioning": "versioning_status",
    "locking": "object_lock_enabled",
    "lock_mode": "default_lock_mode",
    "lock_days": "default_lock_days",
    "lock_years": "default_lock_years",
}
_MARKER = {"version": "_version_id", "modified_at": "last_modified"}
_VERSION = _MARKER | {
    "account": "account_id",
    "versioned": "_is_versioned",
    "storage_class": "_storage_class",
    "redirect": "website_redirect_location",
    "encryption": "encryption",
    "kms_key": "kms_key_id",
    "checksum": "checksum_value",
    "checksum_algorithm": "checksum_algorithm",
    "checksum_type": "checksum_type",
    "checksum_parts": "checksum_parts",
    "lock_mode": "lock_mode",
    "locked_until": "lock_until",
    "legal_hold": "lock_legal_status",
}
_UPLOAD = {"id": "id", "part_sizes": "completed_part_sizes"}


class StoredS3:
    """Copies moto's buckets and objects to and from the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._buckets: set[str] = set()
        self._objects: set[tuple[str, str]] = set()
        self._with_stored_content: WeakSet[FakeKey] = WeakSet()
        for method in ("create_bucket", "get_bucket"):
            watch(S3Backend, method, lambda bucket, *_, **__: self._buckets.add(bucket.name))
        for method in ("get_object", "put_object", "delete_object"):
            watch(S3Backend, method, self._note_object)

    def restore(self) -> None:
        """Replaces moto's buckets and objects with the stored ones."""
        reset_backends(s3_backends)
        for name, value in self._database.read(Kind.BUCKET):
            _restore_bucket(json.loads(name)[0], json.loads(value))
        for place, value in self._database.read(Kind.OBJECT):
            bucket_name, name = json.loads(place)
            self._restore_object(bucket_name, name, json.loads(value))
        self._buckets, self._objects = set(), set()

    def take_changes(self) -> Changes:
        """Returns the records that have changed since the last call."""
        changes: Changes = {}
        while self._buckets:
            bucket = _bucket(name := self._buckets.pop())
            changes[Kind.BUCKET, key_of(name)] = encode(_bucket_record(bucket) if bucket else None)
        changes = self._database.without_unchanged(changes)
        while self._objects:
            changes |= self._object_changes(*self._objects.pop())
        return changes

    def _note_object(
        self, _: object, backend: S3Backend, bucket_name: str, key_name: str, *__: Any, **___: Any
    ) -> None:
        self._objects.add((bucket_name, key_name))

    def _object_changes(self, bucket_name: str, name: str) -> Changes:
        """Returns the changes to one object: its list of versions, and the content of new and deleted ones."""
        bucket, place = _bucket(bucket_name), key_of(bucket_name, name)
        versions = bucket.keys.getlist(name, []) if bucket else []
        before = self._database.get(Kind.OBJECT, place)
        after = encode({"versions": [_version_record(version) for version in versions]} if versions else None)
        changes: Changes = {} if before == after else {(Kind.OBJECT, place): after}
        kept = {version.version_id for version in versions}
        for old in json.loads(before)["versions"] if before else ():
            if old["version"] not in kept:
                changes[Kind.CONTENT, key_of(bucket_name, name, old["version"])] = None
                if bucket and old.get("tags"):  # moto would keep them for good
                    tagger = s3_backends[old["account"]][bucket.partition].tagger
                    tagger.delete_all_tags_for_resource(f"{bucket.arn}/{name}/{old['version']}")
        for version in versions:
            if isinstance(version, FakeKey) and version not in self._with_stored_content:
                changes[Kind.CONTENT, key_of(bucket_name, name, version.version_id)] = version.value
                self._with_stored_content.add(version)
        return changes

    def _restore_object(self, bucket_name: str, name: str, record: Record) -> None:
        bucket = _bucket(bucket_name)
        assert bucket, "a bucket with objects cannot be deleted"
        for stored in record["versions"]:
            content = self._database.get(Kind.CONTENT, key_of(bucket_name, name, stored["version"])) or b""
            version = FakeKey(name, content, bucket.account_id, bucket.region_name, bucket_name=bucket_name)
            if stored.get("deleted"):
                version.dispose()
                bucket.keys[name] = unpack(FakeDeleteMarker(bucket.keys.get(name, version)), _MARKER, stored)
            else:
                bucket.keys[name] = _restore_version(version, stored)
                self._with_stored_content.add(version)


def _bucket(name: str) -> FakeBucket | None:
    if name not in s3_backends.bucket_accounts:
        return None
    partition, account = s3_backends.bucket_accounts[name]
    return s3_backends[account][partition].buckets.get(name)


def _bucket_record(bucket: FakeBucket) -> Record:
    policy = bucket.policy.decode(errors="replace") if isinstance(bucket.policy, bytes) else bucket.policy
    return pack(bucket, _BUCKET) | {"policy": policy} | _tags_and_grants(bucket)


def _restore_bucket(name: str, record: Record) -> None:
    bucket = FakeBucket(name, record["account"], record["region"])  # type: ignore[abstract]
    unpack(bucket, _BUCKET, record)
    bucket.policy = record["policy"] and record["policy"].encode()
    _restore_tags_and_grants(bucket, record)
    s3_backends[bucket.account_id][bucket.partition].buckets[name] = bucket


def _version_record(version: FakeKey | FakeDeleteMarker) -> Record:
    if isinstance(version, FakeDeleteMarker):
        return pack(version, _MARKER) | {"deleted": True}
    return {
        **pack(version, _VERSION),
        **_tags_and_grants(version),
        "etag": version.etag.strip('"'),
        "headers": dict(version.metadata),
        "upload": version.multipart and pack(version.multipart, _UPLOAD),
    }


def _restore_version(version: FakeKey, record: Record) -> FakeKey:
    unpack(version, _VERSION | {"etag": "_etag"}, record).set_metadata(record["headers"])
    _restore_tags_and_grants(version, record)
    if record["upload"]:
        upload = FakeMultipart(version.name, record["headers"], version.account_id, version.region_name)
        version.multipart = unpack(upload, _UPLOAD, record["upload"])
    return version


def _tags_and_grants(resource: FakeBucket | FakeKey) -> Record:
    grants = [
        {"to": [[to.id, to.uri, to.display_name] for to in grant.grantees], "permissions": grant.permissions}
        for grant in (resource.acl.grants if resource.acl else ())
    ]
    tagger = s3_backends[resource.account_id][resource.partition].tagger
    if not (tags := tagger.get_tag_dict_for_resource(resource.arn)):
        tagger.delete_all_tags_for_resource(resource.arn)  # moto would keep an empty entry for every object ever put
    return {"tags": tags, "grants": grants}


def _restore_tags_and_grants(resource: FakeBucket | FakeKey, record: Record) -> None:
    grants = [FakeGrant([FakeGrantee(*to) for to in grant["to"]], grant["permissions"]) for grant in record["grants"]]
    resource.acl = FakeAcl(grants)
    if record["tags"]:
        s3_backends[resource.account_id][resource.partition].tagger.tags[resource.arn] = record["tags"]

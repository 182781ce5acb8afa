"""Each kind of IAM entity as a record, and back. Entities name one another by what survives a renaming."""

# moto's models leave some CloudFormation methods abstract.
# mypy: disable-error-code="abstract"

from collections.abc import Callable
from typing import Any, NamedTuple

from moto.iam.models import AccessKey, Group, IAMBackend, InstanceProfile, ManagedPolicy, PolicyVersion, Role, User

from emulator.persistence.database import Kind
from emulator.persistence.moto_models import Record, pack, unpack

ACCESS_KEY = {"id": "access_key_id", "secret": "secret_access_key", "status": "status", "created_at": "create_date"}
_ENTITY = {"id": "id", "name": "name", "path": "path", "created_at": "create_date"}
_POLICY = _ENTITY | {
    "description": "description",
    "updated_at": "update_date",
    "default_version": "default_version_id",
    "next_version": "next_version_num",
}
_POLICY_VERSION = {"id": "version_id", "document": "document", "created_at": "create_date"}
_GROUP = _ENTITY | {"inline_policies": "policies"}
_USER = _GROUP | {"password": "password", "must_reset_password": "password_reset_required"}
_ROLE = _GROUP | {
    "trust_policy": "assume_role_policy_document",
    "description": "description",
    "boundary": "permissions_boundary_arn",
    "longest_session": "max_session_duration",
    "linked_service": "_linked_service",
}
_USER_BOUNDARY = "permissions_boundary"  # not moto's own: see emulator/iam/users.py


def _policy_record(policy: ManagedPolicy) -> Record:
    versions = [pack(version, _POLICY_VERSION) for version in policy.versions]
    return pack(policy, _POLICY) | {"tags": _tag_record(policy.tags.values()), "versions": versions}


def _policy(backend: IAMBackend, record: Record) -> ManagedPolicy:
    policy = unpack(ManagedPolicy("", backend.account_id, backend.region_name), _POLICY, record)
    policy.tags = {tag["Key"]: tag for tag in _tags(record)}
    policy.versions = [
        unpack(PolicyVersion(policy.arn, "", version["id"] == policy.default_version_id), _POLICY_VERSION, version)
        for version in record["versions"]
    ]
    return policy


def _user_record(user: User) -> Record:
    boundary = getattr(user, _USER_BOUNDARY, None)
    return pack(user, _USER) | {
        "tags": _tag_record(user.tags),
        "attached": list(user.managed_policies),
        "boundary": boundary and boundary["PermissionsBoundaryArn"],
        "access_keys": [pack(key, ACCESS_KEY) for key in user.access_keys],
    }


def _user(backend: IAMBackend, record: Record) -> User:
    user = unpack(User(backend.account_id, backend.region_name, ""), _USER, record)
    backend.tagger.tag_resource(user.arn, _tags(record))
    if arn := record["boundary"]:
        boundary = {"PermissionsBoundaryType": "PermissionsBoundaryPolicy", "PermissionsBoundaryArn": arn}
        setattr(user, _USER_BOUNDARY, boundary)
    for stored in record["access_keys"]:
        key = backend.access_keys[stored["id"]] = AccessKey(user.name, "AKIA", backend.account_id)
        user.access_keys.append(unpack(key, ACCESS_KEY, stored))
    _attach(backend, user, record)
    return user


def _group_record(group: Group) -> Record:
    return pack(group, _GROUP) | {"attached": list(group.managed_policies), "users": [user.id for user in group.users]}


def _group(backend: IAMBackend, record: Record) -> Group:
    group = unpack(Group(backend.account_id, backend.region_name, ""), _GROUP, record)
    users = {user.id: user for user in backend.users.values()}
    group.users = [users[user_id] for user_id in record["users"] if user_id in users]  # moto lets a member be deleted
    _attach(backend, group, record)
    return group


def _role_record(role: Role) -> Record:
    return pack(role, _ROLE) | {"tags": _tag_record(role.tags), "attached": list(role.managed_policies)}


def _role(backend: IAMBackend, record: Record) -> Role:
    role = unpack(
        Role(backend.account_id, backend.partition, "", "", "", "", None, "", _tags(record), ""), _ROLE, record
    )
    _attach(backend, role, record)
    return role


def _profile_record(profile: InstanceProfile) -> Record:
    return pack(profile, _ENTITY) | {"tags": _tag_record(profile.tags), "roles": [role.id for role in profile.roles]}


def _profile(backend: IAMBackend, record: Record) -> InstanceProfile:
    roles = [backend.roles[role_id] for role_id in record["roles"] if role_id in backend.roles]
    profile = InstanceProfile(backend.account_id, backend.region_name, "", "", "", roles, _tags(record))
    return unpack(profile, _ENTITY, record)


def _attach(backend: IAMBackend, holder: User | Group | Role, record: Record) -> None:
    for arn in record["attached"]:
        if policy := backend.managed_policies.get(arn):  # a later moto may have dropped one of Amazon's
            policy.attach_to(holder)


def _tag_record(tags: Any) -> Record:
    return {tag["Key"]: tag.get("Value") for tag in tags or ()}


def _tags(record: Record) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in record["tags"].items()]


class EntityForm(NamedTuple):
    collection: str  # the backend's attribute
    record: Callable[[Any], Record]
    entity: Callable[[IAMBackend, Record], object]


# Each refers only to those above it.
FORMS = {
    Kind.POLICY: EntityForm("managed_policies", _policy_record, _policy),
    Kind.USER: EntityForm("users", _user_record, _user),
    Kind.GROUP: EntityForm("groups", _group_record, _group),
    Kind.ROLE: EntityForm("roles", _role_record, _role),
    Kind.INSTANCE_PROFILE: EntityForm("instance_profiles", _profile_record, _profile),
}

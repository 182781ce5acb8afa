"""Converts IAM entities to records and back. Entities name one another by what survives a renaming."""

# moto's models leave some CloudFormation methods abstract.
# mypy: disable-error-code="abstract"

from collections.abc import Callable
from typing import Any, NamedTuple

from moto.iam.models import AccessKey, Group, IAMBackend, InstanceProfile, ManagedPolicy, PolicyVersion, Role, User

from emulator.iam.principals import boundary_arn
from emulator.iam.users import set_boundary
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
    "boundary": "permissions_boundary_arn" if hasattr(Role, "permissions_boundary") else "permissions_boundary",
    "longest_session": "max_session_duration",
    "linked_service": "_linked_service",
}


def _policy_record(backend: IAMBackend, policy: ManagedPolicy) -> Record:
    versions = [pack(version, _POLICY_VERSION) for version in policy.versions]
    return pack(policy, _POLICY) | {"tags": _tag_record(policy.tags), "versions": versions}


def _restore_policy(backend: IAMBackend, record: Record) -> ManagedPolicy:
    policy = unpack(ManagedPolicy("", backend.account_id, backend.region_name), _POLICY, record)
    policy.tags = _tags_by_key(record)
    policy.versions = [
        unpack(PolicyVersion(policy.arn, "", version["id"] == policy.default_version_id), _POLICY_VERSION, version)
        for version in record["versions"]
    ]
    return policy


def _user_record(backend: IAMBackend, user: User) -> Record:
    return pack(user, _USER) | {
        "tags": backend.tagger.get_tag_dict_for_resource(user.arn),
        "attached": list(user.managed_policies),
        "boundary": boundary_arn(user),
        "access_keys": [pack(key, ACCESS_KEY) for key in user.access_keys],
    }


def _restore_user(backend: IAMBackend, record: Record) -> User:
    user = unpack(User(backend.account_id, backend.region_name, ""), _USER, record)
    backend.tagger.tag_resource(user.arn, _tags(record))
    set_boundary(user, record["boundary"])
    for stored in record["access_keys"]:
        key = backend.access_keys[stored["id"]] = AccessKey(user.name, "AKIA", backend.account_id)
        user.access_keys.append(unpack(key, ACCESS_KEY, stored))
    _attach(backend, user, record)
    return user


def _group_record(backend: IAMBackend, group: Group) -> Record:
    return pack(group, _GROUP) | {"attached": list(group.managed_policies), "users": [user.id for user in group.users]}


def _restore_group(backend: IAMBackend, record: Record) -> Group:
    group = unpack(Group(backend.account_id, backend.region_name, ""), _GROUP, record)
    users = {user.id: user for user in backend.users.values()}
    group.users = [users[user_id] for user_id in record["users"] if user_id in users]  # moto lets a member be deleted
    _attach(backend, group, record)
    return group


def _role_record(backend: IAMBackend, role: Role) -> Record:
    return pack(role, _ROLE) | {"tags": _tag_record(role.tags), "attached": list(role.managed_policies)}


def _restore_role(backend: IAMBackend, record: Record) -> Role:
    tags: Any = _tags_by_key(record) if hasattr(Role, "get_tags") else _tags(record)  # by key early in moto 5.1
    role = unpack(Role(backend.account_id, backend.partition, "", "", "", "", None, "", tags, ""), _ROLE, record)
    _attach(backend, role, record)
    return role


def _profile_record(backend: IAMBackend, profile: InstanceProfile) -> Record:
    return pack(profile, _ENTITY) | {"tags": _tag_record(profile.tags), "roles": [role.id for role in profile.roles]}


def _restore_profile(backend: IAMBackend, record: Record) -> InstanceProfile:
    roles = [backend.roles[role_id] for role_id in record["roles"] if role_id in backend.roles]
    profile = InstanceProfile(backend.account_id, backend.region_name, "", "", "", roles, _tags(record))
    return unpack(profile, _ENTITY, record)


def _attach(backend: IAMBackend, holder: User | Group | Role, record: Record) -> None:
    for arn in record["attached"]:
        if policy := backend.managed_policies.get(arn):  # a later moto may have dropped one of Amazon's
            policy.attach_to(holder)


def _tag_record(tags: Any) -> Record:
    """Returns each tag's value by its key. By entity and version, moto has a list of tags, or tags or values by key."""
    if isinstance(tags, dict):
        return {key: tag.get("Value") if isinstance(tag, dict) else tag for key, tag in tags.items()}
    return {tag["Key"]: tag.get("Value") for tag in tags or ()}


def _tags(record: Record) -> list[dict[str, str]]:
    return [{"Key": key, "Value": value} for key, value in record["tags"].items()]


def _tags_by_key(record: Record) -> dict[str, dict[str, str]]:
    return {tag["Key"]: tag for tag in _tags(record)}


class Converter(NamedTuple):
    """How one kind of entity becomes a record, and comes back from one."""

    collection: str  # the backend's attribute that holds these entities
    to_record: Callable[[IAMBackend, Any], Record]
    from_record: Callable[[IAMBackend, Record], object]


# In the order of restoring: each kind refers only to those above it.
CONVERTERS = {
    Kind.POLICY: Converter("managed_policies", _policy_record, _restore_policy),
    Kind.USER: Converter("users", _user_record, _restore_user),
    Kind.GROUP: Converter("groups", _group_record, _restore_group),
    Kind.ROLE: Converter("roles", _role_record, _restore_role),
    Kind.INSTANCE_PROFILE: Converter("instance_profiles", _profile_record, _restore_profile),
}

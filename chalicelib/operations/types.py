"""Workflow and activity types. `kind` is "workflow" or "activity"."""

from chalicelib.engine.views import timestamp
from chalicelib.operations import domains
from chalicelib.operations.call import Call
from chalicelib.operations.paging import list_page
from chalicelib.protocol import Json
from chalicelib.protocol.faults import (
    TypeAlreadyExistsFault,
    TypeDeprecatedFault,
    TypeNotDeprecatedFault,
    UnknownResourceFault,
)
from chalicelib.protocol.shapes import RegistrationStatus
from chalicelib.protocol.wire import encode
from chalicelib.store.models import TypeItem
from chalicelib.store.registry import type_key


def register(kind: str, call: Call) -> None:
    request = call.request
    domains.require_registered(call)
    item = TypeItem(
        *type_key(call.domain, kind, request),
        name=request["name"],
        version=request["version"],
        status="REGISTERED",
        description=request.get("description"),
        defaults={member: value for member, value in request.items() if member.startswith("default")},
        created_at=call.now(),
    )
    if not call.store.registry.add(item):
        raise TypeAlreadyExistsFault(kind, item.name, item.version)


def require(kind: str, call: Call) -> TypeItem:
    """Returns the type that the request names, or raises UnknownResourceFault."""
    if item := call.find_type(call.domain, kind, call.request[f"{kind}Type"]):
        return item
    raise _unknown(kind, call)


def describe(kind: str, call: Call) -> Json:
    item = require(kind, call)
    return {"typeInfo": _info(kind, item), "configuration": item.defaults}


def list_types(kind: str, call: Call) -> Json:
    request = call.request
    span = call.store.registry.types(call.domain, kind, request["registrationStatus"], request.get("name"))
    descending = request.get("reverseOrder", False)
    return list_page(call, "typeInfos", TypeItem, span, lambda item: encode(_info(kind, item)), descending=descending)


def set_status(kind: str, status: RegistrationStatus, call: Call) -> None:
    def edit(item: TypeItem) -> None:
        if item.status == status:
            raise (TypeDeprecatedFault if status == "DEPRECATED" else TypeAlreadyExistsFault)(
                kind, item.name, item.version
            )
        item.status = status
        item.deprecated_at = call.now() if status == "DEPRECATED" else None

    if not call.store.registry.edit(TypeItem, type_key(call.domain, kind, call.request[f"{kind}Type"]), edit):
        raise _unknown(kind, call)


def delete(kind: str, call: Call) -> None:
    def check(item: TypeItem) -> None:
        if item.status != "DEPRECATED":
            raise TypeNotDeprecatedFault

    if not call.store.registry.remove_type(type_key(call.domain, kind, call.request[f"{kind}Type"]), check):
        raise _unknown(kind, call)


def _unknown(kind: str, call: Call) -> UnknownResourceFault:
    return UnknownResourceFault.type(kind, **call.request[f"{kind}Type"])


def _info(kind: str, item: TypeItem) -> Json:
    info = {
        f"{kind}Type": {"name": item.name, "version": item.version},
        "status": item.status,
        "creationDate": timestamp(item.created_at),
        "description": item.description,
        "deprecationDate": item.deprecated_at and timestamp(item.deprecated_at),
    }
    return {member: value for member, value in info.items() if value is not None}

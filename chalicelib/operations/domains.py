"""Domains and their tags."""

from collections.abc import Callable

from chalicelib.engine.run import Domain
from chalicelib.operations.call import Call
from chalicelib.operations.paging import list_page
from chalicelib.protocol import Json
from chalicelib.protocol.faults import (
    DomainAlreadyExistsFault,
    DomainDeprecatedFault,
    TooManyTagsFault,
    UnknownResourceFault,
    ValidationException,
)
from chalicelib.protocol.shapes import RegistrationStatus
from chalicelib.protocol.wire import encode
from chalicelib.store.models import DomainItem
from chalicelib.store.registry import domain_key

MAX_TAGS = 50


def register(call: Call) -> None:
    request = call.request
    item = DomainItem(
        *domain_key(_named(call)),
        name=request["name"],
        status="REGISTERED",
        description=request.get("description"),
        retention=request["workflowExecutionRetentionPeriodInDays"],
        tags=_with_tags({}, request.get("tags", [])),
    )
    if not call.store.registry.add(item):
        raise DomainAlreadyExistsFault(request["name"])


def describe(call: Call) -> Json:
    item = require(call, _named(call))
    return {
        "domainInfo": _info(call, item),
        "configuration": {"workflowExecutionRetentionPeriodInDays": item.retention},
    }


def list_domains(call: Call) -> Json:
    span = call.store.registry.domains(call.region, call.request["registrationStatus"])
    descending = call.request.get("reverseOrder", False)
    return list_page(
        call, "domainInfos", DomainItem, span, lambda item: encode(_info(call, item)), descending=descending
    )


def set_status(status: RegistrationStatus, call: Call) -> None:
    def edit(item: DomainItem) -> None:
        if item.status == status:
            raise (DomainDeprecatedFault if status == "DEPRECATED" else DomainAlreadyExistsFault)(item.name)
        item.status = status

    _edit(call, _named(call), edit)


def tag(call: Call) -> None:
    def edit(item: DomainItem) -> None:
        item.tags = _with_tags(item.tags, call.request["tags"])

    _edit(call, of_resource_arn(call), edit)


def untag(call: Call) -> None:
    removed = set(call.request["tagKeys"])

    def edit(item: DomainItem) -> None:
        item.tags = {key: value for key, value in item.tags.items() if key not in removed}

    _edit(call, of_resource_arn(call), edit)


def list_tags(call: Call) -> Json:
    return {"tags": list(require(call, of_resource_arn(call)).tags.values())}


def require(call: Call, domain: Domain) -> DomainItem:
    """Returns the domain, deprecated or not, or raises UnknownResourceFault."""
    if item := call.store.registry.find_domain(domain):
        return item
    raise UnknownResourceFault.domain(domain.name)


def require_registered(call: Call) -> DomainItem:
    """Returns the request's domain, or raises if it is unknown or deprecated."""
    item = require(call, call.domain)
    if item.status != "REGISTERED":
        raise UnknownResourceFault.deprecated_domain(item.name)
    return item


def of_resource_arn(call: Call) -> Domain:
    """Returns the domain that the request's `resourceArn` names."""
    arn = call.request["resourceArn"]
    _, is_domain, name = arn.partition(":/domain/")
    if not (is_domain and name and arn.startswith("arn:")):
        raise ValidationException(
            f"Invalid resource ARN '{arn}': expected {call.platform.domain_arn(call.region, 'NAME')}"
        )
    if arn != call.platform.domain_arn(call.region, name):
        raise UnknownResourceFault.domain(name)
    return Domain(call.region, name)


def _named(call: Call) -> Domain:
    return Domain(call.region, call.request["name"])


def _edit(call: Call, domain: Domain, edit: Callable[[DomainItem], None]) -> None:
    if not call.store.registry.edit_domain(domain, edit):
        raise UnknownResourceFault.domain(domain.name)


def _with_tags(tags: Json, added: list[Json]) -> Json:
    merged = tags | {tag["key"]: tag for tag in added}
    if max(len(merged), len(added)) > MAX_TAGS:
        raise TooManyTagsFault
    return merged


def _info(call: Call, item: DomainItem) -> Json:
    info = {"name": item.name, "status": item.status, "arn": call.platform.domain_arn(call.region, item.name)}
    return info if item.description is None else info | {"description": item.description}

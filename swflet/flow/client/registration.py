"""Registers a domain and its types, where they are missing and the caller may."""

import asyncio
import logging
from collections.abc import Iterable
from typing import Any

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.client.connection import Connection
from swflet.swf.faults import DENIED, UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json

logger = logging.getLogger("swflet")

Definition = Workflow[..., Any] | Activity[..., Any]

_RETENTION_DAYS = "30"
_AT_ONCE = 4
_EXISTS = ("DomainAlreadyExistsFault", "TypeAlreadyExistsFault")


async def _announce_new_domain(client: Connection) -> None:
    """Warns before a domain is made on Amazon SWF, where a forgotten endpoint leads and no domain can be deleted."""
    if client.transport.caller.is_amazon:
        try:
            await client.call("DescribeDomain", name=client.domain)
        except SwfError as error:
            if error.code == UNKNOWN_RESOURCE:
                logger.warning(
                    "Creating the domain %r on Amazon SWF, at %s. To use a swflet, set AWS_ENDPOINT_URL_SWF.",
                    client.domain,
                    client.endpoint,
                )


async def register(client: Connection, definitions: Iterable[Definition], task_list: str) -> None:
    """Registers the domain and the types. A denial is no error: narrow roles leave this to an administrator."""
    waiting, denied = list(definitions), list[str]()

    async def attempt(operation: str, members: Json) -> None:
        try:
            await client.call(operation, **members)
        except SwfError as error:
            # An unknown domain is then the result of the first denial.
            if error.code in DENIED or (denied and error.code == UNKNOWN_RESOURCE):
                denied.append(members["name"])
            elif error.code not in _EXISTS:
                raise

    async def register_waiting() -> None:
        while waiting:
            definition = waiting.pop()
            operation = "RegisterWorkflowType" if isinstance(definition, Workflow) else "RegisterActivityType"
            await attempt(operation, definition.registration(task_list) | {"domain": client.domain})

    await _announce_new_domain(client)
    await attempt("RegisterDomain", {"name": client.domain, "workflowExecutionRetentionPeriodInDays": _RETENTION_DAYS})
    for outcome in await asyncio.gather(*(register_waiting() for _ in range(_AT_ONCE)), return_exceptions=True):
        if outcome:
            raise outcome
    if denied:
        logger.info("This identity may not register %s. They must be registered already.", ", ".join(sorted(denied)))

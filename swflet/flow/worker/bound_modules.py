"""What must be set up for a function that serves a worker's modules: its files, its types and its bindings."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from swflet.bindings import Bindings, TaskKind
from swflet.flow.client.client import Client
from swflet.flow.client.registration import Definition, register
from swflet.flow.options import DEFAULT_TASK_LIST
from swflet.flow.replay.catalogue import load_module
from swflet.flow.worker.worker import Worker

if TYPE_CHECKING:
    from boto3 import Session

_NOT_THEIRS = ("__main__", "swflet")


class BoundModules:
    def __init__(self, names: Sequence[str], domain: str, task_list: str | None) -> None:
        modules = [load_module(name) for name in names]
        worker = Worker(Client(domain), *modules, task_list=task_list)  # never run: it knows what it would poll
        self.names = [module.__name__ for module in modules]
        self.decision_lists, self.activity_lists = worker.decision_lists, worker.activity_lists
        self.sources = _local_sources(modules)
        self._domain, self._home_list, self._catalogue = domain, task_list or DEFAULT_TASK_LIST, worker.catalogue

    def register(self, endpoint: str, session: "Session") -> None:
        definitions: list[Definition] = [*self._catalogue.workflows.values(), *self._catalogue.activities.values()]

        async def register_all() -> None:
            async with Client(self._domain, endpoint=endpoint, session=session, exchange_keys=True) as client:
                await register(client, definitions, self._home_list)

        asyncio.run(register_all())

    def bind(self, bindings: Bindings, function: str, role: str) -> None:
        """Newest events first, so that a step of a cached run costs no more as its history grows."""
        wanted: dict[TaskKind, list[str]] = {"decision": self.decision_lists, "activity": self.activity_lists}
        for kind, task_lists in wanted.items():
            for task_list in task_lists:
                bindings.bind(task_list, function, role, kind, reverseOrder=True)


def _local_sources(modules: Sequence[ModuleType]) -> list[Path]:
    """These modules' packages, and whatever they have imported from beside them or from the current folder."""
    roots = [sys.modules[module.__name__.partition(".")[0]] for module in modules]
    own = {place for root in roots for place in _places(root)}
    folders = {Path.cwd().resolve(), *(place.parent for place in own if place.parent.name != "site-packages")}
    loaded = [module for name, module in list(sys.modules.items()) if "." not in name and name not in _NOT_THEIRS]
    return sorted(own | {place for module in loaded for place in _places(module) if place.parent in folders})


def _places(module: ModuleType) -> list[Path]:
    members = getattr(module, "__dict__", {})  # a lazy module must not be woken
    return [Path(place).resolve() for place in members.get("__path__") or [members.get("__file__")] if place]

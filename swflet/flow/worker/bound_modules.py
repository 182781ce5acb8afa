"""Describes a user's modules for the function that will serve them: their files, their types and their task lists.

The modules are imported in a child process, which runs this file. The caller may be the deployment program, whose own
`app`, `chalicelib` and `infra` would hide the user's modules of those names.
"""

import asyncio
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import msgspec
from boto3 import Session

from swflet.bindings import Bindings, TaskKind
from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.client.client import Client
from swflet.flow.client.registration import Definition, register
from swflet.flow.options import DEFAULT_TASK_LIST
from swflet.flow.replay.catalogue import load_module
from swflet.flow.worker.worker import Worker
from swflet.swf.shapes import Json

_NEVER_BUNDLED = ("__main__", "swflet")


class BoundModules(msgspec.Struct, frozen=True, kw_only=True):
    """What a function needs in order to serve some modules."""

    domain: str
    names: list[str]  # as the function imports them
    sources: list[str]  # the paths of the files and folders to bundle
    task_lists: dict[TaskKind, list[str]]
    workflow_types: list[Json]  # as RegisterWorkflowType takes them
    activity_types: list[Json]

    def register(self, endpoint: str, session: Session) -> None:
        """Registers the domain and the types, where they are missing."""
        types: list[Definition] = [
            *map(_DescribedWorkflow, self.workflow_types),
            *map(_DescribedActivity, self.activity_types),
        ]

        async def register_all() -> None:
            async with Client(self.domain, endpoint=endpoint, session=session, exchange_keys=True) as client:
                await register(client, types, DEFAULT_TASK_LIST)

        asyncio.run(register_all())

    def bind(self, bindings: Bindings, function: str, role: str) -> None:
        """Binds each of the task lists to the function."""
        for kind, task_lists in self.task_lists.items():
            for task_list in task_lists:
                # Newest events first, so that a step of a cached run costs no more as its history grows.
                bindings.bind(task_list, function, role, kind, reverseOrder=True)


class _Described:
    """Stands in for a definition that was loaded in the child process, for registering it."""

    def __init__(self, request: Json) -> None:
        self._request = request

    def registration(self, task_list: str) -> Json:
        return self._request


class _DescribedWorkflow(_Described, Workflow[..., Any]):
    pass


class _DescribedActivity(_Described, Activity[..., Any]):
    pass


def describe_modules(names: Sequence[str], domain: str, task_list: str | None) -> BoundModules:
    """Loads the modules in a child process, and returns their description.

    Raises ValueError if one is missing or they cannot be served. If a module fails while it is imported, the child
    prints the traceback, and this process exits with the child's status.
    """
    with TemporaryDirectory(prefix="swflet-") as folder:
        reply = Path(folder, "reply.json")  # not standard output, which the modules may print to
        request = msgspec.json.encode([names, domain, task_list])
        child = subprocess.run([sys.executable, "-P", "-m", __name__, reply, request], check=False)
        if not reply.exists():
            raise SystemExit(child.returncode)
        found: BoundModules | str = msgspec.json.decode(reply.read_bytes(), type=BoundModules | str)
    if isinstance(found, str):
        raise ValueError(found)
    return found


def _describe(names: Sequence[str], domain: str, task_list: str | None) -> BoundModules | str:
    """Imports the modules into this process. Returns their description, or else a message that says what is wrong."""
    try:
        modules = [load_module(name) for name in names]
        worker = Worker(Client(domain), *modules, task_list=task_list)  # never run: it works out the task lists
    except ModuleNotFoundError as error:
        if not any(f"{name}.".startswith(f"{error.name}.") for name in names):
            raise  # an import inside the module failed, and its traceback says where
        return f"{error}."
    except ValueError as error:
        return str(error)
    default_list = task_list or DEFAULT_TASK_LIST
    return BoundModules(
        domain=domain,
        names=[module.__name__ for module in modules],
        sources=[str(path) for path in _local_sources(modules)],
        task_lists={"decision": worker.decision_lists, "activity": worker.activity_lists},
        workflow_types=[each.registration(default_list) for each in worker.catalogue.workflows.values()],
        activity_types=[each.registration(default_list) for each in worker.catalogue.activities.values()],
    )


def _local_sources(modules: Sequence[ModuleType]) -> list[Path]:
    """Returns these modules' packages, and what they imported from beside them or from the current folder."""
    roots = [sys.modules[module.__name__.partition(".")[0]] for module in modules]
    own = {path for root in roots for path in _paths(root)}
    folders = {Path.cwd().resolve(), *(path.parent for path in own if path.parent.name != "site-packages")}
    loaded = [module for name, module in list(sys.modules.items()) if "." not in name and name not in _NEVER_BUNDLED]
    return sorted(own | {path for module in loaded for path in _paths(module) if path.parent in folders})


def _paths(module: ModuleType) -> list[Path]:
    """Returns a package's folders, or a module's file."""
    members = getattr(module, "__dict__", {})  # asking for an attribute would make a lazy module load
    return [Path(path).resolve() for path in members.get("__path__") or [members.get("__file__")] if path]


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(msgspec.json.encode(_describe(*msgspec.json.decode(sys.argv[2]))))

"""Finds the workflows and activities that a worker is to serve."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from swflet.flow import builtin
from swflet.flow.authoring.definitions import Activity, Workflow

Servable = Workflow[..., Any] | Activity[..., Any] | ModuleType
Fakes = Mapping[Activity[..., Any], Callable[..., Any]]


def load_module(name: str) -> ModuleType:
    """Imports a user's module, by its name (the current folder is searched first) or by the path of its .py file."""
    folder, path = Path.cwd(), Path(name).resolve()
    if is_path := name.endswith(".py"):
        if not path.is_file():
            raise ModuleNotFoundError(f"There is no file {name}", name=name)
        folder = path.parent
    for place in (str(Path.cwd()), str(folder)):
        if place not in sys.path:
            sys.path.insert(0, place)
    module = importlib.import_module(path.stem if is_path else name)
    if is_path and Path(module.__file__ or "").resolve() != path:
        raise ModuleNotFoundError(f"{name} has the name of a module that is already loaded. Rename it", name=name)
    return module


class Catalogue:
    """The workflows and activities to serve, by name and version. A module gives all those in its namespace."""

    def __init__(self, served: Iterable[Servable], fakes: Fakes | None = None) -> None:
        found: list[Any] = []
        for item in served:
            if isinstance(item, ModuleType):
                found += [value for value in vars(item).values() if isinstance(value, Workflow | Activity)]
            elif isinstance(item, Workflow | Activity):
                found.append(item)
            else:
                raise TypeError(f"{item!r} is not a workflow, an activity or a module. Does it lack its decorator?")
        self.fakes = {activity.name: _adapted(fake, activity) for activity, fake in (fakes or {}).items()}
        self._found = found = [*found, *(fakes or ())]
        if not found:
            raise ValueError("There is no workflow or activity to serve.")
        for item in found:
            item.parameters.check()
        self.activities: dict[tuple[str, str], Activity[..., Any]] = _by_type(found, Activity)
        self.workflows: dict[tuple[str, str], Workflow[..., Any]] = _by_type(found, Workflow)
        if self.workflows:
            self.workflows = _by_type(builtin.WORKFLOWS, Workflow) | self.workflows

    def task_lists(self, default: str) -> tuple[set[str], set[str]]:
        """Returns the lists for the decision tasks and those for the activity tasks, unless a call chooses others."""
        deciding = {item.chosen_options.get("task_list", default) for item in self._found if isinstance(item, Workflow)}
        working = set[str]()
        for item in self._found:
            if isinstance(item, Activity) and not item.chosen_options.get("local"):
                # An activity that names no list goes to its workflow's.
                working |= (
                    {item.chosen_options["task_list"]} if "task_list" in item.chosen_options else deciding or {default}
                )
        return deciding, working


def _by_type(served: Iterable[Any], kind: type) -> dict[tuple[str, str], Any]:
    table: dict[tuple[str, str], Any] = {}
    for item in filter(lambda item: isinstance(item, kind), served):
        first = table.setdefault((item.name, item.version), item)
        if first.function is not item.function:
            raise ValueError(
                f"{first.__module__}.{first.__qualname__} and {item.__module__}.{item.__qualname__} are both the "
                f"{kind.__name__.lower()} {item.name!r} of version {item.version!r}. Give one another `name`."
            )
    return table


def _adapted(fake: Callable[..., Any], activity: Activity[..., Any]) -> Callable[..., Any]:
    """Wraps a fake to take the activity's arguments by name, even if, like `lambda _: 1`, it has other names."""
    real = inspect.signature(activity.function)
    try:
        inspect.signature(fake).bind(**dict.fromkeys(real.parameters))
        by_name = True
    except (TypeError, ValueError):
        by_name = False

    def call(**arguments: Any) -> Any:
        bound = real.bind(**arguments)
        bound.apply_defaults()
        return fake(**bound.arguments) if by_name else fake(*bound.args, **bound.kwargs)

    async def call_async(**arguments: Any) -> Any:
        return await call(**arguments)

    return call_async if inspect.iscoroutinefunction(fake) else call

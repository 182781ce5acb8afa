"""What is known of an activity or a workflow: its function, SWF type and options. `definitions` makes them callable."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, update_wrapper
from typing import Any, Self, Unpack

from swflet.flow.options import (
    DEFAULT_TASK_LIST,
    ActivityOptions,
    WorkflowOptions,
    activity_settings,
    checked_name,
    start_policies,
    workflow_settings,
)
from swflet.flow.payloads.parameters import Parameters
from swflet.swf.shapes import Json


def _defined_elsewhere() -> None:
    """Stands for the function of a type that is known only by its name."""


class NamedQuery:
    """What this module knows of a `Query`."""

    name: str


class _Spec:
    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        update_wrapper(self, function, updated=())  # type: ignore[arg-type]
        self.function, self.parameters = function, Parameters(function)
        self._configure(options)

    @classmethod
    def named(cls, options: Mapping[str, Any]) -> Self:
        """Returns the spec of a type whose code this process need not have. `options` must name it."""
        return cls(_defined_elsewhere, options)

    def _configure(self, options: Mapping[str, Any]) -> None:
        self.name = checked_name(options.get("name", self.function.__name__), "a type's name")
        self.version = checked_name(options.get("version", "1"), "a version", 64)
        self.type = {"name": self.name, "version": self.version}

    def _with(self, options: Mapping[str, Any]) -> Self:
        other = copy.copy(self)
        other._configure(options)
        return other


def _check_known(options: Mapping[str, Any], known: Any) -> None:
    if unknown := sorted(options.keys() - known.__optional_keys__):
        raise TypeError(f"Unknown option {unknown[0]!r}. There are: {', '.join(sorted(known.__optional_keys__))}.")


class ActivitySpec(_Spec):
    """An activity's function, type and options."""

    chosen_options: ActivityOptions

    def _configure(self, options: Any) -> None:
        _check_known(options, ActivityOptions)
        super()._configure(options)
        self.chosen_options = options
        activity_settings(options, DEFAULT_TASK_LIST)  # so that a bad option fails where it is written

    def options(self, **options: Unpack[ActivityOptions]) -> Self:
        """Returns a copy with these options in place of the decorator's. `swflet.activity` lists them."""
        return self._with(self.chosen_options | options)

    def registration(self, task_list: str) -> Json:
        """Returns RegisterActivityType's members. The defaults are for deciders written in other languages."""
        settings = activity_settings(self.chosen_options, task_list)
        return self.type | {
            f"defaultTask{member[0].upper()}{member[1:]}".replace("TaskTask", "Task"): value
            for member, value in settings.items()
        }


class WorkflowSpec(_Spec):
    """A workflow's function, type and options."""

    chosen_options: WorkflowOptions

    def _configure(self, options: Any) -> None:
        if not inspect.iscoroutinefunction(self.function) and self.function is not _defined_elsewhere:
            raise TypeError(f"The workflow {self.function.__name__} must be an `async def`.")
        _check_known(options, WorkflowOptions)
        super()._configure(options)
        self.chosen_options = options
        workflow_settings(options, DEFAULT_TASK_LIST)  # so that a bad option fails where it is written
        start_policies(options)
        if "id" in options:
            checked_name(options["id"], "a workflow id")

    def options(self, **options: Unpack[WorkflowOptions]) -> Self:
        """Returns a copy with these options in place of the decorator's. `swflet.workflow` lists them."""
        return self._with(self.chosen_options | options)

    @cached_property
    def named_queries(self) -> set[str]:
        """The queries that its function names. A caller may wait for these before they are answered."""
        function = inspect.unwrap(self.function)
        values = [function.__globals__.get(name) for name in function.__code__.co_names]
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # it is not set yet
                values.append(cell.cell_contents)
        return {value.name for value in values if isinstance(value, NamedQuery)}

    def registration(self, task_list: str) -> Json:
        """Returns RegisterWorkflowType's members. The defaults are for starters written in other languages."""
        settings = workflow_settings(self.chosen_options, task_list)
        defaults = {f"default{member[0].upper()}{member[1:]}": value for member, value in settings.items()}
        return self.type | {member: value for member, value in defaults.items() if member != "defaultTagList"}

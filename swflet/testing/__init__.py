"""Testing workflows. `plugin` has the pytest fixtures."""

from importlib import import_module
from typing import TYPE_CHECKING

# Loaded on first use, since pytest imports this package in every run.
_MODULES = {
    "AsyncRun": "testing.environment",
    "AsyncWorkflows": "testing.environment",
    "BadHistory": "flow.replay.saved_histories",
    "Run": "testing.blocking",
    "Stalled": "testing.timekeeper",
    "Workflows": "testing.blocking",
    "check_history": "flow.replay.saved_histories",
}

if TYPE_CHECKING:
    from swflet.flow.replay.saved_histories import BadHistory as BadHistory, check_history as check_history
    from swflet.testing.blocking import Run as Run, Workflows as Workflows
    from swflet.testing.environment import AsyncRun as AsyncRun, AsyncWorkflows as AsyncWorkflows
    from swflet.testing.timekeeper import Stalled as Stalled
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'swflet.testing' has no attribute {name!r}")
        return getattr(import_module(f"swflet.{_MODULES[name]}"), name)

"""The options of a resume or a rewind."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from swflet.flow.authoring.specs import ActivitySpec, WorkflowSpec
from swflet.flow.failures import storable
from swflet.flow.recovery.planning import Choices
from swflet.swf.shapes import Json

Named = ActivitySpec | WorkflowSpec | str | int


class RewindOptions(TypedDict, total=False):
    """The options that `Handle.resume` describes."""

    redo: Iterable[Named]
    cleanup: Iterable[Named]
    keep: Iterable[Named]
    allow_new: Iterable[Named]
    late_signals: Literal["deliver", "drop"] | None
    reason: str
    latest_run_id: str | None
    detach: bool


def read_options(to: int | None, options: RewindOptions) -> tuple[Choices, Json]:
    """Returns what the options mean for the plan, and those that go to the server as they are."""
    known = RewindOptions.__optional_keys__
    if unknown := sorted(options.keys() - known):
        raise TypeError(f"Unknown option {unknown[0]!r}. There are: {', '.join(sorted(known))}.")
    redo, cleanup, keep = map(_names, (options.get("redo", ()), options.get("cleanup", ()), options.get("keep", ())))
    members = {
        "reason": storable(options.get("reason", ""))[:1_024],
        "latestRunId": options.get("latest_run_id"),
        "detach": options.get("detach"),
    }
    choices = Choices(
        redo=redo,
        cleanup=cleanup,
        keep=keep,
        allow_new=_names(options.get("allow_new", ())),
        to=to,
        late_signals=options.get("late_signals"),
    )
    return choices, {name: value for name, value in members.items() if value}


def _names(given: Named | Iterable[Named]) -> set[str | int]:
    steps = [given] if isinstance(given, Named) else given
    return {step if isinstance(step, str | int) else step.name for step in steps}

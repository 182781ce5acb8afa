"""What a resume or a rewind would do, and its refusal."""

from collections import defaultdict
from dataclasses import dataclass, field

_MAX_IDS_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class Step:
    """A call with all its attempts.

    Attributes:
        workflow_id: The workflow that made it, which may be a child.
        event_id: Its first event, or 0 if only an earlier run has one.
        kind: "activity", "local", "child", "lambda" or "signal".
        name: What it called.
        outcome: "succeeded", "failed", "unfinished" or "not started".
    """

    workflow_id: str
    event_id: int
    kind: str
    name: str
    outcome: str


@dataclass(kw_only=True)
class Preview:
    """What a resume or a rewind would do. `str()` of it is a report for people.

    Attributes:
        workflow_id: The workflow.
        run_id: The run that would be rewound.
        cut: The last event that is kept.
        kept: The steps that do not run again.
        again: The steps that run again, or go on, under their old idempotency keys.
        anew: The steps that run as new calls if the code asks for them: clean-up, and what succeeded and is redone.
        blocking: The steps that began after the cut, and must be named in `cleanup`, `redo` or `keep`.
        cautions: What may not be meant, though it is allowed.
        obstacles: Why it would be refused. It can go ahead if there are none.
    """

    workflow_id: str
    run_id: str
    cut: int = 0
    kept: list[Step] = field(default_factory=list)
    again: list[Step] = field(default_factory=list)
    anew: list[Step] = field(default_factory=list)
    blocking: list[Step] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        groups = {"Kept": self.kept, "Runs again": self.again, "Runs as a new call, if at all": self.anew}
        lines = [f"The history of {self.workflow_id!r} is kept up to event {self.cut}."]
        lines += [f"{heading}: {list_steps(steps, self.workflow_id)}." for heading, steps in groups.items() if steps]
        if not (self.again or self.anew or self.obstacles):
            lines.append("No step runs again, so unless its code has changed it may well end as it did.")
        return "\n".join([*lines, *self.cautions, *(f"In the way: {obstacle}" for obstacle in self.obstacles)])


class RewindRefused(ValueError):
    """A run was not resumed or rewound, and nothing has changed. `preview` says what stands in the way."""

    def __init__(self, preview: Preview) -> None:
        super().__init__(preview)
        self.preview = preview

    def __str__(self) -> str:
        return f"The workflow {self.preview.workflow_id!r} cannot go on like that. {' '.join(self.preview.obstacles)}"


def list_steps(steps: list[Step], workflow_id: str) -> str:
    """Returns the steps in words, with those of one name and outcome together."""
    groups: dict[tuple[str, str, str], list[Step]] = defaultdict(list)
    for step in steps:
        elsewhere = "in a child" if step.workflow_id != workflow_id else "" if step.event_id else "in an earlier run"
        groups[step.name, step.outcome, elsewhere].append(step)
    parts = []
    for (name, outcome, elsewhere), same in groups.items():
        ids = ", ".join(str(step.event_id) for step in same[:_MAX_IDS_SHOWN]) + ", …" * (len(same) > _MAX_IDS_SHOWN)
        where = elsewhere or f"event{'s' * (len(same) > 1)} {ids}"
        parts.append(f"{f'{len(same):,} of ' * (len(same) > 1)}{name} ({outcome}, {where})")
    return "; ".join(parts)

"""What a resume or a rewind would do, for people and as JSON."""

from dataclasses import replace

import click

from swflet.cli.output import printable
from swflet.flow.recovery.preview import Preview, Step
from swflet.inspection.steering import with_command_options
from swflet.swf.shapes import Json


def preview_json(preview: Preview) -> Json:
    """Returns the preview's members, and as `report` its lines for people."""
    obstacles = [with_command_options(obstacle) for obstacle in preview.obstacles]
    groups = {group: getattr(preview, group) for group in ("kept", "again", "anew", "blocking")}
    # Escaped first, so that a line break in a name cannot pass for a line of the report.
    escaped = {group: [replace(step, name=printable(step.name)) for step in steps] for group, steps in groups.items()}
    texts = {"obstacles": list(map(printable, obstacles)), "cautions": list(map(printable, preview.cautions))}
    report = str(replace(preview, **texts, **escaped)).split("\n")  # type: ignore[arg-type]
    if not preview.cut:  # it was refused before a cut was chosen
        report = [f"{preview.workflow_id!r} cannot go on like that.", *report[1:]]
    steps = {group: list(map(_step_json, steps)) for group, steps in groups.items()}
    return {"cut": preview.cut, **steps, "cautions": preview.cautions, "obstacles": obstacles, "report": report}


def print_previews(runs: list[Json], *, err: bool = False) -> None:
    """Prints the report of each run's `preview`."""
    for run in runs:
        click.echo("\n  ".join(map(printable, run["preview"]["report"])), err=err)


def _step_json(step: Step) -> Json:
    where = {"workflowId": step.workflow_id, "eventId": step.event_id}
    return where | {"kind": step.kind, "name": step.name, "outcome": step.outcome}

"""`swflet demo`: starts an emulator, converts pictures on it, and prints the workflow's history."""

import asyncio
import signal
from pathlib import Path

import click

import swflet
from swflet.demo import conversion
from swflet.demo.sandbox import sandbox
from swflet.emulator_process import EmulatorFailed
from swflet.swf.events import members_of, read_events
from swflet.swf.shapes import Json

_SHOWN_ATTRIBUTES = ("activityType", "workflowType", "name", "signalName", "startToFireTimeout", "cause", "reason")


class DemoFailed(click.ClickException):
    """The demo could not finish."""


def run_demo(out: Path | None) -> None:
    """Runs the demo, and saves its pictures in `out` if that is given."""
    try:
        with asyncio.Runner() as runner, sandbox(*conversion.FUNCTION_OPTION) as endpoint:
            album, events = runner.run(_announce_and_convert(endpoint))
        click.echo(format_history(events))
        click.echo(f"\nThe workflow made {len(album.pictures)} pictures: {album.caption}.")
        if out:
            album.save(out)
    except asyncio.CancelledError:
        raise click.Abort from None
    except (EmulatorFailed, swflet.SwfError, OSError) as error:
        raise DemoFailed(f"The demo could not finish. {error}") from error
    click.echo(f"They are in {out}." if out else "To see them, run `swflet demo --out pictures`.")
    click.echo("For your own workflows, run `swflet serve --in-memory`.")


async def _announce_and_convert(endpoint: str) -> tuple[conversion.Album, list[Json]]:
    # As an exception, SIGTERM could land in the middle of asyncio's own code.
    task = asyncio.current_task()
    assert task
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    click.echo(f"An emulator is listening on {endpoint}.")
    click.echo("Converting pictures: parallel activities, a signal, a timer, a child and a Lambda task.\n")
    return await convert(endpoint)


async def convert(endpoint: str, patience_seconds: float = 60) -> tuple[conversion.Album, list[Json]]:
    """Runs the workflow as its worker and as the person who chooses the effect. Returns its result and history."""
    async with swflet.Client("demo", endpoint=endpoint) as client, swflet.Worker(client, conversion):
        handle = await client.start(conversion.convert_images)
        try:
            async with asyncio.timeout(patience_seconds):
                while not await handle.query(conversion.awaiting_choice):
                    await asyncio.sleep(0.05)
                await handle.signal(conversion.choose, conversion.Choice("sepia"))
                return await handle.result(), await handle.history()
        except TimeoutError:
            problem = f"did not complete in {patience_seconds:g} s"
        except swflet.WorkflowFailed as failure:
            problem = f"failed. {failure}"
        raise DemoFailed(f"The workflow {problem}\n{format_history(await handle.history())}")


def format_history(events: list[Json]) -> str:
    """Returns the events as a table, timed from the first."""
    lines = []
    for event in read_events(events):
        attributes, seconds = members_of(event), event.time - events[0]["eventTimestamp"]
        shown = (attributes[name] for name in _SHOWN_ATTRIBUTES if name in attributes)
        details = "  ".join(value["name"] if isinstance(value, dict) else value for value in shown)
        details += " s" if event.type == "TimerStarted" else ""
        lines.append(f"{event.id:3}  {seconds:5.2f}s  {event.type:37} {details}".rstrip())
    return "\n".join(lines)

"""`swflet worker`."""

from typing import TYPE_CHECKING

import click

from swflet.cli.options.connection import chosen_session, connection_options, payloads_option

if TYPE_CHECKING:
    from swflet.flow.client.client import Client
    from swflet.flow.worker.worker import Worker


@click.command()
@click.argument("modules", metavar="MODULE...", nargs=-1, required=True)
@click.option("--domain", metavar="NAME", default="default", help="Registered if it is missing.")
@click.option(
    "--task-list", metavar="NAME", help="Poll only this list.  [default: those that the code names, else `default`]"
)
@connection_options
@click.option("--slots", default=32, type=click.IntRange(1), help="How many activities of a list may run at once.")
@payloads_option
def worker(
    *,
    modules: tuple[str, ...],
    domain: str,
    task_list: str | None,
    endpoint: str | None,
    profile: str | None,
    region: str | None,
    slots: int,
    payloads: str | None,
) -> None:
    """Serve the workflows and activities of modules or .py files.

    SIGTERM or Ctrl-C lets the tasks in progress finish. A second one exits at once.
    """
    import logging

    import uvloop
    from botocore.exceptions import BotoCoreError

    from swflet.access.errors import AccessError
    from swflet.flow.client.client import Client
    from swflet.flow.replay.catalogue import load_module
    from swflet.flow.worker.worker import Worker
    from swflet.swf.faults import SwfError

    try:
        loaded = [load_module(name) for name in modules]
    except ModuleNotFoundError as error:
        if not any(f"{name}.".startswith(f"{error.name}.") for name in modules):
            raise  # the module's own import failed, and its traceback says where
        raise click.UsageError(f"{error}.") from None
    # After the imports, so that a module's own set-up of logging wins.
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("botocore").setLevel(logging.WARNING)
    try:
        client = Client(domain, endpoint=endpoint, session=chosen_session(profile, region), payloads=payloads)
        serving = Worker(client, *loaded, task_list=task_list, activity_slots=slots)
    except (ValueError, BotoCoreError) as error:
        raise click.UsageError(str(error)) from None
    try:
        uvloop.run(_serve(client, serving))
    except (AccessError, SwfError) as error:
        raise click.ClickException(str(error)) from None


async def _serve(client: "Client", worker: "Worker") -> None:
    """Runs the worker until a signal tells it to stop."""
    import asyncio
    import logging
    import os
    import signal

    logger, loop, signals = logging.getLogger("swflet"), asyncio.get_running_loop(), list[int]()

    def drain() -> None:
        logger.info("Finishing the open polls and tasks. Signal again to exit at once.")
        worker.stop()

    def on_signal(number: int, _: object) -> None:
        # Not a handler on the loop: the second signal must work while an activity blocks it.
        signals.append(number)
        if len(signals) > 1:
            os._exit(128 + number)
        loop.call_soon_threadsafe(drain)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    for kind, table in (("Workflows", worker.catalogue.workflows), ("Activities", worker.catalogue.activities)):
        logger.info("%s: %s", kind, ", ".join(sorted({name for name, _ in table})) or "none")
    async with client:
        await worker.run()
    logger.info("Stopped.")

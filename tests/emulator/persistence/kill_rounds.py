"""Kills a busy server again and again, and checks after each restart that it has kept every promise.

The seed fixes the moments of the kills. How the clients' threads interleave is up to the machine.
"""

import os
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tests.emulator.persistence.clients import Clients
from tests.emulator.persistence.ledger import Ledger, Violation
from tests.emulator.persistence.servers import SWFLET, serving, starting

_OPTIONS = ("--poll-seconds", "0.2", "--function", "note=handlers:note")
_SHARE_ALSO_KILLED_WHILE_STARTING = 0.2
_FINISHING_SECONDS = 120


def run_rounds(place, rounds, seed, command=SWFLET, on_round=lambda number: None):
    """Raises Violation, or returns the figures."""
    moments, ledger = random.Random(seed), Ledger()
    folder, invocations = place / "data", place / "invocations"
    invocations.touch()
    with serving(folder, command=command) as server:
        Clients(server.endpoint, ledger, invocations).set_up()
        server.stop()
    held, kills_while_starting = None, 0
    for number in range(1, rounds + 2):
        with serving(folder, *_OPTIONS, command=command) as server:
            clients = Clients(server.endpoint, ledger, invocations)
            clients.audit(*ledger.take_recent())
            if held:
                clients.finish_held_tasks(*held)
            if number > rounds:
                finished = _finish(clients, ledger)
                break
            held = clients.hold_tasks()
            clients.keep_putting()  # S3 is loaded on first use, which could take the whole round
            with _running(*_workers(clients), clients.keep_starting, clients.keep_signalling, clients.keep_putting):
                time.sleep(moments.uniform(0.02, 0.8))
                server.process.kill()
        if moments.random() < _SHARE_ALSO_KILLED_WHILE_STARTING:
            kills_while_starting += 1
            with starting(folder, *_OPTIONS, command=command):
                time.sleep(moments.uniform(0.2, 1.5))
        on_round(number)
    invoked = invocations.read_text().split()
    if len(set(invoked)) < len(invoked):
        raise Violation("a Lambda task was invoked twice")
    return {
        "kills under load": rounds,
        "kills while starting": kills_while_starting,
        "acknowledged SWF calls": sum(map(len, ledger.marks.values())),
        "tasks handed out": len(ledger.tasks),
        "tokens used across a kill": 2 * rounds,
        "S3 objects": len(ledger.objects),
        "Lambda invocations": len(invoked),
        "runs completed": finished,
    }


def _workers(clients):
    return [clients.keep_deciding] * 3 + [clients.keep_working] * 2


def _finish(clients, ledger):
    give_up_at = time.monotonic() + _FINISHING_SECONDS
    with _running(*_workers(clients)):
        while (unfinished := clients.count("Open")) and time.monotonic() < give_up_at:
            time.sleep(0.1)
    completed = clients.count("Closed", closeStatusFilter={"status": "COMPLETED"})
    if unfinished or completed != len(ledger.marks):
        raise Violation(f"of {len(ledger.marks)} runs, {completed} completed and {unfinished} are still open")
    clients.audit(list(ledger.marks), ledger.objects)
    return completed


@contextmanager
def _running(*steps):
    """Repeats each step in a thread of its own, until the block ends or the server does."""
    over = threading.Event()

    def repeat(step):
        with suppress(OSError, HTTPException):
            while not over.is_set():
                step()

    with ThreadPoolExecutor(len(steps)) as pool:
        threads = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            over.set()
    for thread in threads:
        thread.result()


@click.command(help=__doc__)
@click.option("--rounds", type=click.IntRange(1), default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(rounds, seed):
    os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")
    with TemporaryDirectory() as place:
        try:
            figures = run_rounds(
                Path(place), rounds, seed, on_round=lambda number: click.echo(f"Round {number}", err=True)
            )
        except Violation as violation:
            raise click.ClickException(f"With --seed {seed}: {violation}") from None
    for name, figure in figures.items():
        click.echo(f"{figure:>9,} {name}")


if __name__ == "__main__":
    main()

"""Simulates seed after seed, on every core, until enough executions have run."""

import os
import sys
import time
from collections import Counter
from multiprocessing import get_context

import click

from tests.chalicelib.simulation.attempts import attempt

os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")


@click.command(help=__doc__)
@click.option("--executions", default=100_000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
@click.option("--seed", type=int, help="Repeat this one seed.")
def main(executions, first_seed, seed):
    began, events = time.monotonic(), Counter()
    seeds = range(first_seed, first_seed + executions) if seed is None else [seed]
    with get_context("spawn").Pool() as pool:  # the same way on every system and Python
        for done, (tried, counted, failure) in enumerate(pool.imap(attempt, seeds), 1):
            if failure:
                sys.exit(f"{failure}\nRepeat it with: python -m tests.chalicelib.simulation --seed {tried}")
            events += counted
            finished = events["WorkflowExecutionStarted"] >= executions or done == len(seeds)
            if finished or done % 200 == 0:
                runs = f"{done} seeds, {events['WorkflowExecutionStarted']} executions"
                history = f"{events.total()} events of {len(events)} types"
                print(f"{runs}, {history}, {time.monotonic() - began:.0f} s: no violation", flush=True)
            if finished:
                break


if __name__ == "__main__":
    main()

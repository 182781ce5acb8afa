"""Simulates one generated program for each seed, on one core."""

import logging
import os
import sys
import time
from collections import Counter
from pathlib import Path

import click

from tests.swflet.flow.simulation.fleets import Fleet, ProcessFleet, UpgradingFleet
from tests.swflet.flow.simulation.ledger import Violation
from tests.swflet.flow.simulation.world import simulate

os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")

_REPORTED = {
    "WorkflowExecutionStarted": "runs",
    "DecisionTaskStarted": "decision tasks",
    "full replays": "full replays",
    "lost answers": "lost answers",
    "attempts": "attempts",
    "signals": "signals",
    "WorkflowExecutionContinuedAsNew": "continued as new",
    "holds": "holds",
    "stuck": "stuck for a good reason",
}


@click.command(help=__doc__)
@click.option("--programs", default=20_000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
@click.option("--keep-going", is_flag=True, help="List every violation, and not only the first.")
@click.option("--processes", is_flag=True, help="Use real worker processes, with different hash seeds.")
@click.option("--release", type=click.Path(exists=True, path_type=Path), help="A checkout, which begins each run.")
@click.option("--alternate", is_flag=True, help="Have the release and today's code take turns before the upgrade ends.")
def main(programs, first_seed, keep_going, processes, release, alternate):
    logging.disable()
    began, counts, violations = time.process_time(), Counter(), 0
    with (
        UpgradingFleet(release, alternates=alternate) if release else (ProcessFleet if processes else Fleet)() as fleet
    ):
        for done, seed in enumerate(range(first_seed, first_seed + programs), 1):
            try:
                counts += simulate(seed, fleet).counts
            except Violation as violation:
                violations += 1
                print(f"Seed {seed}: {violation}", flush=True)
                if not keep_going:
                    sys.exit(f"Repeat it with --first-seed {seed} --programs 1")
            except Exception as error:
                error.add_note(f"The seed was {seed}.")
                raise
            if done % 1_000 == 0 or done == programs:
                figures = ", ".join(f"{counts[name]:,} {words}" for name, words in _REPORTED.items())
                seconds = time.process_time() - began
                print(f"{done:,} programs, {figures}, {seconds:.0f} s of CPU: {violations} violations", flush=True)
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()

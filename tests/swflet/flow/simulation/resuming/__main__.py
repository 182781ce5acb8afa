"""Resumes one generated program for each seed."""

import logging
import os
import sys
from collections import Counter

import click

from tests.swflet.flow.simulation.ledger import Violation
from tests.swflet.flow.simulation.resuming.world import simulate

os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_EC2_METADATA_DISABLED="true")


@click.command(help=__doc__)
@click.option("--programs", default=3_000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
def main(programs, first_seed):
    logging.disable()
    counts, violations = Counter(), 0
    for seed in range(first_seed, first_seed + programs):
        try:
            counts += simulate(seed).counts
        except Violation as violation:
            violations += 1
            print(f"Seed {seed}: {violation}", flush=True)
    print(f"{programs:,} programs, {', '.join(f'{n:,} {what}' for what, n in counts.items())}: {violations} violations")
    sys.exit(bool(violations))


if __name__ == "__main__":
    main()

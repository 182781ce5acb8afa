"""Puts each fault back in turn, in a copy of the framework, and simulates until a seed exposes it."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tests.swflet.flow.simulation.faults import FAULTS
from tests.swflet.flow.simulation.remote_worker import ROOT


def mutated_source(fault):
    source = (ROOT / "swflet/flow" / fault.path).read_text()
    if source.count(fault.code) != 1:
        raise LookupError(f"{fault.path} should hold this exactly once: {fault.code}")
    return source.replace(fault.code, fault.faulty)


def exposure(fault, programs):
    """Returns the seed that exposes the fault, with its complaint, or None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "swflet", folder / "swflet")
        (folder / "swflet/flow" / fault.path).write_text(mutated_source(fault))
        for part in ("chalicelib", "emulator", "tests"):
            (folder / part).symlink_to(ROOT / part)
        found = _first_violation(folder, 0, programs)
    if found and _first_violation(ROOT, found[0], 1):
        raise RuntimeError(f"Seed {found[0]} fails without the fault too: {found[1]}")
    return found


def _first_violation(folder, first_seed, programs):
    command = [sys.executable, "-m", "tests.swflet.flow.simulation", f"--first-seed={first_seed}"]
    process = subprocess.run([*command, f"--programs={programs}"], cwd=folder, capture_output=True, text=True)
    found = re.search(r"^Seed (\d+): (.*)", process.stdout, re.MULTILINE)
    if process.returncode and not found:  # a crash of the simulator proves nothing
        raise RuntimeError(process.stderr)
    return found and (int(found[1]), found[2])


@click.command(help=__doc__)
@click.option("--programs", default=5_000, show_default=True, help="For each fault, at most.")
@click.argument("names", nargs=-1)
def main(programs, names):
    missed = 0
    for fault in FAULTS:
        if not names or fault.name in names:
            found = exposure(fault, programs)
            missed += not found
            print(f"{fault.name:58}{f'seed {found[0]:<6}{found[1][:90]}' if found else 'NOT CAUGHT'}", flush=True)
    sys.exit(f"{missed} not caught" if missed else 0)


if __name__ == "__main__":
    main()

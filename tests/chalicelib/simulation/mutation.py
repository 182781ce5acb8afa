"""Takes out each guard in turn, in a copy of the service, and simulates until a seed exposes it."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from tests.chalicelib.simulation.guards import GUARDS

ROOT = Path(__file__).parents[3]


def mutated_source(guard):
    source = (ROOT / "chalicelib" / guard.path).read_text()
    if source.count(guard.code) != 1:
        raise LookupError(f"{guard.path} should hold this exactly once: {guard.code}")
    return source.replace(guard.code, guard.without)


def exposure(guard, executions):
    """The seed that exposes the guard's absence, with its complaint; or None."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "chalicelib", folder / "chalicelib")
        (folder / "chalicelib" / guard.path).write_text(mutated_source(guard))
        for part in ("app.py", "benchmarks", "emulator", "tests"):
            (folder / part).symlink_to(ROOT / part)
        command = [sys.executable, "-m", "tests.chalicelib.simulation", "--executions", str(executions)]
        errors = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stderr
    found = re.search(r"Violation: (.*)\n+Repeat it with: .* (\d+)\n", errors)
    if errors and not found:  # a crash of the simulator proves nothing
        raise RuntimeError(errors)
    return found and (int(found[2]), found[1])


@click.command(help=__doc__)
@click.option("--executions", default=100_000, show_default=True, help="For each guard, at most.")
@click.argument("names", nargs=-1)
def main(executions, names):
    missed = 0
    for guard in GUARDS:
        if not names or guard.name in names:
            found = exposure(guard, executions)
            missed += not found
            print(f"{guard.name:45}{f'seed {found[0]:<6}{found[1][:90]}' if found else 'NOT CAUGHT'}", flush=True)
    sys.exit(f"{missed} not caught" if missed else 0)


if __name__ == "__main__":
    main()

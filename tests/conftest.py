import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

# Nothing in this suite may reach an account, a profile or a metadata service.
for name in [name for name in os.environ if name.startswith(("AWS_", "SWFLET_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="test",
    AWS_SECRET_ACCESS_KEY="test",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)

# The suite starts hundreds of Python processes. Without cached bytecode, each would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

# A shell's background job ignores Ctrl-C, and its children inherit that. Tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The last tests of these folders check what all the others did.
JUDGED_WHOLE = {Path("chalicelib/operations"), Path("infra/bundle")}

# These fill the service to a quota, put it under load, or drive it through many processes. `make test-slow` runs them.
SLOW = (
    "benchmarks/",
    "chalicelib/limits/",
    "chalicelib/stock_clients/",
    "emulator/chaos/",
    "emulator/persistence/test_kill_rounds",
    "emulator/persistence/test_steady_load",
    "infra/commands/",
    "infra/worker/",
    "swflet/access/test_enforced_clients",
    "swflet/access/test_policy",
)

pytest.register_assert_rewrite("tests.support", "tests.emulator.harness")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the slow tests. Gives each file, or folder that is judged whole, to one worker: it shares servers."""
    for item in items:
        path = item.path.relative_to(Path(__file__).parent)
        if path.as_posix().startswith(SLOW) and not item.get_closest_marker("toolchain"):
            item.add_marker(pytest.mark.slow)
        item.add_marker(pytest.mark.xdist_group(str(path.parent if path.parent in JUDGED_WHOLE else path)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests of bad text log lone surrogates, which xdist cannot send between processes."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report

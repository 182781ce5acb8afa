import os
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

pytest.register_assert_rewrite("tests.support", "tests.emulator.harness")

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A folder's tests share servers, and some judge the whole folder's run, so one worker takes them all."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(str(item.path.parent.relative_to(Path(__file__).parent))))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Tests of bad text log lone surrogates, which xdist cannot send between processes."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report

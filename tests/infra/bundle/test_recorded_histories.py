import subprocess
import sys

from tests.infra.bundle.stand_in.gateway import signing_proxy


def test_histories_recorded_from_amazon_swf_are_repeated(stack, replayer):
    stack.hurry.poll_seconds = 10  # the replayer polls only once for each task
    with signing_proxy(stack.endpoint, stack.caller.session) as endpoint:
        outcome = subprocess.run([sys.executable, replayer, endpoint], capture_output=True, text=True, check=False)
    assert outcome.stdout == "29 passed, 0 failed\n", outcome.stdout + outcome.stderr

"""A worker that stops closes the sending half of its polls' connections."""

import json
import socket
import time

from tests.emulator.harness import TASK_LIST, Application, connect, swf_headers
from tests.emulator.persistence.servers import serving, swflet_after

# So that the hang-up comes between a claim and its commit.
SLOW_COMMITS = "import emulator.persistence.journal as journal; journal._TURNS_BEFORE_COMMIT = 20_000"


def test_a_poll_that_hangs_up_gets_the_task_that_it_has_claimed_or_claims_none(tmp_path):
    with serving(tmp_path, command=swflet_after(SLOW_COMMITS)) as server:
        application = Application(server.endpoint)
        execution = application.start()
        body = json.dumps({"domain": application.domain, "taskList": TASK_LIST})
        with connect(server.endpoint) as connection:
            connection.request("POST", "/", body, swf_headers("PollForDecisionTask"))
            time.sleep(0.01)
            connection.sock.shutdown(socket.SHUT_WR)
            task = json.load(connection.getresponse())
        assert ("taskToken" in task) == (application.event_types(execution)[-1] == "DecisionTaskStarted")

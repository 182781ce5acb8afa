"""A worker without its polling: the real decider and activity runner, given one task at a time.

Run as a program, it serves a `RemoteWorker` over its standard streams. It works with the release's `swflet` too.
"""

import asyncio
import json
import logging
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import patch

from tests.swflet.flow.samples import activities, workflows

IS_RELEASE = find_spec("swflet.flow.replay") is None

# Limits that short programs would never reach, and values at which they do.
if IS_RELEASE:
    from swflet.flow.activities import ActivityRunner
    from swflet.flow.commands import _MOST_OPEN as MAX_OPEN
    from swflet.flow.decider import Decider
    from swflet.flow.discovery import Catalogue

    from swflet.flow.payloads import Payloads

    _SMALL_LIMITS = {
        "batches._MOST_IN_OWN_RUN": 3,
        "batches._BATCH_SIZE": 3,
        "decider._MOST_REQUEST_BYTES": 1_500,
        "cron._MOST_EVENTS": 40,
    }
else:
    from swflet.flow.payloads.packing import Payloads
    from swflet.flow.replay.catalogue import Catalogue
    from swflet.flow.replay.decider import Decider
    from swflet.flow.runtime.commands import MAX_OPEN
    from swflet.flow.worker.activity_runner import ActivityRunner

    _SMALL_LIMITS = {
        "builtin.fan_out._MAX_IN_OWN_RUN": 3,
        "builtin.fan_out._BATCH_SIZE": 3,
        "replay.responses._MAX_REQUEST_BYTES": 1_500,
        "builtin.cron._MAX_EVENTS": 40,
        "runtime.timers._MAX_RUNNING": 4,
    }
_SMALL_MAX_OPEN = {"ScheduleActivityTask": 4, "StartTimer": 4, "StartChildWorkflowExecution": 2}
_WORKFLOWS = (workflows.tree, workflows.saga, workflows.counter, workflows.echo, workflows.firing)


def catalogue(*, is_edited=False, lacks_activities=False):
    """Returns what a worker serves."""
    own = () if lacks_activities else (activities.edited_pay if is_edited else activities.pay, activities.quote)
    return Catalogue((*_WORKFLOWS, *own))


def limits(*, are_small):
    """Returns a context in which the framework's limits are lowered, if they are to be."""
    stack = ExitStack()
    if are_small:
        stack.enter_context(patch.dict(MAX_OPEN, _SMALL_MAX_OPEN))
        for name, value in _SMALL_LIMITS.items():
            stack.enter_context(patch(f"swflet.flow.{name}", value))
    return stack


class Worker:
    """Its methods take and return plain JSON. `ask` is how it calls the service in the middle of a task."""

    def __init__(self, runner):
        self._run, self._decider, self._ask = runner.run, None, None

    def restart(self, *, cache_size, lacks_activities, **traits):
        """Forgets all, as after a kill. `traits` are those of `activities.Process`."""
        self.stop()
        self._traits, served = traits, catalogue(is_edited=traits["is_edited"], lacks_activities=lacks_activities)
        client = SimpleNamespace(domain="domain", payloads=Payloads(), call=self._call)
        own_client = {} if IS_RELEASE else {"client": client}
        self._decider = Decider(served.workflows.values(), client.payloads, cache_size=cache_size, **own_client)
        self._runner = ActivityRunner(client, served)
        # Heartbeats go by the real clock, and these activities take no real time.
        self._runner._heartbeats = SimpleNamespace(add=lambda watch: None, remove=lambda watch: None)

    def stop(self):
        async def unwind():
            self._decider.clear()
            await asyncio.sleep(0)

        if self._decider:
            self._run(unwind())

    def work(self, ask, task, task_number):
        """Returns the operation and the request that answer a task, and the effects that it had."""
        self._ask = ask
        vars(activities.process).update(self._traits, task_number=task_number, effects=[])
        answer = self._run(self._runner.run(task) if "activityId" in task else self._decide(task))
        return *answer, activities.process.effects

    def input_to_resume(self, events, run_id):
        """Returns the input with which the release's `resume()` starts the next run."""
        from swflet.flow.carried import wrap
        from swflet.flow.history import Event
        from swflet.flow.resume import salvage

        text = wrap(self._run(salvage([Event.from_wire(event) for event in events], run_id, Payloads(), ())))
        return self._run(Payloads().pack(text))

    async def _decide(self, task):
        async def whole_history():
            return self._ask("history", task["workflowExecution"])

        response = await self._decider.decide(task, whole_history)
        return "RespondDecisionTaskCompleted", response | {"taskToken": task["taskToken"]}

    async def _call(self, operation, **members):
        return self._ask(operation, members)


def _serve():
    def exchange(kind, *content):
        print(json.dumps([kind, *content]), flush=True)
        return json.loads(sys.stdin.readline() or sys.exit())

    logging.disable()
    with asyncio.Runner() as runner:
        worker, lowered, outcome = Worker(runner), ExitStack(), None
        while True:
            method, members = exchange("done", outcome)
            if method == "limits":
                lowered.close()
                lowered, outcome = limits(**members), None
            else:
                ask = [lambda *question: exchange("ask", *question)] if method == "work" else []
                outcome = getattr(worker, method)(*ask, **members)


if __name__ == "__main__":
    _serve()

"""Waits on the emulator's clock. The emulator decides when it may move; this decides when waiting is pointless."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from swflet.flow.client.client import Client
from swflet.flow.failures import WorkflowBug
from swflet.flow.markers import RETRY_TIMER, STUCK_SUFFIX
from swflet.flow.replay.decider import Decider
from swflet.flow.worker.worker import Worker
from swflet.swf.shapes import Json
from swflet.testing.controls import control

_DO_NOT_MOVE = 0  # an `until` in the past
_LONG_POLL_SECONDS, _REST_SECONDS = 0.05, 0.02
_MAX_RUNS_EXPLAINED = 5


class Stalled(AssertionError):
    """What a test waits for is not going to happen."""


class Timekeeper:
    """Moves the emulator's clock for a test, and explains a wait that cannot end."""

    def __init__(self, client: Client, time_skipping: bool, patience: float, timeout: float) -> None:
        self.workers: list[Worker] = []  # stopped ones too
        self.patience = patience
        self._client, self._time_skipping, self._timeout = client, time_skipping, timeout

    async def now(self) -> datetime:
        return datetime.fromtimestamp((await self._skip(until=_DO_NOT_MOVE, wait=0))["now"], UTC)

    async def jump(self, duration: float) -> None:
        await self._control("clock", advance=_forwards(duration))

    async def catch_up(self) -> None:
        """Waits for the workers to fall idle. It gives up quietly: a test may want to act while an activity runs."""
        give_up_at = time.monotonic() + self.patience
        while time.monotonic() < give_up_at:
            if (await self._skip(until=_DO_NOT_MOVE, unattended=self._left_open()))["state"] != "busy":
                return

    async def advance(self, duration: float) -> None:
        """Lets this many seconds pass, one deadline at a time."""
        until = (await self.now()).timestamp() + duration if _forwards(duration) else _DO_NOT_MOVE
        began, retries = time.monotonic(), dict[str, str]()
        while (report := await self._skip(until=until, unattended=self._left_open()))["state"] != "idle":
            await self._check_stuck(report, retries)
            if time.monotonic() - began > self._timeout:
                raise await self.stalled(f"The workers were still at work after {self._timeout:g} real seconds.")

    async def until_closed(self, workflow_id: str, run_id: str | None) -> None:
        """Waits until the workflow has closed, and skips time if that is on."""
        request = {"whileOpen": {"workflowId": workflow_id, "runId": run_id}}
        until = None if self._time_skipping else _DO_NOT_MOVE
        began = moved_at = time.monotonic()
        retries, before = dict[str, str](), None
        while (report := await self._skip(until=until, **request))["state"] != "closed":
            await self._check_stuck(report, retries if self._time_skipping else None)
            if report["runs"] != before or self._may_move(report):
                before, moved_at = report["runs"], time.monotonic()
            elif time.monotonic() - moved_at > self.patience:
                raise await self.stalled(f"{workflow_id!r} waits for something that nothing will bring.", workflow_id)
            if time.monotonic() - began > self._timeout:
                raise await self.stalled(
                    f"{workflow_id!r} is still open after {self._timeout:g} real seconds.", workflow_id
                )
            if report["state"] == "idle":
                await asyncio.sleep(_REST_SECONDS)

    async def stalled(self, headline: str, first: str = "") -> Stalled:
        """Returns the error that says what each open run waits for. Raises WorkflowBug if that is the cause."""
        report = await self._skip(until=_DO_NOT_MOVE, wait=0)
        await self._check_stuck(report, None)
        runs = sorted(self._own_runs(report), key=lambda run: run["workflowId"] != first)[:_MAX_RUNS_EXPLAINED]
        return Stalled("\n".join([headline, *[await self._explained(run) for run in runs]]))

    def _may_move(self, report: Json) -> bool:
        """Whether the state would change without the test's help."""
        if report["state"] != "busy":
            return report["state"] == "skipped" or report["next"] is not None
        started = {(run["runId"], task["id"]) for run in report["runs"] for task in run["tasks"] if task["started"]}
        return not started or not started <= set(self._left_open())

    async def _check_stuck(self, report: Json, retries: dict[str, str] | None) -> None:
        """Raises WorkflowBug if a run is stuck. With `retries` it gets one more attempt: its code may be mended."""
        for run in self._own_runs(report):
            timer = next((timer for timer in run["timers"] if _is_retry_of_stuck(timer)), None)
            if not timer or (retries is not None and retries.setdefault(run["runId"], timer) == timer):
                continue
            if bug := await self._client.handle(run["workflowId"], run["runId"]).stuck():
                raise WorkflowBug(f"{run['workflowId']!r} is stuck: {bug['error']}", bug["event"], bug["line"])

    async def _explained(self, run: Json) -> str:
        events = await self._client.handle(run["workflowId"], run["runId"]).history()
        name = events[0]["workflowExecutionStartedEventAttributes"]["workflowType"]["name"]
        known = [workflow for worker in self.workers for workflow in worker.catalogue.workflows.values()]
        place = f"event {events[-1]['eventId']}"
        with suppress(WorkflowBug):  # its code may be in another process
            if line := await Decider(known, self._client.payloads).check(run, events):
                place += f", {line}"
        causes = [self._cause(run, task) for task in run["tasks"]] + ["a timer"] * bool(run["timers"])
        waits_for = "; ".join(dict.fromkeys(causes)) or "a signal, a condition or a child"
        if "pause" in await self._client.handle(run["workflowId"], run["runId"]).describe():
            waits_for = "unpause()"
        return f"  {name} {run['workflowId']!r} ({place}) waits for {waits_for}."

    def _cause(self, run: Json, task: Json) -> str:
        if not task["started"]:
            return f"a worker to take {task['kind']} tasks from the list {task['taskList']!r}"
        if (run["runId"], task["id"]) in self._left_open():
            return "an activity that is completed later: call complete() or fail(), or advance() to its timeout"
        return f"the {task['kind']} task of event {task['event']}, which is in progress"

    def _own_runs(self, report: Json) -> Iterator[Json]:
        return (run for run in report["runs"] if run["domain"] == self._client.domain)

    def _left_open(self) -> list[tuple[str, str]]:
        return [task for worker in self.workers for task in worker.left_open]

    async def _skip(self, **members: Any) -> Json:
        return await self._control("skip", **{"patience": self.patience, "wait": _LONG_POLL_SECONDS} | members)

    async def _control(self, name: str, **members: Any) -> Json:
        return await asyncio.to_thread(control, self._client.endpoint, name, **members)


def _is_retry_of_stuck(timer_id: str) -> bool:
    return timer_id.startswith(RETRY_TIMER) or timer_id.endswith(STUCK_SUFFIX)


def _forwards(duration: float) -> float:
    if not duration >= 0:
        raise ValueError(f"Time cannot advance by {duration} seconds.")
    return duration

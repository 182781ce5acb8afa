"""Serves workflows and activities from task lists."""

import asyncio
import logging
import os
import socket
import time
import uuid
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Self, cast

from swflet.access.policies import sticky_prefix
from swflet.flow.client.client import Client
from swflet.flow.client.registration import Definition, register
from swflet.flow.options import Duration, checked_name, seconds, whole_seconds
from swflet.flow.replay.catalogue import Catalogue, Fakes, Servable
from swflet.flow.worker.activity_runner import RELEASE_LEASE, ActivityRunner
from swflet.flow.worker.decision_runner import DecisionRunner
from swflet.flow.worker.heartbeats import Answer
from swflet.flow.worker.poller import Poller
from swflet.swf.events import CLOSING_DECISIONS
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import ActivityTask, Json

logger = logging.getLogger("swflet")

_HURRIED_DRAIN_SECONDS = 5
_QUIET_SECONDS = 0.02


class Worker:
    """Polls task lists, and runs their workflows and activities. Use it in `async with`, or await `run`.

    Args:
        client: An open client.
        served: Workflows, activities, and modules that hold them.
        task_list: Poll only this list. By default it polls those that the code names, and otherwise the client's.
        activity_slots: How many activities run at once, for each list.
        decision_slots: How many decision tasks run at once, for each list.
        fakes: Functions that stand in for activities, by activity.
        sticky: Has a run's next decision task come to this worker, which holds the run in memory.
        sticky_timeout: How long that task waits for this worker before any other may take it.
        cache_size: How many runs it holds in memory.
        drain_timeout: How long a stop waits for tasks in progress. By default it waits until they end.
        lease: How long after this worker's death its activities time out. With None, only their own timeouts apply.
        identity: Its name in histories, by default the host and the process id.
    """

    def __init__(
        self,
        client: Client,
        *served: Servable,
        task_list: str | None = None,
        activity_slots: int = 32,
        decision_slots: int = 32,
        fakes: Fakes | None = None,
        sticky: bool = True,
        sticky_timeout: Duration = 5,
        cache_size: int = 1_000,
        drain_timeout: Duration | None = None,
        lease: Duration | None = 60,
        identity: str | None = None,
    ) -> None:
        if min(activity_slots, decision_slots) < 1:
            raise ValueError("A worker needs at least one slot of each kind.")
        self._client, self.catalogue = client, Catalogue(served, fakes)
        self._home_list = client.task_list if task_list is None else checked_name(task_list, "a task list's name")
        self.decision_lists, self.activity_lists = (
            sorted(names if task_list is None or not names else [task_list])
            for names in self.catalogue.task_lists(self._home_list)
        )
        self.identity = (identity or f"{socket.gethostname()}:{os.getpid()}")[-256:]
        self._activity_slots, self._decision_slots, self._cache_size = activity_slots, decision_slots, cache_size
        self._is_sticky, self._sticky_timeout = sticky and cache_size > 0, whole_seconds(sticky_timeout)
        self._drain_seconds = None if drain_timeout is None else seconds(drain_timeout)
        self._lease_seconds = 0 if lease is None else int(whole_seconds(lease, 3_600))
        self.left_open: deque[tuple[str, str]] = deque(maxlen=1_000)  # run and activity ids, after `complete_later`
        self._pollers: list[Poller] = []
        self._sticky: dict[str, tuple[str, Poller]] = {}  # by the ordinary list
        self._sticky_runs: set[str] = set()
        self._stopping, self._is_registering = asyncio.Event(), False

    @property
    def busy(self) -> bool:
        """Whether a task has been received and not yet reported."""
        return any(poller.serving for poller in self._pollers)

    def stop(self) -> None:
        """Opens no more polls, and has `run` return once the tasks in progress are reported."""
        self._stopping.set()
        for poller in self._pollers:
            poller.stop()

    async def run(self) -> None:
        """Serves until `stop` is called. Unlike `async with`, it waits for an endpoint that is down at the start."""
        while not self._stopping.is_set():
            try:
                async with self:
                    await self._stopping.wait()
            except SwfError as error:
                if not error.is_transient:
                    raise
                logger.warning("The worker cannot start yet: %s", error)

    async def __aenter__(self) -> Self:
        if self._pollers:
            raise RuntimeError("A worker runs only once. Make a new one.")
        await self._register()
        lease = self._lease_seconds if await self._client.supports("PollForTasks") else 0
        self._activities = ActivityRunner(self._client, self.catalogue, lease)
        self.decisions = DecisionRunner(self._client, self.catalogue, self._cache_size)
        for name in self.activity_lists:
            operation, request = "PollForActivityTask", self._poll_request(name)
            if lease:
                polled = [{"taskList": request.pop("taskList"), "taskKind": "activity"}]
                operation, request = "PollForTasks", request | {"taskLists": polled, "leaseSeconds": lease}
            arguments = self._client.transport, operation, request, self._activity_slots
            self._pollers.append(Poller(*arguments, self._serve_activity, self._on_poll_error))
        for name in self.decision_lists:
            self._add_decision_pollers(name)
        self._client.local_deciders += bool(self.decision_lists)
        if self._stopping.is_set():
            self.stop()
        for poller in self._pollers:
            poller.fill()
        logger.info("Polling %s in the domain %r at %s.", self._summary(), self._client.domain, self._client.endpoint)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.stop()
        # An error or a cancellation must not be held up by an activity that waits for the code that has just failed.
        patience = _HURRIED_DRAIN_SECONDS if kind and self._drain_seconds is None else self._drain_seconds
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(patience):
                    await self._drain()
        finally:
            if self.busy:
                logger.warning("The worker stops with tasks in progress. They are left to time out.")
            self._client.local_deciders -= bool(self.decision_lists)
            if jobs := self._jobs():
                for job in jobs:
                    job.cancel()
                await asyncio.wait(jobs, timeout=1)
            self.decisions.decider.clear()
            await asyncio.sleep(0)  # cached workflows unwind in callbacks

    async def _drain(self) -> None:
        """Waits for the open polls and the tasks in progress.

        Amazon SWF and deployments may give a task to a poller that has gone, so their polls are waited out. The
        emulator notices a hang-up. It gets one only in a quiet moment, when no task is about to be handed over.
        """
        while jobs := self._jobs():
            await asyncio.wait(jobs, timeout=_QUIET_SECONDS)
            quiet_for = time.monotonic() - max(poller.last_change for poller in self._pollers)
            if self._client.transport.caller.is_emulator and not self.busy and quiet_for >= _QUIET_SECONDS:
                for poller in self._pollers:
                    poller.hang_up()

    def _jobs(self) -> set[asyncio.Task[None]]:
        return {job for poller in self._pollers for job in poller.jobs}

    def _summary(self) -> str:
        kinds = {"decisions": self.decision_lists, "activities": self.activity_lists}
        return " and ".join(f"{', '.join(map(repr, names))} for {kind}" for kind, names in kinds.items() if names)

    def _poll_request(self, name: str) -> Json:
        return {"domain": self._client.domain, "taskList": {"name": name}, "identity": self.identity}

    def _add_decision_pollers(self, name: str) -> None:
        poller = partial(Poller, self._client.transport, "PollForDecisionTask")
        # A task on the ordinary list is seldom for a cached run, so it comes with its whole history.
        request = self._poll_request(name)
        serve = partial(self._serve_decision, name, request)
        self._pollers.append(poller(request, self._decision_slots, serve, self._on_poll_error))
        if self._is_sticky:
            own = sticky_prefix(name) + uuid.uuid4().hex[:16]
            request = self._poll_request(own) | {"startAtPreviousStartedEvent": True}
            serve = partial(self._serve_decision, name, request)
            self._pollers.append(
                poller(request, self._decision_slots, serve, self._on_sticky_poll_error, self._has_sticky_runs)
            )
            self._sticky[name] = own, self._pollers[-1]

    def _has_sticky_runs(self) -> bool:
        """Whether any run points to this worker's sticky lists. Otherwise they are not worth a poll."""
        return bool(self._sticky_runs)

    async def _on_sticky_poll_error(self, error: SwfError) -> None:
        """Stops using sticky lists if the policy bars them: each decision would wait for the sticky timeout."""
        if error.code == "AccessDeniedException":
            logger.warning("Sticky task lists are now off. `swflet policy --role decider` shows what they need.")
            self._is_sticky = False
            self._sticky_runs.clear()

    async def _register(self) -> None:
        definitions: list[Definition] = [*self.catalogue.workflows.values(), *self.catalogue.activities.values()]
        await register(self._client, definitions, self._home_list)

    async def _on_poll_error(self, error: SwfError) -> None:
        """Registers again if the domain is unknown, as after an emulator in memory was restarted or reset."""
        if error.code == UNKNOWN_RESOURCE and not self._is_registering:
            self._is_registering = True
            try:
                await self._register()
            except SwfError as refusal:
                logger.warning("The domain could not be registered: %s", refusal)
            finally:
                self._is_registering = False

    async def _serve_activity(self, task: Json) -> None:
        answer = await self._activities.run(cast(ActivityTask, task))
        if answer:
            await self._report(answer, task)
        if not answer or answer[0] == RELEASE_LEASE:
            self.left_open.append((task["workflowExecution"]["runId"], task["activityId"]))

    async def _serve_decision(self, task_list: str, poll: Json, task: Json) -> None:
        run_id, decider = task["workflowExecution"]["runId"], self.decisions.decider
        operation, request = await self.decisions.run(task, poll)
        closes = any(decision["decisionType"] in CLOSING_DECISIONS.values() for decision in request["decisions"][-1:])
        if self._is_sticky and decider.holds(run_id) and not self._stopping.is_set():
            own, poller = self._sticky[task_list]
            request |= {"taskList": {"name": own}, "taskListScheduleToStartTimeout": self._sticky_timeout}
            self._sticky_runs.add(run_id)
            if len(self._sticky_runs) > 2 * self._cache_size:
                self._sticky_runs = set(filter(decider.holds, self._sticky_runs))
            poller.fill_if_low()
        elif run_id in self._sticky_runs or poll["taskList"]["name"] != task_list:
            self._sticky_runs.discard(run_id)
            request["taskList"] = {"name": task_list}  # an override lasts until it is replaced
        await self._report((operation, request), task)
        if closes:
            self._client.announce_close(run_id)

    async def _report(self, answer: Answer, task: Json) -> None:
        """Sends a task's answer. It keeps trying through any outage, unless the worker is stopping."""
        operation, request = answer
        workflow_id, rounds_left = task["workflowExecution"]["workflowId"], 2
        while True:
            try:
                await self._client.transport.call(operation, request)
            except SwfError as error:
                rounds_left -= self._stopping.is_set()
                if error.is_transient and rounds_left:
                    continue
                if error.code != UNKNOWN_RESOURCE:
                    raise
                if not error.maybe_applied and operation not in ("RespondActivityTaskCanceled", RELEASE_LEASE):
                    logger.warning("A task of %r timed out, or its run closed, before it was reported.", workflow_id)
            return

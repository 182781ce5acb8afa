"""Starts workflows, and reaches those that have started."""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal, ParamSpec, TypeVar, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.authoring.messages import Signal
from swflet.flow.client.connection import Connection
from swflet.flow.client.handle import Handle, naming_workflow, reason_member
from swflet.flow.client.registration import Definition, register
from swflet.flow.client.starting import start_run
from swflet.flow.client.task_lists import TaskList, read_task_list
from swflet.flow.failures import describe
from swflet.flow.options import checked_name, start_policies, workflow_settings
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError
from swflet.swf.shapes import Json

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")
TaskKind = Literal["decision", "activity"]


class Client(Connection):
    """A connection to one domain. Use it in `async with`.

    Args:
        domain: The SWF domain. It is registered on first use.
        endpoint: The URL of a swflet. By default it is found as boto3 finds it, and with none set it is Amazon SWF.
        session: The boto3 session that gives the region and the credentials.
        task_list: The list for workflows that name none.
        payloads: `s3://BUCKET/PREFIX`, for values that are too large for SWF. The default is SWFLET_PAYLOADS.
        exchange_keys: A deployment takes only keys that it has issued. True gets them first, False never does, and
            None gets them if the endpoint asks.
    """

    async def register(self, *definitions: Definition) -> None:
        """Registers the domain and these workflows and activities. Workers register what they serve by themselves."""
        await register(self, definitions, self.task_list)

    async def start(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> Handle[R]:
        """Starts the workflow with these arguments, and returns its handle.

        A swflet is asked again if its reply is lost, and starts one run. On Amazon SWF the error's code is then
        "OutcomeUnknown".

        Raises:
            AlreadyStarted: A run with the workflow's `id` is open, and `if_open` does not say to return it.
            AlreadyCompleted: A run with that id has completed, and `if_completed` says to refuse.
        """
        policies = start_policies(workflow.chosen_options)
        return await self._start(workflow, workflow.parameters.encode_input(*args, **kwargs), policies)

    async def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Starts the workflow with these arguments, and returns its result or raises `WorkflowFailed`.

        The wait outlasts an outage. Any error has the workflow's id as `workflow_id`.
        """
        handle = await self.start(workflow, *args, **kwargs)
        return await handle._result(check_first=False)

    async def signal_with_start(
        self, signal: Signal[T], value: T, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs
    ) -> Handle[R]:
        """Sends the signal to the open run with the workflow's `id`. If there is none, it starts one that has it.

        That is one step, so no signal falls between two runs. Raises `AlreadyCompleted` if the signal was not sent
        because of `if_completed`.
        """
        if "id" not in workflow.chosen_options:
            raise ValueError("signal_with_start needs a workflow with an id: workflow.options(id=...).")
        own = {"signalName": signal.name}
        if "ifCompleted" in start_policies(workflow.chosen_options):
            own["ifCompleted"] = "REFUSE"  # a run that is returned would not get the signal
        if (text := signal.encode(value)) is not None:
            own["signalInput"] = await self.payloads.pack(text)
        return await self._start(workflow, workflow.parameters.encode_input(*args, **kwargs), own)

    async def _start(self, workflow: Workflow[..., R], text: str | None, own_members: Json) -> Handle[R]:
        options = workflow.chosen_options
        workflow_id = options.get("id") or str(uuid.uuid4())
        settings = workflow_settings(options, self.task_list) | {"workflowType": workflow.type}
        start = partial(
            start_run, self, workflow_id, settings, text, own_members=own_members, is_new_id="id" not in options
        )
        with naming_workflow(workflow_id):
            try:
                run_id = await start()
            except SwfError as error:
                if error.code != UNKNOWN_RESOURCE:
                    raise
                await self.register(workflow)
                run_id = await start()
        return Handle(self, workflow_id, run_id, workflow)

    async def task_lists(self) -> list[TaskList]:
        """Returns the domain's task lists that are in use, with their backlogs and pollers."""
        return list(map(read_task_list, await self.rows("ListTaskLists", "taskLists", domain=self.domain)))

    async def pause_task_lists(self, *names: str, kind: TaskKind | None = None, reason: str = "") -> None:
        """Has these lists hand out no tasks, or none of this `kind`. Tasks in progress may finish, and timers go on."""
        await self._set_pause("PauseTaskList", names, kind, reason)

    async def unpause_task_lists(self, *names: str, kind: TaskKind | None = None, reason: str = "") -> None:
        """Has these lists hand out their tasks again."""
        await self._set_pause("UnpauseTaskList", names, kind, reason)

    async def _set_pause(self, operation: str, names: Sequence[str], kind: TaskKind | None, reason: str) -> None:
        members = reason_member(reason) | ({"taskKind": kind} if kind else {})
        for name in [checked_name(name, "a task list's name") for name in names]:
            await self.call(operation, domain=self.domain, taskList={"name": name}, **members)

    @overload
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: Workflow[..., R]) -> Handle[R]: ...
    @overload
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: None = None) -> Handle[Any]: ...
    def handle(self, workflow_id: str, run_id: str | None = None, *, workflow: Any = None) -> Handle[Any]:
        """Returns the handle of a workflow that has started.

        Args:
            workflow_id: Its id.
            run_id: One of its runs. The default is the open run, or else the latest closed one.
            workflow: Its definition, which gives the result its type.
        """
        return Handle(self, checked_name(workflow_id, "a workflow id"), run_id, workflow)

    async def complete(self, token: str, activity: Activity[..., R], result: R) -> None:
        """Gives `result` to the task with this `token`, which `activity` left open with `complete_later`."""
        text = activity.parameters.encode_result(result)
        members = {} if text is None else {"result": await self.payloads.pack(text)}
        await self.call("RespondActivityTaskCompleted", taskToken=token, **members)

    async def fail(self, token: str, error: BaseException) -> None:
        """Fails the task with this `token`, as if its activity had raised `error`."""
        await self.call("RespondActivityTaskFailed", taskToken=token, **describe(error))

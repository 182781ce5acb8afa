"""Starts workflows, and reaches those that have started."""

import uuid
from typing import Any, ParamSpec, TypeVar, overload

from swflet.flow.authoring.definitions import Activity, Workflow
from swflet.flow.client.connection import Connection
from swflet.flow.client.handle import Handle
from swflet.flow.client.registration import Definition, register
from swflet.flow.client.starting import start_run
from swflet.flow.failures import describe
from swflet.flow.options import checked_name, workflow_settings
from swflet.swf.faults import UNKNOWN_RESOURCE, SwfError

P = ParamSpec("P")
R = TypeVar("R")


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

        Raises:
            AlreadyStarted: A run with the workflow's `id` is open.
        """
        text = workflow.parameters.encode_input(*args, **kwargs)
        workflow_id = workflow.chosen_options.get("id") or str(uuid.uuid4())
        settings = workflow_settings(workflow.chosen_options, self.task_list) | {"workflowType": workflow.type}
        try:
            run_id = await start_run(self, workflow_id, settings, text)
        except SwfError as error:
            if error.code != UNKNOWN_RESOURCE:
                raise
            await self.register(workflow)
            run_id = await start_run(self, workflow_id, settings, text)
        return Handle(self, workflow_id, run_id, workflow)

    async def run(self, workflow: Workflow[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Starts the workflow with these arguments, and returns its result or raises `WorkflowFailed`."""
        handle = await self.start(workflow, *args, **kwargs)
        return await handle._result(check_first=False)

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

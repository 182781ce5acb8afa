"""Binds task lists to Lambda functions. These calls are swflet's own, so no SDK has them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from botocore.auth import SigV4Auth

from swflet.access.connections import deployment_region, refreshing_credentials
from swflet.access.endpoint import Endpoint
from swflet.access.exchange import call
from swflet.swf.paging import next_request
from swflet.swf.shapes import Json

if TYPE_CHECKING:
    from boto3 import Session

TaskKind = Literal["decision", "activity"]


class Bindings:
    """The bound task lists of one domain. Iterate over it to list them. A refusal raises `swflet.AccessError`.

    Args:
        endpoint: The URL of a deployment or an emulator.
        domain: The SWF domain.
        session: Has the AWS identity to prove. By default it is the one that boto3 finds.
    """

    def __init__(self, endpoint: str, domain: str, session: "Session | None" = None) -> None:
        self._endpoint, self._domain, self._region = Endpoint.parse(endpoint), domain, deployment_region(endpoint)
        self._credentials = refreshing_credentials(endpoint, session, self._region)

    def bind(self, task_list: str, function: str, role: str, kind: TaskKind | None = None, **paging: Any) -> None:
        """Has a Lambda function serve a task list.

        Args:
            task_list: The list's name.
            function: The function's name or ARN.
            role: The ARN of the role that invokes the function, and that IAM is asked about.
            kind: Bind only "decision" or only "activity" tasks. The default is both.
            paging: Members of PollForDecisionTask, such as `reverseOrder`, for the history that the function is given.
        """
        self._call(
            "BindTaskList",
            taskList={"name": task_list},
            functionName=function,
            lambdaRole=role,
            taskKind=kind,
            **paging,
        )

    def unbind(self, task_list: str, kind: TaskKind | None = None) -> None:
        """Leaves a task list to pollers again: its tasks of one `kind`, or by default of both."""
        self._call("UnbindTaskList", taskList={"name": task_list}, taskKind=kind)

    def __iter__(self) -> Iterator[Json]:
        request: Json | None = {}
        while request is not None:
            page = self._call("ListTaskListBindings", **request)
            yield from page["bindings"]
            request = next_request(request, page)

    def _call(self, operation: str, **members: Any) -> Json:
        signer = SigV4Auth(self._credentials.get_frozen_credentials(), "swf", self._region)
        return call(self._endpoint, operation, {"domain": self._domain, **members}, Json, signer)

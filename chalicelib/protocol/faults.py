"""What callers are told when a call fails. Clients match on these types and on their wording."""

from typing import Any, ClassVar, Self

from chalicelib.protocol.shapes import WorkflowExecution

# Messages quote what was sent, and Lambda's 6 MB must hold them at up to 12 bytes a character.
_MAX_MESSAGE_LENGTH = 200_000


class Fault(Exception):
    """An error that goes to the caller as `{"__type": ..., "message": ...}`. The class's name is the type's."""

    namespace: ClassVar[str] = "com.amazonaws.swf.base.model"
    status: ClassVar[int] = 400

    def __init__(self, message: str, **members: Any) -> None:
        if len(message) > _MAX_MESSAGE_LENGTH:  # the rule that was broken comes last
            message = f"{message[: _MAX_MESSAGE_LENGTH // 2]}...{message[-_MAX_MESSAGE_LENGTH // 2 :]}"
        super().__init__(message)
        self.body = {"__type": f"{self.namespace}#{type(self).__name__}", "message": message, **members}


def _descriptor(kind: str, name: str, version: str) -> str:
    return f"{kind.capitalize()}Type=[name={name}, version={version}]"


class UnknownResourceFault(Fault):
    """What the call names does not exist, or is no longer open."""

    @classmethod
    def domain(cls, name: str) -> Self:
        return cls(f"Unknown domain: {name}")

    @classmethod
    def deprecated_domain(cls, name: str) -> Self:
        return cls(f"Unknown domain: {name} is deprecated, and takes no new types or executions")

    @classmethod
    def type(cls, kind: str, name: str, version: str) -> Self:
        return cls(f"Unknown type: {_descriptor(kind, name, version)}")

    @classmethod
    def execution(cls, workflow_id: str, run_id: str | None) -> Self:
        if run_id:
            return cls(f"Unknown execution: WorkflowExecution=[workflowId={workflow_id}, runId={run_id}]")
        return cls(f"Unknown execution, workflowId = {workflow_id}")

    @classmethod
    def purged_execution(cls, run_id: str) -> Self:
        return cls(f"Unknown execution, runId = {run_id}")

    @classmethod
    def binding(cls, task_list: str) -> Self:
        return cls(f"Unknown binding, taskList = {task_list}")

    @classmethod
    def activity(cls, scheduled_id: int) -> Self:
        return cls(f"Unknown activity, scheduledEventId = {scheduled_id}")

    @classmethod
    def decision_task(cls, scheduled_id: int) -> Self:
        return cls(f"Unknown decision task, scheduledEventId = {scheduled_id}")


class DomainAlreadyExistsFault(Fault):
    """The domain is already registered. The message is the domain's name."""


class DomainDeprecatedFault(Fault):
    """The domain is already deprecated. The message is the domain's name."""


class _TypeFault(Fault):
    def __init__(self, kind: str, name: str, version: str) -> None:
        super().__init__(_descriptor(kind, name, version))


class TypeAlreadyExistsFault(_TypeFault):
    """The type is already registered."""


class TypeDeprecatedFault(_TypeFault):
    """The type is deprecated."""


class TypeNotDeprecatedFault(Fault):
    """A type must be deprecated before it is deleted."""

    def __init__(self) -> None:
        super().__init__("The type is currently registered and cannot be deleted in its current state")


class WorkflowExecutionAlreadyStartedFault(Fault):
    """A run with this workflow id is open."""

    def __init__(self, execution: WorkflowExecution) -> None:
        super().__init__("", workflowExecution=execution)


class WorkflowExecutionAlreadyCompletedFault(Fault):
    """A run with this workflow id has completed, and the start asked to be refused then."""

    def __init__(self, execution: WorkflowExecution) -> None:
        super().__init__(f"A run of {execution['workflowId']!r} has already completed.", workflowExecution=execution)


class RequestIdReusedFault(Fault):
    """The caller has used this request id for another request."""

    def __init__(self, request_id: str) -> None:
        super().__init__(f"The request id {request_id!r} was already used for a request with other members.")


class RewindRefusedFault(Fault):
    """The rewind does not fit the run's history, or could repeat work that the caller has not named."""

    @classmethod
    def of(cls, workflow_id: str, cause: str) -> Self:
        return cls(f"Cannot rewind {workflow_id!r}: {cause}")


class RepeatedFault(Fault):
    """The refusal that a request got the first time. The caller sees the original's type."""

    def __init__(self, body: dict[str, Any]) -> None:
        super().__init__(body["message"])
        self.body = body


class DefaultUndefinedFault(Fault):
    """A required member has neither a value nor a default. The message is its name."""


class TooManyTagsFault(Fault):
    """The domain would have more tags than it may."""

    def __init__(self) -> None:
        super().__init__("Too many tags provided.")


class LimitExceededFault(Fault):
    """A quota has been reached."""

    @classmethod
    def pollers(cls) -> Self:
        return cls("Limit on maximum concurrent poll requests per task list reached")

    @classmethod
    def quota(cls, what: str, limit: int) -> Self:
        return cls(f"Limit on maximum number of {what} reached: {limit}")


class ValidationException(Fault):
    """The request breaks a constraint of SWF's model."""

    namespace = "com.amazon.coral.validate"

    @classmethod
    def invalid_token(cls) -> Self:
        return cls("Invalid token")


class _FrameworkFault(Fault):
    """A fault that is common to AWS's services, and not in SWF's model."""

    namespace = "com.amazon.coral.service"


class SerializationException(_FrameworkFault):
    """The body is not JSON, or a member has the wrong JSON type."""


class UnknownOperationException(_FrameworkFault):
    """The request names no operation that the service has."""


class ThrottlingException(Fault):
    """The service is too busy for now, and SDKs try again."""

    namespace = "com.amazon.coral.availability"

    def __init__(self) -> None:
        super().__init__("Rate exceeded")


class OperationNotPermittedFault(Fault):
    """The caller may not pass the role that the request names."""


class AccessDeniedException(_FrameworkFault):
    """IAM denies the call, or the deployment does not admit the caller."""


class MissingAuthenticationTokenException(_FrameworkFault):
    """The request is not signed."""


class IncompleteSignatureException(_FrameworkFault):
    """The signature is malformed, or leaves out a header that it must cover."""


class InvalidSignatureException(_FrameworkFault):
    """The signature is wrong, out of date, or made for another region or service."""


class ExpiredTokenException(_FrameworkFault):
    """The caller's keys have expired."""


class UnrecognizedClientException(_FrameworkFault):
    """The caller's keys were not issued here, or STS refused its credentials."""

    @classmethod
    def foreign_keys(cls) -> Self:
        return cls(
            "The security token included in the request is invalid. "
            "This endpoint takes only keys that it has issued: see `swflet configure`."
        )


class ServiceUnavailable(_FrameworkFault):
    """Something that we depend on gave no answer. Nothing was changed, and SDKs try again."""

    status = 503


class InternalFailure(_FrameworkFault):
    """Our own bug or outage, never the caller's mistake."""

    status = 500


TRANSIENT = (ServiceUnavailable, ThrottlingException)

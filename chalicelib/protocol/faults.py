"""What callers are told when a call fails. Clients match on these types and on their wording."""

from typing import Any, ClassVar, Self

from chalicelib.protocol.shapes import WorkflowExecution

# Messages quote what was sent, and Lambda's 6 MB must hold them at up to 12 bytes a character.
_MAX_MESSAGE_LENGTH = 200_000


class Fault(Exception):
    """Goes to the caller as `{"__type": ..., "message": ...}`. The class's name is the type's."""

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
    """The message is the domain's name."""


class DomainDeprecatedFault(Fault):
    """The message is the domain's name."""


class _TypeFault(Fault):
    def __init__(self, kind: str, name: str, version: str) -> None:
        super().__init__(_descriptor(kind, name, version))


class TypeAlreadyExistsFault(_TypeFault):
    pass


class TypeDeprecatedFault(_TypeFault):
    pass


class TypeNotDeprecatedFault(Fault):
    def __init__(self) -> None:
        super().__init__("The type is currently registered and cannot be deleted in its current state")


class WorkflowExecutionAlreadyStartedFault(Fault):
    def __init__(self, execution: WorkflowExecution) -> None:
        super().__init__("", workflowExecution=execution)


class DefaultUndefinedFault(Fault):
    """The message is the member that has neither a value nor a default."""


class TooManyTagsFault(Fault):
    def __init__(self) -> None:
        super().__init__("Too many tags provided.")


class LimitExceededFault(Fault):
    @classmethod
    def pollers(cls) -> Self:
        return cls("Limit on maximum concurrent poll requests per task list reached")

    @classmethod
    def quota(cls, what: str, most: int) -> Self:
        return cls(f"Limit on maximum number of {what} reached: {most}")


class ValidationException(Fault):
    namespace = "com.amazon.coral.validate"

    @classmethod
    def invalid_token(cls) -> Self:
        return cls("Invalid token")


class _FrameworkFault(Fault):
    """Common to AWS's services, and not in SWF's model."""

    namespace = "com.amazon.coral.service"


class SerializationException(_FrameworkFault):
    pass


class UnknownOperationException(_FrameworkFault):
    pass


class ThrottlingException(Fault):
    namespace = "com.amazon.coral.availability"

    def __init__(self) -> None:
        super().__init__("Rate exceeded")


class OperationNotPermittedFault(Fault):
    pass


class AccessDeniedException(_FrameworkFault):
    pass


class MissingAuthenticationTokenException(_FrameworkFault):
    pass


class IncompleteSignatureException(_FrameworkFault):
    pass


class InvalidSignatureException(_FrameworkFault):
    pass


class ExpiredTokenException(_FrameworkFault):
    pass


class UnrecognizedClientException(_FrameworkFault):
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

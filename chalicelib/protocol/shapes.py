"""SWF's events, decisions and statuses, as the service writes them.

Generated from botocore's model by scripts/generate_shapes.py. Do not edit.
"""


# The overloads differ in their first argument, so mypy need not check them all for overlap.
# mypy: disable-error-code="performance-limit"

from collections.abc import Callable
from typing import (
    TYPE_CHECKING,
    Any,
    Generic,
    Literal,
    NotRequired,
    Protocol,
    TypedDict,
    TypeVar,
    Unpack,
    final,
    overload,
)

EventType = Literal[
    "WorkflowExecutionStarted",
    "WorkflowExecutionCancelRequested",
    "WorkflowExecutionCompleted",
    "CompleteWorkflowExecutionFailed",
    "WorkflowExecutionFailed",
    "FailWorkflowExecutionFailed",
    "WorkflowExecutionTimedOut",
    "WorkflowExecutionCanceled",
    "CancelWorkflowExecutionFailed",
    "WorkflowExecutionContinuedAsNew",
    "ContinueAsNewWorkflowExecutionFailed",
    "WorkflowExecutionTerminated",
    "DecisionTaskScheduled",
    "DecisionTaskStarted",
    "DecisionTaskCompleted",
    "DecisionTaskTimedOut",
    "ActivityTaskScheduled",
    "ScheduleActivityTaskFailed",
    "ActivityTaskStarted",
    "ActivityTaskCompleted",
    "ActivityTaskFailed",
    "ActivityTaskTimedOut",
    "ActivityTaskCanceled",
    "ActivityTaskCancelRequested",
    "RequestCancelActivityTaskFailed",
    "WorkflowExecutionSignaled",
    "MarkerRecorded",
    "RecordMarkerFailed",
    "TimerStarted",
    "StartTimerFailed",
    "TimerFired",
    "TimerCanceled",
    "CancelTimerFailed",
    "StartChildWorkflowExecutionInitiated",
    "StartChildWorkflowExecutionFailed",
    "ChildWorkflowExecutionStarted",
    "ChildWorkflowExecutionCompleted",
    "ChildWorkflowExecutionFailed",
    "ChildWorkflowExecutionTimedOut",
    "ChildWorkflowExecutionCanceled",
    "ChildWorkflowExecutionTerminated",
    "SignalExternalWorkflowExecutionInitiated",
    "SignalExternalWorkflowExecutionFailed",
    "ExternalWorkflowExecutionSignaled",
    "RequestCancelExternalWorkflowExecutionInitiated",
    "RequestCancelExternalWorkflowExecutionFailed",
    "ExternalWorkflowExecutionCancelRequested",
    "LambdaFunctionScheduled",
    "LambdaFunctionStarted",
    "LambdaFunctionCompleted",
    "LambdaFunctionFailed",
    "LambdaFunctionTimedOut",
    "ScheduleLambdaFunctionFailed",
    "StartLambdaFunctionFailed",
]
DecisionType = Literal[
    "ScheduleActivityTask",
    "RequestCancelActivityTask",
    "CompleteWorkflowExecution",
    "FailWorkflowExecution",
    "CancelWorkflowExecution",
    "ContinueAsNewWorkflowExecution",
    "RecordMarker",
    "StartTimer",
    "CancelTimer",
    "SignalExternalWorkflowExecution",
    "RequestCancelExternalWorkflowExecution",
    "StartChildWorkflowExecution",
    "ScheduleLambdaFunction",
]
CloseStatus = Literal["COMPLETED", "FAILED", "CANCELED", "TERMINATED", "CONTINUED_AS_NEW", "TIMED_OUT"]
ExecutionStatus = Literal["OPEN", "CLOSED"]
RegistrationStatus = Literal["REGISTERED", "DEPRECATED"]
FAILURE_EVENTS: dict[DecisionType, EventType] = {
    "ScheduleActivityTask": "ScheduleActivityTaskFailed",
    "RequestCancelActivityTask": "RequestCancelActivityTaskFailed",
    "CompleteWorkflowExecution": "CompleteWorkflowExecutionFailed",
    "FailWorkflowExecution": "FailWorkflowExecutionFailed",
    "CancelWorkflowExecution": "CancelWorkflowExecutionFailed",
    "ContinueAsNewWorkflowExecution": "ContinueAsNewWorkflowExecutionFailed",
    "RecordMarker": "RecordMarkerFailed",
    "StartTimer": "StartTimerFailed",
    "CancelTimer": "CancelTimerFailed",
    "SignalExternalWorkflowExecution": "SignalExternalWorkflowExecutionFailed",
    "RequestCancelExternalWorkflowExecution": "RequestCancelExternalWorkflowExecutionFailed",
    "StartChildWorkflowExecution": "StartChildWorkflowExecutionFailed",
    "ScheduleLambdaFunction": "ScheduleLambdaFunctionFailed",
}
if TYPE_CHECKING:
    ChildPolicy = Literal["TERMINATE", "REQUEST_CANCEL", "ABANDON"]

    @final
    class TaskList(TypedDict):
        name: str

    @final
    class WorkflowType(TypedDict):
        name: str
        version: str

    @final
    class WorkflowExecution(TypedDict):
        workflowId: str
        runId: str

    @final
    class WorkflowExecutionStartedEventAttributes(TypedDict):
        input: NotRequired[str]
        executionStartToCloseTimeout: NotRequired[str]
        taskStartToCloseTimeout: NotRequired[str]
        childPolicy: ChildPolicy
        taskList: TaskList
        taskPriority: NotRequired[str]
        workflowType: WorkflowType
        tagList: NotRequired[list[str]]
        continuedExecutionRunId: NotRequired[str]
        parentWorkflowExecution: NotRequired[WorkflowExecution]
        parentInitiatedEventId: NotRequired[int]
        lambdaRole: NotRequired[str]

    WorkflowExecutionCancelRequestedCause = Literal["CHILD_POLICY_APPLIED"]

    @final
    class WorkflowExecutionCancelRequestedEventAttributes(TypedDict):
        externalWorkflowExecution: NotRequired[WorkflowExecution]
        externalInitiatedEventId: NotRequired[int]
        cause: NotRequired[WorkflowExecutionCancelRequestedCause]

    @final
    class WorkflowExecutionCompletedEventAttributes(TypedDict):
        result: NotRequired[str]
        decisionTaskCompletedEventId: int

    CompleteWorkflowExecutionFailedCause = Literal["UNHANDLED_DECISION", "OPERATION_NOT_PERMITTED"]

    @final
    class CompleteWorkflowExecutionFailedEventAttributes(TypedDict):
        cause: CompleteWorkflowExecutionFailedCause
        decisionTaskCompletedEventId: int

    @final
    class WorkflowExecutionFailedEventAttributes(TypedDict):
        reason: NotRequired[str]
        details: NotRequired[str]
        decisionTaskCompletedEventId: int

    FailWorkflowExecutionFailedCause = Literal["UNHANDLED_DECISION", "OPERATION_NOT_PERMITTED"]

    @final
    class FailWorkflowExecutionFailedEventAttributes(TypedDict):
        cause: FailWorkflowExecutionFailedCause
        decisionTaskCompletedEventId: int

    WorkflowExecutionTimeoutType = Literal["START_TO_CLOSE"]

    @final
    class WorkflowExecutionTimedOutEventAttributes(TypedDict):
        timeoutType: WorkflowExecutionTimeoutType
        childPolicy: ChildPolicy

    @final
    class WorkflowExecutionCanceledEventAttributes(TypedDict):
        details: NotRequired[str]
        decisionTaskCompletedEventId: int

    CancelWorkflowExecutionFailedCause = Literal["UNHANDLED_DECISION", "OPERATION_NOT_PERMITTED"]

    @final
    class CancelWorkflowExecutionFailedEventAttributes(TypedDict):
        cause: CancelWorkflowExecutionFailedCause
        decisionTaskCompletedEventId: int

    @final
    class WorkflowExecutionContinuedAsNewEventAttributes(TypedDict):
        input: NotRequired[str]
        decisionTaskCompletedEventId: int
        newExecutionRunId: str
        executionStartToCloseTimeout: NotRequired[str]
        taskList: TaskList
        taskPriority: NotRequired[str]
        taskStartToCloseTimeout: NotRequired[str]
        childPolicy: ChildPolicy
        tagList: NotRequired[list[str]]
        workflowType: WorkflowType
        lambdaRole: NotRequired[str]

    ContinueAsNewWorkflowExecutionFailedCause = Literal[
        "UNHANDLED_DECISION",
        "WORKFLOW_TYPE_DEPRECATED",
        "WORKFLOW_TYPE_DOES_NOT_EXIST",
        "DEFAULT_EXECUTION_START_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_TASK_START_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_TASK_LIST_UNDEFINED",
        "DEFAULT_CHILD_POLICY_UNDEFINED",
        "CONTINUE_AS_NEW_WORKFLOW_EXECUTION_RATE_EXCEEDED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class ContinueAsNewWorkflowExecutionFailedEventAttributes(TypedDict):
        cause: ContinueAsNewWorkflowExecutionFailedCause
        decisionTaskCompletedEventId: int

    WorkflowExecutionTerminatedCause = Literal["CHILD_POLICY_APPLIED", "EVENT_LIMIT_EXCEEDED", "OPERATOR_INITIATED"]

    @final
    class WorkflowExecutionTerminatedEventAttributes(TypedDict):
        reason: NotRequired[str]
        details: NotRequired[str]
        childPolicy: ChildPolicy
        cause: NotRequired[WorkflowExecutionTerminatedCause]

    @final
    class DecisionTaskScheduledEventAttributes(TypedDict):
        taskList: TaskList
        taskPriority: NotRequired[str]
        startToCloseTimeout: NotRequired[str]
        scheduleToStartTimeout: NotRequired[str]

    @final
    class DecisionTaskStartedEventAttributes(TypedDict):
        identity: NotRequired[str]
        scheduledEventId: int

    @final
    class DecisionTaskCompletedEventAttributes(TypedDict):
        executionContext: NotRequired[str]
        scheduledEventId: int
        startedEventId: int
        taskList: NotRequired[TaskList]
        taskListScheduleToStartTimeout: NotRequired[str]

    DecisionTaskTimeoutType = Literal["START_TO_CLOSE", "SCHEDULE_TO_START"]

    @final
    class DecisionTaskTimedOutEventAttributes(TypedDict):
        timeoutType: DecisionTaskTimeoutType
        scheduledEventId: int
        startedEventId: int

    @final
    class ActivityType(TypedDict):
        name: str
        version: str

    @final
    class ActivityTaskScheduledEventAttributes(TypedDict):
        activityType: ActivityType
        activityId: str
        input: NotRequired[str]
        control: NotRequired[str]
        scheduleToStartTimeout: NotRequired[str]
        scheduleToCloseTimeout: NotRequired[str]
        startToCloseTimeout: NotRequired[str]
        taskList: TaskList
        taskPriority: NotRequired[str]
        decisionTaskCompletedEventId: int
        heartbeatTimeout: NotRequired[str]

    ScheduleActivityTaskFailedCause = Literal[
        "ACTIVITY_TYPE_DEPRECATED",
        "ACTIVITY_TYPE_DOES_NOT_EXIST",
        "ACTIVITY_ID_ALREADY_IN_USE",
        "OPEN_ACTIVITIES_LIMIT_EXCEEDED",
        "ACTIVITY_CREATION_RATE_EXCEEDED",
        "DEFAULT_SCHEDULE_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_TASK_LIST_UNDEFINED",
        "DEFAULT_SCHEDULE_TO_START_TIMEOUT_UNDEFINED",
        "DEFAULT_START_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_HEARTBEAT_TIMEOUT_UNDEFINED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class ScheduleActivityTaskFailedEventAttributes(TypedDict):
        activityType: ActivityType
        activityId: str
        cause: ScheduleActivityTaskFailedCause
        decisionTaskCompletedEventId: int

    @final
    class ActivityTaskStartedEventAttributes(TypedDict):
        identity: NotRequired[str]
        scheduledEventId: int

    @final
    class ActivityTaskCompletedEventAttributes(TypedDict):
        result: NotRequired[str]
        scheduledEventId: int
        startedEventId: int

    @final
    class ActivityTaskFailedEventAttributes(TypedDict):
        reason: NotRequired[str]
        details: NotRequired[str]
        scheduledEventId: int
        startedEventId: int

    ActivityTaskTimeoutType = Literal["START_TO_CLOSE", "SCHEDULE_TO_START", "SCHEDULE_TO_CLOSE", "HEARTBEAT"]

    @final
    class ActivityTaskTimedOutEventAttributes(TypedDict):
        timeoutType: ActivityTaskTimeoutType
        scheduledEventId: int
        startedEventId: int
        details: NotRequired[str]

    @final
    class ActivityTaskCanceledEventAttributes(TypedDict):
        details: NotRequired[str]
        scheduledEventId: int
        startedEventId: int
        latestCancelRequestedEventId: NotRequired[int]

    @final
    class ActivityTaskCancelRequestedEventAttributes(TypedDict):
        decisionTaskCompletedEventId: int
        activityId: str

    RequestCancelActivityTaskFailedCause = Literal["ACTIVITY_ID_UNKNOWN", "OPERATION_NOT_PERMITTED"]

    @final
    class RequestCancelActivityTaskFailedEventAttributes(TypedDict):
        activityId: str
        cause: RequestCancelActivityTaskFailedCause
        decisionTaskCompletedEventId: int

    @final
    class WorkflowExecutionSignaledEventAttributes(TypedDict):
        signalName: str
        input: NotRequired[str]
        externalWorkflowExecution: NotRequired[WorkflowExecution]
        externalInitiatedEventId: NotRequired[int]

    @final
    class MarkerRecordedEventAttributes(TypedDict):
        markerName: str
        details: NotRequired[str]
        decisionTaskCompletedEventId: int

    RecordMarkerFailedCause = Literal["OPERATION_NOT_PERMITTED"]

    @final
    class RecordMarkerFailedEventAttributes(TypedDict):
        markerName: str
        cause: RecordMarkerFailedCause
        decisionTaskCompletedEventId: int

    @final
    class TimerStartedEventAttributes(TypedDict):
        timerId: str
        control: NotRequired[str]
        startToFireTimeout: str
        decisionTaskCompletedEventId: int

    StartTimerFailedCause = Literal[
        "TIMER_ID_ALREADY_IN_USE",
        "OPEN_TIMERS_LIMIT_EXCEEDED",
        "TIMER_CREATION_RATE_EXCEEDED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class StartTimerFailedEventAttributes(TypedDict):
        timerId: str
        cause: StartTimerFailedCause
        decisionTaskCompletedEventId: int

    @final
    class TimerFiredEventAttributes(TypedDict):
        timerId: str
        startedEventId: int

    @final
    class TimerCanceledEventAttributes(TypedDict):
        timerId: str
        startedEventId: int
        decisionTaskCompletedEventId: int

    CancelTimerFailedCause = Literal["TIMER_ID_UNKNOWN", "OPERATION_NOT_PERMITTED"]

    @final
    class CancelTimerFailedEventAttributes(TypedDict):
        timerId: str
        cause: CancelTimerFailedCause
        decisionTaskCompletedEventId: int

    @final
    class StartChildWorkflowExecutionInitiatedEventAttributes(TypedDict):
        workflowId: str
        workflowType: WorkflowType
        control: NotRequired[str]
        input: NotRequired[str]
        executionStartToCloseTimeout: NotRequired[str]
        taskList: TaskList
        taskPriority: NotRequired[str]
        decisionTaskCompletedEventId: int
        childPolicy: ChildPolicy
        taskStartToCloseTimeout: NotRequired[str]
        tagList: NotRequired[list[str]]
        lambdaRole: NotRequired[str]

    StartChildWorkflowExecutionFailedCause = Literal[
        "WORKFLOW_TYPE_DOES_NOT_EXIST",
        "WORKFLOW_TYPE_DEPRECATED",
        "OPEN_CHILDREN_LIMIT_EXCEEDED",
        "OPEN_WORKFLOWS_LIMIT_EXCEEDED",
        "CHILD_CREATION_RATE_EXCEEDED",
        "WORKFLOW_ALREADY_RUNNING",
        "DEFAULT_EXECUTION_START_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_TASK_LIST_UNDEFINED",
        "DEFAULT_TASK_START_TO_CLOSE_TIMEOUT_UNDEFINED",
        "DEFAULT_CHILD_POLICY_UNDEFINED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class StartChildWorkflowExecutionFailedEventAttributes(TypedDict):
        workflowType: WorkflowType
        cause: StartChildWorkflowExecutionFailedCause
        workflowId: str
        initiatedEventId: int
        decisionTaskCompletedEventId: int
        control: NotRequired[str]

    @final
    class ChildWorkflowExecutionStartedEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        initiatedEventId: int

    @final
    class ChildWorkflowExecutionCompletedEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        result: NotRequired[str]
        initiatedEventId: int
        startedEventId: int

    @final
    class ChildWorkflowExecutionFailedEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        reason: NotRequired[str]
        details: NotRequired[str]
        initiatedEventId: int
        startedEventId: int

    @final
    class ChildWorkflowExecutionTimedOutEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        timeoutType: WorkflowExecutionTimeoutType
        initiatedEventId: int
        startedEventId: int

    @final
    class ChildWorkflowExecutionCanceledEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        details: NotRequired[str]
        initiatedEventId: int
        startedEventId: int

    @final
    class ChildWorkflowExecutionTerminatedEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        workflowType: WorkflowType
        initiatedEventId: int
        startedEventId: int

    @final
    class SignalExternalWorkflowExecutionInitiatedEventAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        signalName: str
        input: NotRequired[str]
        decisionTaskCompletedEventId: int
        control: NotRequired[str]

    SignalExternalWorkflowExecutionFailedCause = Literal[
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
        "SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class SignalExternalWorkflowExecutionFailedEventAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        cause: SignalExternalWorkflowExecutionFailedCause
        initiatedEventId: int
        decisionTaskCompletedEventId: int
        control: NotRequired[str]

    @final
    class ExternalWorkflowExecutionSignaledEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        initiatedEventId: int

    @final
    class RequestCancelExternalWorkflowExecutionInitiatedEventAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        decisionTaskCompletedEventId: int
        control: NotRequired[str]

    RequestCancelExternalWorkflowExecutionFailedCause = Literal[
        "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION",
        "REQUEST_CANCEL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED",
        "OPERATION_NOT_PERMITTED",
    ]

    @final
    class RequestCancelExternalWorkflowExecutionFailedEventAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        cause: RequestCancelExternalWorkflowExecutionFailedCause
        initiatedEventId: int
        decisionTaskCompletedEventId: int
        control: NotRequired[str]

    @final
    class ExternalWorkflowExecutionCancelRequestedEventAttributes(TypedDict):
        workflowExecution: WorkflowExecution
        initiatedEventId: int

    @final
    class LambdaFunctionScheduledEventAttributes(TypedDict):
        id: str
        name: str
        control: NotRequired[str]
        input: NotRequired[str]
        startToCloseTimeout: NotRequired[str]
        decisionTaskCompletedEventId: int

    @final
    class LambdaFunctionStartedEventAttributes(TypedDict):
        scheduledEventId: int

    @final
    class LambdaFunctionCompletedEventAttributes(TypedDict):
        scheduledEventId: int
        startedEventId: int
        result: NotRequired[str]

    @final
    class LambdaFunctionFailedEventAttributes(TypedDict):
        scheduledEventId: int
        startedEventId: int
        reason: NotRequired[str]
        details: NotRequired[str]

    LambdaFunctionTimeoutType = Literal["START_TO_CLOSE"]

    @final
    class LambdaFunctionTimedOutEventAttributes(TypedDict):
        scheduledEventId: int
        startedEventId: int
        timeoutType: NotRequired[LambdaFunctionTimeoutType]

    ScheduleLambdaFunctionFailedCause = Literal[
        "ID_ALREADY_IN_USE",
        "OPEN_LAMBDA_FUNCTIONS_LIMIT_EXCEEDED",
        "LAMBDA_FUNCTION_CREATION_RATE_EXCEEDED",
        "LAMBDA_SERVICE_NOT_AVAILABLE_IN_REGION",
    ]

    @final
    class ScheduleLambdaFunctionFailedEventAttributes(TypedDict):
        id: str
        name: str
        cause: ScheduleLambdaFunctionFailedCause
        decisionTaskCompletedEventId: int

    StartLambdaFunctionFailedCause = Literal["ASSUME_ROLE_FAILED"]

    @final
    class StartLambdaFunctionFailedEventAttributes(TypedDict):
        scheduledEventId: NotRequired[int]
        cause: NotRequired[StartLambdaFunctionFailedCause]
        message: NotRequired[str]

    @final
    class ScheduleActivityTaskDecisionAttributes(TypedDict):
        activityType: ActivityType
        activityId: str
        control: NotRequired[str]
        input: NotRequired[str]
        scheduleToCloseTimeout: NotRequired[str]
        taskList: NotRequired[TaskList]
        taskPriority: NotRequired[str]
        scheduleToStartTimeout: NotRequired[str]
        startToCloseTimeout: NotRequired[str]
        heartbeatTimeout: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class RequestCancelActivityTaskDecisionAttributes(TypedDict):
        activityId: str
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class CompleteWorkflowExecutionDecisionAttributes(TypedDict):
        result: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class FailWorkflowExecutionDecisionAttributes(TypedDict):
        reason: NotRequired[str]
        details: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class CancelWorkflowExecutionDecisionAttributes(TypedDict):
        details: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class ContinueAsNewWorkflowExecutionDecisionAttributes(TypedDict):
        input: NotRequired[str]
        executionStartToCloseTimeout: NotRequired[str]
        taskList: NotRequired[TaskList]
        taskPriority: NotRequired[str]
        taskStartToCloseTimeout: NotRequired[str]
        childPolicy: NotRequired[ChildPolicy]
        tagList: NotRequired[list[str]]
        workflowTypeVersion: NotRequired[str]
        lambdaRole: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class RecordMarkerDecisionAttributes(TypedDict):
        markerName: str
        details: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class StartTimerDecisionAttributes(TypedDict):
        timerId: str
        control: NotRequired[str]
        startToFireTimeout: str
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class CancelTimerDecisionAttributes(TypedDict):
        timerId: str
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class SignalExternalWorkflowExecutionDecisionAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        signalName: str
        input: NotRequired[str]
        control: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class RequestCancelExternalWorkflowExecutionDecisionAttributes(TypedDict):
        workflowId: str
        runId: NotRequired[str]
        control: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class StartChildWorkflowExecutionDecisionAttributes(TypedDict):
        workflowType: WorkflowType
        workflowId: str
        control: NotRequired[str]
        input: NotRequired[str]
        executionStartToCloseTimeout: NotRequired[str]
        taskList: NotRequired[TaskList]
        taskPriority: NotRequired[str]
        taskStartToCloseTimeout: NotRequired[str]
        childPolicy: NotRequired[ChildPolicy]
        tagList: NotRequired[list[str]]
        lambdaRole: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    @final
    class ScheduleLambdaFunctionDecisionAttributes(TypedDict):
        id: str
        name: str
        control: NotRequired[str]
        input: NotRequired[str]
        startToCloseTimeout: NotRequired[str]
        decisionTaskCompletedEventId: int  # added by the engine

    AttributeName = Literal[
        "activityId",
        "activityType",
        "cause",
        "childPolicy",
        "continuedExecutionRunId",
        "control",
        "decisionTaskCompletedEventId",
        "details",
        "executionContext",
        "executionStartToCloseTimeout",
        "externalInitiatedEventId",
        "externalWorkflowExecution",
        "heartbeatTimeout",
        "id",
        "identity",
        "initiatedEventId",
        "input",
        "lambdaRole",
        "latestCancelRequestedEventId",
        "markerName",
        "message",
        "name",
        "newExecutionRunId",
        "parentInitiatedEventId",
        "parentWorkflowExecution",
        "reason",
        "result",
        "runId",
        "scheduleToCloseTimeout",
        "scheduleToStartTimeout",
        "scheduledEventId",
        "signalName",
        "startToCloseTimeout",
        "startToFireTimeout",
        "startedEventId",
        "tagList",
        "taskList",
        "taskListScheduleToStartTimeout",
        "taskPriority",
        "taskStartToCloseTimeout",
        "timeoutType",
        "timerId",
        "workflowExecution",
        "workflowId",
        "workflowType",
    ]
    DecisionFailedCause = (
        ScheduleActivityTaskFailedCause
        | RequestCancelActivityTaskFailedCause
        | CompleteWorkflowExecutionFailedCause
        | FailWorkflowExecutionFailedCause
        | CancelWorkflowExecutionFailedCause
        | ContinueAsNewWorkflowExecutionFailedCause
        | RecordMarkerFailedCause
        | StartTimerFailedCause
        | CancelTimerFailedCause
        | SignalExternalWorkflowExecutionFailedCause
        | RequestCancelExternalWorkflowExecutionFailedCause
        | StartChildWorkflowExecutionFailedCause
        | ScheduleLambdaFunctionFailedCause
    )
    Event = (
        tuple[Literal["WorkflowExecutionStarted"], WorkflowExecutionStartedEventAttributes]
        | tuple[Literal["WorkflowExecutionCancelRequested"], WorkflowExecutionCancelRequestedEventAttributes]
        | tuple[Literal["WorkflowExecutionCompleted"], WorkflowExecutionCompletedEventAttributes]
        | tuple[Literal["CompleteWorkflowExecutionFailed"], CompleteWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["WorkflowExecutionFailed"], WorkflowExecutionFailedEventAttributes]
        | tuple[Literal["FailWorkflowExecutionFailed"], FailWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["WorkflowExecutionTimedOut"], WorkflowExecutionTimedOutEventAttributes]
        | tuple[Literal["WorkflowExecutionCanceled"], WorkflowExecutionCanceledEventAttributes]
        | tuple[Literal["CancelWorkflowExecutionFailed"], CancelWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["WorkflowExecutionContinuedAsNew"], WorkflowExecutionContinuedAsNewEventAttributes]
        | tuple[Literal["ContinueAsNewWorkflowExecutionFailed"], ContinueAsNewWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["WorkflowExecutionTerminated"], WorkflowExecutionTerminatedEventAttributes]
        | tuple[Literal["DecisionTaskScheduled"], DecisionTaskScheduledEventAttributes]
        | tuple[Literal["DecisionTaskStarted"], DecisionTaskStartedEventAttributes]
        | tuple[Literal["DecisionTaskCompleted"], DecisionTaskCompletedEventAttributes]
        | tuple[Literal["DecisionTaskTimedOut"], DecisionTaskTimedOutEventAttributes]
        | tuple[Literal["ActivityTaskScheduled"], ActivityTaskScheduledEventAttributes]
        | tuple[Literal["ScheduleActivityTaskFailed"], ScheduleActivityTaskFailedEventAttributes]
        | tuple[Literal["ActivityTaskStarted"], ActivityTaskStartedEventAttributes]
        | tuple[Literal["ActivityTaskCompleted"], ActivityTaskCompletedEventAttributes]
        | tuple[Literal["ActivityTaskFailed"], ActivityTaskFailedEventAttributes]
        | tuple[Literal["ActivityTaskTimedOut"], ActivityTaskTimedOutEventAttributes]
        | tuple[Literal["ActivityTaskCanceled"], ActivityTaskCanceledEventAttributes]
        | tuple[Literal["ActivityTaskCancelRequested"], ActivityTaskCancelRequestedEventAttributes]
        | tuple[Literal["RequestCancelActivityTaskFailed"], RequestCancelActivityTaskFailedEventAttributes]
        | tuple[Literal["WorkflowExecutionSignaled"], WorkflowExecutionSignaledEventAttributes]
        | tuple[Literal["MarkerRecorded"], MarkerRecordedEventAttributes]
        | tuple[Literal["RecordMarkerFailed"], RecordMarkerFailedEventAttributes]
        | tuple[Literal["TimerStarted"], TimerStartedEventAttributes]
        | tuple[Literal["StartTimerFailed"], StartTimerFailedEventAttributes]
        | tuple[Literal["TimerFired"], TimerFiredEventAttributes]
        | tuple[Literal["TimerCanceled"], TimerCanceledEventAttributes]
        | tuple[Literal["CancelTimerFailed"], CancelTimerFailedEventAttributes]
        | tuple[Literal["StartChildWorkflowExecutionInitiated"], StartChildWorkflowExecutionInitiatedEventAttributes]
        | tuple[Literal["StartChildWorkflowExecutionFailed"], StartChildWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionStarted"], ChildWorkflowExecutionStartedEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionCompleted"], ChildWorkflowExecutionCompletedEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionFailed"], ChildWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionTimedOut"], ChildWorkflowExecutionTimedOutEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionCanceled"], ChildWorkflowExecutionCanceledEventAttributes]
        | tuple[Literal["ChildWorkflowExecutionTerminated"], ChildWorkflowExecutionTerminatedEventAttributes]
        | tuple[
            Literal["SignalExternalWorkflowExecutionInitiated"], SignalExternalWorkflowExecutionInitiatedEventAttributes
        ]
        | tuple[Literal["SignalExternalWorkflowExecutionFailed"], SignalExternalWorkflowExecutionFailedEventAttributes]
        | tuple[Literal["ExternalWorkflowExecutionSignaled"], ExternalWorkflowExecutionSignaledEventAttributes]
        | tuple[
            Literal["RequestCancelExternalWorkflowExecutionInitiated"],
            RequestCancelExternalWorkflowExecutionInitiatedEventAttributes,
        ]
        | tuple[
            Literal["RequestCancelExternalWorkflowExecutionFailed"],
            RequestCancelExternalWorkflowExecutionFailedEventAttributes,
        ]
        | tuple[
            Literal["ExternalWorkflowExecutionCancelRequested"], ExternalWorkflowExecutionCancelRequestedEventAttributes
        ]
        | tuple[Literal["LambdaFunctionScheduled"], LambdaFunctionScheduledEventAttributes]
        | tuple[Literal["LambdaFunctionStarted"], LambdaFunctionStartedEventAttributes]
        | tuple[Literal["LambdaFunctionCompleted"], LambdaFunctionCompletedEventAttributes]
        | tuple[Literal["LambdaFunctionFailed"], LambdaFunctionFailedEventAttributes]
        | tuple[Literal["LambdaFunctionTimedOut"], LambdaFunctionTimedOutEventAttributes]
        | tuple[Literal["ScheduleLambdaFunctionFailed"], ScheduleLambdaFunctionFailedEventAttributes]
        | tuple[Literal["StartLambdaFunctionFailed"], StartLambdaFunctionFailedEventAttributes]
    )

    class RecordEvent(Protocol):
        """A function that takes an event type with the attributes of that type, and returns an event id."""

        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionStarted"],
            /,
            **attributes: Unpack[WorkflowExecutionStartedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionCancelRequested"],
            /,
            **attributes: Unpack[WorkflowExecutionCancelRequestedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionCompleted"],
            /,
            **attributes: Unpack[WorkflowExecutionCompletedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["CompleteWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[CompleteWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionFailed"],
            /,
            **attributes: Unpack[WorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["FailWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[FailWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionTimedOut"],
            /,
            **attributes: Unpack[WorkflowExecutionTimedOutEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionCanceled"],
            /,
            **attributes: Unpack[WorkflowExecutionCanceledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["CancelWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[CancelWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionContinuedAsNew"],
            /,
            **attributes: Unpack[WorkflowExecutionContinuedAsNewEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ContinueAsNewWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[ContinueAsNewWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionTerminated"],
            /,
            **attributes: Unpack[WorkflowExecutionTerminatedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["DecisionTaskScheduled"],
            /,
            **attributes: Unpack[DecisionTaskScheduledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["DecisionTaskStarted"],
            /,
            **attributes: Unpack[DecisionTaskStartedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["DecisionTaskCompleted"],
            /,
            **attributes: Unpack[DecisionTaskCompletedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["DecisionTaskTimedOut"],
            /,
            **attributes: Unpack[DecisionTaskTimedOutEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskScheduled"],
            /,
            **attributes: Unpack[ActivityTaskScheduledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ScheduleActivityTaskFailed"],
            /,
            **attributes: Unpack[ScheduleActivityTaskFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskStarted"],
            /,
            **attributes: Unpack[ActivityTaskStartedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskCompleted"],
            /,
            **attributes: Unpack[ActivityTaskCompletedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["ActivityTaskFailed"], /, **attributes: Unpack[ActivityTaskFailedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskTimedOut"],
            /,
            **attributes: Unpack[ActivityTaskTimedOutEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskCanceled"],
            /,
            **attributes: Unpack[ActivityTaskCanceledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ActivityTaskCancelRequested"],
            /,
            **attributes: Unpack[ActivityTaskCancelRequestedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["RequestCancelActivityTaskFailed"],
            /,
            **attributes: Unpack[RequestCancelActivityTaskFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["WorkflowExecutionSignaled"],
            /,
            **attributes: Unpack[WorkflowExecutionSignaledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["MarkerRecorded"], /, **attributes: Unpack[MarkerRecordedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["RecordMarkerFailed"], /, **attributes: Unpack[RecordMarkerFailedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["TimerStarted"], /, **attributes: Unpack[TimerStartedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["StartTimerFailed"], /, **attributes: Unpack[StartTimerFailedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["TimerFired"], /, **attributes: Unpack[TimerFiredEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["TimerCanceled"], /, **attributes: Unpack[TimerCanceledEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self, event_type: Literal["CancelTimerFailed"], /, **attributes: Unpack[CancelTimerFailedEventAttributes]
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["StartChildWorkflowExecutionInitiated"],
            /,
            **attributes: Unpack[StartChildWorkflowExecutionInitiatedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["StartChildWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[StartChildWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionStarted"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionStartedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionCompleted"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionCompletedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionTimedOut"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionTimedOutEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionCanceled"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionCanceledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ChildWorkflowExecutionTerminated"],
            /,
            **attributes: Unpack[ChildWorkflowExecutionTerminatedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["SignalExternalWorkflowExecutionInitiated"],
            /,
            **attributes: Unpack[SignalExternalWorkflowExecutionInitiatedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["SignalExternalWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[SignalExternalWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ExternalWorkflowExecutionSignaled"],
            /,
            **attributes: Unpack[ExternalWorkflowExecutionSignaledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["RequestCancelExternalWorkflowExecutionInitiated"],
            /,
            **attributes: Unpack[RequestCancelExternalWorkflowExecutionInitiatedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["RequestCancelExternalWorkflowExecutionFailed"],
            /,
            **attributes: Unpack[RequestCancelExternalWorkflowExecutionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ExternalWorkflowExecutionCancelRequested"],
            /,
            **attributes: Unpack[ExternalWorkflowExecutionCancelRequestedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["LambdaFunctionScheduled"],
            /,
            **attributes: Unpack[LambdaFunctionScheduledEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["LambdaFunctionStarted"],
            /,
            **attributes: Unpack[LambdaFunctionStartedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["LambdaFunctionCompleted"],
            /,
            **attributes: Unpack[LambdaFunctionCompletedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["LambdaFunctionFailed"],
            /,
            **attributes: Unpack[LambdaFunctionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["LambdaFunctionTimedOut"],
            /,
            **attributes: Unpack[LambdaFunctionTimedOutEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["ScheduleLambdaFunctionFailed"],
            /,
            **attributes: Unpack[ScheduleLambdaFunctionFailedEventAttributes],
        ) -> int: ...
        @overload
        def __call__(
            self,
            event_type: Literal["StartLambdaFunctionFailed"],
            /,
            **attributes: Unpack[StartLambdaFunctionFailedEventAttributes],
        ) -> int: ...

    State = TypeVar("State")

    class EventHandlers(TypedDict, Generic[State], total=False):
        """A table of functions by event type. Each takes some state and the attributes of its type."""

        WorkflowExecutionStarted: Callable[[State, WorkflowExecutionStartedEventAttributes], None]
        WorkflowExecutionCancelRequested: Callable[[State, WorkflowExecutionCancelRequestedEventAttributes], None]
        WorkflowExecutionCompleted: Callable[[State, WorkflowExecutionCompletedEventAttributes], None]
        CompleteWorkflowExecutionFailed: Callable[[State, CompleteWorkflowExecutionFailedEventAttributes], None]
        WorkflowExecutionFailed: Callable[[State, WorkflowExecutionFailedEventAttributes], None]
        FailWorkflowExecutionFailed: Callable[[State, FailWorkflowExecutionFailedEventAttributes], None]
        WorkflowExecutionTimedOut: Callable[[State, WorkflowExecutionTimedOutEventAttributes], None]
        WorkflowExecutionCanceled: Callable[[State, WorkflowExecutionCanceledEventAttributes], None]
        CancelWorkflowExecutionFailed: Callable[[State, CancelWorkflowExecutionFailedEventAttributes], None]
        WorkflowExecutionContinuedAsNew: Callable[[State, WorkflowExecutionContinuedAsNewEventAttributes], None]
        ContinueAsNewWorkflowExecutionFailed: Callable[
            [State, ContinueAsNewWorkflowExecutionFailedEventAttributes], None
        ]
        WorkflowExecutionTerminated: Callable[[State, WorkflowExecutionTerminatedEventAttributes], None]
        DecisionTaskScheduled: Callable[[State, DecisionTaskScheduledEventAttributes], None]
        DecisionTaskStarted: Callable[[State, DecisionTaskStartedEventAttributes], None]
        DecisionTaskCompleted: Callable[[State, DecisionTaskCompletedEventAttributes], None]
        DecisionTaskTimedOut: Callable[[State, DecisionTaskTimedOutEventAttributes], None]
        ActivityTaskScheduled: Callable[[State, ActivityTaskScheduledEventAttributes], None]
        ScheduleActivityTaskFailed: Callable[[State, ScheduleActivityTaskFailedEventAttributes], None]
        ActivityTaskStarted: Callable[[State, ActivityTaskStartedEventAttributes], None]
        ActivityTaskCompleted: Callable[[State, ActivityTaskCompletedEventAttributes], None]
        ActivityTaskFailed: Callable[[State, ActivityTaskFailedEventAttributes], None]
        ActivityTaskTimedOut: Callable[[State, ActivityTaskTimedOutEventAttributes], None]
        ActivityTaskCanceled: Callable[[State, ActivityTaskCanceledEventAttributes], None]
        ActivityTaskCancelRequested: Callable[[State, ActivityTaskCancelRequestedEventAttributes], None]
        RequestCancelActivityTaskFailed: Callable[[State, RequestCancelActivityTaskFailedEventAttributes], None]
        WorkflowExecutionSignaled: Callable[[State, WorkflowExecutionSignaledEventAttributes], None]
        MarkerRecorded: Callable[[State, MarkerRecordedEventAttributes], None]
        RecordMarkerFailed: Callable[[State, RecordMarkerFailedEventAttributes], None]
        TimerStarted: Callable[[State, TimerStartedEventAttributes], None]
        StartTimerFailed: Callable[[State, StartTimerFailedEventAttributes], None]
        TimerFired: Callable[[State, TimerFiredEventAttributes], None]
        TimerCanceled: Callable[[State, TimerCanceledEventAttributes], None]
        CancelTimerFailed: Callable[[State, CancelTimerFailedEventAttributes], None]
        StartChildWorkflowExecutionInitiated: Callable[
            [State, StartChildWorkflowExecutionInitiatedEventAttributes], None
        ]
        StartChildWorkflowExecutionFailed: Callable[[State, StartChildWorkflowExecutionFailedEventAttributes], None]
        ChildWorkflowExecutionStarted: Callable[[State, ChildWorkflowExecutionStartedEventAttributes], None]
        ChildWorkflowExecutionCompleted: Callable[[State, ChildWorkflowExecutionCompletedEventAttributes], None]
        ChildWorkflowExecutionFailed: Callable[[State, ChildWorkflowExecutionFailedEventAttributes], None]
        ChildWorkflowExecutionTimedOut: Callable[[State, ChildWorkflowExecutionTimedOutEventAttributes], None]
        ChildWorkflowExecutionCanceled: Callable[[State, ChildWorkflowExecutionCanceledEventAttributes], None]
        ChildWorkflowExecutionTerminated: Callable[[State, ChildWorkflowExecutionTerminatedEventAttributes], None]
        SignalExternalWorkflowExecutionInitiated: Callable[
            [State, SignalExternalWorkflowExecutionInitiatedEventAttributes], None
        ]
        SignalExternalWorkflowExecutionFailed: Callable[
            [State, SignalExternalWorkflowExecutionFailedEventAttributes], None
        ]
        ExternalWorkflowExecutionSignaled: Callable[[State, ExternalWorkflowExecutionSignaledEventAttributes], None]
        RequestCancelExternalWorkflowExecutionInitiated: Callable[
            [State, RequestCancelExternalWorkflowExecutionInitiatedEventAttributes], None
        ]
        RequestCancelExternalWorkflowExecutionFailed: Callable[
            [State, RequestCancelExternalWorkflowExecutionFailedEventAttributes], None
        ]
        ExternalWorkflowExecutionCancelRequested: Callable[
            [State, ExternalWorkflowExecutionCancelRequestedEventAttributes], None
        ]
        LambdaFunctionScheduled: Callable[[State, LambdaFunctionScheduledEventAttributes], None]
        LambdaFunctionStarted: Callable[[State, LambdaFunctionStartedEventAttributes], None]
        LambdaFunctionCompleted: Callable[[State, LambdaFunctionCompletedEventAttributes], None]
        LambdaFunctionFailed: Callable[[State, LambdaFunctionFailedEventAttributes], None]
        LambdaFunctionTimedOut: Callable[[State, LambdaFunctionTimedOutEventAttributes], None]
        ScheduleLambdaFunctionFailed: Callable[[State, ScheduleLambdaFunctionFailedEventAttributes], None]
        StartLambdaFunctionFailed: Callable[[State, StartLambdaFunctionFailedEventAttributes], None]
else:
    # Plain types at run time: they cost nothing to import, and msgspec decodes stored events unchanged.
    ChildPolicy = str
    TaskList = dict[str, Any]
    WorkflowType = dict[str, Any]
    WorkflowExecution = dict[str, Any]
    WorkflowExecutionStartedEventAttributes = dict[str, Any]
    WorkflowExecutionCancelRequestedCause = str
    WorkflowExecutionCancelRequestedEventAttributes = dict[str, Any]
    WorkflowExecutionCompletedEventAttributes = dict[str, Any]
    CompleteWorkflowExecutionFailedCause = str
    CompleteWorkflowExecutionFailedEventAttributes = dict[str, Any]
    WorkflowExecutionFailedEventAttributes = dict[str, Any]
    FailWorkflowExecutionFailedCause = str
    FailWorkflowExecutionFailedEventAttributes = dict[str, Any]
    WorkflowExecutionTimeoutType = str
    WorkflowExecutionTimedOutEventAttributes = dict[str, Any]
    WorkflowExecutionCanceledEventAttributes = dict[str, Any]
    CancelWorkflowExecutionFailedCause = str
    CancelWorkflowExecutionFailedEventAttributes = dict[str, Any]
    WorkflowExecutionContinuedAsNewEventAttributes = dict[str, Any]
    ContinueAsNewWorkflowExecutionFailedCause = str
    ContinueAsNewWorkflowExecutionFailedEventAttributes = dict[str, Any]
    WorkflowExecutionTerminatedCause = str
    WorkflowExecutionTerminatedEventAttributes = dict[str, Any]
    DecisionTaskScheduledEventAttributes = dict[str, Any]
    DecisionTaskStartedEventAttributes = dict[str, Any]
    DecisionTaskCompletedEventAttributes = dict[str, Any]
    DecisionTaskTimeoutType = str
    DecisionTaskTimedOutEventAttributes = dict[str, Any]
    ActivityType = dict[str, Any]
    ActivityTaskScheduledEventAttributes = dict[str, Any]
    ScheduleActivityTaskFailedCause = str
    ScheduleActivityTaskFailedEventAttributes = dict[str, Any]
    ActivityTaskStartedEventAttributes = dict[str, Any]
    ActivityTaskCompletedEventAttributes = dict[str, Any]
    ActivityTaskFailedEventAttributes = dict[str, Any]
    ActivityTaskTimeoutType = str
    ActivityTaskTimedOutEventAttributes = dict[str, Any]
    ActivityTaskCanceledEventAttributes = dict[str, Any]
    ActivityTaskCancelRequestedEventAttributes = dict[str, Any]
    RequestCancelActivityTaskFailedCause = str
    RequestCancelActivityTaskFailedEventAttributes = dict[str, Any]
    WorkflowExecutionSignaledEventAttributes = dict[str, Any]
    MarkerRecordedEventAttributes = dict[str, Any]
    RecordMarkerFailedCause = str
    RecordMarkerFailedEventAttributes = dict[str, Any]
    TimerStartedEventAttributes = dict[str, Any]
    StartTimerFailedCause = str
    StartTimerFailedEventAttributes = dict[str, Any]
    TimerFiredEventAttributes = dict[str, Any]
    TimerCanceledEventAttributes = dict[str, Any]
    CancelTimerFailedCause = str
    CancelTimerFailedEventAttributes = dict[str, Any]
    StartChildWorkflowExecutionInitiatedEventAttributes = dict[str, Any]
    StartChildWorkflowExecutionFailedCause = str
    StartChildWorkflowExecutionFailedEventAttributes = dict[str, Any]
    ChildWorkflowExecutionStartedEventAttributes = dict[str, Any]
    ChildWorkflowExecutionCompletedEventAttributes = dict[str, Any]
    ChildWorkflowExecutionFailedEventAttributes = dict[str, Any]
    ChildWorkflowExecutionTimedOutEventAttributes = dict[str, Any]
    ChildWorkflowExecutionCanceledEventAttributes = dict[str, Any]
    ChildWorkflowExecutionTerminatedEventAttributes = dict[str, Any]
    SignalExternalWorkflowExecutionInitiatedEventAttributes = dict[str, Any]
    SignalExternalWorkflowExecutionFailedCause = str
    SignalExternalWorkflowExecutionFailedEventAttributes = dict[str, Any]
    ExternalWorkflowExecutionSignaledEventAttributes = dict[str, Any]
    RequestCancelExternalWorkflowExecutionInitiatedEventAttributes = dict[str, Any]
    RequestCancelExternalWorkflowExecutionFailedCause = str
    RequestCancelExternalWorkflowExecutionFailedEventAttributes = dict[str, Any]
    ExternalWorkflowExecutionCancelRequestedEventAttributes = dict[str, Any]
    LambdaFunctionScheduledEventAttributes = dict[str, Any]
    LambdaFunctionStartedEventAttributes = dict[str, Any]
    LambdaFunctionCompletedEventAttributes = dict[str, Any]
    LambdaFunctionFailedEventAttributes = dict[str, Any]
    LambdaFunctionTimeoutType = str
    LambdaFunctionTimedOutEventAttributes = dict[str, Any]
    ScheduleLambdaFunctionFailedCause = str
    ScheduleLambdaFunctionFailedEventAttributes = dict[str, Any]
    StartLambdaFunctionFailedCause = str
    StartLambdaFunctionFailedEventAttributes = dict[str, Any]
    ScheduleActivityTaskDecisionAttributes = dict[str, Any]
    RequestCancelActivityTaskDecisionAttributes = dict[str, Any]
    CompleteWorkflowExecutionDecisionAttributes = dict[str, Any]
    FailWorkflowExecutionDecisionAttributes = dict[str, Any]
    CancelWorkflowExecutionDecisionAttributes = dict[str, Any]
    ContinueAsNewWorkflowExecutionDecisionAttributes = dict[str, Any]
    RecordMarkerDecisionAttributes = dict[str, Any]
    StartTimerDecisionAttributes = dict[str, Any]
    CancelTimerDecisionAttributes = dict[str, Any]
    SignalExternalWorkflowExecutionDecisionAttributes = dict[str, Any]
    RequestCancelExternalWorkflowExecutionDecisionAttributes = dict[str, Any]
    StartChildWorkflowExecutionDecisionAttributes = dict[str, Any]
    ScheduleLambdaFunctionDecisionAttributes = dict[str, Any]
    AttributeName = DecisionFailedCause = str
    Event = tuple[str, dict[str, Any]]
    RecordEvent = Callable
    EventHandlers = dict

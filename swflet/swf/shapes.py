"""SWF's events, statuses and replies, as a client reads them.

Generated from botocore's model by scripts/generate_shapes.py. Do not edit.
"""

from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar, final

Json = dict[str, Any]  # a request or a reply, or a part of one, as it is on the wire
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


@final
class WorkflowExecution(TypedDict):
    workflowId: str
    runId: str


@final
class ActivityType(TypedDict):
    name: str
    version: str


@final
class ActivityTask(TypedDict):
    taskToken: str
    activityId: str
    startedEventId: int
    workflowExecution: WorkflowExecution
    activityType: ActivityType
    input: NotRequired[str]


@final
class WorkflowType(TypedDict):
    name: str
    version: str


ExecutionStatus = Literal["OPEN", "CLOSED"]
CloseStatus = Literal["COMPLETED", "FAILED", "CANCELED", "TERMINATED", "CONTINUED_AS_NEW", "TIMED_OUT"]


@final
class WorkflowExecutionInfo(TypedDict):
    execution: WorkflowExecution
    workflowType: WorkflowType
    startTimestamp: float
    closeTimestamp: NotRequired[float]
    executionStatus: ExecutionStatus
    closeStatus: NotRequired[CloseStatus]
    parent: NotRequired[WorkflowExecution]
    tagList: NotRequired[list[str]]
    cancelRequested: NotRequired[bool]


@final
class TaskList(TypedDict):
    name: str


ChildPolicy = Literal["TERMINATE", "REQUEST_CANCEL", "ABANDON"]


@final
class WorkflowExecutionConfiguration(TypedDict):
    taskStartToCloseTimeout: str
    executionStartToCloseTimeout: str
    taskList: TaskList
    taskPriority: NotRequired[str]
    childPolicy: ChildPolicy
    lambdaRole: NotRequired[str]


@final
class WorkflowExecutionOpenCounts(TypedDict):
    openActivityTasks: int
    openDecisionTasks: int
    openTimers: int
    openChildWorkflowExecutions: int
    openLambdaFunctions: NotRequired[int]


@final
class WorkflowExecutionDetail(TypedDict):
    executionInfo: WorkflowExecutionInfo
    executionConfiguration: WorkflowExecutionConfiguration
    openCounts: WorkflowExecutionOpenCounts
    latestActivityTaskTimestamp: NotRequired[float]
    latestExecutionContext: NotRequired[str]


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
    "TIMER_ID_ALREADY_IN_USE", "OPEN_TIMERS_LIMIT_EXCEEDED", "TIMER_CREATION_RATE_EXCEEDED", "OPERATION_NOT_PERMITTED"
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
    "UNKNOWN_EXTERNAL_WORKFLOW_EXECUTION", "SIGNAL_EXTERNAL_WORKFLOW_EXECUTION_RATE_EXCEEDED", "OPERATION_NOT_PERMITTED"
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


Kind = TypeVar("Kind", covariant=True)
Attributes = TypeVar("Attributes", covariant=True)


class EventOf(NamedTuple, Generic[Kind, Attributes]):
    """One event of a history. `time` is in epoch seconds."""

    id: int
    type: Kind
    time: float
    attributes: Attributes


# Testing an event's `type` tells a type checker which attributes it has.
Event = (
    EventOf[Literal["WorkflowExecutionStarted"], WorkflowExecutionStartedEventAttributes]
    | EventOf[Literal["WorkflowExecutionCancelRequested"], WorkflowExecutionCancelRequestedEventAttributes]
    | EventOf[Literal["WorkflowExecutionCompleted"], WorkflowExecutionCompletedEventAttributes]
    | EventOf[Literal["CompleteWorkflowExecutionFailed"], CompleteWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["WorkflowExecutionFailed"], WorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["FailWorkflowExecutionFailed"], FailWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["WorkflowExecutionTimedOut"], WorkflowExecutionTimedOutEventAttributes]
    | EventOf[Literal["WorkflowExecutionCanceled"], WorkflowExecutionCanceledEventAttributes]
    | EventOf[Literal["CancelWorkflowExecutionFailed"], CancelWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["WorkflowExecutionContinuedAsNew"], WorkflowExecutionContinuedAsNewEventAttributes]
    | EventOf[Literal["ContinueAsNewWorkflowExecutionFailed"], ContinueAsNewWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["WorkflowExecutionTerminated"], WorkflowExecutionTerminatedEventAttributes]
    | EventOf[Literal["DecisionTaskScheduled"], DecisionTaskScheduledEventAttributes]
    | EventOf[Literal["DecisionTaskStarted"], DecisionTaskStartedEventAttributes]
    | EventOf[Literal["DecisionTaskCompleted"], DecisionTaskCompletedEventAttributes]
    | EventOf[Literal["DecisionTaskTimedOut"], DecisionTaskTimedOutEventAttributes]
    | EventOf[Literal["ActivityTaskScheduled"], ActivityTaskScheduledEventAttributes]
    | EventOf[Literal["ScheduleActivityTaskFailed"], ScheduleActivityTaskFailedEventAttributes]
    | EventOf[Literal["ActivityTaskStarted"], ActivityTaskStartedEventAttributes]
    | EventOf[Literal["ActivityTaskCompleted"], ActivityTaskCompletedEventAttributes]
    | EventOf[Literal["ActivityTaskFailed"], ActivityTaskFailedEventAttributes]
    | EventOf[Literal["ActivityTaskTimedOut"], ActivityTaskTimedOutEventAttributes]
    | EventOf[Literal["ActivityTaskCanceled"], ActivityTaskCanceledEventAttributes]
    | EventOf[Literal["ActivityTaskCancelRequested"], ActivityTaskCancelRequestedEventAttributes]
    | EventOf[Literal["RequestCancelActivityTaskFailed"], RequestCancelActivityTaskFailedEventAttributes]
    | EventOf[Literal["WorkflowExecutionSignaled"], WorkflowExecutionSignaledEventAttributes]
    | EventOf[Literal["MarkerRecorded"], MarkerRecordedEventAttributes]
    | EventOf[Literal["RecordMarkerFailed"], RecordMarkerFailedEventAttributes]
    | EventOf[Literal["TimerStarted"], TimerStartedEventAttributes]
    | EventOf[Literal["StartTimerFailed"], StartTimerFailedEventAttributes]
    | EventOf[Literal["TimerFired"], TimerFiredEventAttributes]
    | EventOf[Literal["TimerCanceled"], TimerCanceledEventAttributes]
    | EventOf[Literal["CancelTimerFailed"], CancelTimerFailedEventAttributes]
    | EventOf[Literal["StartChildWorkflowExecutionInitiated"], StartChildWorkflowExecutionInitiatedEventAttributes]
    | EventOf[Literal["StartChildWorkflowExecutionFailed"], StartChildWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionStarted"], ChildWorkflowExecutionStartedEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionCompleted"], ChildWorkflowExecutionCompletedEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionFailed"], ChildWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionTimedOut"], ChildWorkflowExecutionTimedOutEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionCanceled"], ChildWorkflowExecutionCanceledEventAttributes]
    | EventOf[Literal["ChildWorkflowExecutionTerminated"], ChildWorkflowExecutionTerminatedEventAttributes]
    | EventOf[
        Literal["SignalExternalWorkflowExecutionInitiated"], SignalExternalWorkflowExecutionInitiatedEventAttributes
    ]
    | EventOf[Literal["SignalExternalWorkflowExecutionFailed"], SignalExternalWorkflowExecutionFailedEventAttributes]
    | EventOf[Literal["ExternalWorkflowExecutionSignaled"], ExternalWorkflowExecutionSignaledEventAttributes]
    | EventOf[
        Literal["RequestCancelExternalWorkflowExecutionInitiated"],
        RequestCancelExternalWorkflowExecutionInitiatedEventAttributes,
    ]
    | EventOf[
        Literal["RequestCancelExternalWorkflowExecutionFailed"],
        RequestCancelExternalWorkflowExecutionFailedEventAttributes,
    ]
    | EventOf[
        Literal["ExternalWorkflowExecutionCancelRequested"], ExternalWorkflowExecutionCancelRequestedEventAttributes
    ]
    | EventOf[Literal["LambdaFunctionScheduled"], LambdaFunctionScheduledEventAttributes]
    | EventOf[Literal["LambdaFunctionStarted"], LambdaFunctionStartedEventAttributes]
    | EventOf[Literal["LambdaFunctionCompleted"], LambdaFunctionCompletedEventAttributes]
    | EventOf[Literal["LambdaFunctionFailed"], LambdaFunctionFailedEventAttributes]
    | EventOf[Literal["LambdaFunctionTimedOut"], LambdaFunctionTimedOutEventAttributes]
    | EventOf[Literal["ScheduleLambdaFunctionFailed"], ScheduleLambdaFunctionFailedEventAttributes]
    | EventOf[Literal["StartLambdaFunctionFailed"], StartLambdaFunctionFailedEventAttributes]
)

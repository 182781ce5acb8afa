"""One whole workflow through any client from `drivers`."""

TEXT = 'héllo "世界" 🫖'
EVENT_TYPES = [
    "WorkflowExecutionStarted",
    "DecisionTaskScheduled",
    "DecisionTaskStarted",
    "DecisionTaskCompleted",
    "ActivityTaskScheduled",
    "ActivityTaskStarted",
    "ActivityTaskCompleted",
    "DecisionTaskScheduled",
    "DecisionTaskStarted",
    "DecisionTaskCompleted",
    "WorkflowExecutionCompleted",
]


def run_workflow(call, domain):
    """Passes TEXT from the input through an activity to the result, in a new domain, and returns the history."""
    kind = {"name": "echo", "version": "1"}
    task_list = {"name": "main"}
    call("RegisterDomain", name=domain, workflowExecutionRetentionPeriodInDays="1")
    call("RegisterWorkflowType", domain=domain, **kind)
    call("RegisterActivityType", domain=domain, **kind)
    run = call(
        "StartWorkflowExecution",
        domain=domain,
        workflowId="echo",
        workflowType=kind,
        input=TEXT,
        taskList=task_list,
        executionStartToCloseTimeout="600",
        taskStartToCloseTimeout="NONE",
        childPolicy="TERMINATE",
    )

    task = call("PollForDecisionTask", domain=domain, taskList=task_list)
    timeouts = ("scheduleToStartTimeout", "startToCloseTimeout", "scheduleToCloseTimeout", "heartbeatTimeout")
    activity = dict.fromkeys(timeouts, "NONE") | {
        "activityId": "first",
        "activityType": kind,
        "taskList": task_list,
        "input": task["events"][0]["workflowExecutionStartedEventAttributes"]["input"],
    }
    decision = {"decisionType": "ScheduleActivityTask", "scheduleActivityTaskDecisionAttributes": activity}
    call("RespondDecisionTaskCompleted", taskToken=task["taskToken"], decisions=[decision])

    task = call("PollForActivityTask", domain=domain, taskList=task_list)
    call("RespondActivityTaskCompleted", taskToken=task["taskToken"], result=task["input"])

    task = call("PollForDecisionTask", domain=domain, taskList=task_list)
    outcome = {"result": task["events"][6]["activityTaskCompletedEventAttributes"]["result"]}
    decision = {"decisionType": "CompleteWorkflowExecution", "completeWorkflowExecutionDecisionAttributes": outcome}
    call("RespondDecisionTaskCompleted", taskToken=task["taskToken"], decisions=[decision])

    execution = {"workflowId": "echo", "runId": run["runId"]}
    return call("GetWorkflowExecutionHistory", domain=domain, execution=execution)["events"]

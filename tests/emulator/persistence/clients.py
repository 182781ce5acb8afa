"""The clients of the kill rounds. None repeats a call, so no call may appear twice."""

import json
import random
import time
from collections import Counter
from uuid import uuid4

from tests.emulator.harness import decision, request, swf_headers
from tests.emulator.persistence.ledger import Violation

DOMAIN = "rounds"
TYPE = {"name": "any", "version": "1"}
BUSY, HELD = {"name": "busy"}, {"name": "held"}
_LOST_TASK_SECONDS = "3"  # the reply to a poll can die with the server
_S3_HEADERS = {"Authorization": "AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/s3/aws4_request, Signature=0"}


class Clients:
    def __init__(self, endpoint, ledger, invocations_file):
        self._endpoint, self._ledger, self._invocations_file = endpoint, ledger, invocations_file
        self._started = []

    def set_up(self):
        self.call("RegisterDomain", name=DOMAIN, workflowExecutionRetentionPeriodInDays="1")
        self.call(
            "RegisterWorkflowType",
            **TYPE,
            defaultTaskList=BUSY,
            defaultExecutionStartToCloseTimeout="86400",
            defaultTaskStartToCloseTimeout=_LOST_TASK_SECONDS,
            defaultChildPolicy="ABANDON",
            defaultLambdaRole="arn:aws:iam::123456789012:role/any",
        )
        spans = ("ScheduleToStart", "ScheduleToClose", "StartToClose", "Heartbeat")
        self.call("RegisterActivityType", **TYPE, **{f"defaultTask{span}Timeout": "NONE" for span in spans})
        assert self._s3("PUT", "").status == 200

    def call(self, operation, *, may_be_late=False, **members):
        """None if it was late: the task had timed out, or the run had closed."""
        reply = request(self._endpoint, "POST", "/", json.dumps({"domain": DOMAIN} | members), swf_headers(operation))
        if reply.status == 200:
            return json.loads(reply.text or "{}")
        if may_be_late and "UnknownResourceFault" in reply.text:
            return None
        raise Violation(f"{operation} was refused: {reply.text}")

    def start(self, **members):
        mark = uuid4().hex
        run = self.call("StartWorkflowExecution", workflowId=mark, workflowType=TYPE, input=mark, **members)
        self._ledger.acknowledged(execution := run | {"workflowId": mark}, "WorkflowExecutionStarted", mark)
        return execution

    def keep_starting(self):
        self._started.append(self.start())
        time.sleep(0.04)  # or the deciders would fall ever further behind

    def keep_signalling(self):
        time.sleep(0.01)
        if self._started:
            execution, mark = random.choice(self._started), uuid4().hex
            members = execution | {"signalName": "nudge", "input": mark}
            if self.call("SignalWorkflowExecution", may_be_late=True, **members) is not None:
                self._ledger.acknowledged(execution, "WorkflowExecutionSignaled", mark)

    def keep_deciding(self):
        if task := self._poll("Decision", BUSY):
            self._decide(task, self._next_steps(task), may_be_late=True)

    def keep_working(self):
        if task := self._poll("Activity", BUSY):
            self._complete(task, may_be_late=True)

    def keep_putting(self):
        key, content = uuid4().hex, uuid4().hex * random.randint(1, 300)
        if (reply := self._s3("PUT", f"/{key}", content)).status != 200:
            raise Violation(f"PutObject was refused: {reply.text}")
        self._ledger.stored(key, content)
        time.sleep(0.03)

    def hold_tasks(self):
        """A decision task and an activity task of one run, neither of which can time out."""
        execution = self.start(taskList=HELD, taskStartToCloseTimeout="NONE")
        activity = decision("ScheduleActivityTask", activityId="held", activityType=TYPE, taskList=HELD)
        self._decide(self._poll("Decision", HELD), [activity])
        self.call("SignalWorkflowExecution", **execution, signalName="nudge", input=uuid4().hex)
        return self._poll("Decision", HELD), self._poll("Activity", HELD)

    def finish_held_tasks(self, decision_task, activity_task):
        self._decide(decision_task, [])
        self._complete(activity_task)
        self._decide(self._poll("Decision", HELD), [decision("CompleteWorkflowExecution")])

    def audit(self, runs, objects):
        for workflow_id, run_id in runs:
            execution = {"workflowId": workflow_id, "runId": run_id}
            history = self.call("GetWorkflowExecutionHistory", may_be_late=True, execution=execution)
            self._ledger.check_history((workflow_id, run_id), history["events"] if history else [])
        for key in objects:
            self._ledger.check_object(key, self._s3("GET", f"/{key}").text)

    def count(self, state, **members):
        return self.call(f"Count{state}WorkflowExecutions", startTimeFilter={"oldestDate": 0}, **members)["count"]

    def _poll(self, kind, task_list):
        task = self.call(f"PollFor{kind}Task", taskList=task_list, identity=(mark := uuid4().hex))
        if not task.get("taskToken"):
            return None
        self._ledger.handed_out(task)
        self._ledger.acknowledged(task["workflowExecution"], f"{kind}TaskStarted", mark)
        return task

    def _decide(self, task, decisions, may_be_late=False):
        members = {"decisions": decisions, "executionContext": (mark := uuid4().hex)}
        self._respond("DecisionTaskCompleted", task, mark, may_be_late, members)

    def _complete(self, task, may_be_late=False):
        self._respond("ActivityTaskCompleted", task, mark := uuid4().hex, may_be_late, {"result": mark})

    def _respond(self, outcome, task, mark, may_be_late, members):
        if self.call(f"Respond{outcome}", may_be_late=may_be_late, taskToken=task["taskToken"], **members) is not None:
            self._ledger.acknowledged(task["workflowExecution"], outcome, mark)

    def _next_steps(self, task):
        """An activity, until it succeeds. Beside it a parent has a timer and a child, and a child a Lambda task."""
        seen = Counter(event["eventType"] for event in task["events"])
        workflow_id, steps = task["workflowExecution"]["workflowId"], []
        is_child = workflow_id.startswith("child-")
        if seen["ActivityTaskScheduled"] == seen["ActivityTaskTimedOut"]:
            settings = {"taskList": BUSY, "startToCloseTimeout": _LOST_TASK_SECONDS}
            steps.append(decision("ScheduleActivityTask", activityId="work", activityType=TYPE, **settings))
        if not seen["DecisionTaskCompleted"] and is_child:
            event = json.dumps({"file": str(self._invocations_file), "name": workflow_id})
            steps.append(
                decision("ScheduleLambdaFunction", id="note", name="note", input=event, startToCloseTimeout="3")
            )
        elif not seen["DecisionTaskCompleted"]:
            child = {"workflowId": f"child-{workflow_id}", "workflowType": TYPE, "input": uuid4().hex}
            steps.append(decision("StartTimer", timerId="pause", startToFireTimeout=random.choice("012")))
            steps.append(decision("StartChildWorkflowExecution", **child))
        if is_child:
            rest_is_done = seen["LambdaFunctionCompleted"] or seen["LambdaFunctionTimedOut"]
        else:
            rest_is_done = seen["TimerFired"] and seen["ChildWorkflowExecutionCompleted"]
        return [decision("CompleteWorkflowExecution")] if seen["ActivityTaskCompleted"] and rest_is_done else steps

    def _s3(self, method, path, content=None):
        return request(self._endpoint, method, f"/{DOMAIN}{path}", content, _S3_HEADERS)

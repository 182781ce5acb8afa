"""Plays deciders and workers through a stock client, to leave executions in the states that the tests look at."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import boto3

TRACE = (
    'Traceback (most recent call last):\n  File "billing.py", line 41, in charge\n'
    "    gateway.charge(order.card, order.total)\nCardDeclined: The card has expired.\n"
)
TYPE = {"name": "order", "version": "1"}


def decision(kind, **attributes):
    return {"decisionType": kind, f"{kind[0].lower()}{kind[1:]}DecisionAttributes": attributes}


class Domain:
    def __init__(self, endpoint, name, region="us-east-1"):
        self.endpoint, self.name = endpoint, name
        self.swf = boto3.client("swf", region, endpoint_url=endpoint)
        self.swf.register_domain(name=name, workflowExecutionRetentionPeriodInDays="1")
        self.swf.register_workflow_type(
            domain=name,
            **TYPE,
            defaultTaskList={"name": "orders"},
            defaultChildPolicy="TERMINATE",
            defaultExecutionStartToCloseTimeout="86400",
            defaultTaskStartToCloseTimeout="600",
        )
        limits = ("ScheduleToStart", "StartToClose", "ScheduleToClose", "Heartbeat")
        timeouts = {f"defaultTask{limit}Timeout": "NONE" for limit in limits}
        self.swf.register_activity_type(
            domain=name, name="charge", version="1", defaultTaskList={"name": "billing"}, **timeouts
        )

    def link(self, page, **parameters):
        return f"{self.endpoint}/console#/{page}?{urlencode({'domain': self.name, **parameters})}"

    def run_link(self, execution):
        return self.link("run", id=execution["workflowId"], run=execution["runId"])

    def start(self, workflow_id, **members):
        started = self.swf.start_workflow_execution(
            domain=self.name, workflowId=workflow_id, workflowType=TYPE, **members
        )
        return {"workflowId": workflow_id, "runId": started["runId"]}

    def start_many(self, count):
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda n: self.start(f"order-{n}", taskList={"name": "bulk"}), range(count)))

    def decide(self, *decisions, task_list="orders"):
        task = self.swf.poll_for_decision_task(domain=self.name, taskList={"name": task_list}, maximumPageSize=1)
        self.swf.respond_decision_task_completed(taskToken=task["taskToken"], decisions=decisions)

    def schedule_charge(self, activity_id="1"):
        return decision("ScheduleActivityTask", activityId=activity_id, activityType={"name": "charge", "version": "1"})

    def take_charge(self):
        return self.swf.poll_for_activity_task(domain=self.name, taskList={"name": "billing"})["taskToken"]

    def failed_run(self, workflow_id, **members):
        execution = self.start(workflow_id, **members)
        failure = {
            "reason": "CardDeclined",
            "details": json.dumps({"message": "The card has expired.", "trace": TRACE}),
        }
        self.decide(self.schedule_charge())
        self.swf.respond_activity_task_failed(taskToken=self.take_charge(), **failure)
        self.decide(decision("FailWorkflowExecution", **failure))
        return execution

    def long_run(self, workflow_id):
        """Open, and a few events short of SWF's 25,000."""
        execution = self.start(workflow_id)
        for batch in range(25):
            self.signal(execution, "more")
            self.decide(*(decision("RecordMarker", markerName=f"step-{batch}-{n}") for n in range(995)))
        return execution

    def signal(self, execution, name, **members):
        self.swf.signal_workflow_execution(domain=self.name, signalName=name, **execution, **members)

    def events(self, execution):
        return self.swf.get_workflow_execution_history(domain=self.name, execution=execution)["events"]

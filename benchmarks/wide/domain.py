"""Plays deciders and workers in one domain, and keeps its own account of the runs, to check answers against."""

from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from benchmarks.wide.host import Host, expect
from chalicelib.protocol import Json
from swflet.swf.events import CLOSE_STATUSES, CLOSING_DECISIONS, decision, members_of, read_event
from swflet.swf.shapes import DecisionType

PAYLOAD = f'"{"x" * 98}"'
ORDER = {"name": "order", "version": "2"}
PACK = {"name": "pack", "version": "1"}
MONTH = str(30 * 86_400)
DEFAULTS = {
    "Workflow": {
        "defaultTaskList": {"name": "orders"},
        "defaultTaskStartToCloseTimeout": "NONE",
        "defaultExecutionStartToCloseTimeout": MONTH,
        "defaultChildPolicy": "TERMINATE",
    },
    "Activity": {
        "defaultTaskList": {"name": "packing"},
        **{
            f"defaultTask{limit}Timeout": "NONE"
            for limit in ("StartToClose", "Heartbeat", "ScheduleToStart", "ScheduleToClose")
        },
    },
}
_DECISION_BY_STATUS: dict[str, DecisionType] = {
    CLOSE_STATUSES[event]: name for event, name in CLOSING_DECISIONS.items()
}


@dataclass(slots=True)
class Run:
    """What a run should look like to the service."""

    id: str
    run_id: str
    type: Json
    tags: tuple[str, ...]
    task_list: str
    status: str = "OPEN"

    @property
    def execution(self) -> Json:
        return {"workflowId": self.id, "runId": self.run_id}


@dataclass
class Domain:
    """Makes calls in one domain, and notes the runs that it starts."""

    host: Host
    name: str
    runs: list[Run] = field(default_factory=list)  # from the first to start
    _numbers: "count[int]" = field(default_factory=count)

    def call(self, operation: str, /, **members: Any) -> Json:
        return self.host.call(operation, domain=self.name, **members)

    def new_name(self, prefix: str) -> str:
        return f"{prefix}-{next(self._numbers):06d}"

    def register(self, retention_days: int) -> None:
        self.host.call("RegisterDomain", name=self.name, workflowExecutionRetentionPeriodInDays=str(retention_days))
        self.register_type("Workflow", ORDER)
        self.register_type("Activity", PACK)

    def register_type(self, kind: str, reference: Json) -> None:
        self.call(f"Register{kind}Type", **reference, **DEFAULTS[kind])

    def start(
        self, name: str = "", *, of: Json = ORDER, tags: tuple[str, ...] = (), on: str = "orders", **members: Any
    ) -> Run:
        name = name or self.new_name(of["name"])
        members |= {"workflowId": name, "workflowType": of, "taskList": {"name": on}, "input": PAYLOAD}
        started = self.call("StartWorkflowExecution", **members, **({"tagList": tags} if tags else {}))
        self.runs.append(Run(name, started["runId"], of, tags, on))
        return self.runs[-1]

    def take_decision(self, run: Run, **paging: Any) -> Json:
        task = self.call("PollForDecisionTask", taskList={"name": run.task_list}, **paging)
        expect(task.get("workflowExecution"), run.execution)
        return task

    def decide(self, run: Run, *decisions: Json, **members: Any) -> None:
        token = self.take_decision(run, maximumPageSize=1, reverseOrder=True)["taskToken"]
        self.host.call("RespondDecisionTaskCompleted", taskToken=token, decisions=decisions, **members)

    def take_activity(self, run: Run) -> str:
        task = self.call("PollForActivityTask", taskList={"name": run.task_list})
        expect((task.get("workflowExecution"), task.get("input")), (run.execution, PAYLOAD))
        return str(task["taskToken"])

    def schedule(self, run: Run, **attributes: Any) -> Json:
        attributes |= {"activityId": self.new_name("step"), "activityType": PACK, "input": PAYLOAD}
        return decision("ScheduleActivityTask", {"taskList": {"name": run.task_list}} | attributes)

    def close(self, run: Run, status: str) -> Run:
        if status == "TERMINATED":
            self.call("TerminateWorkflowExecution", **run.execution)
        else:
            result = {"result": PAYLOAD} if status == "COMPLETED" else {}
            self.decide(run, decision(_DECISION_BY_STATUS[status], result))
        run.status = status
        return run

    def continue_as_new(self, run: Run) -> Run:
        self.decide(run, decision("ContinueAsNewWorkflowExecution", {"taskList": {"name": run.task_list}}))
        ending = members_of(read_event(self.last_event(run)))
        self.runs.append(replace(run, run_id=ending["newExecutionRunId"]))
        run.status = "CONTINUED_AS_NEW"
        return self.runs[-1]

    def last_event(self, run: Run) -> Json:
        page = self.call("GetWorkflowExecutionHistory", execution=run.execution, reverseOrder=True, maximumPageSize=1)
        event: Json = page["events"][0]
        return event

    def matching(self, *statuses: str, id: str = "", name: str = "", version: str = "", tag: str = "") -> list[Run]:
        """Returns runs as a search gives them: the open and then the closed, each from the latest."""
        found = [
            run
            for run in reversed(self.runs)
            if (not statuses or run.status in statuses or (run.status != "OPEN" and "CLOSED" in statuses))
            and id in ("", run.id)
            and name in ("", run.type["name"])
            and version in ("", run.type["version"])
            and tag in ("", *run.tags)
        ]
        return sorted(found, key=lambda run: run.status != "OPEN")


def expect_runs(infos: list[Json], runs: list[Run]) -> None:
    expect([info["execution"] for info in infos], [run.execution for run in runs])

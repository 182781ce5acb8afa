"""Compares derived state with the ledger: for one log whenever its background work is done, and for all at the end."""

from chalicelib.engine.run import MINUTE, SECOND
from tests.chalicelib.simulation.function import MAX_TYPES
from tests.chalicelib.simulation.kernel import require

_PROMPT = 25 * MINUTE  # later than this after a close, the service may leave the rest to the purge
_QUEUED = {"DecisionTaskScheduled", "ActivityTaskScheduled"}
_REGISTRY = ("bindings#", "domains#", "types#", "copies#", "count#", "pauses#")


class Audit:
    def __init__(self, cloud, ledger):
        self._cloud, self._ledger = cloud, ledger

    def settled(self, log_key):
        items = self._cloud.items
        for run in self._ledger.by_log[log_key][-3:]:
            if run.closed_at is None:
                self._open_run(run, items)
            elif self._cloud.kernel.now < run.closed_at + _PROMPT:
                self.closed_run(run)
                require((f"run#{run.run_id}", "wakeup") in items, "a closed run will never be purged")
            else:
                continue
            row = self._listing(run)
            require(row and ("closed" in row) == (run.closed_at is not None), "a listing disagrees with its log")

    def purging(self, run):
        require(run.closed_at, "an open run is being purged")
        self.closed_run(run)

    def closed_run(self, run):
        ledger, (close, event, _) = self._ledger, run.events[-1]
        if run.parent and ledger.last_of_chain[run.chain] is run:
            parent = ledger.runs[run.parent[0]]
            require(
                parent.closed_at or run.parent[1] not in parent.children, "a parent never heard of its child's close"
            )
        for initiated_id in run.unanswered:
            message = (run.run_id, initiated_id)
            require(message in ledger.deliveries or message in ledger.refusals, "a closed run's message was lost")
        if close in ("WorkflowExecutionTerminated", "WorkflowExecutionTimedOut") and event["childPolicy"] != "ABANDON":
            for initiated_id in run.children:
                child = ledger.child_of(run, initiated_id)
                # A child that was rewound on its own may have begun after the policy was applied.
                is_due = child and not child.closed_at and child.parent == run.link(initiated_id)
                is_due = is_due and (run.closed_at > child.opened_at or not self._was_rewound(child))
                require(not is_due or (run.run_id, initiated_id) in ledger.policy_applied, "a child escaped the policy")

    def _was_rewound(self, child):
        runs = self._ledger.by_log[child.log_key]
        return any(run.chain == child.chain and run.run_id.startswith("rw") for run in runs)

    def nothing_is_left(self):
        left = [key for key, item in self._cloud.items.items() if "delete_at" not in item]
        left = [key for key in left if not key[0].startswith(_REGISTRY)]
        require(not left, "items outlived their retention", left[:3])
        for (pk, _), item in self._cloud.items.items():
            if pk.startswith("count#types#"):
                types = sum(key[0] == pk.removeprefix("count#") for key in self._cloud.items)
                require(int(item["total"]["N"]) == types <= MAX_TYPES, "the count of types is wrong")
        self._types_match_their_copies()

    def _types_match_their_copies(self):
        typed = [(pk, sk, item) for (pk, sk), item in self._cloud.items.items() if "version" in item]
        copies = {(pk, sk, item["revision"]["S"]) for pk, sk, item in typed if pk.startswith("copies#")}
        wanted = {
            (f"copies#{pk}#{item['status']['S']}", sk, item["revision"]["S"])
            for pk, sk, item in typed
            if pk.startswith("types#")
        }
        require(copies == wanted, "a type's copy is wrong")

    def _listing(self, run):
        partition, wanted = f"listing0#{run.log_key}", run.run_id.encode()
        rows = (item for (pk, _), item in self._cloud.items.items() if pk == partition)
        return next((row for row in rows if b'"runId":"' + wanted in row["info"]["B"][:200]), None)

    def _open_run(self, run, items):
        require(not run.unanswered, "a message was never answered")
        for initiated_id in run.known_as.keys() & run.children.keys():
            child = self._ledger.child_of(run, initiated_id)
            is_told = child.closed_at and self._cloud.is_settled(child.log_key)
            is_told = is_told and self._cloud.kernel.now < child.closed_at + _PROMPT
            require(not is_told, "a parent never heard of its adopted child's close")
        wakeup = items.get((f"run#{run.run_id}", "wakeup"))
        require(wakeup, "an open run has no wake-up")
        deadlines = list(run.timers.values())
        offered = {
            int(item["scheduled_id"]["N"])
            for (pk, sk), item in items.items()
            if pk[0] == "t" and sk.endswith(run.run_id)
        }
        for event_id, (event_type, event, _) in enumerate(run.events, 1):
            if event_type not in _QUEUED or event_id in run.ended:
                continue
            if not run.is_waiting(event_id):
                deadlines.append(run.claimed_at[event_id] + int(event["startToCloseTimeout"]) * SECOND)
            elif run.is_paused:
                continue
            elif event_type == "ActivityTaskScheduled" or not run.deciding or run.deciding in run.ended:
                require(event_id in offered, "a task is on no task list", event_type)
        require(all(int(wakeup["due"]["S"]) <= deadline for deadline in deadlines), "a deadline has no wake-up")

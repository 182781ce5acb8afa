"""Faults that the framework has had, and the edit that puts each back."""

from typing import NamedTuple


class Fault(NamedTuple):
    name: str
    path: str  # under swflet/flow/
    code: str
    faulty: str


FAULTS = [
    Fault(*fields)
    for fields in (
        # Replay
        (
            "calls are paired by order",
            "replay/execution.py",
            "if state.is_replaying and step.format > 1:",
            "if False:",
        ),
        (
            "local calls are paired by order",
            "replay/local_activities.py",
            "    if state.format == 1:\n        namesake",
            "    if True:\n        namesake",
        ),
        (
            "inputs are compared as text",
            "replay/matching.py",
            "return first == second or meaning(first) == meaning(second)",
            "return first == second",
        ),
        (
            "sets of tasks go by their hashes",
            "runtime/task_sets.py",
            'return getattr(asyncio._get_running_loop(), "keeps_order", True)',
            "return False",
        ),
        (
            "a refusal goes to any call of its name",
            "replay/matching.py",
            "else self._take_refused(event)",
            "else None",
        ),
        # Idempotency keys
        (
            "a retry gets another key",
            "authoring/calls.py",
            'self.attributes = self.attributes | {"activityId": call.command.id.rpartition("#")[0]}',
            "pass",
        ),
        ("equal local calls share a key", "authoring/calls.py", "counts[key] += 1", "pass"),
        (
            "a new field changes a local call's key",
            "authoring/calls.py",
            "call_key(activity.name, fingerprint(activity, text))",
            "call_key(activity.name, text)",
        ),
        # Signals
        (
            "continuing does not wait for readers",
            "authoring/calls.py",
            "if state.format > 1 and not state.cancel_requested:",
            "if False:",
        ),
        (
            "continuing does not wait for background tasks",
            "runtime/continuation.py",
            "return [task for task in live if task.errand and task.errand.signal]",
            "return [task for task in live if task.handles]",
        ),
        (
            "signals are read as the run ends",
            "authoring/messages.py",
            "return not (state.continuing_task or state.continuation.is_holding or state.essential_tasks[0].done())",
            "return True",
        ),
        (
            "unread signals are not carried",
            "replay/closing.py",
            "carried.Carried(1, outcome.text, signals)",
            "carried.Carried(1, outcome.text)",
        ),
        (
            "unread signals are not reported",
            "replay/responses.py",
            "decisions.append(_marker(UNREAD_MARKER, counts))",
            "pass",
        ),
        (
            "a refused continue-as-new is replayed",
            "replay/decider.py",
            "bool(may_stand or not execution.closing)",
            "not execution.closing",
        ),
        (
            "a batch of local calls cannot be waited for",
            "runtime/run_state.py",
            "chain(self.local_batch, self.local_calls)",
            "self.local_calls",
        ),
        # Sagas
        ("a bug sticks after its clean-up", "replay/closing.py", "if _was_acted_on(error):", "if False:"),
        # Timers
        (
            "timers fire as SWF fires them",
            "runtime/timers.py",
            "if not (self.keep_order and (fired_id or self._has_overflowed)):",
            "if True:",
        ),
        (
            "timers past the limit start in the order of their calls",
            "runtime/timers.py",
            "_MAX_RUNNING:\n            self._has_overflowed = self.has_reordered = True\n"
            "            self._stop(self.all[_MAX_RUNNING])\n        if place < _MAX_RUNNING or not self.keep_order:",
            "_MAX_RUNNING:\n            pass\n        if True:",
        ),
        # Fan-out
        (
            "a share is as large as its items make it",
            "builtin/fan_out.py",
            " or size + length > _PART_CHARACTERS",
            "",
        ),
        (
            "a share's results come in one payload",
            "builtin/fan_out.py",
            "(text[offset : offset + _PART_CHARACTERS] for offset in range(0, len(text), _PART_CHARACTERS))",
            "[text]",
        ),
        # The framework's own envelopes
        ("any input can carry", "replay/execution.py", "if format == 1 or is_continued else", "if True else"),
        (
            "a continued run's argument can carry",
            "payloads/carried.py",
            ' or (carried.input or "").startswith(_PREFIX)',
            "",
        ),
        ("text can pass for packed", "payloads/packing.py", " and not text.startswith(PACKED)", ""),
        # Rolling deployments
        (
            "a worker that lacks the activity uses up an attempt",
            "authoring/issuing.py",
            "return class_name(NotRun) in failure.classes",
            "return False",
        ),
        (
            "an unregistered type fails the call",
            "authoring/issuing.py",
            "failure.reason in (*_UNREGISTERED, UNKNOWN_ACTIVITY)",
            "failure.reason == UNKNOWN_ACTIVITY",
        ),
        # Schedules
        (
            "the policy `terminate` does not",
            "builtin/cron.py",
            "self._overtaken = self._running",
            "pass",
        ),
    )
]

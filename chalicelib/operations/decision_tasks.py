"""Decision tasks."""

from functools import cached_property, partial

from chalicelib.access import condition_keys
from chalicelib.engine import decisions, lifecycle
from chalicelib.engine.change import Change
from chalicelib.engine.decisions import RegisteredType
from chalicelib.engine.run import ENTROPY_BYTES, Run, TaskKind
from chalicelib.engine.views import history_event
from chalicelib.operations import capacity, domains, polling
from chalicelib.operations.call import Call, TaskToken
from chalicelib.operations.history import HistoryPage, history_page, resume
from chalicelib.protocol import Json, tokens
from chalicelib.protocol.faults import UnknownResourceFault, ValidationException
from chalicelib.protocol.shapes import DecisionType
from chalicelib.protocol.wire import encode
from chalicelib.store.models import DomainItem


class DecisionPage(HistoryPage, tag="decision"):
    """The content of a page token in a decision task's history."""

    task: TaskToken
    task_list: str  # its key: IAM checks the list that a poll names, so later pages must name the same
    first_id: int
    started_id: int
    previous_started_id: int


def poll(call: Call) -> Json:
    if "nextPageToken" in call.request:
        return _later_page(call, polling.named_task_list(call, TaskKind.DECISION))
    return polling.poll(call, TaskKind.DECISION, first_page) or {"previousStartedEventId": 0, "startedEventId": 0}


def first_page(call: Call, change: Change, token: TaskToken) -> Json:
    """Returns a poll's reply for the decision task that the change has just started."""
    run, descending = change.run, call.request.get("reverseOrder", False)
    task_list = polling.named_task_list(call, TaskKind.DECISION)
    first_id = (call.request.get("startAtPreviousStartedEvent") and run.previous_started_id) or 1
    started_id = run.last_event_id
    next_id = started_id if descending else first_id
    page = DecisionPage(
        change.now, next_id, descending, token, task_list, first_id, started_id, run.previous_started_id
    )
    return _page(call, run, page, encode(history_event(started_id, change.now, *change.steps[0].events[0])))


def respond(call: Call) -> None:
    token, run = call.task
    context = _CallContext(call, run)

    def decide(change: Change) -> None:
        lifecycle.require_open(change, run.workflow_id, run.run_id)
        context.children_starting = 0
        decisions.complete_decision_task(change, token.scheduled_id, call.request, context)

    call.store.log.change(token.log_key, decide)


def _later_page(call: Call, task_list: str) -> Json:
    claimed = tokens.parse(call.request["nextPageToken"], DecisionPage).content
    run = call.store.log.recall(claimed.task.log_key, claimed.task.run_id)
    if run is None or claimed.task_list != task_list:
        raise ValidationException.invalid_token()
    page = resume(call, DecisionPage, run)
    if run.has_expired(call.now()):
        raise UnknownResourceFault.execution(run.workflow_id, run.run_id)
    return _page(call, run, page)


def _page(call: Call, run: Run, page: DecisionPage, started_event: bytes | None = None) -> Json:
    """Returns one page of a decision task.

    Recorded: the history ends at the task's own started event, whatever has happened since.
    """
    ids = range(page.next_id, page.first_id - 1, -1) if page.descending else range(page.next_id, page.started_id + 1)
    return {
        **polling.task_members(run, page.task, page.started_id),
        **history_page(call, run, page, ids, started_event),
        "previousStartedEventId": page.previous_started_id,
        "workflowType": run.settings["workflowType"],
    }


class _CallContext:
    """The engine's `DecisionContext`, for one RespondDecisionTaskCompleted call."""

    def __init__(self, call: Call, run: Run) -> None:
        self._call, self._run, self._domain = call, run, run.domain
        self.children_starting = 0

    @cached_property
    def _domain_item(self) -> DomainItem:
        return domains.require(self._call, self._domain)

    def permits(self, decision_type: DecisionType, given: Json) -> bool:
        permissions = self._call.permissions
        if permissions is None or decision_type == "ScheduleLambdaFunction":  # documented: it is no pseudo-action
            return True
        keys = condition_keys.of_decision(decision_type, given, self._run, partial(self._call.find_type, self._domain))
        return permissions.allows_decision(decision_type, self._domain, keys, given.get("lambdaRole"))

    def find_type(self, kind: str, reference: Json) -> RegisteredType | None:
        item = self._call.find_type(self._domain, kind, reference)
        if item is None:
            return None
        # A deprecated domain takes no new runs, while those in it carry on with their activities.
        closed_domain = kind == "workflow" and self._domain_item.status != "REGISTERED"
        return RegisteredType(item.defaults, closed_domain or item.status != "REGISTERED")

    def has_room_for_execution(self) -> bool:
        room = capacity.has_room(self._call, self._domain, self._domain_item, self.children_starting)
        self.children_starting += room
        return room

    def entropy(self) -> bytes:
        return self._call.platform.entropy(ENTROPY_BYTES)

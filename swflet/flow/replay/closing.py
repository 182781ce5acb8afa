"""Decides whether a workflow's code has come to an end, and to which."""

import asyncio
import logging
import traceback
from collections import Counter

from swflet.flow.authoring.specs import WorkflowSpec
from swflet.flow.failures import ContinueAsNew, WorkflowBug, as_failure, describe, text_of
from swflet.flow.markers import RESULTS_SIGNAL
from swflet.flow.payloads import carried
from swflet.flow.runtime.event_loop import Halt
from swflet.flow.runtime.lines import user_line
from swflet.flow.runtime.mail import Message
from swflet.flow.runtime.run_state import SETBACK, RunState
from swflet.swf.shapes import DecisionType, Json

logger = logging.getLogger("swflet")

Closing = tuple[DecisionType, Json]  # with its input or result not yet packed

_ERROR_NOTE = "error:"
_ACTED_ON = "_swflet_acted_on"


def closing_decision(state: RunState, workflow: WorkflowSpec) -> Closing | None:
    """Returns the decision that closes the run, if it is time for one. Raises WorkflowBug if a task has met a bug."""
    tasks = state.essential_tasks
    tasks[1:] = [task for task in tasks[1:] if not task.done() or (not task.cancelled() and task.exception())]
    # A bug in a background task counts at once: past this step, mended code would no longer fit the history.
    for task, error in state.loop.take_unheard():
        if isinstance(as_failure(error), ContinueAsNew | None):
            error.add_note("Nothing was awaiting this task. If the error is expected, catch it inside the task.")
            tasks.append(task)
    main, *handlers = tasks
    outcomes = [_outcome(task, state, workflow) for task in (*handlers, main) if task.done()]
    if not outcomes or not all(task.done() for task in handlers) or state.commands.owes_a_cancel:
        return None
    outcome = outcomes[0]
    # A next run would not know of the request.
    if state.cancel_requested and isinstance(outcome, asyncio.CancelledError | ContinueAsNew):
        return "CancelWorkflowExecution", {}
    if isinstance(outcome, ContinueAsNew):
        signals = [(message.name, message.text) for message in _unread(state)]
        text = carried.wrap(carried.Carried(1, outcome.text, signals))
        return "ContinueAsNewWorkflowExecution", outcome.attributes | ({} if text is None else {"input": text})
    if isinstance(outcome, BaseException):
        return "FailWorkflowExecution", describe(outcome, _setback(outcome, state))
    return "CompleteWorkflowExecution", {} if outcome is None else {"result": outcome}


def check_for_forgotten_tasks(state: RunState, closing: Closing) -> None:
    """Raises WorkflowBug if the workflow returns just after it has made a task for a step, which would be skipped."""
    if state.is_replaying or state.format == 1 or closing[0] != "CompleteWorkflowExecution":
        return
    for task in state.loop.tasks:
        is_new = task.made_at == state.history_length and task.open_steps
        if is_new and not (task.is_watched or task.cancelling() or state.has_setback):
            message = "The workflow returns without awaiting this step, so it would be skipped. Await it, or cancel it"
            raise WorkflowBug(message, state.history_length, task.step_line)
    for task in state.loop.failed_unwatched:
        if task._log_traceback and task is not state.essential_tasks[0]:
            logger.warning("The workflow %r returns, and never heard of this: %r", state.workflow_id, task._exception)


def unread_counts(state: RunState) -> Counter[str]:
    """Returns how many signals of each name the run would close without having dealt with."""
    return Counter(message.name for message in _unread(state)) + state.mail.too_late


def note_errors_acted_on(state: RunState) -> None:
    """Marks the exceptions that the code is handling now, as steps are about to be taken.

    If one of them later ends the workflow, those steps were its clean-up, and no mended code could fit the history.
    Then the run fails, and does not stick. A note tells a replay that the exception is no fault of newer code.
    """
    errors, state.loop.errors_in_flight = state.loop.errors_in_flight, []
    for error, task in errors:
        state.note_setback(error)
        is_unheard = task and task._log_traceback and not task.waits
        if state.format > 1 and as_failure(error) is None and not is_unheard:
            note = _ERROR_NOTE + type(error).__name__[:100]
            if not state.is_replaying:
                state.notes.add(note)
            vars(error)[_ACTED_ON] = vars(error).get(_ACTED_ON) or note in state.notes


def bug_for(error: BaseException, event_id: int) -> WorkflowBug:
    """Returns the report of an exception in workflow code."""
    innermost = _innermost_bug(error)
    trace = "".join(traceback.format_exception(error))
    if isinstance(innermost, Halt):
        return WorkflowBug(str(innermost), event_id, innermost.line, trace if innermost.__traceback__ else "")
    line = user_line(reversed(list(traceback.walk_tb(innermost.__traceback__))))
    return WorkflowBug(f"{type(innermost).__name__}: {text_of(innermost)}", event_id, line, trace)


def _outcome(task: asyncio.Task[object], state: RunState, workflow: WorkflowSpec) -> str | BaseException | None:
    try:
        return workflow.parameters.encode_result(task.result())
    except BaseException as error:
        if failure := as_failure(error):
            return failure
        if _was_acted_on(error):
            return _innermost_bug(error)
        raise bug_for(error, state.history_length) from None


def _setback(error: BaseException, state: RunState) -> tuple[int, int] | None:
    """Returns where the code first met this error or one that led to it. A resume goes back to before that."""
    chain, places = [error], []
    for link in chain:
        places += [vars(link)[SETBACK]] if SETBACK in vars(link) else []
        related = [link.__cause__, link.__context__, *(link.exceptions if isinstance(link, BaseExceptionGroup) else ())]
        chain += [
            other for other in related if other and len(chain) < 1_000 and not any(other is seen for seen in chain)
        ]
    if any(isinstance(link, TimeoutError | asyncio.CancelledError) for link in chain):
        places.append((state.history_length - 1, 0))
    return min(places, default=None)


def _was_acted_on(error: BaseException | None, depth: int = 0) -> bool:
    if error is None or depth > 20:
        return False
    related = [error.__cause__, *(error.exceptions if isinstance(error, BaseExceptionGroup) else ())]
    return bool(vars(error).get(_ACTED_ON)) or any(_was_acted_on(other, depth + 1) for other in related)


def _innermost_bug(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = next((inner for inner in error.exceptions if as_failure(inner) is None), error.exceptions[0])
    return error


def _unread(state: RunState) -> list[Message]:
    return [message for message in state.mail.unread() if not message.name.startswith(RESULTS_SIGNAL)]

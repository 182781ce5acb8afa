"""Binding task lists to Lambda functions. These operations are swflet's own."""

from chalicelib.engine.run import SECOND, TaskKind
from chalicelib.operations import domains
from chalicelib.operations.call import Call
from chalicelib.operations.paging import list_page
from chalicelib.protocol import Json
from chalicelib.protocol.faults import UnknownResourceFault
from chalicelib.protocol.wire import encode
from chalicelib.store.bindings import binding_key
from chalicelib.store.models import Binding

_PAGING_MEMBERS = ("maximumPageSize", "reverseOrder", "startAtPreviousStartedEvent")


def bind(call: Call) -> None:
    """Saves a binding for each kind of task, and queues a job for any backlog.

    A deprecated domain can be bound too: its open runs still need workers.
    """
    request, bindings, name = call.request, call.store.bindings, call.request["taskList"]["name"]
    domains.require(call, call.domain)
    paging = {member: request[member] for member in _PAGING_MEMBERS if member in request}
    for kind in call.task_kinds:
        binding = Binding(
            *binding_key(call.domain, name, kind),
            task_list=name,
            kind=kind.value,
            function=request["functionName"],
            role=request["lambdaRole"],
            paging=paging if kind is TaskKind.DECISION else {},
            retry_at=0,
        )
        bindings.save(binding)
        # The scheduler writes an entry and then looks for a binding. So it sees this one, or this job sees its entry.
        call.platform.queues.send_job(bindings.new_job(call.domain, name, kind))


def unbind(call: Call) -> None:
    bindings, name = call.store.bindings, call.request["taskList"]["name"]
    found = [binding for kind in call.task_kinds if (binding := bindings.find(call.domain, name, kind))]
    if not found:
        raise UnknownResourceFault.binding(name)
    for binding in found:
        bindings.remove(binding)


def list_bindings(call: Call) -> Json:
    domains.require(call, call.domain)
    span = call.store.bindings.of_domain(call.domain)
    return list_page(call, "bindings", Binding, span, lambda binding: encode(_info(binding)), descending=False)


def _info(binding: Binding) -> Json:
    info = {
        "taskList": {"name": binding.task_list},
        "taskKind": binding.kind,
        "functionName": binding.function,
        "lambdaRole": binding.role,
    }
    if binding.problem:
        info["latestProblem"] = {"message": binding.problem, "timestamp": binding.problem_at / SECOND}
    return info | dict(binding.paging)

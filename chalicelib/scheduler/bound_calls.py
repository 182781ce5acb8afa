"""The API calls that the runner makes for a bound function, and where their troubles are told."""

import logging

from chalicelib.access.gate import Gate
from chalicelib.operations.authorization import authorize
from chalicelib.operations.call import Call
from chalicelib.platform import ListJob, Platform
from chalicelib.protocol import Json
from chalicelib.store import Store
from chalicelib.store.models import Binding

logger = logging.getLogger(__name__)

_MAX_CAUSE_LENGTH = 2_000


class BoundCalls:
    """Makes calls as a binding's role, and notes its problems."""

    def __init__(self, store: Store, platform: Platform, gate: Gate | None) -> None:
        self._store, self._platform, self._gate = store, platform, gate

    def authorized(self, job: ListJob, role_arn: str, operation: str, request: Json) -> Call:
        """Returns a call made as the role, or raises if IAM denies it."""
        permissions = self._gate.admit_bound_role(role_arn) if self._gate else None
        call = Call(operation, request, job.domain.region, self._store, self._platform, permissions)
        authorize(call)
        return call

    def report(self, job: ListJob, trouble: str, cause: str) -> None:
        """Logs a problem with a bound function.

        The cause may quote a payload, so it goes on the binding and not into the log.
        """

        def note(binding: Binding) -> None:
            binding.problem = f"The function {trouble}: {cause[:_MAX_CAUSE_LENGTH]}"
            binding.problem_at = self._platform.clock.now()

        advice = "`swflet bindings` shows the cause"
        logger.error("the function of %s in %s %s; %s", job.task_list, job.domain.name, trouble, advice)
        self._store.bindings.annotate(job, note)

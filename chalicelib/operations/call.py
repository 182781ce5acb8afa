"""What an operation's handler is given."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from msgspec import Struct

from chalicelib.access.permissions import Permissions
from chalicelib.engine.notes import Action, ActionName
from chalicelib.engine.run import Domain, Run, TaskKind
from chalicelib.platform import Platform
from chalicelib.protocol import Json, tokens
from chalicelib.protocol.faults import UnknownResourceFault
from chalicelib.store import Store
from chalicelib.store.models import TypeItem


class TaskToken(Struct, array_like=True, frozen=True, tag="task"):
    """The content of a task token: which task of which run."""

    log_key: str
    run_id: str
    scheduled_id: int


@dataclass
class Call:
    """One validated request, with all that its handler may use. `permissions` is None without access control."""

    operation: str
    request: Json
    region: str
    store: Store
    platform: Platform
    permissions: Permissions | None
    _types: dict[tuple[str, str, str], TypeItem | None] = field(default_factory=dict)

    @property
    def domain(self) -> Domain:
        """The domain that the request names. Names are scoped by region."""
        return Domain(self.region, self.request["domain"])

    @property
    def caller(self) -> str | None:
        return self.permissions.caller_arn if self.permissions else None

    @property
    def task_kinds(self) -> list[TaskKind]:
        """The kinds of task that the request is about. One name has a list for each kind."""
        return [kind for kind in (TaskKind.DECISION, TaskKind.ACTIVITY) if self.request.get("taskKind", kind) == kind]

    @cached_property
    def task(self) -> tuple[TaskToken, Run]:
        """The request's task token, verified, and its run, which may be out of date or closed."""
        token = tokens.parse(self.request["taskToken"], TaskToken)
        run = self.store.log.recall(token.content.log_key, token.content.run_id)
        if run is None:
            raise UnknownResourceFault.purged_execution(token.content.run_id)
        return token.verify(run.secret), run

    def find_type(self, domain: Domain, kind: str, reference: Json) -> TypeItem | None:
        """Returns a registered type.

        It is read once, however many decisions name it, so IAM and the handler also see the same defaults.
        """
        key = (kind, reference["name"], reference["version"])
        if key not in self._types:
            self._types[key] = self.store.registry.find_type(domain, kind, reference)
        return self._types[key]

    def action(self, name: ActionName, event_id: int = 0) -> Action:
        """Returns the note that this caller did something to a run, with the request's reason."""
        return Action(name, self.caller, self.request.get("reason"), event_id)

    def with_members(self, **members: object) -> "Call":
        return replace(self, request=self.request | members)

    def now(self) -> int:
        return self.platform.clock.now()

"""What a search asks for, and the listings that can answer it. SWF takes only one filter in each."""

from dataclasses import dataclass
from typing import get_args

from swflet.swf.shapes import CloseStatus, Json

OUTCOMES: tuple[str, ...] = get_args(CloseStatus)
STATUSES = ("OPEN", "CLOSED", *OUTCOMES)


def status_of(info: Json) -> str:
    """Returns "OPEN", or how the run closed."""
    return str(info.get("closeStatus", "OPEN"))


@dataclass(frozen=True)
class Route:
    """Listings that together hold every open match, or every closed one."""

    state: str  # "Open" or "Closed", as in the operations' names
    requests: list[Json]
    is_exact: bool  # they hold nothing else


@dataclass(frozen=True, kw_only=True)
class Filter:
    """The conditions that a run must meet. Those that are left out match every run."""

    statuses: tuple[str, ...] = ()  # any of these; none: all
    since: float = 0  # of the start, in epoch seconds
    until: float | None = None
    type_name: str | None = None
    type_version: str | None = None
    tag: str | None = None
    workflow_id: str | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.statuses) - set(STATUSES):
            raise ValueError(f"{min(unknown)!r} is not a status. Choose from {', '.join(STATUSES)}.")
        if self.until is not None and self.until < self.since:
            raise ValueError("The period ends before it begins.")

    def matches(self, info: Json) -> bool:
        """Whether a run meets every condition but the time, which SWF always checks."""
        return (
            (not self.statuses or info["executionStatus"] in self.statuses or status_of(info) in self.statuses)
            and self.workflow_id in (None, info["execution"]["workflowId"])
            and self.type_name in (None, info["workflowType"]["name"])
            and self.type_version in (None, info["workflowType"]["version"])
            and self.tag in (None, *info.get("tagList", ()))
        )

    def routes(self, *, may_merge: bool = True) -> list[list[Route]]:
        """Returns the routes to choose from: a list for the open runs, if any are wanted, and one for the closed.

        The likeliest to be short lead. Without `may_merge`, each route has only one listing.
        """
        statuses, conditions = set(self.statuses or STATUSES), self._conditions()
        choices = [self._routes("Open", conditions)] if "OPEN" in statuses else []
        outcomes = sorted(statuses - {"OPEN"})
        if "CLOSED" in outcomes:
            choices.append(self._routes("Closed", conditions))
        elif outcomes:
            by_outcome = [{"closeStatusFilter": {"status": outcome}} for outcome in outcomes]
            # Runs that went wrong are rare as a rule, so that filter is narrower than a type.
            place = len(conditions) if "COMPLETED" in outcomes or self.workflow_id or self.tag else 0
            conditions.insert(place, by_outcome if may_merge or len(outcomes) == 1 else [])
            choices.append(self._routes("Closed", conditions))
        return choices

    def _conditions(self) -> list[list[Json]]:
        """Returns each condition as the SWF filters of which a run must pass one.

        The list is empty for a condition that SWF cannot filter by.
        """
        version = {} if self.type_version is None else {"version": self.type_version}
        conditions: list[list[Json]] = []
        if self.workflow_id is not None:
            conditions.append([{"executionFilter": {"workflowId": self.workflow_id}}])
        if self.tag is not None:
            conditions.append([{"tagFilter": {"tag": self.tag}}])
        if self.type_name is not None:
            conditions.append([{"typeFilter": {"name": self.type_name} | version}])
        elif version:
            conditions.append([])
        return conditions

    def _routes(self, state: str, conditions: list[list[Json]]) -> list[Route]:
        period = {"oldestDate": self.since} | ({} if self.until is None else {"latestDate": self.until})
        return [
            Route(state, [{"startTimeFilter": period} | each for each in filters], conditions in ([], [filters]))
            for filters in list(filter(None, conditions)) or [[{}]]
        ]

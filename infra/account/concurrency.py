"""Divides the account's Lambda concurrency among the calls that run for long.

A small account may not reserve concurrency, so each kind of long call gets a cap instead.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from infra.account.stage import Stage

NEW_ACCOUNT_QUOTA = 10
RAISE_QUOTA = "ask Service Quotas for more of Lambda's concurrent executions (L-B99A9384)"
_MIN_QUEUE_CONCURRENCY = 2  # the lowest limit that Lambda accepts for a queue's trigger


@dataclass(frozen=True, kw_only=True)
class ConcurrencyShares:
    """How many parked polls, Lambda tasks and timer calls may run at once."""

    parked_polls: int
    runner: int
    timers: int

    @classmethod
    def for_quota(cls, quota: int) -> Self:
        """Returns shares that suit this quota. Their upper bounds keep a large quota from becoming a large bill."""
        return cls(
            parked_polls=min(max(quota // 5, 1), 50),
            runner=min(max(quota // 10, _MIN_QUEUE_CONCURRENCY), 20),
            timers=min(max(quota // 10, _MIN_QUEUE_CONCURRENCY), 10),
        )

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, str]) -> Self:
        return cls(
            parked_polls=int(parameters["ParkedPolls"]),
            runner=int(parameters["RunnerConcurrency"]),
            timers=int(parameters["TimersConcurrency"]),
        )

    @property
    def parameters(self) -> dict[str, str]:
        return {
            "ParkedPolls": str(self.parked_polls),
            "RunnerConcurrency": str(self.runner),
            "TimersConcurrency": str(self.timers),
        }

    @property
    def held(self) -> int:
        """The concurrency that full shares hold. A Lambda task holds two units: the runner, and the user's function."""
        return self.parked_polls + 2 * self.runner + self.timers

    def fits(self, quota: int) -> bool:
        """Returns whether enough is left for responses and the scheduler: a fifth of the quota, and at least two."""
        return quota - self.held >= max(2, quota // 5)

    def describe(self, quota: int) -> str:
        return (
            f"{self.parked_polls} parked polls, {self.runner} Lambda tasks (two units each) and {self.timers} timer "
            f"calls can hold {self.held} of the account's {quota}"
        )


def account_quota(stage: Stage) -> int:
    """Returns the account's Lambda concurrency, less what other functions have reserved."""
    return int(stage.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"])

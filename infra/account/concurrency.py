"""Shares out the account's Lambda concurrency. Small accounts may reserve none, so each long holder is capped."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from infra.account.stage import Stage

NEW_ACCOUNT_QUOTA = 10
RAISE_QUOTA = "ask Service Quotas for more of Lambda's concurrent executions (L-B99A9384)"
_MIN_FOR_A_QUEUE = 2  # Lambda takes no lower maximum


@dataclass(frozen=True, kw_only=True)
class Shares:
    parked_polls: int
    runner: int
    timers: int

    @classmethod
    def for_quota(cls, quota: int) -> Self:
        """The upper bounds keep a large quota from becoming a large bill."""
        return cls(
            parked_polls=min(max(quota // 5, 1), 50),
            runner=min(max(quota // 10, _MIN_FOR_A_QUEUE), 20),
            timers=min(max(quota // 10, _MIN_FOR_A_QUEUE), 10),
        )

    @classmethod
    def of(cls, parameters: Mapping[str, str]) -> Self:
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
        """A Lambda task holds two: the runner, and the function that it waits for."""
        return self.parked_polls + 2 * self.runner + self.timers

    def fit(self, quota: int) -> bool:
        """What is left must serve responses and the scheduler: a fifth of the quota, and at least one each."""
        return quota - self.held >= max(2, quota // 5)

    def describe(self, quota: int) -> str:
        return (
            f"{self.parked_polls} parked polls, {self.runner} Lambda tasks (two units each) and {self.timers} timer "
            f"calls can hold {self.held} of the account's {quota}"
        )


def account_quota(stage: Stage) -> int:
    """Less what other functions have reserved."""
    return int(stage.client("lambda").get_account_settings()["AccountLimit"]["UnreservedConcurrentExecutions"])

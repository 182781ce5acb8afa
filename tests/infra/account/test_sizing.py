"""Shares of the concurrency quota, and what they cost."""

import pytest

from infra.account import prices
from infra.account.concurrency import ConcurrencyShares


def test_the_smallest_quota_parks_a_decider_and_a_worker_and_leaves_two_free():
    shares = ConcurrencyShares.for_quota(10)

    assert (shares.parked_polls, 10 - shares.held) == (2, 2)


def test_derived_shares_fit_every_quota_from_ten_up():
    assert [quota for quota in range(10, 5_000) if not ConcurrencyShares.for_quota(quota).fits(quota)] == []


def test_a_parked_poll_costs_its_memory_its_reads_and_its_requests():
    assert prices.parked_poll(lanes=1) == pytest.approx(8.76 + 1.48 + 0.26, abs=0.01)


def test_the_worst_case_follows_the_throttle_and_the_shares():
    def total(rate, polls):
        return sum(
            prices.worst_case(rate, ConcurrencyShares(parked_polls=polls, runner=2, timers=2), alarms=4).values()
        )

    assert total(25, 3) - total(25, 2) == pytest.approx(prices.parked_poll(lanes=1))
    assert total(26, 2) - total(25, 2) == pytest.approx(2_628_000 * prices.request())


def test_an_idle_stage_costs_under_a_dollar():
    assert prices.idle(alarms=0) < 1 < prices.idle(alarms=4)

"""What a stage can cost in a month, from AWS's list prices."""

from collections.abc import Mapping
from textwrap import fill

from chalicelib.aws.parking import POLL_SECONDS
from infra.account.concurrency import ConcurrencyShares
from infra.template.functions import FUNCTION_MEMORY_MB
from infra.template.throughput import lanes_for

# US dollars in us-east-1, without free tiers.
LIST_PRICES = {
    "http_request": 1.00e-6,
    "invocation": 0.20e-6,
    "arm64_gb_second": 0.0000133334,
    "write_unit": 0.625e-6,
    "read_unit": 0.125e-6,
    "sqs_request": 0.40e-6,
    "event": 1.00e-6,
    "secret_request": 5.00e-6,
    "gb_sent": 0.09,
    "secret_month": 0.40,
    "alarm_month": 0.10,
}

MONTH_SECONDS = 730 * 3_600
_SWEEP_SECONDS = 0.05
_POLL_READS_PER_SECOND = 4.5  # how often a parked poll reads its task list, on average
_QUEUE_POLLS_PER_SECOND = 2 * 5 / 20  # Lambda keeps five 20-second polls open on each of two queues

# Generous estimates for a request that changes a run, with the scheduler's work. `make bench-aws` measures them.
_WRITE_UNITS, _READ_UNITS, _SQS_REQUESTS, _INVOCATIONS, _BUSY_SECONDS, _KB_SENT = 10, 6, 2, 2, 0.2, 4


def price(**amounts: float) -> float:
    """Returns the cost of these amounts, each named by its unit in LIST_PRICES."""
    return sum(LIST_PRICES[unit] * amount for unit, amount in amounts.items())


def invocation_amounts(function: str, invocations: float, seconds: float) -> dict[str, float]:
    """Returns the billed amounts for invocations of a function that last `seconds` in all."""
    gb_seconds = seconds * FUNCTION_MEMORY_MB[function] / 1_024
    return {"invocation": invocations, "arm64_gb_second": gb_seconds}


def _lambda_cost(function: str, invocations: float, seconds: float) -> float:
    return price(**invocation_amounts(function, invocations, seconds))


def standing_charges(alarms: int) -> float:
    """Returns the monthly cost of the secret, the alarms and Lambda's polling of the queues."""
    return price(secret_month=1, alarm_month=alarms, sqs_request=_QUEUE_POLLS_PER_SECOND * MONTH_SECONDS)


def idle(alarms: int) -> float:
    """Returns the monthly cost of a stage that nobody calls."""
    sweeps = MONTH_SECONDS / 60
    return (
        standing_charges(alarms)
        + _lambda_cost("sweeper", sweeps, sweeps * _SWEEP_SECONDS)
        + price(read_unit=2 * sweeps)
    )


def parked_poll(lanes: int) -> float:
    """Returns the cost of one poller that waits all month."""
    polls = MONTH_SECONDS / POLL_SECONDS
    reads = _POLL_READS_PER_SECOND * MONTH_SECONDS * lanes
    return _lambda_cost("api", polls, MONTH_SECONDS) + price(http_request=polls, write_unit=2 * polls, read_unit=reads)


def request() -> float:
    """Returns the cost of one request."""
    return _lambda_cost("api", _INVOCATIONS, _BUSY_SECONDS) + price(
        http_request=1,
        write_unit=_WRITE_UNITS,
        read_unit=_READ_UNITS,
        sqs_request=_SQS_REQUESTS,
        gb_sent=_KB_SENT / 1e6,
    )


def worst_case(requests_per_second: int, shares: ConcurrencyShares, alarms: int) -> dict[str, float]:
    """Returns the monthly costs of a stage that runs at all its limits, each under its label."""
    polls, each = shares.parked_polls, parked_poll(lanes_for(requests_per_second))
    return {
        "Idle, with no pollers": idle(alarms),
        f"{polls} polls parked all month, at ${each:.2f} each": polls * each,
        f"{shares.runner} Lambda tasks awaited all month": _lambda_cost("runner", 0, shares.runner * MONTH_SECONDS),
        f"{requests_per_second} requests a second all month": requests_per_second * MONTH_SECONDS * request(),
    }


def statement(parameters: Mapping[str, str], alarms: int) -> str:
    """Returns the table of costs that `swflet deploy` prints for these stack parameters."""
    costs = worst_case(int(parameters["RequestsPerSecond"]), ConcurrencyShares.from_parameters(parameters), alarms)
    rows = [
        f"  {label:<48}{f'${cost:,.2f}':>12}" for label, cost in {**costs, "Worst case": sum(costs.values())}.items()
    ]
    assumptions = (
        f"Each request is taken to cost {_WRITE_UNITS} write units, {_READ_UNITS} read units, {_SQS_REQUESTS} SQS "
        f"requests, {_BUSY_SECONDS} s of Lambda and {_KB_SENT} KB sent. Large payloads and batches of decisions cost "
        "more. Storage, backups, metrics, events and your own functions are extra."
    )
    heading = "Estimated monthly cost, at us-east-1 list prices and without free tiers:"
    return "\n".join([heading, *rows, fill(assumptions, 100)])

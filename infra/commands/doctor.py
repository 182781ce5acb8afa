"""Checks a deployment. It changes nothing."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from itertools import islice
from typing import Any

import click
from botocore.exceptions import BotoCoreError, ClientError
from pynamodb.connection import Connection

import swflet
from chalicelib.aws.host import SystemClock
from chalicelib.aws.queues import SqsQueues
from chalicelib.engine.run import MINUTE
from chalicelib.protocol.faults import Fault
from chalicelib.store.table import Table
from chalicelib.store.wakeups import Wakeups
from infra.account.concurrency import RAISE_QUOTA, ConcurrencyShares, account_quota
from infra.account.stacks import Stacks
from infra.account.stage import Stage, error_code
from infra.account.tables import Tables, stream_of
from infra.commands.smoke import DOMAIN, explain
from swflet.swf.shapes import Json

_LAG_MINUTES, _MAX_LAG_SECONDS = 10, 60
_OVERDUE_MINUTES = 3  # by then the sweep has had two chances to send it again
_MAX_COUNTED = 1_000


class Verdict(StrEnum):
    OK = "ok"
    PROBLEM = "PROBLEM"
    UNKNOWN = "UNKNOWN"


_Outcome = tuple[Verdict, str]


class Doctor:
    """Checks the parts of a deployed stage. Each check returns a verdict and a sentence for the user."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._stack = stage, Stacks(stage).deployed()

    def report(self) -> bool:
        """Runs every check and prints a line for each. Returns whether all of them passed."""
        checks: dict[str, Callable[[], _Outcome]] = {
            "Signatures": self._signatures,
            "Concurrency": self._concurrency,
            "Stream": self._stream,
            "Stream lag": self._stream_lag,
            "Queues": self._queues,
            "Failed messages": self._failed_messages,
            "Wake-ups": self._wakeups,
        }
        healthy = True
        for subject, check in checks.items():
            try:
                verdict, text = check()
            except (BotoCoreError, ClientError, Fault) as error:
                verdict, text = Verdict.UNKNOWN, f"Could not be checked. {error}"
            click.echo(f"{verdict:<8}{subject}: {' '.join(text.split())}")
            healthy &= verdict is Verdict.OK
        return healthy

    def _signatures(self) -> _Outcome:
        """Checks that a signed request reaches the service unaltered."""
        try:
            swflet.connect(self._stack.outputs["Endpoint"], self._stage.session).describe_domain(name=DOMAIN)
        except swflet.AccessError as error:
            unlisted = "AccessDeniedException" in str(error)
            return Verdict.UNKNOWN if unlisted else Verdict.PROBLEM, explain(error, self._stage)
        except BotoCoreError as error:
            return Verdict.PROBLEM, explain(error, self._stage)
        except ClientError as error:
            # The service gives these answers only after it has verified the signature.
            if error_code(error) not in ("AccessDeniedException", "UnknownResourceFault"):
                return Verdict.PROBLEM, explain(error, self._stage)
        return Verdict.OK, "A signed request arrived intact."

    def _concurrency(self) -> _Outcome:
        """Checks that the stage's shares still fit the account's Lambda quota."""
        quota, shares = account_quota(self._stage), ConcurrencyShares.from_parameters(self._stack.parameters)
        refit = self._stage.command("deploy --fit-quota")
        if not shares.fits(quota):
            return Verdict.PROBLEM, (
                f"{shares.describe(quota)}, which can starve responses and the scheduler. "
                f"Run {refit}, or {RAISE_QUOTA}."
            )
        room = ConcurrencyShares.for_quota(quota).parked_polls
        return Verdict.OK, f"{shares.describe(quota)}." + (
            f" {refit} would let {room} polls park." if room > shares.parked_polls else ""
        )

    def _stream(self) -> _Outcome:
        """Checks that the scheduler is connected to the table's current stream."""
        stage, name = self._stage, self._stack.outputs["TableName"]
        table = Tables(stage).find(name)
        if table is None:
            return (
                Verdict.PROBLEM,
                f"The table {name} is gone. Restore it, then run {stage.command('deploy --table NAME')}.",
            )
        triggers = self._triggers("scheduler")
        current = [trigger for trigger in triggers if trigger["EventSourceArn"] == stream_of(table)]
        if triggers and not current:
            reconnect = stage.command(f"deploy --table {name}")
            return Verdict.PROBLEM, f"The stream that the scheduler read was turned off. Run {reconnect}."
        if problem := self._trigger_problem("scheduler", current):
            return Verdict.PROBLEM, f"{problem} If this has lasted 24 hours, then also run {stage.command('repair')}."
        return Verdict.OK, "The scheduler is connected to the table's stream."

    def _stream_lag(self) -> _Outcome:
        """Checks how far the scheduler is behind the stream."""
        now = datetime.now(UTC)
        points = self._stage.client("cloudwatch").get_metric_statistics(
            Namespace="AWS/Lambda",
            MetricName="IteratorAge",
            Dimensions=[{"Name": "FunctionName", "Value": self._stage.function_name("scheduler")}],
            StartTime=now - timedelta(minutes=_LAG_MINUTES),
            EndTime=now,
            Period=60,
            Statistics=["Maximum"],
        )["Datapoints"]
        if not points:
            return Verdict.OK, f"No records were read in the last {_LAG_MINUTES} minutes, so there is none to measure."
        seconds = max(points, key=lambda point: point["Timestamp"])["Maximum"] / 1000
        if seconds > _MAX_LAG_SECONDS:
            return Verdict.PROBLEM, (
                f"The scheduler is {seconds:,.0f} s behind. Look for throttles, and for errors in "
                f"{self._stage.log_group('scheduler')}. At 24 hours, run {self._stage.command('repair')}."
            )
        return Verdict.OK, f"The scheduler is {seconds:.1f} s behind."

    def _queues(self) -> _Outcome:
        """Checks that the timers and the runner are connected to their queues."""
        problems = [self._trigger_problem(function, self._triggers(function)) for function in ("timers", "runner")]
        if any(problems):
            return Verdict.PROBLEM, " ".join(filter(None, problems))
        return Verdict.OK, "The timers and the runner are connected to their queues."

    def _failed_messages(self) -> _Outcome:
        """Checks that no message has run out of retries."""
        counts = self._stage.client("sqs").get_queue_attributes(
            QueueUrl=self._stack.outputs["FailedQueueUrl"],
            AttributeNames=["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"],
        )["Attributes"]
        if failed := sum(map(int, counts.values())):
            return Verdict.PROBLEM, (
                f"About {failed:,} ran out of retries. Find the cause in {self._stage.log_group('timers')} or "
                f"{self._stage.log_group('runner')}, then run {self._stage.command('repair')}."
            )
        return Verdict.OK, "None."

    def _wakeups(self) -> _Outcome:
        """Checks that no timer or timeout is overdue."""
        stage, outputs, clock = self._stage, self._stack.outputs, SystemClock()
        queues = SqsQueues(
            lambda: stage.client("sqs"),
            lambda: stage.client("dynamodbstreams"),
            outputs["TimerQueueUrl"],
            outputs["JobQueueUrl"],
            clock,
        )
        wakeups = Wakeups(Table(_StageConnection(stage), outputs["TableName"]), clock, queues)
        overdue = wakeups.due_by(clock.now() - _OVERDUE_MINUTES * MINUTE)
        if due_times := [int(wakeup.due) for wakeup in islice(overdue, _MAX_COUNTED)]:
            return Verdict.PROBLEM, (
                f"{len(due_times):,}{' or more' if len(due_times) == _MAX_COUNTED else ''} overdue, by up to "
                f"{(clock.now() - min(due_times)) // MINUTE:,} minutes, so timers and timeouts are late. "
                f"See {stage.log_group('sweeper')} and {stage.log_group('timers')}."
            )
        return Verdict.OK, "None is overdue."

    def _triggers(self, function: str) -> list[Json]:
        """Returns the function's event source mappings."""
        name = self._stage.function_name(function)
        return list(self._stage.client("lambda").list_event_source_mappings(FunctionName=name)["EventSourceMappings"])

    def _trigger_problem(self, function: str, triggers: list[Json]) -> str | None:
        """Returns what is wrong with a function's trigger and how to fix it, or None if it works."""
        name = self._stage.function_name(function)
        if not triggers:
            return f"The trigger of {name} was deleted. Destroy the stage, which keeps its data, and deploy it again."
        trigger = triggers[0]
        if trigger["State"] in ("Disabled", "Disabling"):
            return (
                f"The trigger of {name} is off. Run `aws lambda update-event-source-mapping --enabled "
                f"--uuid {trigger['UUID']} --region {self._stage.region}`."
            )
        if trigger["State"] != "Enabled":
            return f"The trigger of {name} is {trigger['State']}. Check again in a few minutes."
        if (result := trigger.get("LastProcessingResult", "")).startswith("PROBLEM"):
            return f'The trigger of {name} reports "{result}". See {self._stage.log_group(function)}.'
        return None


class _StageConnection(Connection):
    """A PynamoDB connection that uses the stage's client. PynamoDB's own would ignore --profile."""

    def __init__(self, stage: Stage) -> None:
        super().__init__(stage.region)
        self._stage = stage

    @property
    def client(self) -> Any:
        return self._stage.client("dynamodb")

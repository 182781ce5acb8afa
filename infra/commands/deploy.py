"""Creates or upgrades a stage: works out its parameters, shows the change and its price, applies it, and tries it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from botocore.exceptions import ClientError

from infra import DeploymentError
from infra.account import prices, principals
from infra.account.bucket import CodeBucket
from infra.account.concurrency import NEW_ACCOUNT_QUOTA, RAISE_QUOTA, Shares, account_quota
from infra.account.stacks import ChangeSet, Stack, Stacks
from infra.account.stage import Stage, Terminal, error_code
from infra.account.tables import Tables
from infra.commands.repair import Repair
from infra.commands.smoke import SmokeTest
from infra.packaging.package import Package
from infra.template import throughput

_DECLINED = "The stack was not changed."


@dataclass(frozen=True, kw_only=True)
class Choices:
    """What the user asked for this time. Everything else stays as it was."""

    parameters: Mapping[str, str] = field(default_factory=dict)
    allow: Sequence[str] = ()
    disallow: Sequence[str] = ()
    table: str | None = None
    fit_quota: bool = False


@dataclass(frozen=True, kw_only=True)
class Plan:
    stack: Stack | None
    creates: bool
    parameters: Mapping[str, str]
    deployer: principals.Deployer
    quota: int
    former_table: str | None
    takes_up_table: bool

    @property
    def changes_lanes(self) -> bool:
        lanes = self.parameters["TaskListLanes"]
        return bool(self.stack and not self.creates and self.stack.parameters.get("TaskListLanes", "1") != lanes)

    @property
    def needs_repair(self) -> bool:
        """No stream tells of what a table held before. And nobody would look in a lane that is given up."""
        return self.takes_up_table or self.changes_lanes

    @property
    def listed(self) -> list[str]:
        return self.parameters["AllowedPrincipals"].split(",")


class Deployment:
    def __init__(self, stage: Stage, package: Package, terminal: Terminal) -> None:
        self._stage, self._bundle, self._terminal = stage, package.bundle, terminal
        self._template: dict[str, Any] = json.loads(package.template.read_text())
        self._stacks, self._tables = Stacks(stage, terminal), Tables(stage)

    def run(self, choices: Choices) -> None:
        plan = self._plan(choices)
        self._show(plan)
        stack = self._apply(plan)
        self._tables.mark(stack.outputs["TableName"], instead_of=plan.former_table)
        if plan.needs_repair:
            Repair(self._stage, stack, self._terminal).run()
        endpoint = stack.outputs["Endpoint"]
        self._terminal.say(f"\nEndpoint: {endpoint}\nLambda tasks' roles must trust: {stack.outputs['RunnerRoleArn']}")
        self._try_out(plan, endpoint)
        profile = self._stage.session.profile_name
        source = "" if profile == "default" else f" --profile {profile}"
        self._terminal.say(f"\nNext:\n\n  swflet configure --endpoint {endpoint}{source}")

    def _plan(self, choices: Choices) -> Plan:
        self._check_allowed(choices.parameters)
        stack = self._stacks.find()
        self._check_changeable(stack)
        creates = stack is None or stack.is_only_proposed or stack.status == "ROLLBACK_COMPLETE"
        declared = self._template["Parameters"]
        earlier = {name: value for name, value in (stack.parameters if stack else {}).items() if name in declared}
        defaults = {name: str(parameter["Default"]) for name, parameter in declared.items() if "Default" in parameter}

        quota = self._quota()
        fitting = Shares.for_quota(quota).parameters
        parameters = defaults | fitting | earlier | (fitting if choices.fit_quota else {}) | dict(choices.parameters)
        parameters |= throughput.parameters_for(int(parameters["RequestsPerSecond"]))
        if not (shares := Shares.of(parameters)).fit(quota):
            raise DeploymentError(
                f"{shares.describe(quota)} concurrent Lambda executions, which could starve responses and the "
                f"scheduler. Choose less, let --fit-quota choose, or {RAISE_QUOTA}."
            )

        deployer = principals.identify(self._stage)
        was_listed = principals.listed_in(earlier)
        listed = principals.revise(was_listed or None, deployer, self._stage.caller, choices.allow, choices.disallow)

        former_table = stack.outputs["TableName"] if stack and not creates else self._tables.kept()
        table = choices.table or earlier.get("ExistingTable") or (former_table if creates else None) or ""
        return Plan(
            stack=stack,
            creates=creates,
            parameters=parameters
            | {"Stage": self._stage.name, "AllowedPrincipals": ",".join(listed), "ExistingTable": table},
            deployer=deployer,
            quota=quota,
            former_table=former_table,
            takes_up_table=bool(table and (creates or choices.table)),
        )

    def _check_allowed(self, parameters: Mapping[str, str]) -> None:
        """CloudFormation would too, but only after the upload, and without saying what it takes."""
        for name, value in parameters.items():
            allowed = [str(each) for each in self._template["Parameters"][name].get("AllowedValues", ())]
            if allowed and value not in allowed:
                raise DeploymentError(f"{name} must be one of {', '.join(allowed)}.")

    def _check_changeable(self, stack: Stack | None) -> None:
        if stack is None:
            return
        if stack.is_busy:
            raise DeploymentError(f"The stack is {stack.status}. Try again when that has finished.")
        if stack.status == "UPDATE_ROLLBACK_FAILED":
            raise DeploymentError(
                f"The stack is {stack.status}. Fix what its events report, then run `aws cloudformation "
                f"continue-update-rollback --stack-name {self._stage.stack_name} --region {self._stage.region}`."
            )
        if stack.status in ("CREATE_FAILED", "ROLLBACK_FAILED", "DELETE_FAILED"):
            raise DeploymentError(
                f"The stack is {stack.status}. Run {self._stage.command('destroy')} first, which keeps the data."
            )

    def _quota(self) -> int:
        try:
            return account_quota(self._stage)
        except ClientError as error:
            if error_code(error) != "AccessDeniedException":
                raise
            self._terminal.say(f"lambda:GetAccountSettings was denied, so a quota of {NEW_ACCOUNT_QUOTA} is assumed.")
            return NEW_ACCOUNT_QUOTA

    def _show(self, plan: Plan) -> None:
        say = self._terminal.say
        say(f"{'Creating' if plan.creates else 'Upgrading'} {self._stage}.\n\nListed for access:")
        for entry in plan.listed:
            say(f"  {entry}")
        say(f"\nLambda concurrency: {Shares.of(plan.parameters).describe(plan.quota)}.")
        if plan.takes_up_table:
            say(f"\nThe stage takes up the table {plan.parameters['ExistingTable']}, and then repairs it.")
        elif plan.changes_lanes:
            say(f"\nLanes in each task list: {plan.parameters['TaskListLanes']}. The change is followed by a repair.")
        if plan.needs_repair:
            say(f"If that is interrupted, run {self._stage.command('repair')}.")
        alarms = sum(resource["Type"] == "AWS::CloudWatch::Alarm" for resource in self._template["Resources"].values())
        say(f"\n{prices.statement(plan.parameters, alarms if plan.parameters['AlarmEmail'] else 0)}\n")

    def _apply(self, plan: Plan) -> Stack:
        stream_arn = self._stream_of_existing_table(plan)
        if plan.stack and plan.stack.status == "ROLLBACK_COMPLETE":
            self._require("The first attempt failed, and CloudFormation cannot reuse its empty stack. Delete it?")
            self._stacks.delete(plan.stack)
        bucket = CodeBucket(self._stage, plan.parameters.get("CodeBucket"))
        with self._terminal.working("Uploading the bundle") as show:
            code = {"CodeBucket": bucket.name, "CodeKey": bucket.upload(self._bundle)}
            parameters = {**plan.parameters, **code, "ExistingStreamArn": stream_arn}
            show("Asking CloudFormation what would change")
            template = json.dumps(self._template, separators=(",", ":"))  # sent inline, it may have 51,200 bytes
            change_set = self._stacks.propose(template, parameters, create=plan.creates)
        if change_set is None:
            self._terminal.say("The stack is up to date.")
            return self._stacks.deployed()
        try:
            self._review(plan, parameters, change_set)
        except BaseException:  # Ctrl-C at the question too
            self._stacks.discard(change_set)
            raise
        try:
            return self._stacks.apply(change_set)
        except DeploymentError:
            if plan.stack and plan.changes_lanes:  # the functions may have used the new lanes before the rollback
                Repair(self._stage, plan.stack, self._terminal).run()
            raise

    def _stream_of_existing_table(self, plan: Plan) -> str:
        """The change set needs the stream's ARN, so this much comes before it."""
        name = plan.parameters["ExistingTable"]
        if not name:
            return ""
        if lacking := self._tables.lacking(self._tables.check(name)):
            self._require(f"Turn on {', '.join(lacking)} for the table {name}?")
        return self._tables.equip(name)

    def _review(self, plan: Plan, parameters: Mapping[str, str], change_set: ChangeSet) -> None:
        say = self._terminal.say
        say("Changes:")
        for change in change_set.changes:
            say(f"  {change}")
        if plan.stack and not plan.creates:
            for name, value in parameters.items():
                if (before := plan.stack.parameters.get(name, "")) != value:
                    say(f"  {name}: {before or '(none)'} -> {value or '(none)'}")
        for change in change_set.changes:
            # On --table the stack lets go of its own table, which is retained.
            dropped = change.action == "Remove" and not plan.takes_up_table
            if change.type == "AWS::DynamoDB::Table" and (dropped or change.may_replace):
                raise DeploymentError(f"This would drop or replace the table that holds the stage's data. {_DECLINED}")
        self._require("Apply them?")

    def _require(self, question: str) -> None:
        if not self._terminal.confirm(question):
            raise DeploymentError(_DECLINED)

    def _try_out(self, plan: Plan, endpoint: str) -> None:
        deployer = plan.deployer
        if not deployer.is_among(plan.listed):
            advice = deployer.advice or f"You are not listed; `--allow {deployer.arn}` would change that."
            self._terminal.say(f"\nThe stage is UNTESTED, since no workflow could be run as you. {advice}")
            return
        try:
            with self._terminal.working("Running a test workflow") as show:
                SmokeTest(self._stage, endpoint, show).run()
        except DeploymentError as error:
            raise DeploymentError(
                f"The stack is deployed, but its test workflow failed.\n{error}\n"
                f"{self._stage.command('deploy')} tries it again."
            ) from error
        self._terminal.say("\nA signed workflow with an activity and a timer ran to its end.")

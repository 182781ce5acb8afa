"""Creates or upgrades a stage: works out its parameters, shows the change and its price, applies it, and tries it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import click
from botocore.exceptions import ClientError

from infra.account import prices, principals
from infra.account.bucket import CodeBucket
from infra.account.concurrency import NEW_ACCOUNT_QUOTA, RAISE_QUOTA, ConcurrencyShares, account_quota
from infra.account.stacks import ChangeSet, Stack, Stacks
from infra.account.stage import Stage, error_code
from infra.account.tables import Tables
from infra.commands.repair import Repair
from infra.commands.smoke import SmokeTest
from infra.errors import DeploymentError
from infra.packaging.package import Package
from infra.template import throughput
from infra.terminal import confirm, working
from swflet.swf.shapes import Json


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
    """What a deployment is about to do, worked out before anything is changed."""

    stack: Stack | None
    creates: bool
    parameters: Mapping[str, str]
    deployer: principals.Deployer
    quota: int
    former_table: str | None
    adopts_table: bool

    @property
    def changes_lanes(self) -> bool:
        """Whether an upgrade changes the number of lanes in each task list."""
        return bool(
            self.stack
            and not self.creates
            and self.stack.parameters["TaskListLanes"] != self.parameters["TaskListLanes"]
        )

    @property
    def needs_repair(self) -> bool:
        """Whether the derived state must be rebuilt afterwards.

        An adopted table's earlier items are not on its stream, and a change of lanes leaves tasks where no poll reads.
        """
        return self.adopts_table or self.changes_lanes


class Deployment:
    """Deploys a package to a stage."""

    def __init__(self, stage: Stage, package: Package, *, yes: bool) -> None:
        self._stage, self._bundle, self._yes = stage, package.bundle, yes
        self._template: Json = json.loads(package.template.read_text())
        self._stacks, self._tables = Stacks(stage), Tables(stage)

    def run(self, choices: Choices) -> None:
        """Plans the deployment, shows it, applies it, repairs if needed, and runs a test workflow."""
        plan = self._plan(choices)
        self._show(plan)
        stack = self._apply(plan)
        self._tables.tag(stack.outputs["TableName"], instead_of=plan.former_table)
        if plan.needs_repair:
            Repair(self._stage, stack).run()
        endpoint = stack.outputs["Endpoint"]
        click.echo(f"\nEndpoint: {endpoint}\nLambda tasks' roles must trust: {stack.outputs['RunnerRoleArn']}")
        self._smoke_test(plan, endpoint)
        click.echo(f"\nNext:\n\n  swflet configure --endpoint {endpoint}{self._stage.profile_option}")

    def _plan(self, choices: Choices) -> Plan:
        """Returns the plan. Each parameter is this run's choice, else the stack's current value, else a default."""
        self._check_allowed_values(choices.parameters)
        stack = self._stacks.find()
        if stack:
            self._check_changeable(stack)
        creates = stack is None or stack.is_only_proposed or stack.status == "ROLLBACK_COMPLETE"
        declared = self._template["Parameters"]
        earlier = {name: value for name, value in (stack.parameters if stack else {}).items() if name in declared}
        defaults = {name: str(parameter["Default"]) for name, parameter in declared.items() if "Default" in parameter}

        quota = self._quota()
        fitting = ConcurrencyShares.for_quota(quota).parameters
        parameters = defaults | fitting | earlier | (fitting if choices.fit_quota else {}) | dict(choices.parameters)
        parameters |= throughput.parameters_for(int(parameters["RequestsPerSecond"]))
        if not (shares := ConcurrencyShares.from_parameters(parameters)).fits(quota):
            raise DeploymentError(
                f"{shares.describe(quota)} concurrent Lambda executions, which could starve responses and the "
                f"scheduler. Choose less, let --fit-quota choose, or {RAISE_QUOTA}."
            )

        deployer = principals.identify(self._stage)
        listed = principals.revise(
            principals.listed_in(earlier), deployer, self._stage.caller, choices.allow, choices.disallow
        )

        former_table = stack.outputs["TableName"] if stack and not creates else self._tables.last_used()
        table = choices.table or earlier.get("ExistingTable") or (former_table if creates else None) or ""
        return Plan(
            stack=stack,
            creates=creates,
            parameters=parameters
            | {"Stage": self._stage.name, "AllowedPrincipals": ",".join(listed), "ExistingTable": table},
            deployer=deployer,
            quota=quota,
            former_table=former_table,
            adopts_table=bool(table and (creates or choices.table)),
        )

    def _check_allowed_values(self, parameters: Mapping[str, str]) -> None:
        """Raises for a value that the template forbids. CloudFormation would only after the upload, and vaguely."""
        for name, value in parameters.items():
            allowed = [str(each) for each in self._template["Parameters"][name].get("AllowedValues", ())]
            if allowed and value not in allowed:
                raise DeploymentError(f"{name} must be one of {', '.join(allowed)}.")

    def _check_changeable(self, stack: Stack) -> None:
        """Raises, with advice, if the stack is in a state that CloudFormation cannot update."""
        stack.check_not_busy()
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
        """Returns the account's Lambda concurrency, or a new account's if the caller may not read it."""
        try:
            return account_quota(self._stage)
        except ClientError as error:
            if error_code(error) != "AccessDeniedException":
                raise
            click.echo(f"lambda:GetAccountSettings was denied, so a quota of {NEW_ACCOUNT_QUOTA} is assumed.")
            return NEW_ACCOUNT_QUOTA

    def _show(self, plan: Plan) -> None:
        """Prints the access list, the concurrency, any repair and the costs."""
        click.echo(f"{'Creating' if plan.creates else 'Upgrading'} {self._stage}.\n\nListed for access:")
        for entry in principals.listed_in(plan.parameters):
            click.echo(f"  {entry}")
        click.echo(f"\nLambda concurrency: {ConcurrencyShares.from_parameters(plan.parameters).describe(plan.quota)}.")
        if plan.adopts_table:
            click.echo(f"\nThe stage takes up the table {plan.parameters['ExistingTable']}, and then repairs it.")
        elif plan.changes_lanes:
            click.echo(
                f"\nLanes in each task list: {plan.parameters['TaskListLanes']}. The change is followed by a repair."
            )
        if plan.needs_repair:
            click.echo(f"If that is interrupted, run {self._stage.command('repair')}.")
        alarms = sum(resource["Type"] == "AWS::CloudWatch::Alarm" for resource in self._template["Resources"].values())
        click.echo(f"\n{prices.statement(plan.parameters, alarms if plan.parameters['AlarmEmail'] else 0)}\n")

    def _apply(self, plan: Plan) -> Stack:
        """Uploads the bundle, has the user confirm the changes, and returns the changed stack."""
        stream_arn = self._prepare_existing_table(plan)
        if plan.stack and plan.stack.status == "ROLLBACK_COMPLETE":
            confirm(
                "The first attempt failed, and CloudFormation cannot reuse its empty stack. Delete it?", yes=self._yes
            )
            self._stacks.delete(plan.stack)
        bucket = CodeBucket(self._stage, plan.parameters.get("CodeBucket"))
        with working("Uploading the bundle") as show:
            code = {"CodeBucket": bucket.name, "CodeKey": bucket.upload(self._bundle)}
            parameters = {**plan.parameters, **code, "ExistingStreamArn": stream_arn}
            show("Asking CloudFormation what would change")
            template = json.dumps(self._template, separators=(",", ":"))  # sent inline, it may have 51,200 bytes
            change_set = self._stacks.propose(template, parameters, create=plan.creates)
        if change_set is None:
            click.echo("The stack is up to date.")
            return self._stacks.deployed()
        click.echo("Changes:")
        with self._stacks.reviewing(change_set):
            self._review(plan, parameters, change_set)
        try:
            return self._stacks.apply(change_set)
        except DeploymentError:
            if plan.stack and plan.changes_lanes:  # the functions may have used the new lanes before the rollback
                Repair(self._stage, plan.stack).run()
            raise

    def _prepare_existing_table(self, plan: Plan) -> str:
        """Checks a kept or restored table and turns on its settings. Returns its stream's ARN, or '' without one.

        This comes before the change set, which needs that ARN.
        """
        name = plan.parameters["ExistingTable"]
        if not name:
            return ""
        if missing := self._tables.missing_settings(self._tables.check(name)):
            confirm(f"Turn on {', '.join(missing)} for the table {name}?", yes=self._yes)
        return self._tables.enable_settings(name)

    def _review(self, plan: Plan, parameters: Mapping[str, str], change_set: ChangeSet) -> None:
        """Prints the parameters that change, refuses to lose the table, and asks the user to confirm."""
        if plan.stack and not plan.creates:
            for name, value in parameters.items():
                if (before := plan.stack.parameters.get(name, "")) != value:
                    click.echo(f"  {name}: {before or '(none)'} -> {value or '(none)'}")
        for change in change_set.changes:
            # With --table, the stack's own table is meant to leave the stack. CloudFormation retains it.
            dropped = change.action == "Remove" and not plan.adopts_table
            if change.type == "AWS::DynamoDB::Table" and (dropped or change.may_replace):
                raise DeploymentError(
                    "This would drop or replace the table that holds the stage's data. The stack was not changed."
                )
        confirm("Apply them?", yes=self._yes)

    def _smoke_test(self, plan: Plan, endpoint: str) -> None:
        """Runs a test workflow, unless the deployer is not on the access list."""
        deployer = plan.deployer
        if not deployer.is_among(principals.listed_in(plan.parameters)):
            advice = deployer.advice or f"You are not listed; `--allow {deployer.arn}` would change that."
            click.echo(f"\nThe stage is UNTESTED, since no workflow could be run as you. {advice}")
            return
        try:
            with working("Running a test workflow") as show:
                SmokeTest(self._stage, endpoint, show).run()
        except DeploymentError as error:
            raise DeploymentError(
                f"The stack is deployed, but its test workflow failed.\n{error}\n"
                f"{self._stage.command('deploy')} tries it again."
            ) from error
        click.echo("\nA signed workflow with an activity and a timer ran to its end.")

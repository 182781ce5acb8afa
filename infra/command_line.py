"""The options and help of the stack commands. Each imports what it needs when it runs, so that `--help` is quick."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar

import click

import swflet
from infra.errors import DeploymentError
from swflet.cli.commands.bind import domain_option, load_modules, show_bindings, task_list_option

if TYPE_CHECKING:
    from infra.account.stage import Stage

_Command = TypeVar("_Command", bound=Callable[..., Any])
_POSITIVE, _QUEUE_CONCURRENCY = click.IntRange(min=1), click.IntRange(2, 1_000)
_BUILD_TOOLS = ("pip", "samtranslator")  # what building the stage's package runs

_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask before changing the stack.")


def _stage_options(command: _Command) -> _Command:
    """Adds --stage, --region and --profile, which the command passes to `_open_stage`."""
    stage = click.option("--stage", default="prod", help="Its stack is swflet-STAGE.")
    region = click.option("--region", metavar="NAME", help="[default: the profile's, or the environment's]")
    profile = click.option("--profile", metavar="NAME", help="The profile that has your AWS credentials.")
    return stage(region(profile(command)))


def _require_extra(*modules: str) -> None:
    """Stops the command unless these modules, which the `deploy` extra brings, are installed."""
    if missing := [module for module in modules if not find_spec(module)]:
        raise DeploymentError(
            f"This command needs swflet's `deploy` extra (missing: {', '.join(missing)}). "
            "In swflet's source folder, run: pip install '.[deploy]'"
        )


@contextmanager
def _open_stage(name: str, region: str | None, profile: str | None) -> Iterator["Stage"]:
    """Yields the stage, and turns a refusal by AWS or by the stage within the block into a plain error message."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    from infra.account.stage import Stage
    from swflet.access.identity import source_credentials
    from swflet.access.policies import InvalidPolicyRequest

    try:
        # The AWS CLI reads AWS_REGION, and boto3 does not.
        session = boto3.Session(profile_name=profile, region_name=region or os.environ.get("AWS_REGION"))
        source_credentials(session)  # raises with advice if there are no credentials, or only keys that swflet issued
        yield Stage(name, session)
    except (BotoCoreError, ClientError, InvalidPolicyRequest, swflet.AccessError, swflet.SwfError) as error:
        raise DeploymentError(str(error)) from None


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def main() -> None:
    """Manage a deployment."""


@main.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The folder to write to.")
def package(*, out: Path) -> None:
    """Build the template and the bundle, without AWS."""
    from infra.packaging.package import build_package

    _require_extra(*_BUILD_TOOLS)
    built = build_package(out)
    click.echo(f"{built.template}\n{built.bundle}")


# Options that set a stack parameter are passed under that parameter's name.
@main.command()
@_stage_options
@click.option("--allow", metavar="ARN", multiple=True, help="List an IAM user or role; * is a wildcard. Repeatable.")
@click.option("--disallow", metavar="ARN", multiple=True, help="Take an entry off the list. Repeatable.")
@click.option("--requests-per-second", "RequestsPerSecond", type=_POSITIVE, help="The API's throttle.  [at first: 25]")
@click.option("--parked-polls", "ParkedPolls", type=click.IntRange(1, 1_000), help="Polls that may wait at once.")
@click.option("--runner-concurrency", "RunnerConcurrency", type=_QUEUE_CONCURRENCY, help="Lambda tasks at once.")
@click.option("--timers-concurrency", "TimersConcurrency", type=_QUEUE_CONCURRENCY, help="Timer calls at once.")
@click.option("--fit-quota", is_flag=True, help="Derive those three from Lambda's quota, as a first deployment does.")
@click.option("--metrics/--no-metrics", "Metrics", default=None, help="SWF's CloudWatch metrics.  [at first: off]")
@click.option("--events/--no-events", "Events", default=None, help="SWF's EventBridge events.  [at first: on]")
@click.option("--max-domains", "MaxDomains", type=_POSITIVE, help="In the stage.")
@click.option("--max-types", "MaxTypes", type=_POSITIVE, help="Of each kind, in one domain.")
@click.option("--max-open-executions", "MaxOpenExecutions", type=_POSITIVE, help="In one domain.")
@click.option("--log-retention-days", "LogRetentionDays", type=_POSITIVE, help="Such as 7 or 365.  [at first: 30]")
@click.option("--alarm-email", "AlarmEmail", metavar="ADDRESS", help="Where alarms are sent; '' for no alarms.")
@click.option("--bucket", "CodeBucket", metavar="NAME", help="For the bundles.  [at first: swflet-code-ACCOUNT-REGION]")
@click.option("--table", metavar="NAME", help="Serve from this table, restored from a backup.")
@click.option(
    "--package",
    "folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Deploy what `swflet package` wrote here, and build nothing.",
)
@_yes
def deploy(
    *,
    stage: str,
    region: str | None,
    profile: str | None,
    allow: tuple[str, ...],
    disallow: tuple[str, ...],
    fit_quota: bool,
    table: str | None,
    folder: Path | None,
    yes: bool,
    **parameters: str | int | bool | None,
) -> None:
    """Create or upgrade a stage in your AWS account.

    An upgrade keeps every earlier choice that you do not make anew.
    """
    from infra.commands.deploy import Choices, Deployment
    from infra.packaging.package import Package, build_package

    if not folder:
        _require_extra(*_BUILD_TOOLS)
    values = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in parameters.items()
        if value is not None
    }
    choices = Choices(parameters=values, allow=allow, disallow=disallow, table=table, fit_quota=fit_quota)
    with _open_stage(stage, region, profile) as target, TemporaryDirectory(prefix="swflet-") as scratch:
        if folder:
            built = Package(folder)
            if not (built.template.is_file() and built.bundle.is_file()):
                raise click.UsageError(f"{folder} holds no package. `swflet package --out {folder}` builds one.")
        else:
            built = build_package(Path(scratch))
        Deployment(target, built, yes=yes).run(choices)


@main.command()
@_stage_options
def doctor(*, stage: str, region: str | None, profile: str | None) -> None:
    """Check a stage. Exits with 1 unless every check passes."""
    from infra.commands.doctor import Doctor

    with _open_stage(stage, region, profile) as target:
        if not Doctor(target).report():
            raise SystemExit(1)


@main.command()
@_stage_options
def repair(*, stage: str, region: str | None, profile: str | None) -> None:
    """Rebuild task lists, listings and timers from the logs."""
    from infra.account.stacks import Stacks
    from infra.commands.repair import Repair

    with _open_stage(stage, region, profile) as target:
        Repair(target, Stacks(target).deployed()).run()


@main.command()
@_stage_options
@click.option("--delete-data", is_flag=True, help="Delete the table too. Asks for the stage's name, even with --yes.")
@click.option("--confirm-stage", metavar="STAGE", help="That name, for scripts.")
@_yes
def destroy(
    *, stage: str, region: str | None, profile: str | None, delete_data: bool, confirm_stage: str | None, yes: bool
) -> None:
    """Delete a stage, but keep its data."""
    from infra.commands.destroy import remove_stage

    if confirm_stage and not delete_data:
        raise click.UsageError("--confirm-stage goes with --delete-data.")
    with _open_stage(stage, region, profile) as target:
        remove_stage(target, delete_data=delete_data, confirm_stage=confirm_stage, yes=yes)


@main.command()
@_stage_options
def rotate_secret(*, stage: str, region: str | None, profile: str | None) -> None:
    """Replace the secret that signs callers' keys."""
    from infra.commands.rotate_secret import replace_secret

    with _open_stage(stage, region, profile) as target:
        replace_secret(target)


def _parse_variables(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    """Returns the NAME=VALUE pairs of --env as a dictionary."""
    if not all(re.match(r"[A-Za-z]\w*=", pair) for pair in pairs):
        raise click.BadParameter("Write NAME=VALUE.")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


@main.command()
@click.argument("modules", metavar="MODULE...", nargs=-1, required=True)
@_stage_options
@domain_option
@task_list_option
@click.option("--name", help="Of this worker, in letters and digits.  [default: from the first module]")
@click.option(
    "--requirements",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="[default: requirements.txt, if there is one]",
)
@click.option("--include", type=click.Path(exists=True, path_type=Path), multiple=True, help="Bundle this too.")
@click.option("--policy", "managed_policies", metavar="ARN", multiple=True, help="A managed policy for the role.")
@click.option("--lambda-role", "lambda_roles", metavar="ARN", multiple=True, help="A role that workflows may pass.")
@click.option("--payloads", metavar="s3://BUCKET/PREFIX", envvar="SWFLET_PAYLOADS", help="Where large values go.")
@click.option("--memory", "memory_mb", metavar="MB", default=512, type=click.IntRange(128, 10_240))
@click.option("--env", "environment", metavar="NAME=VALUE", multiple=True, callback=_parse_variables)
@click.option("--architecture", default="arm64", type=click.Choice(["arm64", "x86_64"]))
@click.option("--listing/--no-listing", default=True, help="List the role: heartbeats and long histories need that.")
@_yes
def deploy_worker(
    *,
    modules: tuple[str, ...],
    stage: str,
    region: str | None,
    profile: str | None,
    domain: str,
    task_list: str | None,
    name: str | None,
    requirements: Path | None,
    include: tuple[Path, ...],
    listing: bool,
    yes: bool,
    **settings: Any,
) -> None:
    """Deploy modules as a Lambda function, and bind their task lists to it."""
    from infra.worker.deploy import WorkerDeployment
    from infra.worker.template import WorkerFunction, default_name

    _require_extra("pip")
    served = load_modules(modules, domain, task_list)
    if not requirements and Path("requirements.txt").is_file():
        requirements = Path("requirements.txt")
    with _open_stage(stage, region, profile) as target:
        worker = WorkerFunction(name=name or default_name(served.names[0]), modules=served, **settings)
        show_bindings(WorkerDeployment(target, worker, yes=yes).run(requirements, include, listing=listing))

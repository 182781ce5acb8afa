"""`swflet package`, `deploy`, `doctor`, `repair`, `destroy` and `rotate-secret`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from swflet.access.errors import AccessError
from swflet.cli.bind import _domain, _load, _plain_refusals, _show, _task_list

if TYPE_CHECKING:
    from infra.account.stage import Stage
    from infra.packaging.package import Package

_Command = TypeVar("_Command", bound=Callable[..., Any])
_POSITIVE, _QUEUE_CONCURRENCY = click.IntRange(min=1), click.IntRange(2, 1_000)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def main() -> None:
    """Manage a deployment."""


class _Terminal:
    def __init__(self, *, yes: bool = False) -> None:
        self._yes = yes

    def say(self, text: str = "") -> None:
        click.echo(text)

    def confirm(self, question: str) -> bool:
        if self._yes:
            click.echo(f"{question} yes")
        return self._yes or click.confirm(question)

    @contextmanager
    def working(self, text: str) -> Iterator[Callable[[str], None]]:
        from rich.console import Console

        console = Console(stderr=True)
        if not console.is_terminal:  # a log gets one line in place of the spinner
            click.echo(f"{text}...", err=True)
        with console.status(text) as status:
            yield status.update


def _stage_options(command: _Command) -> _Command:
    stage = click.option("--stage", default="prod", help="Its stack is swflet-STAGE.")
    region = click.option("--region", metavar="NAME", help="[default: the profile's, or the environment's]")
    profile = click.option("--profile", metavar="NAME", help="The profile that has your AWS credentials.")
    return stage(region(profile(command)))


_yes = click.option("--yes", "-y", is_flag=True, help="Do not ask before changing the stack.")


@contextmanager
def _plain_errors() -> Iterator[None]:
    from botocore.exceptions import BotoCoreError, ClientError

    from infra import DeploymentError

    try:
        yield
    except (AccessError, BotoCoreError, ClientError, DeploymentError) as error:
        raise click.ClickException(str(error)) from None


@contextmanager
def _reaching(name: str, region: str | None, profile: str | None) -> Iterator["Stage"]:
    with _plain_errors():
        import boto3

        from infra.account.stage import Stage
        from swflet.access.identity import source_credentials

        # The AWS CLI reads AWS_REGION, and boto3 does not.
        session = boto3.Session(profile_name=profile, region_name=region or os.environ.get("AWS_REGION"))
        source_credentials(session)  # for its advice, when there are none or they are swflet's own
        yield Stage(name, session)


@contextmanager
def _package_in(folder: Path | None, terminal: _Terminal) -> Iterator["Package"]:
    """Without a folder, builds one that lasts as long as the block."""
    from tempfile import TemporaryDirectory

    from infra.packaging import package as packaging

    if folder:
        built = packaging.Package(template=folder / "template.json", bundle=folder / "deployment.zip")
        if not (built.template.is_file() and built.bundle.is_file()):
            raise click.UsageError(f"{folder} holds no package. `swflet package --out {folder}` builds one.")
        yield built
        return
    with TemporaryDirectory(prefix="swflet-") as temporary:
        with terminal.working("Building the package"):
            built = packaging.package(Path(temporary))
        yield built


@main.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="The folder to write to.")
def package(*, out: Path) -> None:
    """Build the template and the bundle, without AWS."""
    with _plain_errors():
        from infra.packaging import package as packaging

        with _Terminal().working("Building the package"):
            built = packaging.package(out)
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
    given = {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in parameters.items()
        if value is not None
    }
    terminal = _Terminal(yes=yes)
    with _reaching(stage, region, profile) as target, _package_in(folder, terminal) as built:
        from infra.commands.deploy import Choices, Deployment

        choices = Choices(parameters=given, allow=allow, disallow=disallow, table=table, fit_quota=fit_quota)
        Deployment(target, built, terminal).run(choices)


@main.command()
@_stage_options
def doctor(*, stage: str, region: str | None, profile: str | None) -> None:
    """Check a stage. Exits with 1 unless every check passes."""
    with _reaching(stage, region, profile) as target:
        from infra.account.stacks import Stacks
        from infra.commands.doctor import Doctor, Verdict

        healthy = True
        for finding in Doctor(target, Stacks(target, _Terminal()).deployed()).examine():
            click.echo(str(finding))
            healthy &= finding.verdict is Verdict.OK
    if not healthy:
        raise SystemExit(1)


@main.command()
@_stage_options
def repair(*, stage: str, region: str | None, profile: str | None) -> None:
    """Rebuild task lists, listings and timers from the logs."""
    with _reaching(stage, region, profile) as target:
        from infra.account.stacks import Stacks
        from infra.commands.repair import Repair

        terminal = _Terminal()
        Repair(target, Stacks(target, terminal).deployed(), terminal).run()


@main.command()
@_stage_options
@click.option("--delete-data", is_flag=True, help="Delete the table too. Asks for the stage's name, even with --yes.")
@click.option("--confirm-stage", metavar="STAGE", help="That name, for scripts.")
@_yes
def destroy(
    *, stage: str, region: str | None, profile: str | None, delete_data: bool, confirm_stage: str | None, yes: bool
) -> None:
    """Delete a stage, but keep its data."""
    if confirm_stage and not delete_data:
        raise click.UsageError("--confirm-stage goes with --delete-data.")
    terminal = _Terminal(yes=yes)
    with _reaching(stage, region, profile) as target:
        from infra.commands.destroy import Destroyer

        destroyer = Destroyer(target, terminal)
        removal = destroyer.plan(delete_data=delete_data)
        destroyer.show(removal)
        if delete_data:
            if (confirm_stage or click.prompt("Type the stage's name to go ahead")) != stage:
                raise click.ClickException(f"That is not {stage!r}. Nothing was deleted.")
        elif not terminal.confirm("Go ahead?"):
            raise click.ClickException("Nothing was deleted.")
        destroyer.apply(removal)


@main.command()
@_stage_options
def rotate_secret(*, stage: str, region: str | None, profile: str | None) -> None:
    """Replace the secret that signs callers' keys."""
    with _reaching(stage, region, profile) as target:
        from infra.account.stacks import Stacks
        from infra.commands import rotate_secret as rotation

        rotation.rotate_secret(target, Stacks(target, _Terminal()).deployed())
    click.echo(
        "The signing secret is new. Keys in use stay valid until they expire, and task tokens are not affected.\n"
        "If the old secret leaked, run this once more: that revokes all earlier keys within 5 minutes."
    )


def _variables(_: click.Context, __: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    if not all(re.match(r"[A-Za-z]\w*=", pair) for pair in pairs):
        raise click.BadParameter("Write NAME=VALUE.")
    return {name: value for name, _, value in (pair.partition("=") for pair in pairs)}


@main.command()
@click.argument("modules", metavar="MODULE...", nargs=-1, required=True)
@_stage_options
@_domain
@_task_list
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
@click.option("--env", "environment", metavar="NAME=VALUE", multiple=True, callback=_variables)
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
    from tempfile import TemporaryDirectory

    served, terminal = _load(modules, domain, task_list), _Terminal(yes=yes)
    sources = dict.fromkeys(path.resolve() for path in (*served.sources, *include))
    if not requirements and Path("requirements.txt").is_file():
        requirements = Path("requirements.txt")
    with _reaching(stage, region, profile) as target, _plain_refusals(), TemporaryDirectory(prefix="swflet-") as folder:
        from infra.worker.deploy import WorkerDeployment
        from infra.worker.package import package_worker
        from infra.worker.template import WorkerFunction, default_name
        from swflet.bindings import Bindings

        settings |= {"decision_lists": served.decision_lists, "activity_lists": served.activity_lists}
        worker = WorkerFunction(name=name or default_name(served.names[0]), domain=domain, **settings)
        deployment = WorkerDeployment(target, worker, terminal)
        found = Bindings(deployment.endpoint, domain, target.session)  # an unlisted caller learns of it now
        bundle = Path(folder, "worker.zip")
        with terminal.working("Building the bundle"):
            package_worker(bundle, served.names, list(sources), requirements, worker.architecture)
        role = deployment.deploy(bundle)
        if listing:
            deployment.list_role(role)
        served.register(deployment.endpoint, target.session)
        served.bind(found, deployment.function, role)
        _show(found)

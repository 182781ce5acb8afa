"""`swflet bind`, `unbind` and `bindings`. The public options and functions also serve `swflet deploy-worker`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

import click

import swflet

if TYPE_CHECKING:
    from boto3 import Session

    from swflet.bindings import Bindings, TaskKind
    from swflet.flow.worker.bound_modules import BoundModules

_Command = TypeVar("_Command", bound=Callable[..., Any])
_EMULATOR_ROLE = "arn:aws:iam::123456789012:role/worker"  # only --enforce-iam looks at it

domain_option = click.option("--domain", metavar="NAME", default="default")
task_list_option = click.option(
    "--task-list", metavar="NAME", help="[default: those that the code names, else `default`]"
)
_kind_option = click.option(
    "--kind", type=click.Choice(["decision", "activity"]), help="Only these tasks.  [default: both]"
)


def _endpoint_options(command: _Command) -> _Command:
    variables = ["AWS_ENDPOINT_URL_SWF", "AWS_ENDPOINT_URL"]
    endpoint = click.option("--endpoint", metavar="URL", required=True, envvar=variables, show_envvar=True)
    profile = click.option("--profile", metavar="NAME", help="The profile that has your AWS credentials.")
    return domain_option(endpoint(profile(command)))


def _session(endpoint: str, profile: str | None) -> "Session":
    """Returns the session with the user's own credentials. An emulator gets dummy keys if there are none."""
    import boto3

    from swflet.access.endpoint import Endpoint
    from swflet.access.identity import source_session

    address = Endpoint.parse(endpoint)
    session = source_session(address, profile)
    use_dummy_keys = address.scheme == "http" and not session.get_credentials()
    return boto3.Session("emulator", "emulator") if use_dummy_keys else session


@contextmanager
def _bindings_of(domain: str, endpoint: str, profile: str | None) -> Iterator["Bindings"]:
    """Yields the domain's bindings, and turns a refusal within the block into a plain error message."""
    from swflet.bindings import Bindings

    try:
        yield Bindings(endpoint, domain, _session(endpoint, profile))
    except (swflet.AccessError, swflet.SwfError) as error:
        raise click.ClickException(str(error)) from None


def load_modules(names: Sequence[str], domain: str, task_list: str | None) -> "BoundModules":
    """Returns the description of the user's modules. One that is missing or cannot be served is a usage error."""
    from swflet.flow.worker.bound_modules import describe_modules

    try:
        return describe_modules(names, domain, task_list)
    except ValueError as error:
        raise click.UsageError(str(error)) from None


def show_bindings(found: "Bindings") -> None:
    """Prints each binding, with its latest problem if it has one."""
    for binding in found:
        subject = f"{binding['taskList']['name']} ({binding['taskKind']} tasks)"
        click.echo(f"{subject} -> {binding['functionName']} as {binding['lambdaRole']}")
        if problem := binding.get("latestProblem"):
            when = datetime.fromtimestamp(problem["timestamp"], UTC)
            click.echo(f"  {when:%Y-%m-%d %H:%M:%S} UTC: {problem['message']}")


@click.command()
@click.argument("function")
@_endpoint_options
@task_list_option
@_kind_option
@click.option("--role", metavar="ARN", help="It invokes the function, and IAM is asked about it. Required on AWS.")
@click.option("--register", "modules", metavar="MODULE", multiple=True, help="Register its types and bind its lists.")
def bind(
    *,
    function: str,
    domain: str,
    endpoint: str,
    profile: str | None,
    task_list: str | None,
    kind: "TaskKind | None",
    role: str | None,
    modules: tuple[str, ...],
) -> None:
    """Have a Lambda function serve a task list."""
    if not role and not endpoint.lower().startswith("http://"):
        raise click.UsageError("A deployment needs --role.")
    if kind and modules:
        raise click.UsageError("With --register, the code says which kinds of task it takes. Leave out --kind.")
    with _bindings_of(domain, endpoint, profile) as found:
        if modules:
            served = load_modules(modules, domain, task_list)
            served.register(endpoint, _session(endpoint, profile))
            served.bind(found, function, role or _EMULATOR_ROLE)
        else:
            found.bind(task_list or "default", function, role or _EMULATOR_ROLE, kind)
        show_bindings(found)


@click.command()
@_endpoint_options
@click.option("--task-list", metavar="NAME", default="default")
@_kind_option
def unbind(*, domain: str, endpoint: str, profile: str | None, task_list: str, kind: "TaskKind | None") -> None:
    """Leave a bound task list to pollers again."""
    with _bindings_of(domain, endpoint, profile) as found:
        found.unbind(task_list, kind)
        show_bindings(found)


@click.command()
@_endpoint_options
def bindings(*, domain: str, endpoint: str, profile: str | None) -> None:
    """Show a domain's bound task lists, and the latest problem of each."""
    with _bindings_of(domain, endpoint, profile) as found:
        show_bindings(found)

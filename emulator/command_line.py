"""The `swflet serve` command, which turns its options into `Settings` and starts the server."""

import gc
import re
import sys
from functools import partial
from pathlib import Path

import click

_FUNCTION_OPTION = re.compile(r"([\w-]{1,64})=([\w.]+:\w+)")
_POSITIVE = click.IntRange(min=1)
_DEFAULT_DATA = Path(".swflet")


def _parse_functions(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """Returns the --function options as a mapping from each name to its "module:handler"."""
    functions: dict[str, str] = {}
    for value in values:
        match = _FUNCTION_OPTION.fullmatch(value)
        if not match:
            raise click.BadParameter(f"{value!r} is not of the form NAME=module:handler.")
        if match[1] in functions:
            raise click.BadParameter(f"{match[1]!r} is given twice.")
        functions[match[1]] = match[2]
    return functions


def _print_welcome(enforce_iam: bool, endpoint: str) -> None:
    """Prints where the server listens and how to point a client at it."""
    if enforce_iam:
        click.echo(
            f"swflet is listening on {endpoint}\n\n"
            "IAM is enforced. Create a user or role in the IAM at that endpoint, then with its keys run:\n\n"
            f"  swflet configure --endpoint {endpoint}\n"
            "  aws --profile swflet swf list-domains --registration-status REGISTERED\n"
        )
        return
    click.echo(
        f"swflet is listening on {endpoint}\n\n"
        f"Its console is at {endpoint}/console\n\n"
        "Point a client at it, with any credentials:\n\n"
        f"  export AWS_ENDPOINT_URL_SWF={endpoint}\n"
        "  export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_DEFAULT_REGION=us-east-1\n"
        "  aws swf list-domains --registration-status REGISTERED\n"
    )


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
def main() -> None:
    """Emulate a deployment."""


@main.command()
@click.option("--in-memory", is_flag=True, help="Keep nothing after exit.")
@click.option(
    "--data",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help=f"The folder to keep everything in.  [default: {_DEFAULT_DATA}]",
)
@click.option("--host", default="127.0.0.1", help="Address to listen on.")
@click.option("--port", default=4566, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option(
    "--allow-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    envvar="SWFLET_ALLOW_HOST",
    show_envvar=True,
    help="Another host name that clients use, such as a CI service's.",
)
@click.option("--enforce-iam", is_flag=True, help="Check every call against the policies in the emulator's own IAM.")
@click.option("--region", default="us-east-1", help="The one region served with --enforce-iam.")
@click.option(
    "--chaos",
    "chaos_seed",
    metavar="SEED",
    type=int,
    help="Throttle, list late, cut pages short and lose poll replies.",
)
@click.option("--poll-seconds", default=50.0, type=click.FloatRange(0, 60), help="How long an idle poll waits.")
@click.option(
    "--function",
    "functions",
    metavar="NAME=module:handler",
    multiple=True,
    callback=_parse_functions,
    help="A Lambda function for Lambda tasks, imported from the current folder.",
)
@click.option("--max-domains", type=_POSITIVE, help="SWF allows 100.  [default: no limit]")
@click.option("--max-types", default=10_000, type=_POSITIVE, help="Of each kind, in one domain.")
@click.option("--max-open-executions", default=100_000, type=_POSITIVE, help="In one domain.")
@click.option("--max-pollers", default=1_000, type=_POSITIVE, help="On one task list.")
def serve(
    *,
    in_memory: bool,
    data: Path | None,
    host: str,
    port: int,
    allowed_hosts: tuple[str, ...],
    enforce_iam: bool,
    region: str,
    chaos_seed: int | None,
    poll_seconds: float,
    functions: dict[str, str],
    max_domains: int | None,
    max_types: int,
    max_open_executions: int,
    max_pollers: int,
) -> None:
    """Run SWF on this machine."""
    if in_memory and data:
        raise click.UsageError("Give either --data or --in-memory, not both.")
    # Modules and stored items are many and long-lived, and by default the garbage collector would scan them again
    # and again. The imports come afterwards so that they gain too, and so that --help does not wait for them.
    gc.set_threshold(100_000, 20, 100)
    from chalicelib.platform import Quotas
    from emulator import server
    from emulator.settings import CannotServe, Settings

    quotas = Quotas(
        domains=max_domains or sys.maxsize, types=max_types, open_executions=max_open_executions, pollers=max_pollers
    )
    settings = Settings(
        host=host,
        port=port,
        allowed_hosts=allowed_hosts,
        poll_seconds=poll_seconds,
        functions=functions,
        quotas=quotas,
        region=region,
        enforce_iam=enforce_iam,
        chaos_seed=chaos_seed,
        data=None if in_memory else data or _DEFAULT_DATA,
    )
    try:
        server.serve(settings, partial(_print_welcome, enforce_iam))
    except CannotServe as error:
        raise click.ClickException(str(error)) from None
    except KeyboardInterrupt:
        pass

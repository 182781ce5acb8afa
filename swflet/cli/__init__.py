"""The `swflet` command.

`commands` defines the commands, `options` the options that they share, and `views` prints runs and histories. All use
`output` to print and `exits` to fail. Commands import what they need when they run, so that `--help` is quick.
"""

from pathlib import Path

import click

from swflet.cli.commands.access import configure, credentials, policy
from swflet.cli.commands.bind import bind, bindings, unbind
from swflet.cli.commands.console import console
from swflet.cli.commands.domain import domain
from swflet.cli.commands.handover import HandedOver
from swflet.cli.commands.replay import replay
from swflet.cli.commands.task_list import task_list
from swflet.cli.commands.tasks import tasks
from swflet.cli.commands.types import type_group
from swflet.cli.commands.worker import worker
from swflet.cli.commands.workflow import workflow


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="swflet")
def main() -> None:
    """Amazon Simple Workflow Service that you run yourself."""


@main.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help="Save the pictures here.")
def demo(out: Path | None) -> None:
    """Run an image conversion workflow on a temporary emulator and print its history."""
    from swflet.demo.command import run_demo

    run_demo(out)


for _command in (
    bind,
    bindings,
    configure,
    console,
    credentials,
    domain,
    policy,
    replay,
    task_list,
    tasks,
    type_group,
    unbind,
    worker,
    workflow,
    HandedOver("infra", "package", "Build the template and the bundle, without AWS."),
    HandedOver("infra", "deploy", "Create or upgrade a stage in your AWS account."),
    HandedOver("infra", "doctor", "Check a stage. Exits with 1 unless every check passes."),
    HandedOver("infra", "repair", "Rebuild task lists, listings and timers from the logs."),
    HandedOver("infra", "destroy", "Delete a stage, but keep its data."),
    HandedOver("infra", "rotate-secret", "Replace the secret that signs callers' keys."),
    HandedOver("infra", "deploy-worker", "Deploy modules as a Lambda function, and bind their task lists to it."),
    HandedOver("emulator", "serve", "Run SWF on this machine."),
):
    main.add_command(_command)

"""Deletes a stage's stack and bundles, and its table only when told to."""

import click

from infra.account.bucket import CodeBucket
from infra.account.stacks import Stacks
from infra.account.stage import Stage
from infra.account.tables import Tables
from infra.errors import DeploymentError
from infra.terminal import confirm


def remove_stage(stage: Stage, *, delete_data: bool, confirm_stage: str | None, yes: bool) -> None:
    """Tells the user what would be deleted, and deletes it once they agree."""
    stacks, tables = Stacks(stage), Tables(stage)
    if stack := stacks.find():
        stack.check_not_busy()
    name = (stack and stack.outputs.get("TableName")) or tables.last_used()
    table = name if name and tables.find(name) else None

    if stack:
        click.echo(f"This deletes {stage}: its endpoint, functions, queues, logs, signing secret and bundles.")
    else:
        click.echo(f"There is no stack {stage}. This deletes any bundles that are left.")
    if table and delete_data:
        click.echo(f"It also DELETES the table {table}, with every domain, execution and history.")
    elif table:
        click.echo(f"The table {table} is kept.")
    if not delete_data:
        confirm("Go ahead?", yes=yes, declined="Nothing was deleted.")
    elif (confirm_stage or click.prompt("Type the stage's name to go ahead")) != stage.name:
        raise DeploymentError(f"That is not {stage.name!r}. Nothing was deleted.")

    if stack:
        if table:
            tables.tag(table)
        stacks.delete(stack)
    if table and delete_data:
        tables.delete(table)
        click.echo(f"Deleted the table {table}.")
    elif table:
        click.echo(
            f"Kept the table {table}, whose storage is still billed. {stage.command('deploy')} takes it up again."
        )
    if table != stage.stack_name and tables.find(stage.stack_name):
        click.echo(f"The table {stage.stack_name}, from before a restore, is still there.")
    removed = CodeBucket(stage, stack.parameters.get("CodeBucket") if stack else None).remove_bundles()
    click.echo(f"Bundles deleted: {removed}.")

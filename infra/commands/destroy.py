"""Deletes a stage's stack and bundles, and its table only when told to."""

from dataclasses import dataclass

from infra import DeploymentError
from infra.account.bucket import CodeBucket
from infra.account.stacks import Stack, Stacks
from infra.account.stage import Stage, Terminal
from infra.account.tables import Tables


@dataclass(frozen=True, kw_only=True)
class Removal:
    stack: Stack | None
    table: str | None
    delete_data: bool


class Destroyer:
    def __init__(self, stage: Stage, terminal: Terminal) -> None:
        self._stage, self._terminal = stage, terminal
        self._stacks, self._tables = Stacks(stage, terminal), Tables(stage)

    def plan(self, *, delete_data: bool) -> Removal:
        stack = self._stacks.find()
        if stack and stack.is_busy:
            raise DeploymentError(f"The stack is {stack.status}. Try again when that has finished.")
        table = (stack and stack.outputs.get("TableName")) or self._tables.kept()
        return Removal(
            stack=stack, table=table if table and self._tables.find(table) else None, delete_data=delete_data
        )

    def show(self, removal: Removal) -> None:
        say = self._terminal.say
        if removal.stack:
            say(f"This deletes {self._stage}: its endpoint, functions, queues, logs, signing secret and bundles.")
        else:
            say(f"There is no stack {self._stage}. This deletes any bundles that are left.")
        if removal.table and removal.delete_data:
            say(f"It also DELETES the table {removal.table}, with every domain, execution and history.")
        elif removal.table:
            say(f"The table {removal.table} is kept.")

    def apply(self, removal: Removal) -> None:
        stage, stack, table, say = self._stage, removal.stack, removal.table, self._terminal.say
        if stack:
            if table:
                self._tables.mark(table)
            self._stacks.delete(stack)
        if table and removal.delete_data:
            self._tables.delete(table)
            say(f"Deleted the table {table}.")
        elif table:
            say(f"Kept the table {table}, whose storage is still billed. {stage.command('deploy')} takes it up again.")
        if table != stage.stack_name and self._tables.find(stage.stack_name):
            say(f"The table {stage.stack_name}, from before a restore, is still there.")
        removed = CodeBucket(stage, stack.parameters.get("CodeBucket") if stack else None).remove_bundles()
        say(f"Bundles deleted: {removed}.")

"""Commands that another program carries out. The process becomes that program, with its signals and exit status."""

import os
from typing import Never

import click

from swflet.programs import Program, program_command


class HandedOver(click.Command):
    """Stands for a command of the emulator or of the stack.

    That program parses the options, prints the help and answers the shell's requests for completion. Only the summary
    is repeated here, so that `swflet --help` starts no other process.
    """

    def __init__(self, program: Program, name: str, summary: str) -> None:
        super().__init__(name, help=summary)
        self._program = program

    def parse_args(self, ctx: click.Context, args: list[str]) -> Never:
        command = program_command(self._program, str(self.name), *args)
        os.execv(command[0], command)

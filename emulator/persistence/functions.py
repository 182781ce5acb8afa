"""Holds back a Lambda function until its claim is on the disk: otherwise a restart could invoke it again."""

from collections.abc import Iterator
from contextlib import contextmanager

from chalicelib.platform import Functions, Invocation, Invoke
from emulator import suspension
from emulator.persistence.journal import Journal


class FunctionsAfterCommit:
    """Wraps the emulator's Lambda functions, so that each invocation first waits for the journal's commit."""

    def __init__(self, functions: Functions, journal: Journal) -> None:
        self._functions, self._journal = functions, journal

    @contextmanager
    def acting_as(self, role_arn: str) -> Iterator[Invoke]:
        with self._functions.acting_as(role_arn) as invoke:

            def commit_and_invoke(name: str, payload: str, seconds: int) -> Invocation | None:
                suspension.wait(self._journal.committed())
                return invoke(name, payload, seconds)

            yield commit_and_invoke

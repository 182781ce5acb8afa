import asyncio

import pytest

from tests.swflet.flow.replay.workbench import Workbench


@pytest.fixture
def bench():
    made = []

    def make(*things):
        made.append(Workbench(runner, *things))
        return made[-1]

    with asyncio.Runner() as runner:
        yield make
        for workbench in made:
            workbench.close()

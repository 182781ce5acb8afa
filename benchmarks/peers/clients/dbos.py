"""DBOS on a SQLite file. It has no server: steps run in the caller's thread, and each is committed."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from dbos import DBOS

from benchmarks.peers.races import IN_FLIGHT, Run, timing
from benchmarks.workload import PAYLOAD


@DBOS.step()
def echo(payload: str) -> str:
    return payload


@DBOS.workflow()
def local_sequence(payload: str, activities: int) -> str:
    for _ in range(activities):
        payload = echo(payload)
    return payload


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Run]:
    """Launches DBOS on a file in the folder `address`."""
    DBOS(config={"name": "benchmark", "system_database_url": f"sqlite:///{address}/dbos.db", "log_level": "ERROR"})
    DBOS.launch()
    try:
        with ThreadPoolExecutor(IN_FLIGHT) as threads:
            yield timing(lambda shape: asyncio.wrap_future(threads.submit(local_sequence, PAYLOAD, shape.activities)))
    finally:
        DBOS.destroy()

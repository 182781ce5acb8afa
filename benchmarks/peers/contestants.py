"""Who takes part: a server, a client, and how many workflows it runs in each race of a round."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.peers import servers
from benchmarks.peers.client_process import ClientProcess, running_client
from benchmarks.peers.clients import plain_aiohttp
from benchmarks.peers.races import Race
from benchmarks.peers.servers import Server
from benchmarks.transports import through_bare_http
from benchmarks.workload import register

IN_MEMORY, DATA_FOLDER = "swflet, in memory", "swflet, data folder"
TEMPORAL, EAGER_TEMPORAL = "Temporal, in memory", "Temporal, in memory, eager"
TEMPORAL_ON_FILE = "Temporal, file, eager"
DBOS, MOTO = "DBOS, file", "boto3: moto"
NO_STORAGE, EMPTY, FULL = "boto3: no storage", "boto3: swflet, empty", "boto3: swflet, full"
GUARDED, DURABLE = "boto3: swflet, IAM enforced", "boto3: swflet, data folder"
PLAIN_NO_STORAGE, PLAIN_IN_MEMORY = "aiohttp: no storage", "aiohttp: swflet, in memory"

_WARM_UP_WORKFLOWS = 16


@dataclass(frozen=True)
class Contestant:
    """A server with a client, and the races that they enter."""

    name: str
    server: Callable[[Path], AbstractContextManager[Server | None]]  # given a folder of its own
    client: str
    workflows: dict[Race, int]
    options: dict[str, bool] = field(default_factory=dict)
    max_rounds: int | None = None


def contestants(temporal: Path) -> list[Contestant]:
    """Returns every contestant. The counts give each race about the same time, whoever runs it."""

    def in_memory(folder: Path) -> AbstractContextManager[Server]:
        return servers.emulator("--in-memory")

    def on_disk(folder: Path) -> AbstractContextManager[Server]:
        return servers.emulator("--data", str(folder))

    def headline(one_at_a_time: int, together: int) -> dict[Race, int]:
        return {Race.LATENCY: one_at_a_time, Race.THROUGHPUT: together}

    local = {Race.LOCAL_LATENCY: 60, Race.LOCAL_THROUGHPUT: 640}
    large = {Race.FAN_OUT: 1, Race.LONG_SEQUENCE: 1}
    fast, boto3, eager = headline(60, 384), headline(30, 96), {"eager": True}
    return [
        Contestant(IN_MEMORY, in_memory, "framework", fast | local | large),
        Contestant(TEMPORAL, lambda _: servers.temporal(temporal), "temporal", headline(25, 128) | large),
        Contestant(
            EAGER_TEMPORAL,
            lambda _: servers.temporal(temporal, eager=True),
            "temporal",
            headline(25, 128) | large,
            eager,
        ),
        Contestant(DATA_FOLDER, on_disk, "framework", fast | local | large),
        Contestant(
            TEMPORAL_ON_FILE,
            lambda folder: servers.temporal(temporal, folder / "temporal.db", eager=True),
            "temporal",
            headline(12, 64),
            eager,
        ),
        Contestant(DBOS, lambda _: nullcontext(), "dbos", local | {Race.LOCAL_THROUGHPUT: 128}),
        Contestant(PLAIN_NO_STORAGE, lambda _: servers.no_storage(), "plain_aiohttp", fast),
        Contestant(PLAIN_IN_MEMORY, in_memory, "plain_aiohttp", fast),
        Contestant(NO_STORAGE, lambda _: servers.no_storage(), "boto3_threads", boto3),
        Contestant(EMPTY, in_memory, "boto3_threads", boto3),
        Contestant(FULL, in_memory, "boto3_threads", boto3),
        Contestant(
            GUARDED,
            lambda _: servers.emulator("--in-memory", "--enforce-iam"),
            "boto3_threads",
            boto3,
            {"with_iam": True},
        ),
        Contestant(DURABLE, on_disk, "boto3_threads", boto3),
        # It fails some concurrent polls, and each of its races takes seconds.
        Contestant(MOTO, lambda _: servers.moto(), "boto3_threads", headline(1, 32), {"with_retries": True}, 1),
    ]


@dataclass(frozen=True)
class Figures:
    """The results of one contestant in one race of one round."""

    milliseconds: float  # the median workflow's
    per_second: float
    cpu_milliseconds: float  # for each workflow, client and server together


@dataclass(frozen=True)
class Entrant:
    """A contestant whose server and client are running."""

    contestant: Contestant
    server: Server | None
    client: ClientProcess

    def warm_up(self) -> None:
        self.client.run(next(iter(self.contestant.workflows)).shape, _WARM_UP_WORKFLOWS, _WARM_UP_WORKFLOWS)

    def run(self, race: Race) -> Figures:
        count, cpu_before = self.contestant.workflows[race], self._server_cpu_seconds()
        lap = self.client.run(race.shape, count, race.in_flight)
        cpu_seconds = lap.cpu_seconds + self._server_cpu_seconds() - cpu_before
        return Figures(median(lap.seconds_each) * 1_000, count / lap.seconds, cpu_seconds / count * 1_000)

    def fill(self, executions: int) -> None:
        assert self.server
        asyncio.run(plain_aiohttp.fill(self.server.endpoint, executions))

    def empty(self) -> float:
        """Resets the server, and returns the seconds that this took."""
        assert self.server
        seconds = self.server.reset()
        register(through_bare_http(self.server.endpoint))
        return seconds

    def _server_cpu_seconds(self) -> float:
        return self.server.cpu_seconds() if self.server else 0


@contextmanager
def entered(contestant: Contestant) -> Iterator[Entrant]:
    """Runs the contestant's server and client during the block."""
    with TemporaryDirectory() as folder, contestant.server(Path(folder)) as server:
        address = server.endpoint if server else folder
        with running_client(contestant.client, address, **contestant.options) as client:
            yield Entrant(contestant, server, client)

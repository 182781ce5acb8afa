"""Rounds of load and purge, in this process, with the clock advanced between them."""

import asyncio
import gc
import json
import sys
import tracemalloc
from collections import Counter
from typing import NamedTuple
from uuid import uuid4

from cachetools import LRUCache

import app
from benchmarks.workload import ACTIVITY_TYPE, DOMAIN, TASK_LIST, WORKFLOW_TYPE, register
from chalicelib.engine.run import DAY, ordinal_of
from chalicelib.platform import Quotas
from chalicelib.store import history, log
from chalicelib.store.task_lists import task_list_key
from emulator.persistence.database import Kind
from emulator.persistence.folder import DATABASE_NAME, open_folder
from emulator.persistence.journal import DiskJournal, Journal
from emulator.runtime.cloud import Cloud
from emulator.runtime.functions import LocalFunctions
from emulator.settings import Settings
from tests.emulator.harness import decision

ROUNDS, WARM_UP_ROUNDS, RUNS_PER_ROUND = 6, 3, 20


class Footprint(NamedTuple):
    records: Counter  # without the known lists
    known_lists: int
    file_bytes: int
    traced_bytes: int


async def call(cloud, operation, request):
    replies = asyncio.Queue()
    event = {
        "rawPath": "/",
        "rawQueryString": "",
        "headers": {"x-amz-target": f"SimpleWorkflowService.{operation}"},
        "requestContext": {"requestId": "test", "http": {"method": "POST", "sourceIp": "127.0.0.1"}},
        "body": json.dumps({"domain": DOMAIN, "taskList": TASK_LIST} | request),
        "isBase64Encoded": False,
    }
    await cloud.call_api(event, replies.put)
    reply = replies.get_nowait()
    assert reply["statusCode"] == 200, reply
    return json.loads(reply["body"] or "{}")


async def run_one(cloud):
    """With an activity that sends a heartbeat, and a child that is left to time out."""

    async def decide(*decisions):
        token = (await call(cloud, "PollForDecisionTask", {}))["taskToken"]
        await call(cloud, "RespondDecisionTaskCompleted", {"taskToken": token, "decisions": decisions})

    await call(cloud, "StartWorkflowExecution", {"workflowId": uuid4().hex, "workflowType": WORKFLOW_TYPE})
    await decide(
        decision("ScheduleActivityTask", activityId="a", activityType=ACTIVITY_TYPE, heartbeatTimeout="60"),
        decision(
            "StartChildWorkflowExecution",
            workflowId=uuid4().hex,
            workflowType=WORKFLOW_TYPE,
            taskList={"name": uuid4().hex},
        ),
    )
    token = {"taskToken": (await call(cloud, "PollForActivityTask", {}))["taskToken"]}
    await call(cloud, "RecordActivityTaskHeartbeat", token | {"details": "half"})
    await call(cloud, "RespondActivityTaskCompleted", token)
    await decide(decision("CompleteWorkflowExecution"))


def footprint(database, folder):
    records = Counter(kind for kind in Kind for _ in database.read(kind))
    known_lists = sum("lists#" in key for key, _ in database.read(Kind.ITEM))
    records[Kind.ITEM] -= known_lists
    assert database.has_room_for(0)  # which folds the write-ahead log, itself capped, into the file
    for cached in (ordinal_of, task_list_key):  # bounded too, but at more runs than this test makes
        cached.cache_clear()
    sys._clear_type_cache()  # it holds on to the names of up to 4,096 attributes
    gc.collect()
    return Footprint(records, known_lists, (folder / DATABASE_NAME).stat().st_size, tracemalloc.get_traced_memory()[0])


async def registered_cloud(journal):
    options = {"host": "", "port": 0, "allowed_hosts": (), "functions": {}, "enforce_iam": False, "chaos_seed": None}
    settings = Settings(**options, poll_seconds=0, quotas=Quotas(), region="us-east-1", data=None)
    cloud = Cloud(settings, LocalFunctions({}, "", ""), None, journal)
    registrations = []
    register(lambda *registration: registrations.append(registration))
    for registration in registrations:
        await call(cloud, *registration)
    return cloud


async def footprints(database, folder):
    """Before any load, and then under load and after the purge, for each round."""
    cloud = await registered_cloud(DiskJournal(database, on_failure=None))
    empty, loaded, purged = footprint(database, folder), [], []
    for _ in range(ROUNDS):
        for _ in range(RUNS_PER_ROUND):
            await run_one(cloud)
        loaded.append(footprint(database, folder))
        cloud.advance(2 * DAY)
        await cloud.journal.committed()
        purged.append(footprint(database, folder))
    cloud.stop()
    return empty, loaded, purged


def test_memory_and_the_folder_stop_growing(folder, monkeypatch):
    monkeypatch.setattr(app, "instance", type(app.instance)())
    # The caches have fixed bounds, made small here so that the first rounds reach them.
    monkeypatch.setattr(history, "_CACHE_BYTES", 50_000)
    monkeypatch.setattr(log, "LRUCache", lambda _, getsizeof: LRUCache(200, getsizeof))
    tracemalloc.start()
    try:
        with open_folder(folder) as database:
            empty, loaded, purged = asyncio.run(footprints(database, folder))
    finally:
        tracemalloc.stop()

    assert all(each.records[Kind.ITEM] > 10 * RUNS_PER_ROUND for each in loaded)
    assert [each.records for each in purged] == [empty.records] * ROUNDS
    assert max(each.known_lists for each in purged) < 2 * RUNS_PER_ROUND  # each run has a list of its own
    assert max(each.file_bytes for each in purged) < 2 * empty.file_bytes < loaded[0].file_bytes
    one_round = loaded[-1].traced_bytes - purged[-1].traced_bytes
    assert purged[-1].traced_bytes - purged[WARM_UP_ROUNDS - 1].traced_bytes < one_round / 20


def test_a_reset_gives_the_memory_back_without_the_garbage_collector(monkeypatch):
    monkeypatch.setattr(app, "instance", type(app.instance)())
    monkeypatch.setattr("emulator.runtime.cloud._UNWINDING_SECONDS", 0)

    async def used_and_kept():
        cloud = await registered_cloud(Journal())
        before = tracemalloc.get_traced_memory()[0]
        for _ in range(100):
            await run_one(cloud)
        used = tracemalloc.get_traced_memory()[0] - before
        cloud.stop()
        await registered_cloud(Journal())
        for _ in range(100):
            await asyncio.sleep(0)
        return used, tracemalloc.get_traced_memory()[0] - before

    gc.disable()
    tracemalloc.start()
    try:
        used, kept = asyncio.run(used_and_kept())
    finally:
        tracemalloc.stop()
        gc.enable()
    assert kept < used / 3

"""Lambda's runtime, in a function's own process. It can import only the standard library and the unpacked zip.

Each line of input is one call. Each answer goes to the file descriptor given as the argument, which leaves standard
output and error to the function's log.
"""

import importlib
import json
import os
import sys
import time
import traceback
import types
from pathlib import Path

# The members of a request that name its resource.
NAMING = {"TableName", "IndexName", "QueueUrl", "SecretId", "StreamArn", "ShardIterator", "RoleArn", "FunctionName"}
NAMING |= {"UserName", "RoleName", "PolicySourceArn", "TransactItems", "Put", "Delete", "Update", "ConditionCheck"}
NAMING |= {"Entries", "EventBusName", "Source", "DetailType"}
TRUE_TIME_NS = time.time_ns


def names_in(request):
    if isinstance(request, dict):
        return {member: names_in(value) for member, value in request.items() if member in NAMING}
    return list(map(names_in, request)) if isinstance(request, list) else request


def record_aws_calls(calls):
    from botocore.client import BaseClient

    make_call = BaseClient._make_api_call

    def recording(client, operation, request):
        service, key_id = client.meta.service_model.signing_name, client._get_credentials().access_key
        calls.add(json.dumps([key_id, service, operation, names_in(request)]))
        return make_call(client, operation, request)

    BaseClient._make_api_call = recording


def hurry(clock_shift, poll_seconds):
    """Signatures go by `time.time`, which stays true."""
    time.time_ns = lambda: TRUE_TIME_NS() + clock_shift * 10**9
    importlib.import_module("chalicelib.aws.parking").POLL_SECONDS = poll_seconds


def peak_megabytes():
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def serve(answers):
    sys.path.insert(0, os.environ["LAMBDA_TASK_ROOT"])
    module, _, name = os.environ["_HANDLER"].rpartition(".")
    began = time.process_time()
    handler = getattr(importlib.import_module(module), name)
    imported, calls = time.process_time() - began, set()
    record_aws_calls(calls)
    for line in sys.stdin:
        call, began = json.loads(line), time.process_time()
        hurry(**call["hurry"])
        try:
            answer = {"result": handler(call["event"], types.SimpleNamespace(**call["context"]))}
        except Exception:
            answer = {"error": traceback.format_exc()}
        sys.stdout.flush()
        usage = {"import_cpu": imported, "call_cpu": time.process_time() - began, "megabytes": peak_megabytes()}
        print(json.dumps(answer | {"calls": list(calls), "usage": usage}), file=answers, flush=True)
        calls.clear()


if __name__ == "__main__":
    serve(os.fdopen(int(sys.argv[1]), "w"))

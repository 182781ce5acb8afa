"""A user's Lambda handlers, for `--function`."""

import os
import sys
import time
from pathlib import Path

not_callable = 1


def echo(event, context):
    return event


def describe_context(event, context):
    return {"name": context.function_name, "remaining": context.get_remaining_time_in_millis()}


def raise_error(event, context):
    raise ValueError("no such order")


def crash(event, context):
    os._exit(3)


def return_a_set(event, context):
    return {1}


def chatter(event, context):
    print("said on stdout", "." * 200_000)  # more than a pipe holds
    print("said on stderr", file=sys.stderr)
    os.write(1, b"said past Python\n")
    return "done"


def hang(event, context):
    Path(event).write_text(str(os.getpid()))
    time.sleep(60)


def make_bucket(event, context):
    import boto3

    # Checked first, so that a missing endpoint cannot send this call to Amazon.
    assert os.environ["AWS_ENDPOINT_URL"] == event["endpoint"]
    boto3.client("s3").create_bucket(Bucket=event["bucket"])

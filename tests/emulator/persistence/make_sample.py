"""Has a real server write a sample of the current format. Once a format is released, its sample is never made again."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import tests.conftest  # noqa: F401 (dummy keys)
from emulator.persistence.database import FORMAT
from emulator.persistence.folder import DATABASE_NAME
from tests.emulator.harness import Application, client, decision
from tests.emulator.persistence.servers import HERE, serving, swflet_after
from tests.support.decisions import fail, schedule
from tests.support.driver import Driver
from tests.support.endpoints import own_call

ALLOW_SWF = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "swf:*", "Resource": "*"}]}
JOBS_STAY_QUEUED = "from emulator.runtime.cloud import Cloud; Cloud._start_job = lambda *_: None"


def paused_rewind(endpoint):
    """A rewound run that is paused, and the request that made it."""
    swf = Driver.in_new_domain(client("swf", endpoint))
    run = swf.start().decide(schedule())
    swf.fail(swf.take_activity())
    request = {"domain": swf.domain, "execution": run.decide(fail()).reference, "requestId": "sample"}
    run_id = own_call(swf.client, "RewindRun", **request)["runId"]
    swf.own("PauseRun", workflowId=run.workflow_id)
    return {"request": request, "run_id": run_id}


def fill(endpoint):
    application, s3, iam = Application(endpoint, "orders"), client("s3", endpoint), client("iam", endpoint)
    with_job = application.schedule_function("missing")
    execution = application.start(input="an order", executionStartToCloseTimeout="31536000")
    application.decide(decision("StartTimer", timerId="far", startToFireTimeout=str(300 * 86_400)))
    application.swf.signal_workflow_execution(domain="orders", **execution, signalName="paid")
    s3.create_bucket(Bucket="payloads")
    s3.put_object(Bucket="payloads", Key="order", Body=b"large", ContentType="text/plain", Metadata={"by": "ada"})
    user = iam.create_user(UserName="ada")["User"]
    arn = iam.create_policy(PolicyName="swf", PolicyDocument=json.dumps(ALLOW_SWF))["Policy"]["Arn"]
    iam.create_group(GroupName="team")
    iam.add_user_to_group(GroupName="team", UserName="ada")
    iam.attach_group_policy(GroupName="team", PolicyArn=arn)
    role = iam.create_role(RoleName="worker", AssumeRolePolicyDocument="{}")["Role"]
    iam.create_instance_profile(InstanceProfileName="host")
    client("sts", endpoint).assume_role(RoleArn=role["Arn"], RoleSessionName="sample")
    return {
        "made_at": round(time.time()),
        "execution": execution,
        "execution_with_job": with_job,
        "task_token": application.poll()["taskToken"],
        "rewind": paused_rewind(endpoint),
        "user_id": user["UserId"],
    }


def dump(file):
    """Like SQLite's own, but with values that can be read."""
    with closing(sqlite3.connect(file)) as connection:
        yield from (line for line in connection.iterdump() if not line.startswith(('INSERT INTO "records"', "COMMIT")))
        for row in connection.execute(
            "SELECT quote(kind), quote(key), checksum, quote(CAST(value AS TEXT)) FROM records"
        ):
            yield "INSERT INTO records VALUES({}, {}, {}, CAST({} AS BLOB));".format(*row)
        yield "COMMIT;"


if __name__ == "__main__":
    sample = HERE / "samples" / f"format-{FORMAT}"
    with TemporaryDirectory() as folder, sample.with_suffix(".sql").open("x") as sql:
        with serving(folder, command=swflet_after(JOBS_STAY_QUEUED)) as server:
            sample.with_suffix(".json").write_text(json.dumps(fill(server.endpoint), indent=2) + "\n")
        sql.writelines(f"{line}\n" for line in dump(Path(folder, DATABASE_NAME)))

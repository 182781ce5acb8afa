"""Whatever S3 and IAM show before a kill, they show after it."""

import json
from types import SimpleNamespace

import boto3
import pytest
from botocore.config import Config

import swflet
from emulator.persistence.database import Kind
from emulator.persistence.folder import open_folder
from tests.emulator.harness import client
from tests.emulator.persistence.servers import serving, swflet_after

READ_ONLY = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
TAGS = [{"Key": "team", "Value": "blue"}]
ONE_TRY = Config(retries={"total_max_attempts": 1}, proxies={})
FIRST_PART = b"p" * 5 * 1024 * 1024


def policy(action, **members):
    statement = {"Effect": "Allow", "Action": action, **(members or {"Resource": "*"})}
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


def fill_s3(s3):
    for bucket in ("plain", "versioned", "deleted"):
        s3.create_bucket(Bucket=bucket)
    s3.delete_bucket(Bucket="deleted")
    s3.put_bucket_tagging(Bucket="plain", Tagging={"TagSet": TAGS})
    s3.put_bucket_policy(Bucket="plain", Policy=policy("s3:*", Principal="*", Resource="*"))
    for key in ("a folder/é", "deleted", "deleted in bulk", "tagged later"):
        s3.put_object(Bucket="plain", Key=key, Body=b"first")
    s3.put_object(
        Bucket="plain", Key="a folder/é", Body=bytes(range(256)), ContentType="image/png", Metadata={"a": "b"}
    )
    s3.put_object(Bucket="plain", Key="empty", Body=b"", ACL="public-read", StorageClass="STANDARD_IA")
    s3.put_object_tagging(Bucket="plain", Key="tagged later", Tagging={"TagSet": TAGS})
    s3.copy_object(Bucket="plain", Key="copy", CopySource={"Bucket": "plain", "Key": "a folder/é"})
    s3.delete_object(Bucket="plain", Key="deleted")
    s3.delete_objects(Bucket="plain", Delete={"Objects": [{"Key": "deleted in bulk"}]})
    upload = {"Bucket": "plain", "Key": "multipart"}
    upload["UploadId"] = s3.create_multipart_upload(**upload, ContentType="text/csv")["UploadId"]
    parts = [
        {"PartNumber": number, "ETag": s3.upload_part(**upload, PartNumber=number, Body=body)["ETag"]}
        for number, body in enumerate([FIRST_PART, b"last"], 1)
    ]
    s3.complete_multipart_upload(**upload, MultipartUpload={"Parts": parts})
    s3.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    for key in ("kept", "only a marker"):
        versions = [s3.put_object(Bucket="versioned", Key=key, Body=body)["VersionId"] for body in (b"1", b"2")]
        s3.delete_object(Bucket="versioned", Key=key)
        for version in versions[: 1 if key == "kept" else 2]:
            s3.delete_object(Bucket="versioned", Key=key, VersionId=version)


def s3_view(s3):
    view = {
        "buckets": sorted(s3.list_buckets()["Buckets"], key=lambda bucket: bucket["Name"]),
        "bucket tags": s3.get_bucket_tagging(Bucket="plain")["TagSet"],
        "bucket policy": s3.get_bucket_policy(Bucket="plain")["Policy"],
        "second part": s3.get_object(Bucket="plain", Key="multipart", PartNumber=2)["Body"].read(),
    }
    for bucket in ("plain", "versioned"):
        view[bucket] = listing = bare(s3.list_object_versions(Bucket=bucket))
        for version in listing["Versions"]:
            place = {"Bucket": bucket, "Key": version["Key"], "VersionId": version["VersionId"]}
            reply = bare(s3.get_object(**place))
            view[bucket, version["Key"]] = reply | {"Body": reply["Body"].read()} | bare(s3.get_object_tagging(**place))
    return view | {"grants": s3.get_object_acl(Bucket="plain", Key="empty")["Grants"]}


def fill_iam(iam):
    arn = iam.create_policy(PolicyName="swf", PolicyDocument=policy("s3:*"), Description="d", Tags=TAGS)["Policy"][
        "Arn"
    ]
    for action in ("sqs:*", "swf:*"):
        iam.create_policy_version(PolicyArn=arn, PolicyDocument=policy(action))
    iam.set_default_policy_version(PolicyArn=arn, VersionId="v3")
    iam.delete_policy_version(PolicyArn=arn, VersionId="v2")
    iam.create_group(GroupName="old name")
    for name in ("old name", "deleted", "grace"):
        iam.create_user(UserName=name, Path="/staff/")
    iam.delete_user(UserName="deleted")
    iam.add_user_to_group(GroupName="old name", UserName="old name")
    iam.tag_user(UserName="old name", Tags=TAGS)
    iam.update_user(UserName="old name", NewUserName="ada")
    iam.attach_group_policy(GroupName="old name", PolicyArn=arn)
    iam.update_group(GroupName="old name", NewGroupName="team")
    iam.put_user_permissions_boundary(UserName="ada", PermissionsBoundary=arn)
    iam.put_user_policy(UserName="grace", PolicyName="inline", PolicyDocument=policy("sns:*"))
    iam.attach_user_policy(UserName="grace", PolicyArn=READ_ONLY)
    inactive, deleted = (iam.create_access_key(UserName="grace")["AccessKey"]["AccessKeyId"] for _ in range(2))
    iam.update_access_key(UserName="grace", AccessKeyId=inactive, Status="Inactive")
    iam.delete_access_key(UserName="grace", AccessKeyId=deleted)
    for name in ("worker", "deleted"):
        trust = policy("sts:AssumeRole", Principal={"AWS": "*"})
        iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust, PermissionsBoundary=arn, MaxSessionDuration=7200)
    iam.delete_role(RoleName="deleted")
    iam.tag_role(RoleName="worker", Tags=TAGS)
    iam.attach_role_policy(RoleName="worker", PolicyArn=arn)
    iam.create_instance_profile(InstanceProfileName="host")
    iam.add_role_to_instance_profile(InstanceProfileName="host", RoleName="worker")


def iam_view(iam):
    details = bare(iam.get_account_authorization_details(Filter=["User", "Group", "Role", "LocalManagedPolicy"]))
    return details | {
        "ada": iam.get_user(UserName="ada")["User"],
        "members": iam.get_group(GroupName="team")["Users"],
        "worker": iam.get_role(RoleName="worker")["Role"],
        "keys": iam.list_access_keys(UserName="grace")["AccessKeyMetadata"],
        "policy tags": iam.list_policy_tags(PolicyArn="arn:aws:iam::123456789012:policy/swf")["Tags"],
    }


def bare(reply):
    return {name: value for name, value in reply.items() if name != "ResponseMetadata"}


def views(endpoint):
    return SimpleNamespace(s3=s3_view(client("s3", endpoint)), iam=iam_view(client("iam", endpoint)))


@pytest.fixture(scope="module")
def restarted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with serving(folder, "--enforce-iam") as server:
        iam, sts = client("iam", server.endpoint), client("sts", server.endpoint)
        fill_s3(client("s3", server.endpoint))
        fill_iam(iam)
        key = iam.create_access_key(UserName="ada")["AccessKey"]
        role = sts.assume_role(RoleArn="arn:aws:iam::123456789012:role/worker", RoleSessionName="me")["Credentials"]
        sessions = {
            "user": boto3.Session(key["AccessKeyId"], key["SecretAccessKey"]),
            "role": boto3.Session(role["AccessKeyId"], role["SecretAccessKey"], role["SessionToken"]),
        }
        before = views(server.endpoint)
        issued = swflet.connect(server.endpoint, sessions["user"], ONE_TRY)
        issued.register_domain(name="orders", workflowExecutionRetentionPeriodInDays="1")
    with open_folder(folder) as database:
        contents = [key for key, _ in database.read(Kind.CONTENT)]
    # On the same port, for the client that holds issued keys.
    with serving(folder, "--enforce-iam", "--port", server.endpoint.rpartition(":")[2]) as server:
        after = views(server.endpoint)
        yield SimpleNamespace(
            endpoint=server.endpoint, before=before, after=after, sessions=sessions, issued=issued, contents=contents
        )


def test_s3_shows_the_same(restarted):
    assert restarted.after.s3 == restarted.before.s3
    assert restarted.after.s3["plain", "multipart"]["Body"] == FIRST_PART + b"last"
    assert restarted.after.s3["plain", "copy"]["Metadata"] == {"a": "b"}


def test_deleted_content_has_left_the_folder(restarted):
    names = sorted(json.loads(key)[1] for key in restarted.contents)

    assert names == ["a folder/é", "copy", "empty", "kept", "multipart", "tagged later"]


def test_iam_shows_the_same(restarted):
    assert restarted.after.iam == restarted.before.iam
    assert [user["UserName"] for user in restarted.after.iam["members"]] == ["ada"]


@pytest.mark.parametrize("caller", ["user", "role"])
def test_access_keys_and_role_sessions_still_sign_in(restarted, caller):
    swf = swflet.connect(restarted.endpoint, restarted.sessions[caller], ONE_TRY)

    assert swf.describe_domain(name="orders")["domainInfo"]["status"] == "REGISTERED"


def test_keys_that_the_service_issued_still_work(restarted):
    restarted.issued.close()  # its connections died with the server

    assert restarted.issued.describe_domain(name="orders")["domainInfo"]["status"] == "REGISTERED"


def test_expired_sessions_leave_the_folder(folder):
    all_expired = "from emulator.persistence import sessions; sessions._KNOWN_AS_EXPIRED_FOR *= -24"
    with serving(folder, command=swflet_after(all_expired)) as server:
        sts = client("sts", server.endpoint)
        for _ in range(3):
            latest = sts.assume_role(RoleArn="arn:aws:iam::123456789012:role/any", RoleSessionName="me")["Credentials"]

    with open_folder(folder) as database:
        assert [key for key, _ in database.read(Kind.SESSION)] == [latest["AccessKeyId"]]

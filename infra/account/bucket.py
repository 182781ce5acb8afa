"""The private bucket from which Lambda takes the code. Stages share it, each under its own prefix."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from botocore.exceptions import ClientError

from infra.account.stage import Stage, error_code
from infra.errors import DeploymentError

_PRIVATE = dict.fromkeys(("BlockPublicAcls", "IgnorePublicAcls", "BlockPublicPolicy", "RestrictPublicBuckets"), True)


class CodeBucket:
    """One stage's part of the bucket."""

    def __init__(self, stage: Stage, name: str | None = None) -> None:
        self.name = name or f"swflet-code-{stage.caller.account}-{stage.region}"
        self._s3, self._region, self._prefix = stage.client("s3"), stage.region, f"swflet/{stage.name}/"
        # Bucket names are global and this one can be guessed, so every call checks that our account owns it.
        self._own_bucket = {"Bucket": self.name, "ExpectedBucketOwner": stage.caller.account}

    def upload(self, bundle: Path) -> str:
        """Uploads a bundle, creating the bucket if needed, and returns its key.

        The key is a hash of the content, so CloudFormation sees a change exactly when there is one.
        """
        if not self._exists():
            self._create()
        content = bundle.read_bytes()
        digest = sha256(content)
        key = f"{self._prefix}{digest.hexdigest()}.zip"
        if not self._s3.list_objects_v2(**self._own_bucket, Prefix=key).get("Contents"):
            self._s3.put_object(
                **self._own_bucket, Key=key, Body=content, ChecksumSHA256=b64encode(digest.digest()).decode()
            )
        return key

    def remove_bundles(self) -> int:
        """Deletes the stage's bundles, and returns how many there were."""
        if not self._exists():
            return 0
        pages = self._s3.get_paginator("list_objects_v2").paginate(**self._own_bucket, Prefix=self._prefix)
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", ())]
        for key in keys:
            self._s3.delete_object(**self._own_bucket, Key=key)
        return len(keys)

    def _exists(self) -> bool:
        try:
            self._s3.head_bucket(**self._own_bucket)
        except ClientError as error:
            if error_code(error) in ("404", "NoSuchBucket"):
                return False
            if error_code(error) in ("403", "AccessDenied"):
                raise DeploymentError(
                    f"The bucket {self.name} belongs to another account, or you may not list it. "
                    "`swflet deploy --bucket NAME` uses another."
                ) from None
            raise
        return True

    def _create(self) -> None:
        # S3 refuses us-east-1 as a location, and needs every other one.
        location = {"CreateBucketConfiguration": {"LocationConstraint": self._region}}
        self._s3.create_bucket(Bucket=self.name, **({} if self._region == "us-east-1" else location))
        self._s3.get_waiter("bucket_exists").wait(Bucket=self.name)
        self._s3.put_public_access_block(**self._own_bucket, PublicAccessBlockConfiguration=_PRIVATE)

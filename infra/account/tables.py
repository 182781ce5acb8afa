"""Finds, checks and prepares tables that outlive a stack: kept by `destroy`, or restored from a backup."""

from collections.abc import Iterator

from botocore.exceptions import ClientError

from chalicelib.store.models import FORMAT_VERSION, TIME_TO_LIVE, table_schema
from infra.account.stage import Stage, error_code
from infra.errors import DeploymentError
from swflet.swf.shapes import Json

_STAGE_TAG = "swflet:stage"
_SAMPLED_ITEMS = 1_000
_PAUSE_SECONDS, _MAX_PAUSES = 2, 150


def stream_of(table: Json) -> str | None:
    """Returns the ARN of the table's stream, or None if it is off. LatestStreamArn remains even then."""
    return table["LatestStreamArn"] if table.get("StreamSpecification", {}).get("StreamEnabled") else None


class Tables:
    """The DynamoDB tables in a stage's account and region."""

    def __init__(self, stage: Stage) -> None:
        self._stage, self._client = stage, stage.client("dynamodb")

    def find(self, name: str) -> Json | None:
        try:
            table: Json = self._client.describe_table(TableName=name)["Table"]
        except self._client.exceptions.ResourceNotFoundException:
            return None
        return table

    def last_used(self) -> str | None:
        """Returns the name of the table that this stage used last, if it still exists.

        A tagged table comes first, because after a restore the one with the stage's own name is stale.
        """
        tagged = list(self._tagged_tables())
        if len(tagged) > 1:
            raise DeploymentError(
                f"The tables {' and '.join(tagged)} are all tagged {_STAGE_TAG}={self._stage.name}. "
                "Remove that tag from all but the current one."
            )
        if tagged:
            return tagged[0]
        return self._stage.stack_name if self.find(self._stage.stack_name) else None

    def tag(self, name: str, instead_of: str | None = None) -> None:
        """Tags a table as this stage's, so that `last_used` finds it, and untags the table that it replaces."""
        if name != self._stage.stack_name and (table := self.find(name)):
            tag = {"Key": _STAGE_TAG, "Value": self._stage.name}
            self._client.tag_resource(ResourceArn=table["TableArn"], Tags=[tag])
        if instead_of and instead_of not in (name, self._stage.stack_name) and (former := self.find(instead_of)):
            self._client.untag_resource(ResourceArn=former["TableArn"], TagKeys=[_STAGE_TAG])

    def check(self, name: str) -> Json:
        """Returns the table's description, and raises if this stage cannot serve from it."""
        table = self.find(name)
        if table is None:
            raise DeploymentError(f"There is no table {name} in {self._stage.region}.")
        if table["TableStatus"] not in ("ACTIVE", "UPDATING"):
            raise DeploymentError(f"The table {name} is {table['TableStatus']}. Try again when it is ACTIVE.")
        if missing := sorted(_layout(table_schema()) - _layout(table)):
            raise DeploymentError(
                f"The table {name} is not swflet's, or was restored without its indexes. It lacks {', '.join(missing)}."
            )
        self._check_format(name)
        self._check_unshared(table)
        return table

    def missing_settings(self, table: Json) -> list[str]:
        """Returns what `enable_settings` would turn on. A restored table lacks them all."""
        settings = {
            "a stream": stream_of(table),
            "point-in-time recovery": self._is_recoverable(table["TableName"]),
            "deletion protection": table.get("DeletionProtectionEnabled"),
            "time to live": self._expires_items(table["TableName"]),
        }
        return [setting for setting, present in settings.items() if not present]

    def enable_settings(self, name: str) -> str:
        """Turns on the settings that the stack gives its own table, and returns the stream's ARN.

        A stream that is already on is kept, since every kind of stream carries the keys that the scheduler needs.
        """
        table = self._wait_until_active(name)
        if not stream_of(table):
            stream = {"StreamEnabled": True, "StreamViewType": "KEYS_ONLY"}
            self._client.update_table(TableName=name, StreamSpecification=stream)
            table = self._wait_until_active(name)
        if not table.get("DeletionProtectionEnabled"):
            self._client.update_table(TableName=name, DeletionProtectionEnabled=True)
            table = self._wait_until_active(name)
        if not self._is_recoverable(name):
            recovery = {"PointInTimeRecoveryEnabled": True}
            self._client.update_continuous_backups(TableName=name, PointInTimeRecoverySpecification=recovery)
        if not self._expires_items(name):
            expiry = {"AttributeName": TIME_TO_LIVE, "Enabled": True}
            self._client.update_time_to_live(TableName=name, TimeToLiveSpecification=expiry)
        if stream_arn := stream_of(table):
            return stream_arn
        raise DeploymentError(f"The stream of {name} is not on yet. Try again.")

    def delete(self, name: str) -> None:
        """Deletes the table despite its deletion protection, and waits until it is gone."""
        if self._wait_until_active(name).get("DeletionProtectionEnabled"):
            self._client.update_table(TableName=name, DeletionProtectionEnabled=False)
            self._wait_until_active(name)
        self._client.delete_table(TableName=name)
        self._client.get_waiter("table_not_exists").wait(TableName=name, WaiterConfig={"Delay": 2, "MaxAttempts": 150})

    def _tagged_tables(self) -> Iterator[str]:
        stage = self._stage
        prefix = f"arn:{stage.caller.partition}:dynamodb:{stage.region}:{stage.caller.account}:table/"
        for name in self._client.get_paginator("list_tables").paginate().search("TableNames"):
            try:
                tags = self._client.get_paginator("list_tags_of_resource").paginate(ResourceArn=prefix + name)
                if {"Key": _STAGE_TAG, "Value": stage.name} in tags.search("Tags"):
                    yield name
            except ClientError as error:  # other applications' tables may be closed to us
                if error_code(error) not in ("AccessDeniedException", "ResourceNotFoundException"):
                    raise

    def _check_format(self, name: str) -> None:
        """Raises if a sample of the items holds one that this version of swflet cannot read."""
        sample = self._client.scan(
            TableName=name, Limit=_SAMPLED_ITEMS, ProjectionExpression="#f", ExpressionAttributeNames={"#f": "format"}
        )
        for item in sample["Items"]:
            found = item.get("format", {}).get("N", "")
            if not found.isdigit():
                raise DeploymentError(f"The table {name} holds items that swflet did not write.")
            if int(found) > FORMAT_VERSION:
                raise DeploymentError(
                    f"The table {name} has format {found}, and this swflet reads up to {FORMAT_VERSION}. Upgrade it."
                )

    def _check_unshared(self, table: Json) -> None:
        """Raises if another stage's scheduler reads the table's stream."""
        if stream_arn := stream_of(table):
            mappings = self._stage.client("lambda").list_event_source_mappings(EventSourceArn=stream_arn)
            for mapping in mappings["EventSourceMappings"]:
                reader = mapping["FunctionArn"].rpartition(":")[2]
                is_scheduler = reader.startswith("swflet-") and reader.endswith("-scheduler")
                if is_scheduler and reader != self._stage.function_name("scheduler"):
                    raise DeploymentError(
                        f"The table {table['TableName']} is in use by {reader.removesuffix('-scheduler')}. "
                        "Two stages cannot share one; restore a copy instead."
                    )

    def _is_recoverable(self, name: str) -> bool:
        backups = self._client.describe_continuous_backups(TableName=name)["ContinuousBackupsDescription"]
        return bool(backups.get("PointInTimeRecoveryDescription", {}).get("PointInTimeRecoveryStatus") == "ENABLED")

    def _expires_items(self, name: str) -> bool:
        described = self._client.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
        return described["TimeToLiveStatus"] in ("ENABLED", "ENABLING")

    def _wait_until_active(self, name: str) -> Json:
        """Returns the table's description once it is ACTIVE. DynamoDB takes one update at a time."""
        for _ in range(_MAX_PAUSES):
            table = self.find(name)
            if table and table["TableStatus"] == "ACTIVE":
                return table
            self._stage.sleep(_PAUSE_SECONDS)
        raise DeploymentError(f"The table {name} did not become ACTIVE. Try again when it is.")


def _layout(table: Json) -> set[str]:
    """Returns a description in words of the table's key and of each index, for comparing two tables."""
    types = {each["AttributeName"]: each["AttributeType"] for each in table["AttributeDefinitions"]}

    def keys(index: Json) -> str:
        ordered = sorted(index["KeySchema"], key=lambda key: key["KeyType"])
        return " ".join(f"{key['AttributeName']}:{types[key['AttributeName']]}" for key in ordered)

    return {f"the key ({keys(table)})"} | {
        f"the index {index['IndexName']} ({keys(index)}, {index['Projection']['ProjectionType']})"
        for index in table.get("GlobalSecondaryIndexes", ())
    }

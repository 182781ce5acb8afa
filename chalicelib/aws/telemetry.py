"""Metrics in CloudWatch's embedded format, and events on EventBridge's default bus."""

import json
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import Any

import msgspec

_MAX_ENTRIES, _MAX_REQUEST_BYTES = 10, 200_000


class EmbeddedMetrics:
    """The platform's `Metrics`, as log lines from which CloudWatch extracts them."""

    def __init__(self, stage: str) -> None:
        self._namespace = f"swflet/{stage}"  # those that begin with AWS/ are reserved

    def put(self, dimensions: Mapping[str, str], values: Mapping[str, float], at: int) -> None:
        metrics = [{"Name": name, "Unit": "Milliseconds" if name.endswith("Time") else "Count"} for name in values]
        directive = {"Namespace": self._namespace, "Dimensions": [list(dimensions)], "Metrics": metrics}
        named = {name: _dimension_value(value) for name, value in dimensions.items()}
        print(
            json.dumps({"_aws": {"Timestamp": at // 1000, "CloudWatchMetrics": [directive]}, **named, **values}),
            flush=True,
        )


def _dimension_value(text: str) -> str:
    """Returns a name in a form that CloudWatch accepts.

    Documented for SWF: what CloudWatch would refuse becomes "?", and a digest keeps such names apart.
    """
    plain = "".join(character if " " <= character <= "~" else "?" for character in text)
    return text if plain == text and text.strip() else f"{plain}_{sha256(text.encode()).hexdigest()[:16]}"


class EventBridge:
    """The platform's `EventBus`, on EventBridge."""

    def __init__(self, client: Callable[[], Any], stage: str) -> None:
        self._client, self._source = client, f"swflet.{stage}"  # those that begin with aws. are reserved

    def put(self, domain_arn: str, details: Sequence[Mapping[str, object]]) -> None:
        shared = {
            "Source": self._source,
            "DetailType": "Simple Workflow Execution State Change",
            "Resources": [domain_arn],
        }
        bodies = [msgspec.json.encode(detail) for detail in details]
        at_once = min(_MAX_ENTRIES, max(1, _MAX_REQUEST_BYTES // (max(map(len, bodies)) + 2_000)))
        for offset in range(0, len(bodies), at_once):
            entries = [shared | {"Detail": body.decode()} for body in bodies[offset : offset + at_once]]
            if failed := self._client().put_events(Entries=entries).get("FailedEntryCount"):
                raise ConnectionError(f"EventBridge refused {failed} of {len(entries)} events")

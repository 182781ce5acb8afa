"""SWF's wire protocol: requests, validation, faults and tokens."""

from typing import Any

Json = dict[str, Any]

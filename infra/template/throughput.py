"""Derives the parameters that must grow with the endpoint's throttle."""

from math import ceil

from chalicelib.store.task_lists import MAX_LANES

MAX_STREAM_PARALLELISM = 10  # Lambda's limit

# A task takes two requests. It takes up to four of its partition's 1,000 write units a second, when pollers race.
_REQUESTS_PER_LANE = 400
_REQUESTS_PER_STREAM_BATCH = 100


def lanes_for(requests_per_second: int) -> int:
    """Returns how many lanes, or partitions, each task list needs at this rate."""
    return min(ceil(requests_per_second / _REQUESTS_PER_LANE), MAX_LANES)


def parameters_for(requests_per_second: int) -> dict[str, str]:
    """Returns the derived stack parameters for this rate."""
    parallelism = min(ceil(requests_per_second / _REQUESTS_PER_STREAM_BATCH), MAX_STREAM_PARALLELISM)
    return {"TaskListLanes": str(lanes_for(requests_per_second)), "StreamParallelism": str(parallelism)}

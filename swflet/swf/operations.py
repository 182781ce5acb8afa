"""The names of swflet's own operations, which Amazon SWF lacks and an older deployment may."""

FIRST_OPERATIONS = ("BindTaskList", "ListTaskListBindings", "UnbindTaskList")  # those of a swflet that cannot be asked
OWN_OPERATIONS = frozenset(
    (
        *FIRST_OPERATIONS,
        "DescribeEndpoint",
        "DescribeRun",
        "DescribeTaskOrigin",
        "ListTaskLists",
        "PauseRun",
        "PauseTaskList",
        "PollForTasks",
        "ReleaseLease",
        "RenewLeases",
        "RequestCancelRun",
        "RewindRun",
        "SignalRun",
        "SignalWithStartRun",
        "StartRun",
        "UnpauseRun",
        "UnpauseTaskList",
    )
)


def target_of(operation: str) -> str:
    """Returns the header `X-Amz-Target` for a call."""
    return f"Swflet.{operation}" if operation in OWN_OPERATIONS else f"SimpleWorkflowService.{operation}"

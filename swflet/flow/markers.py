"""The names of the markers and timers that the framework itself writes into a history."""

OWN_PREFIX = "swflet."  # replay matches none of these against the workflow's commands

STUCK_MARKER = "swflet.stuck"  # a bug holds the run up
RETRY_TIMER = "swflet.retry."  # brings a stuck run another decision task
LOCAL_MARKER = "swflet.local"  # the outcome of a local activity
PATCH_MARKER = "swflet.patch."  # the run took the new branch of `patched`
MORE_TIMER = "swflet.more."  # there was more to do than one decision task can hold

"""The names of the markers, timers and signals that the framework itself writes into a history, and its format."""

# Each decision's context names the rules that its code ran under. It replays under the same ones.
FORMAT = 2

OWN_PREFIX = "swflet."  # replay matches none of these against the workflow's commands

STUCK_MARKER = "swflet.stuck"  # a bug holds the run up
RETRY_TIMER = "swflet.retry."  # brings a stuck run another decision task
LOCAL_MARKER = "swflet.local"  # the outcome of a local activity
PATCH_MARKER = "swflet.patch."  # the run took the new branch of `patched`
MORE_TIMER = "swflet.more."  # there was more to do than one decision task can hold
NOTES_MARKER = "swflet.notes"  # what the framework chose in this decision, such as to drop a signal
UNREAD_MARKER = "swflet.unread"  # the signals that a run closed without dealing with
DELAY_SUFFIX = ".delay"  # ends the id of a timer between two attempts
STUCK_SUFFIX = ".stuck"  # ends the id of a timer after which a call that no worker takes on is tried again
REWIND_MARKER = "swflet.rewound"  # the server writes it, and others whose names begin so, at a rewind's cut
RESULTS_SIGNAL = "swflet.results."  # a part of the results of a fan-out's child

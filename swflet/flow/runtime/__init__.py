"""What a workflow's code runs on: its event loop, its queue of commands and the state of its run."""

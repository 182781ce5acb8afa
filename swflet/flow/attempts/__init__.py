"""Runs an activity's function once. Workers do so for tasks, and deciders for local activities."""

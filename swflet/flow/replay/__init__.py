"""Runs a workflow's code over its history, and turns what it asks for next into decisions."""

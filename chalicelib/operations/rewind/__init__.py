"""Rewinding a run together with its children. These operations are swflet's own."""

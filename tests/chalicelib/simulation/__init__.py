"""Runs the real handlers as several function instances, on a cloud that misbehaves. A seed decides everything."""

"""Builds the template and the zip that a deployment needs, without AWS."""

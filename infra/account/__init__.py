"""Reads and changes what a stage has in an AWS account."""

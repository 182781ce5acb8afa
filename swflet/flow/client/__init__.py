"""Starts workflows and reaches them from outside."""

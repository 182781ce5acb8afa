"""Sends signed calls to an SWF endpoint over HTTP."""

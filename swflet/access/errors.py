"""Errors of the client side. Their messages are written for the user, and never hold a secret."""


class AccessError(Exception):
    """Keys for a deployment could not be had, or a profile for it could not be written."""

"""Adds what moto's IAM and STS lack for deciding on access: a policy simulator, users' boundaries, checked identities.

`evaluation` and the modules that it imports are pure, and work without moto.
"""

"""The error that the policy evaluator raises."""


class PolicyEvaluationError(Exception):
    """A policy holds something that the evaluator does not understand, so no decision would be safe."""

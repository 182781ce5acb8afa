"""Names that several parts of the template share. The stack fills in `${Stage}`."""

NEW_TABLE = "swflet-${Stage}"


def function_name(function: str) -> str:
    """The runner refuses to invoke any function that is named like this."""
    return f"swflet-${{Stage}}-{function}"


def log_group_name(function: str) -> str:
    return f"/aws/lambda/{function_name(function)}"


def logical_id(function: str) -> str:
    """As Chalice derives it from the handler's name."""
    return function.capitalize()

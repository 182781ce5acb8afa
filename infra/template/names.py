"""Names that several parts of the template share. The stack fills in `${Stage}`."""

from infra.template.intrinsics import either, ref

NEW_TABLE = "swflet-${Stage}"  # the table that the stack creates, unless it is given one
TABLE_NAME = either("CreatesTable", ref("Table"), ref("ExistingTable"))
API_HOST = "${HttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}"


def function_name(function: str) -> str:
    """Returns a function's name in Lambda. The runner refuses Lambda tasks that name a function of this form."""
    return f"swflet-${{Stage}}-{function}"


def log_group_name(function: str) -> str:
    return f"/aws/lambda/{function_name(function)}"


def logical_id(function: str) -> str:
    """Returns a function's name in the template, which Chalice derives from its handler's."""
    return function.capitalize()

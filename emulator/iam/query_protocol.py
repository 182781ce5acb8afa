"""Reads lists from, and writes replies in, the form-and-XML protocol of IAM and STS.

moto's own helpers for this differ between its versions, while every version accepts these replies from a handler.
"""

import re
from collections.abc import Mapping
from uuid import uuid4

import xmltodict

from chalicelib.protocol import Json

IAM_NAMESPACE = "https://iam.amazonaws.com/doc/2010-05-08/"
STS_NAMESPACE = "https://sts.amazonaws.com/doc/2011-06-15/"

Form = Mapping[str, str]
Reply = tuple[str, Json]  # the body, and the headers with the status among them


def member_names(form: Form, list_name: str) -> list[str]:
    """Returns the name of each member of a list, in order: `ActionNames.member.1` and so on."""
    pattern = re.compile(rf"{re.escape(list_name)}\.member\.([0-9]{{1,9}})")
    numbered = {int(match[1]): match[0] for name in form if (match := pattern.match(name))}
    return [numbered[number] for number in sorted(numbered)]


def string_list(form: Form, list_name: str) -> list[str]:
    """Returns the members of a list of strings."""
    return [form.get(name, "") for name in member_names(form, list_name)]


def result_reply(namespace: str, action: str, result: Json | None = None) -> Reply:
    """Returns the reply to an action that succeeded."""
    content = {f"{action}Result": result} if result else {}
    return _reply(200, namespace, f"{action}Response", content | {"ResponseMetadata": {"RequestId": str(uuid4())}})


def error_reply(namespace: str, status: int, code: str, message: str) -> Reply:
    """Returns the reply to an action that failed."""
    error = {"Type": "Sender" if status < 500 else "Receiver", "Code": code, "Message": message}
    return _reply(status, namespace, "ErrorResponse", {"Error": error, "RequestId": str(uuid4())})


def _reply(status: int, namespace: str, root: str, content: Json) -> Reply:
    return xmltodict.unparse({root: {"@xmlns": namespace, **content}}), {"status": status, "Content-Type": "text/xml"}

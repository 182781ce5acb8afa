"""Shorthand for CloudFormation's JSON."""

from swflet.swf.shapes import Json


def ref(name: str) -> Json:
    return {"Ref": name}


def sub(text: str) -> Json:
    return {"Fn::Sub": text}


def attribute(logical_id: str, name: str) -> Json:
    return {"Fn::GetAtt": [logical_id, name]}


def arn_of(logical_id: str) -> Json:
    return attribute(logical_id, "Arn")


def either(condition: str, then: object, otherwise: object) -> Json:
    """Returns a value that CloudFormation chooses by one of the template's conditions."""
    return {"Fn::If": [condition, then, otherwise]}


def regional_arn(service: str, path: str) -> Json:
    """Returns an ARN in the stack's own account and region."""
    return sub(f"arn:${{AWS::Partition}}:{service}:${{AWS::Region}}:${{AWS::AccountId}}:{path}")


def resource(kind: str, **properties: object) -> Json:
    return {"Type": f"AWS::{kind}", "Properties": properties}

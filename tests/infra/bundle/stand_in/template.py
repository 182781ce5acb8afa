"""Evaluates a CloudFormation template's parameters, conditions and intrinsic functions."""

import copy
import json
import re

from tests.support.iam import ACCOUNT, REGION

PSEUDO_PARAMETERS = {
    "AWS::AccountId": ACCOUNT,
    "AWS::Partition": "aws",
    "AWS::Region": REGION,
    "AWS::URLSuffix": "amazonaws.com",
}


class Template:
    def __init__(self, path, parameters):
        self._document = json.loads(path.read_text())
        declared = self._document["Parameters"]
        assert parameters.keys() <= declared.keys()
        defaults = {name: str(entry["Default"]) for name, entry in declared.items() if "Default" in entry}
        self._values = PSEUDO_PARAMETERS | defaults | parameters

    def with_parameters(self, parameters):
        other = copy.copy(self)
        other._values = self._values | parameters
        return other

    def created(self, logical_id, ref, **attributes):
        """Gives Ref and Fn::GetAtt their answers for one resource."""
        self._values |= {logical_id: ref} | {f"{logical_id}.{name}": value for name, value in attributes.items()}

    def ids_of(self, kind):
        return [name for name, resource in self._document["Resources"].items() if resource["Type"] == f"AWS::{kind}"]

    def properties(self, logical_id):
        return self._resolve(self._document["Resources"][logical_id]["Properties"])

    def output(self, name):
        return self._resolve(self._document["Outputs"][name]["Value"])

    def outputs(self):
        return {name: self.output(name) for name in self._document["Outputs"]}

    def _resolve(self, node):
        match node:
            case {"Ref": name}:
                return self._values[name]
            case {"Fn::GetAtt": path}:
                return self._values[".".join(path)]
            case {"Fn::Sub": text}:
                return re.sub(r"\$\{(.+?)\}", lambda name: self._values[name[1]], text)
            case {"Fn::If": [condition, then, otherwise]}:
                return self._resolve(then if self._resolve(self._document["Conditions"][condition]) else otherwise)
            case {"Fn::Equals": [left, right]}:
                return self._resolve(left) == self._resolve(right)
            case dict():
                assert not any(key.startswith("Fn::") for key in node), f"not implemented: {node}"
                return {key: self._resolve(value) for key, value in node.items()}
            case list():
                return list(map(self._resolve, node))
        return node

"""Defines how each condition operator compares one value of the request with one of the policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from ipaddress import ip_address, ip_network
from operator import eq, ge, gt, le, lt
from typing import Any

from emulator.iam import values
from emulator.iam.patterns import Pattern, as_text, matches, matches_arn


@dataclass(frozen=True, slots=True)
class Operator:
    """How to read the request's (actual) value and the policy's (expected) one, and how to compare them."""

    read_actual: Callable[[str], Any]
    read_expected: Callable[[Pattern], Any]
    compare: Callable[[Any, Any], bool]
    takes_variables: bool = False
    negated: bool = False


def _comparing(read: Callable[[str], Any], compare: Callable[[Any, Any], bool], *, variables: bool = False) -> Operator:
    return Operator(read, lambda pattern: read(as_text(pattern)), compare, variables)


_ORDERS = {"Equals": eq, "LessThan": lt, "LessThanEquals": le, "GreaterThan": gt, "GreaterThanEquals": ge}
_ARN = Operator(str, tuple, matches_arn, takes_variables=True)
_POSITIVE = {
    "StringEquals": _comparing(str, eq, variables=True),
    "StringEqualsIgnoreCase": _comparing(str.lower, eq, variables=True),
    "StringLike": Operator(str, tuple, matches, takes_variables=True),
    **{f"Numeric{name}": _comparing(values.number, order) for name, order in _ORDERS.items()},
    **{f"Date{name}": _comparing(values.epoch_seconds, order) for name, order in _ORDERS.items()},
    "Bool": _comparing(values.boolean, eq, variables=True),
    "BinaryEquals": _comparing(values.binary, eq),
    "IpAddress": Operator(
        ip_address,
        lambda pattern: ip_network(as_text(pattern), strict=False),
        lambda address, network: address in network,
    ),
    "ArnEquals": _ARN,  # documented: it takes wildcards just as ArnLike does
    "ArnLike": _ARN,
    "Null": _comparing(values.boolean, eq),  # its actual value is whether the key is missing
}
_OPPOSITES = {
    "StringNotEquals": "StringEquals",
    "StringNotEqualsIgnoreCase": "StringEqualsIgnoreCase",
    "StringNotLike": "StringLike",
    "NumericNotEquals": "NumericEquals",
    "DateNotEquals": "DateEquals",
    "NotIpAddress": "IpAddress",
    "ArnNotEquals": "ArnEquals",
    "ArnNotLike": "ArnLike",
}
OPERATORS = _POSITIVE | {name: replace(_POSITIVE[opposite], negated=True) for name, opposite in _OPPOSITES.items()}

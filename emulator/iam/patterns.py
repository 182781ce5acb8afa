"""Matches wildcards. A pattern is a sequence of tokens, so that it can hold a literal `*` beside a wild one."""

from enum import Enum

_ARN_FIELDS = 6


class Wildcard(Enum):
    ANY_TEXT = "*"
    ONE_CHARACTER = "?"


Pattern = tuple[str | Wildcard, ...]
_WILDCARDS = {wildcard.value: wildcard for wildcard in Wildcard}


def with_wildcards(text: str) -> Pattern:
    return tuple(_WILDCARDS.get(character, character) for character in text)


def as_text(pattern: Pattern) -> str:
    return "".join(token.value if isinstance(token, Wildcard) else token for token in pattern)


def matches(text: str, pattern: Pattern) -> bool:
    """Returns whether the whole text matches. Only the latest `*` is retried, so the work is at most quadratic."""
    in_text = in_pattern = 0
    retry: tuple[int, int] | None = None
    while in_text < len(text):
        token = pattern[in_pattern] if in_pattern < len(pattern) else None
        if token is Wildcard.ANY_TEXT:
            in_pattern += 1
            retry = in_text, in_pattern
        elif token is Wildcard.ONE_CHARACTER or token == text[in_text]:
            in_text, in_pattern = in_text + 1, in_pattern + 1
        elif retry:
            in_text, in_pattern = retry = retry[0] + 1, retry[1]
        else:
            return False
    return all(token is Wildcard.ANY_TEXT for token in pattern[in_pattern:])


def matches_arn(arn: str, pattern: Pattern) -> bool:
    """Returns whether an ARN matches field by field, so that a `*` for the region cannot swallow the account."""
    field_patterns = _fields(pattern)
    if len(field_patterns) < _ARN_FIELDS:  # such as `*` or `arn:aws:swf:*`, whose wildcard stands for several fields
        return matches(arn, pattern)
    fields = arn.split(":", _ARN_FIELDS - 1)
    return len(fields) == _ARN_FIELDS and all(map(matches, fields, field_patterns))


def _fields(pattern: Pattern) -> list[Pattern]:
    fields: list[Pattern] = []
    while ":" in pattern and len(fields) < _ARN_FIELDS - 1:
        colon = pattern.index(":")
        fields.append(pattern[:colon])
        pattern = pattern[colon + 1 :]
    return [*fields, pattern]

"""Parses policy text that has `${...}` variables in it, and fills them in from a request."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Self

from emulator.iam.errors import PolicyEvaluationError
from emulator.iam.patterns import Pattern, with_wildcards

# A request's values by condition key. The keys are in lower case.
Context = Mapping[str, tuple[str, ...]]

_PLACEHOLDER = re.compile(r"\$\{([^{}]*)\}")
_KEY_AND_DEFAULT = re.compile(r"([^,']+)(?:, *'([^']*)' *)?")
_ESCAPED = ("*", "?", "$")


@dataclass(frozen=True, slots=True)
class Variable:
    key: str
    default: str | None

    def value(self, context: Context) -> str | None:
        values = context.get(self.key, ())
        if len(values) > 1:
            raise PolicyEvaluationError(f"The policy variable ${{{self.key}}} has several values.")
        return values[0] if values else self.default


@dataclass(frozen=True, slots=True)
class Template:
    """A policy's text, split into fixed parts and variables."""

    parts: tuple[Pattern | Variable, ...]

    @classmethod
    def parse(cls, text: str, *, with_variables: bool) -> Self:
        if not with_variables:
            return cls((with_wildcards(text),))
        if "${" in _PLACEHOLDER.sub("_", text):
            raise PolicyEvaluationError(f"A policy variable in {text!r} is not closed.")
        pieces = enumerate(_PLACEHOLDER.split(text))
        return cls(tuple(_placeholder(piece) if index % 2 else with_wildcards(piece) for index, piece in pieces))

    @property
    def is_constant(self) -> bool:
        return not any(isinstance(part, Variable) for part in self.parts)

    def fill(self, context: Context) -> Pattern | None:
        """Returns the text with its variables filled in, or None if one of them has no value."""
        pattern: Pattern = ()
        for part in self.parts:
            tokens = part.value(context) if isinstance(part, Variable) else part
            if tokens is None:
                return None
            # A value's characters stay literal, or a tag of `*` would widen the policy.
            pattern += tuple(tokens)
        return pattern


def fill_all(templates: Iterable[Template], context: Context) -> Iterator[Pattern]:
    """Yields each template filled in. As IAM documents, one with a variable that has no value is left out."""
    return (pattern for template in templates if (pattern := template.fill(context)) is not None)


def _placeholder(content: str) -> Pattern | Variable:
    if content in _ESCAPED:
        return (content,)
    match = _KEY_AND_DEFAULT.fullmatch(content.strip())
    if not match:
        raise PolicyEvaluationError(f"The policy variable ${{{content}}} is malformed.")
    return Variable(match[1].strip().lower(), match[2])

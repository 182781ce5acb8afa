"""How a function's arguments and result travel as text."""

import inspect
from collections.abc import Callable, Hashable
from functools import cached_property
from types import NoneType, SimpleNamespace
from typing import Any, get_type_hints

import msgspec

from swflet.flow.failures import BadPayload
from swflet.flow.payloads.annotations import codec_for
from swflet.flow.payloads.codec import TYPE_TAG, UNSET, Misfit, within
from swflet.flow.payloads.comparison import content_of
from swflet.flow.payloads.values import Text, check_type, decode, encode, meaning


class Parameters:
    """A function's signature. One parameter travels as its own JSON. Several travel as an object, by name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._signature = function, inspect.signature(function)
        self._names = list(self._signature.parameters)
        for parameter in self._signature.parameters.values():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"{function.__name__} must have only named parameters, unlike {parameter}")

    @cached_property
    def _types(self) -> dict[str, Any]:
        """Each parameter's type, and that of "return". It is found late, since it may be defined further down."""
        return dict.fromkeys((*self._names, "return"), Any) | get_type_hints(self._function)

    def check(self) -> None:
        """Raises TypeError if an annotation is unknown, or no value of its type could be sent."""
        function = self._function.__name__
        try:
            for name, declared in self._types.items():
                check_type(declared, f"{function}'s result" if name == "return" else f"{function}'s parameter {name!r}")
        except NameError as error:
            raise TypeError(f"An annotation of {function} cannot be found at run time: {error}") from None

    def encode_input(self, *args: Any, **kwargs: Any) -> str | None:
        """Returns the arguments as text. Raises BadPayload if one would not arrive equal."""
        given = self._signature.bind(*args, **kwargs).arguments
        try:
            if len(self._names) > 1:
                return encode(given, codec=SimpleNamespace(dump=self._dump_arguments))
            return next((encode(value, self._types[name]) for name, value in given.items()), None)
        except BadPayload as error:
            raise BadPayload(f"The input of {self._function.__name__} cannot be sent: {error}") from None

    def _dump_arguments(self, given: dict[str, Any]) -> object:
        return {name: within(name, codec_for(self._types[name]).dump, value) for name, value in given.items()}

    def decode_input(self, text: str | None) -> dict[str, Any]:
        """Returns the keyword arguments in the text. Several may also come as an array."""
        if text is None or not self._names:
            texts = {}
        elif len(self._names) == 1:
            texts = {self._names[0]: text}
        else:
            try:
                given: Any = msgspec.json.decode(text, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
            except (ValueError, RecursionError) as error:
                raise BadPayload(f"{error}, in {text!r:.200}") from None
            if isinstance(given, list):
                given = dict(zip([*self._names, "one too many"], given, strict=False))
            texts = {name: bytes(raw).decode() for name, raw in given.items()}
        if list(texts) != self._names:
            try:
                self._signature.bind(**texts)
            except TypeError as error:
                function = f"{self._function.__name__}{self._signature}"
                raise BadPayload(f"The input does not fit {function}: {error}") from None
        return {name: self._decode_argument(name, raw) for name, raw in texts.items()}

    def _decode_argument(self, name: str, text: str) -> Any:
        declared = self._types[name]
        try:
            return decode(text, str if declared is Text and len(self._names) > 1 else declared)
        except BadPayload as error:
            raise type(error)(f"The argument `{name}` of {self._function.__name__} cannot be read: {error}") from None

    def check_all_is_read(self, text: str | None, arguments: dict[str, Any]) -> None:
        """Raises BadPayload if the text has a field that these arguments, which were read from it, have lost."""
        if not text or "{" not in text or Text in self._types.values():
            return
        try:
            again = self.encode_input(**arguments)
        except BadPayload:
            return
        if again != text and (lost := _lost_member(decode(text), decode(again))):
            raise BadPayload(
                f"The input has the field `{lost:.100}`, which this worker's {self._function.__name__} lacks"
            )

    def input_meaning(self, text: str | None) -> Hashable:
        """Returns a key that is equal for inputs that give the function the same arguments."""
        if not self._names:
            return meaning(text)
        try:
            arguments = self._signature.bind(**self.decode_input(text))
            arguments.apply_defaults()
            return content_of(arguments.arguments)
        except (BadPayload, Misfit, RecursionError):
            return meaning(text)

    def encode_result(self, value: object) -> str | None:
        """Returns the result as text. Raises BadPayload if it would not arrive equal."""
        declared = self._types["return"]
        if declared is NoneType:  # the caller asked for nothing, and gets None
            return None
        try:
            text = encode(value, declared)
        except BadPayload as error:
            raise BadPayload(f"The result of {self._function.__name__} cannot be sent: {error}") from None
        return None if value is None else text

    def decode_result(self, text: str | None) -> Any:
        """Returns the result in the text, or raises BadPayload."""
        try:
            return decode(text, self._types["return"])
        except BadPayload as error:
            raise type(error)(f"The result of {self._function.__name__} cannot be read: {error}") from None


def _lost_member(sent: Any, kept: Any) -> str | None:
    """Returns the name of a member that is in the first JSON value and not in the second, at any depth."""
    pairs: Any = ()
    if isinstance(sent, dict) and isinstance(kept, dict):
        if lost := sent.keys() - kept.keys() - {TYPE_TAG, UNSET}:
            return str(min(lost))
        pairs = ((part, kept.get(name)) for name, part in sent.items())
    elif isinstance(sent, list) and isinstance(kept, list):
        pairs = zip(sent, kept, strict=False)
    return next(filter(None, (_lost_member(*pair) for pair in pairs)), None)

"""Writes SWF's events, statuses and replies as Python types, from botocore's model. Run it with `make shapes`.

The service's bundle does not hold the `swflet` package, so each side gets a file with the shapes that it uses.
"""

import subprocess
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

import botocore.session
from botocore.model import Shape

ROOT = Path(__file__).resolve().parents[1]
MODEL = botocore.session.Session().get_service_model("swf")
EVENT = MODEL.shape_for("HistoryEvent")

_HEADER = '"""{purpose}\n\nGenerated from botocore\'s model by scripts/generate_shapes.py. Do not edit.\n"""\n\n'
_SCALARS = {"string": "str", "integer": "int", "long": "int", "boolean": "bool", "timestamp": "float"}
_EVENT_RECORD = '''
Kind = TypeVar("Kind", covariant=True)
Attributes = TypeVar("Attributes", covariant=True)

class EventOf(NamedTuple, Generic[Kind, Attributes]):
    """One event of a history. `time` is in epoch seconds."""

    id: int
    type: Kind
    time: float
    attributes: Attributes

# Testing an event's `type` tells a type checker which attributes it has.
'''


class Definitions:
    """Collects the source of each named type, after those that it refers to."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.sources: dict[str, str] = {}
        for name in names:
            self.annotation(MODEL.shape_for(name))

    def annotation(self, shape: Shape) -> str:
        """Returns how to write the shape's type, and defines it if it has a name."""
        if shape.type_name == "list":
            return f"list[{self.annotation(shape.member)}]"
        if shape.type_name == "structure":
            self.sources.setdefault(shape.name, self._typed_dict(shape))
        elif getattr(shape, "enum", None):
            self.sources.setdefault(shape.name, f"{shape.name} = Literal{list(shape.enum)}")
        else:
            return _SCALARS[shape.type_name]
        return str(shape.name)

    def event_attributes(self) -> dict[str, str]:
        """Defines every event's attributes, and returns their type's name by event type."""
        return {
            kind: self.annotation(EVENT.members[f"{kind[0].lower()}{kind[1:]}EventAttributes"])
            for kind in EVENT.members["eventType"].enum
        }

    def _typed_dict(self, shape: Shape) -> str:
        # Being final lets `"cause" in attributes` narrow a union.
        lines = ["@final", f"class {shape.name}(TypedDict):"]
        for name, member in shape.members.items():
            annotation = self.annotation(member)
            lines.append(
                f"    {name}: {annotation if name in shape.required_members else f'NotRequired[{annotation}]'}"
            )
        return "\n".join(lines)


def client_shapes() -> str:
    """Returns the source of the types that the framework, the command line and the console read."""
    definitions = Definitions(["EventType", "DecisionType", "ActivityTask", "WorkflowExecutionDetail"])
    events = [f"EventOf[Literal[{kind!r}], {name}]" for kind, name in definitions.event_attributes().items()]
    return "\n".join(
        [
            _HEADER.format(purpose="SWF's events, statuses and replies, as a client reads them."),
            "from typing import Any, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar, final",
            "\nJson = dict[str, Any]  # a request or a reply, or a part of one, as it is on the wire",
            *definitions.sources.values(),
            _EVENT_RECORD + f"Event = ({' | '.join(events)})",
        ]
    )


def service_shapes() -> str:
    """Returns the source of the types that the engine reads and writes."""
    enums = Definitions(["EventType", "DecisionType", "CloseStatus", "ExecutionStatus", "RegistrationStatus"])
    definitions = Definitions()
    events = definitions.event_attributes()
    decisions = MODEL.shape_for("DecisionType").enum
    for decision in decisions:
        name = definitions.annotation(MODEL.shape_for(f"{decision}DecisionAttributes"))
        definitions.sources[name] += "\n    decisionTaskCompletedEventId: int  # added by the engine"
    members = sorted({member for name in events.values() for member in MODEL.shape_for(name).members})
    checked = [
        *definitions.sources.values(),
        f"AttributeName = Literal{members}",
        f"DecisionFailedCause = ({' | '.join(f'{decision}FailedCause' for decision in decisions)})",
        f"Event = ({' | '.join(f'tuple[Literal[{kind!r}], {name}]' for kind, name in events.items())})",
        "class RecordEvent(Protocol):",
        '    """A function that takes an event type with the attributes of that type, and returns an event id."""',
        *(
            f"    @overload\n"
            f"    def __call__(self, event_type: Literal[{kind!r}], /, **attributes: Unpack[{name}]) -> int: ..."
            for kind, name in events.items()
        ),
        'State = TypeVar("State")',
        "class EventHandlers(TypedDict, Generic[State], total=False):",
        '    """A table of functions by event type. Each takes some state and the attributes of its type."""',
        *(f"    {kind}: Callable[[State, {name}], None]" for kind, name in events.items()),
    ]
    plain = [
        *(
            f"{name} = {'str' if '= Literal' in text else 'dict[str, Any]'}"
            for name, text in definitions.sources.items()
        ),
        "AttributeName = DecisionFailedCause = str",
        "Event = tuple[str, dict[str, Any]]",
        "RecordEvent = Callable",
        "EventHandlers = dict",
    ]
    return "\n".join(
        [
            _HEADER.format(purpose="SWF's events, decisions and statuses, as the service writes them."),
            "# The overloads differ in their first argument, so mypy need not check them all for overlap.",
            '# mypy: disable-error-code="performance-limit"\n',
            "from collections.abc import Callable",
            "from typing import TYPE_CHECKING, Any, Generic, Literal, NotRequired, Protocol, TypedDict, TypeVar, "
            "Unpack, final, overload\n",
            *enums.sources.values(),
            f"FAILURE_EVENTS: dict[DecisionType, EventType] = { ({name: f'{name}Failed' for name in decisions}) }",
            "if TYPE_CHECKING:",
            textwrap.indent("\n".join(checked), "    "),
            "else:",
            "    # Plain types at run time: they cost nothing to import, and msgspec decodes stored events unchanged.",
            textwrap.indent("\n".join(plain), "    "),
        ]
    )


def generated_files() -> dict[Path, str]:
    """Returns each generated file's formatted source."""
    sources = {ROOT / "swflet/swf/shapes.py": client_shapes(), ROOT / "chalicelib/protocol/shapes.py": service_shapes()}
    formatter = [sys.executable, "-m", "ruff", "format", "--stdin-filename"]
    return {path: subprocess.check_output([*formatter, path], input=text, text=True) for path, text in sources.items()}


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)

"""Writes SWF's events, statuses and replies as Python types, from botocore's model. Run it with `make shapes`.

The service's bundle does not hold the `swflet` package, so each side gets a file with the shapes that it uses.
"""

import subprocess
import sys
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
    definitions = Definitions(["EventType", "DecisionType", "CloseStatus", "ExecutionStatus", "RegistrationStatus"])
    definitions.event_attributes()
    return "\n".join(
        [
            _HEADER.format(purpose="SWF's events and statuses, as the service writes them."),
            "from typing import Literal, NotRequired, TypedDict, final",
            *definitions.sources.values(),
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

"""Pairs the commands that the code asks for in one decision with the events that the history has for it.

They are paired by name and by input, task list, chosen id, signal target and timer length, so that another order of the
same calls is harmless and no call gets another's result.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from swflet.flow.failures import WorkflowBug
from swflet.flow.payloads.packing import Payloads
from swflet.flow.runtime.commands import (
    ACCEPTED,
    CHILD,
    ID_MEMBERS,
    LAMBDA,
    SIGNAL,
    TAG_LENGTH,
    Command,
    Commands,
    Meaning,
)
from swflet.swf.events import callee_name, members_of
from swflet.swf.shapes import Event, Json

Pairs = list[tuple[Command, Event]]

ADVICE = (
    "If the code was changed on purpose, use swflet.patched() or the option compare_input=False. If it was not, "
    "it depends on something that varies, such as the order of a set"
)
_SHOWN_CHARACTERS = 150


def _summary(decision_type: str, members: Json) -> str:
    return f"{decision_type} {callee_name(members)}".rstrip()


def name_of(command: Command) -> str:
    """Returns the command's type, and the name of what it calls."""
    return _summary(command.decision_type, command.attributes)


def _recorded(event: Event) -> str:
    return _summary(ACCEPTED.get(event.type) or event.type.removesuffix("Failed"), members_of(event))


def _particulars(command: Command, members: Json) -> tuple[tuple[str, object], ...]:
    """Returns what must be the same in the command and its event, besides the name and the input."""
    names = ["taskList", "startToFireTimeout", "signalName"]
    if command.target:
        names.append(ID_MEMBERS[command.target.decision_type])
    elif command.decision_type in (CHILD, SIGNAL) and "workflowId" in command.attributes:
        names.append("workflowId")
    return tuple(
        (name, members[name]["name"] if name == "taskList" else members[name]) for name in names if name in members
    )


def pair_in_order(commands: list[Command], events: list[Event], waiting_at: Callable[[], str]) -> Pairs:
    """Pairs them by order and name alone. That is format 1's rule, and enough for decisions that this process sent."""
    for command, event in zip([*commands, None], events, strict=False):
        if command is None or name_of(command) != _recorded(event):
            raise _unmatched(event, command, waiting_at)
    return list(zip(commands, events, strict=False))


@dataclass
class _Namesakes:
    """The commands of one type and name."""

    all: deque[Command] = field(default_factory=deque)
    lenient: deque[Command] = field(default_factory=deque)
    exact: dict[Hashable, deque[Command]] = field(default_factory=lambda: defaultdict(deque))
    marked: dict[str, deque[Command]] = field(default_factory=lambda: defaultdict(deque))  # by id or tag
    examples: dict[Hashable, Command] = field(default_factory=dict)  # one for each way of comparing


class Matcher:
    """Pairs one decision's commands and events by their content."""

    def __init__(self, commands: Commands, now: float, payloads: Payloads, waiting_at: Callable[[], str]) -> None:
        self._commands, self._now, self._payloads, self._waiting_at = commands, now, payloads, waiting_at
        self._taken: set[Command] = set()
        self._index: dict[str, _Namesakes] = defaultdict(_Namesakes)

    async def pair(self, asked: list[Command], events: list[Event]) -> Pairs:
        """Returns each event with its command, or raises WorkflowBug if one has none."""
        found: dict[int, Command | None] = {}
        for command, event in zip(asked, events, strict=False):  # as a rule the order is the same
            if not (event.type in ACCEPTED and await self._fits(command, event)):
                break
            self._taken.add(command)
            found[event.id] = command
        if rest := events[len(found) :]:
            for command in (*asked[len(found) :], *self._commands.held()):
                self._add_to_index(command)
            for event in rest:
                found[event.id] = await self._take_exact(event) if event.type in ACCEPTED else self._take_refused(event)
            for event in rest:
                namesakes = self._index[_recorded(event)]
                found[event.id] = found[event.id] or self._take(
                    namesakes.lenient if event.type in ACCEPTED else namesakes.all
                )
        pairs = []
        for event in events:
            if not (match := found[event.id]):
                raise await self._explain(event, asked)
            pairs.append((match, event))
        return pairs

    async def _input(self, command: Command, event: Event) -> str | None:
        text: str | None = members_of(event).get("input")
        return await self._payloads.unpack(text) if text and command.decision_type != LAMBDA else text

    async def _fits(self, command: Command, event: Event) -> bool:
        if name_of(command) != _recorded(event):
            return False
        if _particulars(command, command.members(self._now)) != _particulars(command, members_of(event)):
            return False
        return is_same_input(command.meaning, command.attributes.get("input"), await self._input(command, event))

    def _add_to_index(self, command: Command) -> None:
        namesakes, particulars = self._index[name_of(command)], _particulars(command, command.members(self._now))
        namesakes.all.append(command)
        if command.may_differ:
            namesakes.lenient.append(command)
        namesakes.exact[particulars, command.meaning(command.attributes.get("input"))].append(command)
        namesakes.examples.setdefault((command.meaning, *dict(particulars)), command)

    async def _take_exact(self, event: Event) -> Command | None:
        namesakes = self._index[_recorded(event)]
        for _, example in sorted(namesakes.examples.items(), key=lambda item: -len(item[0])):  # type: ignore[arg-type]
            key = _particulars(example, members_of(event)), example.meaning(await self._input(example, event))
            if command := self._take(namesakes.exact[key]):
                return command
        return None

    def _take_refused(self, event: Event) -> Command | None:
        """Finds a refusal's command by its id or its tag, since the event has no input."""
        namesakes, members = self._index[_recorded(event)], members_of(event)
        if not namesakes.marked:
            for command in namesakes.all:
                own_id = command.attributes.get("activityId")  # from an earlier attempt
                namesakes.marked[own_id + command.id_suffix if own_id else command.tag].append(command)
        id = members.get("activityId") or members.get("id", "")
        tag = members.get("control") or id.partition("-")[2][:TAG_LENGTH]
        return self._take(namesakes.marked[id]) or self._take(namesakes.marked[tag])

    def _take(self, candidates: deque[Command]) -> Command | None:
        while candidates:
            if (command := candidates.popleft()) not in self._taken:
                self._taken.add(command)
                return command
        return None

    async def _explain(self, event: Event, asked: list[Command]) -> WorkflowBug:
        left = [command for command in asked if command not in self._taken]
        command = next((command for command in left if name_of(command) == _recorded(event)), None)
        if command is None:
            return _unmatched(event, left[0] if left else None, self._waiting_at)
        then, now = (
            dict(_particulars(command, members)) for members in (members_of(event), command.members(self._now))
        )
        if member := next((name for name in now if then.get(name) != now[name]), None):
            message = difference(_recorded(event), member, str(then.get(member)), str(now[member]))
        else:
            texts = await self._input(command, event), command.attributes.get("input")
            message = difference(_recorded(event), "input", *texts)
        return WorkflowBug(message, event.id, command.line)


def is_same_input(meaning: Meaning, first: str | None, second: str | None) -> bool:
    """Returns whether two inputs are the same value."""
    return first == second or meaning(first) == meaning(second)


def difference(call: str, member: str, then: str | None, now: str | None) -> str:
    """Returns the message about a call that differs from the recorded one. It shows both, from where they part."""
    then, now = then or "none", now or "none"
    same = next(
        (index for index, pair in enumerate(zip(then, now, strict=False)) if pair[0] != pair[1]),
        min(len(then), len(now)),
    )
    start = max(same - _SHOWN_CHARACTERS // 2, 0)
    then, now = ("…" * bool(start) + text[start : start + _SHOWN_CHARACTERS] for text in (then, now))
    return f"The history has {call} with the {member} {then}, where the code now has {now}. {ADVICE}"


def _unmatched(event: Event, instead: Command | None, waiting_at: Callable[[], str]) -> WorkflowBug:
    if instead is None:
        return WorkflowBug(
            f"The history has {_recorded(event)}, which the code no longer asks for", event.id, waiting_at()
        )
    message = f"The history has {_recorded(event)}, where the code now asks for {name_of(instead)}"
    return WorkflowBug(message, event.id, instead.line)

"""What a rewound run knows of the run before it: the records in its history, and the calls that they tell of.

A rewind drops the events after its cut. The client that plans one lists the calls among them in the record's note. When
the workflow makes such a call again, it gets its old result or runs under its old idempotency key.
"""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field

import msgspec

from swflet.flow.runtime.commands import Meaning

PAST_CALL_NOTE = "past:"  # then the id of a past call that is made again, "@", and how many namesakes began before it


class Rewind(msgspec.Struct, rename="camel"):
    """The record of one rewind. `run_id` is the run that wrote the events before it."""

    run_id: str
    timestamp: float = 0
    redone: list[int] = []
    note: str | None = None


class PastCall(msgspec.Struct, omit_defaults=True):
    """A call from after the cut.

    Attributes:
        id: Stays the same when a later rewind takes the call over.
        name: What it calls.
        place: Its kind, and its task list, chosen id or target.
        input: Its input, unless that is long and there is a `digest` in its place.
        continues: The id of a call that began before the cut, if this is a later attempt of that one.
        has_result: Whether it succeeded and must not run again. For a child, `child_id` is then its workflow id.
        key: Its idempotency key, or the text that gives it. Without one it is a new call.
        is_owed: Whether it may have had an effect, so that it must not be made again without being recognised.
        fits_any_input: Whether it is the only call of its name, and is taken to be the next whatever that one's input.
        is_stale: Whether it was forgotten by an earlier rewind. It then shows nothing about a call that is owed.
    """

    id: str
    name: str
    place: str
    input: str | None = None
    digest: str = ""
    continues: str = ""
    has_result: bool = False
    result: str | None = None
    child_id: str = ""
    key: str = ""
    is_owed: bool = False
    fits_any_input: bool = False
    is_stale: bool = False


class Note(msgspec.Struct):
    """The note that the framework leaves with a rewind."""

    calls: list[PastCall] = msgspec.field(name="swflet.calls")
    allow_new: list[str] = []  # a call of one of these with an unknown input is a new call


def read_note(text: str | None) -> Note | None:
    """Returns the framework's note in this unpacked text, or None if another program wrote it."""
    try:
        return msgspec.json.decode(text or "", type=Note)
    except (ValueError, RecursionError):
        return None


@dataclass
class PastCalls:
    """The past calls that the workflow has not made again yet."""

    _unindexed: dict[tuple[str, str], list[PastCall]] = field(default_factory=lambda: defaultdict(list))
    _by_content: dict[tuple[str, str, Hashable], deque[PastCall]] = field(default_factory=lambda: defaultdict(deque))
    _retries: dict[str, PastCall] = field(default_factory=dict)
    _owed: Counter[tuple[str, str]] = field(default_factory=Counter)
    _unique: set[tuple[str, str]] = field(default_factory=set)
    count: int = 0
    allow_new: Collection[str] = ()
    begun: Counter[tuple[str, str]] = field(default_factory=Counter)  # the calls that really run, in this decision
    waiting: dict[asyncio.Future[None], tuple[str, str]] = field(default_factory=dict)  # a message and a line for each

    def replace(self, note: Note) -> None:
        """Forgets the calls of earlier notes, and takes this one's."""
        for table in (self._unindexed, self._by_content, self._retries, self._owed, self._unique):
            table.clear()
        self.count, self.allow_new = 0, note.allow_new
        for call in note.calls:
            self.count += 1
            if call.continues:
                self._retries[call.continues] = call
            else:
                self._unindexed[call.name, call.place].append(call)
                self._owed[call.name, call.place] += call.is_owed
        self._unique |= {name for name, calls in self._unindexed.items() if len(calls) == 1 and calls[0].fits_any_input}
        self._wake()

    def take(
        self,
        name: str,
        place: str,
        text: str | None,
        meaning: Meaning,
        digests: Callable[[], Iterable[str]],
        may_differ: bool,
    ) -> PastCall | None:
        """Returns the first past call of this name and place with the same input, or with any that `may_differ`."""
        for call in self._unindexed.pop((name, place), ()):  # only the workflow's code can say what an input means
            self._by_content[name, place, call.digest or (meaning(call.input),)].append(call)
        contents: list[tuple[str, str, Hashable]] = [
            (name, place, content) for content in ((meaning(text),), *digests())
        ]
        if may_differ or (name, place) in self._unique:
            contents += [content for content in self._by_content if content[:2] == (name, place)]
        for same in filter(None, map(self._by_content.get, contents)):
            if same[0].is_stale and self.owes(name, place):
                continue
            self._owed[name, place] -= same[0].is_owed
            if not self._owed[name, place]:
                self._wake()
            return same.popleft()
        return None

    def take_retry(self, call_id: str) -> PastCall | None:
        """Returns what became of this call's attempts after the cut, and forgets it."""
        return self._retries.pop(call_id, None)

    def owes(self, name: str, place: str) -> bool:
        """Returns whether a call of this name and place is owed, and has not been made again."""
        return self._owed[name, place] > 0

    def _wake(self) -> None:
        for waiter in self.waiting:
            if not waiter.done():
                waiter.set_result(None)

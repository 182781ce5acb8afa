"""The signals that a run has received, until its code reads them."""

from bisect import insort
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter


@dataclass(slots=True)
class Message:
    """One signal. It stays packed until it is read, so that unread ones take little memory."""

    name: str
    text: str | None  # as the history has it
    number: int  # its event's id. Those carried over from the run before count up to 0
    unpack: Callable[[], str] | None = None
    sender: str = ""  # the workflow id, if a workflow sent it
    time: float = 0

    @property
    def key(self) -> str:
        """Identifies it within its run."""
        return str(self.number)


class Mail:
    """One queue of unread signals for each name."""

    def __init__(self) -> None:
        self.boxes: dict[str, deque[Message]] = defaultdict(deque)
        self.handlers: dict[str, Callable[[Message], None]] = {}
        self.too_late: Counter[str] = Counter()  # those that a sync handler got after the workflow had returned
        self.unread_characters = 0  # with those of this decision task that are still to be delivered

    def expect(self, message: Message) -> None:
        """Counts a signal as unread."""
        self.unread_characters += len(message.name) + len(message.text or "")

    def mark_read(self, message: Message) -> None:
        """Stops counting a signal as unread."""
        self.unread_characters -= len(message.name) + len(message.text or "")

    def put_back(self, message: Message) -> None:
        """Returns a signal to its place in its queue."""
        insort(self.boxes[message.name], message, key=attrgetter("number"))

    def unread(self) -> list[Message]:
        """Returns the signals in all the queues, in the order in which they came."""
        return sorted((message for box in self.boxes.values() for message in box), key=attrgetter("number"))

    def take_handled(self) -> list[Message]:
        """Takes the queued signals that have a handler, in the order in which they came."""
        taken = [message for name in self.handlers for message in self.boxes[name]]
        for name in self.handlers:
            self.boxes[name].clear()
        return sorted(taken, key=attrgetter("number"))

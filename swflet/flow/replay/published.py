"""What a decision publishes in SWF's execution context: its format, the queries' answers, and why the run is stuck."""

from contextlib import suppress

import msgspec

from swflet.flow.failures import BadPayload
from swflet.flow.payloads.packing import MAX_CHARACTERS, Payloads
from swflet.swf.shapes import Json

_ROOM_FOR_FORMAT = 20


class Published(msgspec.Struct, omit_defaults=True):
    """An execution context. A decider that knows no formats replaces it, so each decision's format is its own."""

    format: int = 1
    queries: dict[str, str] = {}  # the answers, by name
    errors: dict[str, str] = {}  # of the queries that have none
    later: list[str] = []  # queries that the workflow's function names, and does not answer yet
    stuck: Json | None = None


class _Format(msgspec.Struct):
    format: int = 1


_read_format = msgspec.json.Decoder(_Format).decode


def format_of(context: str) -> int:
    """Returns the format that a context names, without unpacking it."""
    try:
        return _read_format(context).format
    except (ValueError, RecursionError):
        return 1


async def read_published(context: str | None, payloads: Payloads) -> Published:
    """Returns what a context holds. One that another language's decider wrote holds nothing."""
    text = await payloads.unpack(context or "{}")
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text, type=Published)
    return Published()


async def write_published(published: Published, payloads: Payloads) -> str:
    """Returns the context. If it is too large, the longest answers give way to errors."""
    while True:
        text = msgspec.json.encode(published).decode()
        try:
            packed = await payloads.pack(text, MAX_CHARACTERS - _ROOM_FOR_FORMAT)
        except BadPayload as error:
            if not published.queries:
                raise
            name = max(published.queries, key=lambda name: len(published.queries[name]))
            del published.queries[name]
            published.errors = published.errors | {name: str(error)}
        else:
            return text if packed is text else f'{packed[:-1]},"format":{published.format}}}'

"""Tables and JSON. Every text passes through `printable`, since names and payloads are other people's."""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

import click

_COLOURS = {"OPEN": "cyan", "COMPLETED": "green", "FAILED": "red", "TIMED_OUT": "red", "TERMINATED": "yellow"}


def printable(text: str) -> str:
    """Returns the text with its control codes, line breaks and direction marks spelled out."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def clock_time(timestamp: float | None) -> str:
    """Returns a timestamp in local time, or "" for None."""
    return "" if timestamp is None else f"{datetime.fromtimestamp(timestamp, UTC).astimezone():%Y-%m-%d %H:%M:%S}"


def note(text: str) -> None:
    """Prints a remark to standard error, where it stays out of piped output."""
    click.echo(printable(text), err=True)


def print_json(value: object) -> None:
    import msgspec

    # The first escapes all but ASCII, and the second indents many times faster than it would.
    click.echo(msgspec.json.format(json.dumps(value)))


def print_outcome(as_json: bool, value: object, sentence: str) -> None:
    """Prints the value with --json, and otherwise the sentence."""
    if as_json:
        print_json(value)
    else:
        click.echo(printable(sentence))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    """Prints rows in aligned columns. Nothing is cut or wrapped, so that an id can be copied."""
    from wcwidth import wcswidth

    cells = [list(headings), *([printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(wcswidth, column)) for column in zip(*cells, strict=True)]

    def padded(heading: str, cell: str, width: int) -> str:
        colour = _COLOURS.get(cell) if heading == "STATUS" else None
        return (click.style(cell, fg=colour) if colour else cell) + " " * (width - wcswidth(cell))

    first, *rest = ("  ".join(map(padded, headings, row, widths)).rstrip() for row in cells)
    click.echo("\n".join([click.style(first, bold=True), *rest]), err=err)


def print_fields(fields: Mapping[str, object]) -> None:
    """Prints the fields that are not empty. Further lines of a value are indented, so that none passes for a field."""
    shown = {name: str(value) for name, value in fields.items() if value not in (None, "")}
    width = max(map(len, shown)) + 2
    for name, value in shown.items():
        lines = ("\n" + " " * width).join(map(printable, value.rstrip("\n").split("\n")))
        click.echo(click.style(name.ljust(width), bold=True) + lines)

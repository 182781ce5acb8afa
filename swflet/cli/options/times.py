"""Moments and durations, as people type them."""

import re
import time
from datetime import UTC, date, datetime, time as time_of_day, timedelta

import click

_SPELLINGS = {
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3_600: "h hr hrs hour hours",
    86_400: "d day days",
    604_800: "w week weeks",
}
_UNITS = {name: seconds for seconds, names in _SPELLINGS.items() for name in names.split()}
_PART = re.compile(r"(\d{1,9}(?:\.\d+)?) *([a-z]+) *")
_DAYS_BACK = {"today": 0, "yesterday": 1}


def parse_duration(text: str) -> float:
    """Returns the seconds in a text such as "1h30m"."""
    parts = _PART.findall(words := text.strip().lower())
    may_be_months = re.search(r"\d *M\b", text)
    if not parts or may_be_months or _PART.sub("", words) or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{text!r} is not a duration. Write it like 90s, 15m, 1h30m or 7d.")
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def parse_moment(text: str, now: float, *, end_of_day: bool = False) -> float:
    """Returns a date, a time or an age such as "2h" as epoch seconds. A time without an offset is local."""
    word = text.strip().lower()
    if word == "now":
        return now
    if re.fullmatch(r"\d{10}(\.\d+)?", word):  # as --json prints them
        return float(word)
    if word in _DAYS_BACK:
        word = str(datetime.fromtimestamp(now, UTC).astimezone().date() - timedelta(_DAYS_BACK[word]))
    for read in (
        lambda: now - parse_duration(text.strip().removesuffix("ago")),
        lambda: datetime.combine(date.fromisoformat(word), time_of_day.max if end_of_day else time_of_day.min),
        lambda: datetime.fromisoformat(word.upper()),
    ):
        try:
            moment = read()
            return max(moment.timestamp() if isinstance(moment, datetime) else moment, 0)
        except (ValueError, OverflowError):
            continue
    raise ValueError(f"{text!r} is not a time. Write it like 2h, yesterday, 2027-01-02 or '2027-01-02 15:04'.")


def duration(text: str | float) -> float:
    """Reads a duration, as a click type. A bare number is seconds, as in SWF."""
    try:
        return parse_duration(f"{text}s" if str(text).isdecimal() else str(text))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def moment(_: click.Context, option: click.Parameter, text: str | None) -> float | None:
    """Reads a time, as a click callback. `--until` a day takes in that day."""
    try:
        return None if text is None else parse_moment(text, time.time(), end_of_day=option.name == "until")
    except ValueError as error:
        raise click.BadParameter(str(error)) from None

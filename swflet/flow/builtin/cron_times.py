"""When a cron expression fires. Answers are in UTC, where no hour is missing or comes twice."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo


def first_after(cron: str, timezone: str, moment: datetime) -> datetime:
    """Returns the first firing after the moment. Raises ValueError for a bad expression or zone."""
    # In an hour that comes twice, cronsim may begin with a time in its first round.
    for time in _times(cron, timezone, moment, reverse=False):
        if time > moment:
            return time
    raise ValueError(f"The cron expression {cron!r} never fires.")


def last_by(cron: str, timezone: str, moment: datetime) -> datetime | None:
    """Returns the last firing up to and including the moment, if there is one."""
    times = _times(cron, timezone, moment + timedelta(seconds=1), reverse=True)
    return next((time for time in times if time <= moment), None)


def _times(cron: str, timezone: str, start: datetime, *, reverse: bool) -> Iterator[datetime]:
    from cronsim import CronSim, CronSimError  # every worker imports this module, and few have a schedule

    try:
        zone = UTC if timezone == "UTC" else ZoneInfo(timezone)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"Unknown time zone {timezone!r}. Give an IANA name such as 'Europe/Paris'. "
            "A system without the zone database needs `pip install tzdata`."
        ) from None
    try:
        return (time.astimezone(UTC) for time in CronSim(cron, start.astimezone(zone), reverse=reverse))
    except CronSimError as error:
        raise ValueError(
            f"{cron!r} is no cron expression: {error}. The fields are: minute, hour, day of month, month, day of week."
        ) from None

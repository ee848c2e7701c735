"""Time zones. The core takes the time on the wall, so that 9:00 is morning anywhere."""

import datetime
import functools
import os
import re
import zoneinfo

import numpy as np
from numpy.typing import NDArray

DAY = 86_400
FIXED = re.compile(r"([+-])(\d\d):?(\d\d)")
NAMES_OF_UTC = ("Etc/UTC", "utc", "Z", "+00:00", "-00:00")

# What datetime can hold, less a margin.
FIRST_SECOND, LAST_SECOND = -62_135_000_000, 253_402_000_000


def name_of(zone: datetime.tzinfo | str | None) -> str | None:
    """A name such as "Europe/Paris", "UTC" or "+01:00". None if the zone does not tell its own."""
    if zone is None or isinstance(zone, str):
        name = (zone or "").rpartition("zoneinfo/")[2]
        return "UTC" if name in NAMES_OF_UTC else name or None
    for attribute in ("key", "zone", "_filename"):  # of zoneinfo, pytz and dateutil
        if isinstance(found := getattr(zone, attribute, None), str):
            own = name_of(os.path.realpath(found) if os.path.isabs(found) else found)
            return None if own and os.path.isabs(own) else own  # a copy of a zone's file
    if (offset := zone.utcoffset(None)) is None:
        return None
    hours, minutes = divmod(abs(round(offset.total_seconds() / 60)), 60)
    return name_of(f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}")


def is_only_offset(name: str | None) -> bool:
    return bool(name and FIXED.fullmatch(name))


@functools.cache
def named(name: str) -> datetime.tzinfo:
    if name == "UTC":
        return datetime.timezone.utc
    if parts := FIXED.fullmatch(name):
        size = datetime.timedelta(hours=int(parts[2]), minutes=int(parts[3]))
        return datetime.timezone(-size if parts[1] == "-" else size)
    try:
        return zoneinfo.ZoneInfo(name)
    except zoneinfo.ZoneInfoNotFoundError:
        raise ValueError(f"The time zone {name!r} is unknown here: pip install tzdata") from None


def offsets_at(instants: NDArray[np.float64], name: str) -> NDArray[np.float64]:
    """How far the zone's clocks are ahead of UTC, in seconds, at each of those since 1970.

    It asks about each day's ends, and about single instants only on a day when the clocks change.
    """
    zone = named(name)

    def ask(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        times = (datetime.datetime.fromtimestamp(second, zone) for second in seconds.tolist())
        return np.array(
            [(time.utcoffset() or datetime.timedelta()).total_seconds() for time in times]
        )

    seconds = np.floor(np.clip(np.nan_to_num(instants), FIRST_SECOND, LAST_SECOND))
    days, day_of = np.unique(seconds // DAY * DAY, return_inverse=True)
    at_start = ask(days)
    offsets, unsure = at_start[day_of], (at_start != ask(days + DAY))[day_of]
    offsets[unsure] = ask(seconds[unsure])
    return offsets

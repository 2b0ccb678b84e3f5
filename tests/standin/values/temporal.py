"""Dates and times, as counts of 100 ns since 0001-01-01, or for `time` since midnight.

A datetime is held as the count nearest to its 1/300 s, which is what it converts to.
"""

import datetime
import re

from standin.errors import SqlError, unsupported

SECOND = 10**7
MINUTE = 60 * SECOND
DAY = 1440 * MINUTE


class Zoned(int):
    """A datetimeoffset: it counts, and so compares, in UTC. The offset is in minutes."""

    def __new__(cls, utc, offset):
        self = super().__new__(cls, utc)
        self.offset = offset
        return self


def day(year, month, number):
    return (datetime.date(year, month, number).toordinal() - 1) * DAY


YEAR_1900 = day(1900, 1, 1)
END = day(9999, 12, 31) + DAY
RANGES = {"datetime": (day(1753, 1, 1), END), "smalldatetime": (YEAR_1900, day(2079, 6, 7))}


def date_of(ticks):
    return datetime.date.fromordinal(ticks // DAY + 1)


def from_python(moment):
    seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
    return (moment.toordinal() - 1) * DAY + seconds * SECOND + moment.microsecond * 10


def local(ticks):
    return ticks + getattr(ticks, "offset", 0) * MINUTE


def to_300ths(ticks):
    return (ticks * 3 + 50_000) // 100_000


def from_300ths(count):
    return (count * 100_000 + 1) // 3


def rounded(ticks, step):
    return (ticks + step // 2) // step * step


def fit(ticks, type, offset=0):
    """A local time as a value of the type."""
    if type.name == "date":
        ticks -= ticks % DAY
    elif type.name == "datetime":
        ticks = from_300ths(to_300ths(ticks))
    elif type.name == "smalldatetime":
        ticks = rounded(from_300ths(to_300ths(ticks)), MINUTE)
    else:
        step = 10 ** (7 - type.scale)
        end = END
        if type.name == "time":
            ticks, end = ticks % DAY, DAY
        ticks = min(rounded(ticks, step), end - step) if ticks < end else ticks
    first, end = RANGES.get(type.name, (0, END))
    if not (first <= ticks < end and first <= ticks - offset * MINUTE < end):
        raise SqlError(242, f"The conversion to {type.name} resulted in an out-of-range value.")
    return Zoned(ticks - offset * MINUTE, offset) if type.name == "datetimeoffset" else ticks


LITERAL = re.compile(
    r"(?:(?P<year>\d{4})(?P<dash>[-/]?)(?P<month>\d\d)(?P=dash)(?P<day>\d\d))?"
    r"(?:(?P<t>T| +|^)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,9}))?)?)?"
    r" ?(?P<zone>Z|[-+]\d\d:\d\d)?"
)


def parse_offset(text):
    return int(text[0] + "1") * (int(text[1:3]) * 60 + int(text[4:]))


def parse(text, type, day_first=False):
    """With day_first, as under a British login, the old types read 2024-05-01 as 5 January."""
    failed = SqlError(
        241, "Conversion failed when converting date and/or time from character string."
    )
    parts = LITERAL.fullmatch(text.strip(" "))
    if not parts:
        raise failed
    old = type.name in RANGES
    fraction, zone = parts["fraction"] or "", parts["zone"] or "Z"
    hour, minute, second = (int(parts[name] or 0) for name in ("hour", "minute", "second"))
    if old and (len(fraction) > 3 or zone != "Z") or (parts["t"] == "T" and not parts["second"]):
        raise failed
    if hour > 23 or minute > 59 or second > 59:
        raise failed
    month, number = int(parts["month"] or 1), int(parts["day"] or 1)
    if old and day_first and parts["dash"] and parts["t"] != "T":
        month, number = number, month
    try:
        ticks = day(int(parts["year"] or 1900), month, number)
    except ValueError:
        out_of_range = f"The conversion to {type.name} resulted in an out-of-range value."
        raise SqlError(242, out_of_range) if old else failed from None
    ticks += (hour * 3600 + minute * 60 + second) * SECOND + (
        int(fraction.ljust(9, "0")) + 50
    ) // 100
    zoned = type.name == "datetimeoffset" and zone != "Z"
    return fit(ticks, type, parse_offset(zone) if zoned else 0)


def render(value, type, style):
    """CONVERT to text; the style of a plain CAST is None."""
    old = type.name in RANGES
    ticks = int(value) if style == 127 else local(value)
    scale = 3 if old else type.scale
    seconds, fraction = divmod(rounded(ticks % DAY, 10 ** (7 - scale)), SECOND)
    hour, minute = seconds // 3600, seconds // 60 % 60
    date = date_of(ticks)
    clock = f"{hour:02}:{minute:02}:{seconds % 60:02}"
    if style in (0, 100) or (style is None and old):
        half = "AM" if hour < 12 else "PM"
        return f"{date:%b} {date.day:2} {date.year} {(hour - 1) % 12 + 1:2}:{minute:02}{half}"
    if style in (23, 112):
        return date.isoformat().replace("-", "-" if style == 23 else "")
    if style in (8, 24, 108):
        return clock
    if style not in (None, 20, 21, 25, 120, 121, 126, 127):
        raise unsupported(f"style {style} of a time")
    iso = style in (126, 127)
    if scale and style not in (20, 120) and (fraction or not iso):
        clock += f".{fraction:07}"[: scale + 1]
    if type.name in ("date", "time"):
        return clock if type.name == "time" else date.isoformat()
    text = date.isoformat() + ("T" if iso else " ") + clock
    if type.name != "datetimeoffset":
        return text
    hours, minutes = divmod(abs(value.offset), 60)
    zone = f"{'' if iso else ' '}{'-' if value.offset < 0 else '+'}{hours:02}:{minutes:02}"
    return text + ("Z" if style == 127 else zone)

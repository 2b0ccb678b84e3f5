"""Functions of dates and times."""

import calendar
import datetime

from standin.engine.functions.registry import function
from standin.engine.scope import Value, computed
from standin.errors import SqlError, unsupported
from standin.values import temporal, types
from standin.values.temporal import DAY, MINUTE, SECOND, Zoned

SPELLINGS = """year yy yyyy,quarter qq q,month mm m,week wk ww,day dd d,dayofyear dy y,weekday dw,
    hour hh,minute mi n,second ss s,millisecond ms,microsecond mcs,nanosecond ns,tzoffset tz"""
PARTS = {name: names.split()[0] for names in SPELLINGS.split(",") for name in names.split()}
MONTHS = {"year": 12, "quarter": 3, "month": 1}
TICKS = {"week": 7 * DAY, "day": DAY, "dayofyear": DAY, "weekday": DAY, "hour": 60 * MINUTE}
TICKS |= {"minute": MINUTE, "second": SECOND, "millisecond": 10_000, "microsecond": 10}


@function("getdate", type=types.DATETIME, local=True)
@function("getutcdate", type=types.DATETIME, local=False)
@function("sysdatetime", type=types.DATETIME2, local=True)
@function("sysutcdatetime", type=types.DATETIME2, local=False)
@function("sysdatetimeoffset", type=types.OFFSET, local=True)
def now(scope, *, type, local):
    session = scope.session

    def get():
        if not session.statement_time:
            session.statement_time = datetime.datetime.now(datetime.timezone(datetime.timedelta()))
        utc = temporal.from_python(session.instance.clock or session.statement_time)
        offset = session.instance.utc_offset * local
        return temporal.fit(utc + offset * MINUTE, type, offset * (type == types.OFFSET))

    return Value(type, get, False)


def part_named(value):
    if value.get() not in PARTS:
        raise SqlError(155, f"'{value.get()}' is not a recognized datepart option.", 15)
    return PARTS[value.get()]


def as_time(scope, value, text_as):
    if value.type.family == "time":
        return value
    return scope.convert(value, text_as if value.type.family == "text" else types.DATETIME)


def add_months(ticks, count):
    date = temporal.date_of(ticks)
    year, month = divmod(date.year * 12 + date.month - 1 + count, 12)
    if not 1 <= year <= 9999:
        return -1
    last = calendar.monthrange(year, month + 1)[1]
    return temporal.day(year, month + 1, min(date.day, last)) + ticks % DAY


@function("dateadd")
def dateadd(scope, part, count, value):
    part, value = part_named(part), as_time(scope, value, types.DATETIME)
    type = value.type
    step = TICKS.get(part, DAY if part in MONTHS else 0.01)
    finest = DAY if type.name == "date" else 10_000 if type.name in temporal.RANGES else 0

    def add(count, ticks):
        if step < finest or (type.name == "time" and step >= DAY):
            raise SqlError(9810, f"The datepart {part} is not supported for {type.name}.")
        start, offset = temporal.local(ticks), getattr(ticks, "offset", 0)
        moved = (
            add_months(start, count * MONTHS[part])
            if part in MONTHS
            else start + round(count * step)
        )
        try:
            return temporal.fit(moved, type, offset)
        except SqlError:
            message = f"Adding a value to a '{type.name}' column caused an overflow."
            raise SqlError(517, message) from None

    return computed(type, add, scope.convert(count, types.INT), value)


def boundaries_before(ticks, part):
    if part in MONTHS:
        date = temporal.date_of(ticks)
        return (date.year * 12 + date.month - 1) // MONTHS[part]
    if part == "nanosecond":
        return ticks * 100
    return (ticks + DAY * (part == "week")) // TICKS[part]


@function("datediff", type=types.INT, bits=31)
@function("datediff_big", type=types.BIGINT, bits=63)
def datediff(scope, part, start, end, *, type, bits):
    part = part_named(part)

    def difference(start, end):
        count = boundaries_before(end, part) - boundaries_before(start, part)
        if not -(1 << bits) <= count < 1 << bits:
            raise SqlError(535, "The datediff function resulted in an overflow.")
        return count

    return computed(type, difference, *(as_time(scope, v, types.OFFSET) for v in (start, end)))


def part_of(value, part):
    ticks = temporal.local(value)
    date, within = temporal.date_of(ticks), {"hour": DAY, "minute": 60 * MINUTE, "second": MINUTE}
    if part in ("year", "month", "day"):
        return getattr(date, part)
    special = {
        "quarter": (date.month + 2) // 3,
        "dayofyear": date.timetuple().tm_yday,
        "weekday": date.isoweekday() % 7 + 1,
        "tzoffset": getattr(value, "offset", 0),
        "nanosecond": ticks % SECOND * 100,
    }
    if part == "week":
        raise unsupported("the week of a date")
    return special[part] if part in special else ticks % within.get(part, SECOND) // TICKS[part]


@function("year", part="year")
@function("month", part="month")
@function("day", part="day")
def fixed_part(scope, value, *, part):
    return computed(types.INT, lambda v: part_of(v, part), as_time(scope, value, types.OFFSET))


@function("datepart")
def datepart(scope, part, value):
    return fixed_part(scope, value, part=part_named(part))


@function("datefromparts")
def datefromparts(scope, year, month, day):
    return computed(types.DATE, temporal.day, *map(scope.as_integer, (year, month, day)))


def as_offset(scope, value):
    scale = value.type.scale if value.type.family == "time" else 7
    return scope.convert(value, types.make("datetimeoffset", scale))


def minutes(zone):
    return temporal.parse_offset(zone) if isinstance(zone, str) else zone


@function("switchoffset")
def switchoffset(scope, value, zone):
    value = as_offset(scope, value)
    return computed(value.type, lambda ticks, zone: Zoned(ticks, minutes(zone)), value, zone)


@function("todatetimeoffset")
def todatetimeoffset(scope, value, zone):
    value = as_offset(scope, value)

    def placed(ticks, zone):
        return temporal.fit(temporal.local(ticks), value.type, minutes(zone))

    return computed(value.type, placed, value, zone)


@function("at time zone")
def at_time_zone(scope, value, zone):
    if zone.get().upper() != "UTC":
        raise unsupported("time zones other than UTC")
    value = as_offset(scope, value)
    return computed(value.type, lambda ticks: Zoned(ticks, 0), value)

"""The date functions, and the .NET format strings that they print with."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

STANDARD = {
    "o": "yyyy-MM-ddTHH:mm:ss.fffffffK",
    "s": "yyyy-MM-ddTHH:mm:ss",
    "D": "dddd, MMMM d, yyyy",
}
SPECIFIERS = {
    **{"yyyy": "%4Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%-m"},
    **{"dddd": "%A", "ddd": "%a", "dd": "%d", "d": "%-d"},
    **{"HH": "%H", "H": "%-H", "hh": "%I", "mm": "%M", "ss": "%S", "tt": "%p"},
}
ZONES = {"UTC": UTC, "Pacific Standard Time": ZoneInfo("America/Los_Angeles")}
UNITS = {unit: unit.lower() + "s" for unit in "Second Minute Hour Day Week Month Year".split()}


def read(text):
    if "/" in text:
        return datetime.strptime(text, "%m/%d/%Y %H:%M:%S")
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment


def write(moment, form="o"):
    def field(found):
        token = found[0]
        if token[0] in "\\'":
            return token[1:].removesuffix("'")
        if token[0] == "f":
            return f"{moment.microsecond:06}0"[: len(token)]
        if token == "K":
            return "Z" if moment.tzinfo else ""
        return moment.strftime(SPECIFIERS[token])

    form = STANDARD[form] if len(form) == 1 else form
    return re.sub(r"\\.|'[^']*'|([dfFghHKmMstyz])\1*", field, form)


def add(text, count, unit, *form):
    if type(count) is not int:
        raise TypeError(f"{count!r} is not an integer")
    return write(read(text) + relativedelta(**{UNITS[unit]: count}), *form)


def adding(unit):
    return lambda text, count, *form: add(text, count, unit, *form)


def start_of(**fields):
    return lambda text, *form: write(
        read(text).replace(minute=0, second=0, microsecond=0, **fields), *form
    )


def convert(text, source, target, *form):
    moment = read(text).replace(tzinfo=ZONES[source]).astimezone(ZONES[target])
    return write(moment if target == "UTC" else moment.replace(tzinfo=None), *form)


def ticks(text):
    return (read(text).replace(tzinfo=None) - datetime.min) // timedelta(microseconds=1) * 10


def clock_functions(now):
    """The functions that read the clock, which `now()` gives."""
    return {
        "utcnow": lambda *form: write(now(), *form),
        "getfuturetime": lambda count, *rest: add(write(now()), count, *rest),
        "getpasttime": lambda count, *rest: add(write(now()), -count, *rest),
    }


FUNCTIONS = {
    "formatdatetime": lambda text, *form: write(read(text), *form),
    "addseconds": adding("Second"),
    "addminutes": adding("Minute"),
    "addhours": adding("Hour"),
    "adddays": adding("Day"),
    "addtotime": add,
    "subtractfromtime": lambda text, count, *rest: add(text, -count, *rest),
    "startofhour": start_of(),
    "startofday": start_of(hour=0),
    "startofmonth": start_of(hour=0, day=1),
    "dayofweek": lambda text: read(text).isoweekday() % 7,
    "dayofmonth": lambda text: read(text).day,
    "dayofyear": lambda text: read(text).timetuple().tm_yday,
    "converttimezone": convert,
    "convertfromutc": lambda text, zone, *form: convert(text, "UTC", zone, *form),
    "converttoutc": lambda text, zone, *form: convert(text, zone, "UTC", *form),
    "ticks": ticks,
}

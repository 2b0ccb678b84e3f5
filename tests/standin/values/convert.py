"""CAST, CONVERT, and the conversions that happen unasked."""

import math
import re
import struct
import uuid
from decimal import ROUND_HALF_UP, Decimal

from standin.errors import SqlError, unsupported
from standin.values import temporal
from standin.values.collation import from_utf16, to_units, utf16
from standin.values.types import INTEGER_BYTES, MAX

NUMBERS = ("integer", "decimal", "float")
MONEY_BITS = {"money": 63, "smallmoney": 31}
DECIMAL_TEXT = r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)"
GUID_TEXT = re.compile(r"\{?([0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})")


def overflow(type):
    message = f"Arithmetic overflow error converting expression to data type {type.name}."
    return SqlError(8115, message)


def round_to(number, scale, rounding=ROUND_HALF_UP):
    return Decimal(number).quantize(Decimal(1).scaleb(-scale), rounding) + 0


def fit_number(number, type):
    if type.name == "bit":
        return int(number != 0)
    if type.family == "integer":
        number, half = int(number), 1 << 8 * INTEGER_BYTES[type.name] - 1
        fits = 0 <= number < 256 if type.name == "tinyint" else -half <= number < half
    elif type.family == "float":
        number = float(number)
        fits = math.isfinite(number) and (type.name == "float" or abs(number) < 3.40282356e38)
        if fits and type.name == "real":
            (number,) = struct.unpack("f", struct.pack("f", number))
    elif fits := abs(number) < 10**38:
        number = round_to(number, type.scale)
        bits = MONEY_BITS.get(type.name)
        fits = abs(number) < 10 ** (type.precision - type.scale)
        fits = fits and (not bits or -(1 << bits) <= number.scaleb(4) < 1 << bits)
    if not fits:
        raise overflow(type)
    return number


def parse_number(text, source, type):
    text = text.strip(" ")
    if type.name == "bit" and text.lower() in ("true", "false"):
        return int(text.lower() == "true")
    if not text and type.name not in ("decimal", "numeric"):
        return 0
    pattern = {"integer": "[-+]?[0-9]+", "float": DECIMAL_TEXT + "([eE][-+]?[0-9]+)?"}
    if re.fullmatch(pattern.get(type.family, DECIMAL_TEXT), text):
        return Decimal(text)
    if type.family == "integer" and type.name != "bigint":
        what = f"the {source.name} value '{text}' to data type {type.name}"
        raise SqlError(245, f"Conversion failed when converting {what}.")
    raise SqlError(8114, f"Error converting data type {source.name} to {type.name}.")


def to_number(value, source, type, style):
    if source.family == "text":
        value = parse_number(value, source, type)
    elif source.family == "binary":
        size = INTEGER_BYTES.get(type.name, 1)
        value = int.from_bytes(value[-size:].rjust(size, b"\0"), "big", signed=size > 1)
    elif source.family == "time":
        value = Decimal(value - temporal.YEAR_1900) / temporal.DAY
    if type.family == "integer" and (source.name in MONEY_BITS or source.family == "time"):
        value = round_to(value, 0)
    return fit_number(value, type)


def number_text(value, source, style):
    if source.family == "float":
        text = format(value, {1: ".7e", 2: ".15e", 3: ".16e", 126: ".15e"}.get(style, ".6g"))
        return re.sub(r"(?<=e[-+])\d+", lambda exponent: exponent[0].zfill(3), text)
    if source.name in MONEY_BITS and style not in (2, 126):
        return format(round_to(value, 2), ",f" if style == 1 else "f")
    return str(value) if source.family == "integer" else format(value, "f")


def whole_text(value, source, type, style):
    if source.family in NUMBERS:
        return number_text(value, source, style)
    if source.family == "time":
        return temporal.render(value, source, style)
    if source.family == "binary":
        if style in (1, 2):
            return "0x" * (style == 1) + value.hex().upper()
        even = value + bytes(len(value) % 2)
        return to_units(from_utf16(even)) if type.unicode else type.collation.decode(value)
    return value


def fit_text(text, type):
    if not type.unicode and not text.isascii():
        data = type.collation.encode(text)
        text = type.collation.decode(data if type.length == MAX else data[: type.length])
    elif type.length != MAX:
        text = text[: type.length]
    return text.ljust(type.length) if type.name in ("char", "nchar") else text


def to_text(value, source, type, style):
    text = whole_text(value, source, type, style)
    if source.family in (*NUMBERS, "guid") and 0 <= type.length < len(text):
        if source.name in ("tinyint", "smallint", "int") and not type.unicode:
            return fit_text("*", type)
        raise overflow(type)
    return fit_text(text, type)


def to_binary(value, source, type, style):
    padded = type.name in ("binary", "timestamp")
    if source.family == "integer":
        size = INTEGER_BYTES.get(source.name, 1)
        data = value.to_bytes(size, "big", signed=size > 1)
        data = data if type.length == MAX else data[-type.length :]
        return data.rjust(type.length, b"\0") if padded else data
    if source.family == "text" and style in (1, 2):
        if not re.fullmatch("0[xX]" * (style == 1) + "([0-9a-fA-F]{2})*", value):
            raise SqlError(8114, f"Error converting data type {source.name} to varbinary.")
        value = bytes.fromhex(value[2:] if style == 1 else value)
    elif source.family == "text":
        value = utf16(value) if source.unicode else source.collation.encode(value)
    elif source.family == "guid":
        value = uuid.UUID(value).bytes_le
    elif source.family == "float":
        value = struct.pack(">d" if source.name == "float" else ">f", value)
    elif not isinstance(value, bytes):
        raise unsupported(f"the bytes of {source.name}")
    value = value if type.length == MAX else value[: type.length]
    return value.ljust(type.length, b"\0") if padded else value


def to_time(value, source, type, style):
    if source.family in NUMBERS:
        return temporal.fit(temporal.YEAR_1900 + int(value * temporal.DAY), type)
    if source.name == "time":
        value += temporal.YEAR_1900
    return temporal.fit(temporal.local(value), type, getattr(value, "offset", 0))


def to_guid(value, source, type, style):
    if source.family == "binary":
        return str(uuid.UUID(bytes_le=value[:16].ljust(16, b"\0"))).upper()
    if match := GUID_TEXT.match(value):
        return match[1].upper()
    message = "Conversion failed when converting from a character string to uniqueidentifier."
    raise SqlError(8169, message)


CONVERTERS = {"text": to_text, "binary": to_binary, "time": to_time, "guid": to_guid}
CONVERTERS |= dict.fromkeys(NUMBERS, to_number)
CONVERTERS |= {"xml": lambda value, *_: value, "udt": lambda value, *_: value}
CONVERTERS["variant"] = lambda value, source, *_: (source, value)


def permission(source, type):
    """Whether the conversion is "implicit", only "explicit", or None."""
    a, b = source.family, type.family
    if b == "variant":
        return None if source.length == MAX or a in ("xml", "udt") else "implicit"
    if a == "variant":
        return "explicit"
    if source.legacy or type.legacy:
        return "implicit" if a == b or (a, b) == ("text", "xml") else None
    if a == b:
        return None if {source.name, type.name} == {"date", "time"} else "implicit"
    if a == "text":
        return "explicit" if b == "binary" else "implicit"
    if b == "text":
        return "explicit" if a in ("xml", "udt") else "implicit"
    if "binary" in (a, b):
        return "implicit" if {a, b} & {"integer", "guid"} else None if b == "float" else "explicit"
    if a in NUMBERS and (b in NUMBERS or type.name in temporal.RANGES):
        return "implicit"
    return "explicit" if source.name in temporal.RANGES and b in NUMBERS else None


def converter(source, type, style=None, explicit=False, day_first=False):
    """A function that converts one value that is not NULL."""
    if source.name == "null" or (source[:5] == type[:5] and style is None):
        return lambda value: value
    allowed = permission(source, type)
    names = f"from data type {source.name} to {type.name}"
    if not allowed and explicit:
        raise SqlError(529, f"Explicit conversion {names} is not allowed.")
    if not allowed:
        raise SqlError(206, f"Operand type clash: {source.name} is incompatible with {type.name}")
    if allowed == "explicit" and not explicit:
        raise SqlError(257, f"Implicit conversion {names} is not allowed.")
    if source.family == "variant":
        return lambda pair: converter(pair[0], type, style or 0, True)(pair[1])
    if source.family == "text" and type.family == "time":
        return lambda text: temporal.parse(text, type, day_first and not style)
    convert = CONVERTERS[type.family]
    return lambda value: convert(value, source, type, style)


def sort_key(type):
    """A function to a value that compares and hashes as the server compares; None for itself."""
    if type.legacy or type.family == "xml" or type.name.startswith("geo"):
        raise SqlError(402, f"The data type {type.name} cannot be compared or sorted.")
    if type.family == "text":
        return type.collation.key
    if type.family == "binary":
        return lambda data: data.rstrip(b"\0")
    if type.family == "guid":
        return lambda text: tuple(text.split("-")[::-1])
    return None


def row_key(types):
    """The same for a row, in which NULLs are equal and come first."""
    keys = [sort_key(type) for type in types]
    return lambda row: tuple(
        [() if v is None else (key(v) if key else v,) for key, v in zip(keys, row, strict=False)]
    )

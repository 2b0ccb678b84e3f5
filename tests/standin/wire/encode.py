"""How each type is described, and each value written, in a result."""

import struct
import uuid

from standin.values import temporal
from standin.values.collation import utf16
from standin.values.types import INTEGER_BYTES, MAX

LONG_TOKENS = {"varbinary": 0xA5, "binary": 0xAD, "timestamp": 0xAD, "varchar": 0xA7}
LONG_TOKENS |= {"char": 0xAF, "nvarchar": 0xE7, "nchar": 0xEF}
LEGACY_TOKENS = {"image": 0x22, "text": 0x23, "ntext": 0x63}
TIME_TOKENS = {"date": 0x28, "time": 0x29, "datetime2": 0x2A, "datetimeoffset": 0x2B}
DECIMAL_TOKENS = {"decimal": 0x6A, "numeric": 0x6C}
# name: (token where it may be NULL, token where it may not, size)
FIXED = {
    "tinyint": (0x26, 0x30, 1),
    "smallint": (0x26, 0x34, 2),
    "int": (0x26, 0x38, 4),
    "bigint": (0x26, 0x7F, 8),
    "bit": (0x68, 0x32, 1),
    "real": (0x6D, 0x3B, 4),
    "float": (0x6D, 0x3E, 8),
    "smallmoney": (0x6E, 0x7A, 4),
    "money": (0x6E, 0x3C, 8),
    "smalldatetime": (0x6F, 0x3A, 4),
    "datetime": (0x6F, 0x3D, 8),
    "uniqueidentifier": (0x24, None, 16),
}
XML, UDT, VARIANT = 0xF1, 0xF0, 0x62
CHUNK = 8000


def short_text(text):
    data = utf16(text)
    return bytes([len(data) // 2]) + data


def long_text(text):
    data = utf16(text)
    return struct.pack("<H", len(data) // 2) + data


def collation_info(collation):
    flags = 0x20 if collation.binary else 0x0C | collation.ignores_case
    flags |= collation.ignores_accents << 1 | (collation.codec == "utf-8") << 6
    sort_order = 52 if collation.name.upper() == "SQL_LATIN1_GENERAL_CP1_CI_AS" else 0
    return struct.pack("<IB", collation.locale | flags << 20, sort_order)


def decimal_size(precision):
    return 4 if precision <= 9 else 8 if precision <= 19 else 12 if precision <= 28 else 16


def time_size(scale):
    return 3 if scale <= 2 else 4 if scale <= 4 else 5


def byte_length(type):
    return 0xFFFF if type.length == MAX else type.length * (2 if type.unicode else 1)


def type_info(type, nullable=True):
    name = type.name
    collation = collation_info(type.collation) if type.collation else b""
    if name in FIXED:
        token, bare, size = FIXED[name]
        return bytes([token, size] if nullable or not bare else [bare])
    if name in DECIMAL_TOKENS:
        return bytes([DECIMAL_TOKENS[name], 17, type.precision, type.scale])
    if name in TIME_TOKENS:
        return bytes([TIME_TOKENS[name]] + [type.scale] * (name != "date"))
    if name in LONG_TOKENS:
        return struct.pack("<BH", LONG_TOKENS[name], byte_length(type)) + collation
    if name in LEGACY_TOKENS:
        return (
            struct.pack("<BI", LEGACY_TOKENS[name], 2**31 - 2) + collation + b"\1" + long_text("t")
        )
    if name == "xml":
        return bytes([XML, 0])
    if name == "sql_variant":
        return struct.pack("<BI", VARIANT, 8009)
    names = short_text("master") + short_text("sys") + short_text(name)
    return struct.pack("<BH", UDT, 0xFFFF) + names + long_text("Microsoft.SqlServer.Types")


def unscaled(value, scale):
    numerator, denominator = value.as_integer_ratio()
    return numerator * 10**scale // denominator


def time_bytes(value, type):
    days, ticks = divmod(value, temporal.DAY)
    since_1900 = days - temporal.YEAR_1900 // temporal.DAY
    if type.name == "datetime":
        return struct.pack("<iI", since_1900, temporal.to_300ths(ticks))
    if type.name == "smalldatetime":
        return struct.pack("<HH", since_1900, ticks // temporal.MINUTE)
    date = days.to_bytes(3, "little")
    time = (ticks // 10 ** (7 - type.scale)).to_bytes(time_size(type.scale), "little")
    if type.name == "datetimeoffset":
        return time + date + struct.pack("<h", value.offset)
    return {"date": date, "time": time, "datetime2": time + date}[type.name]


def variant_bytes(base, value):
    if base.name in FIXED:
        token, properties = FIXED[base.name][1] or FIXED[base.name][0], b""
    elif base.name in LONG_TOKENS:
        info = type_info(base)
        token, properties = info[0], info[3:] + info[1:3]
    else:
        info = type_info(base)
        token, properties = info[0], info[2 if base.name in DECIMAL_TOKENS else 1 :]
    return bytes([token, len(properties)]) + properties + content(base)(value)


def content(type):
    """A function from a value to its bytes, without their length."""
    name = type.name
    if type.family == "integer":
        size = INTEGER_BYTES.get(name, 1)
        return lambda value: value.to_bytes(size, "little", signed=size > 1)
    if type.family == "float":
        return struct.Struct("<f" if name == "real" else "<d").pack
    if name == "smallmoney":
        return lambda value: struct.pack("<i", unscaled(value, 4))
    if name == "money":
        return lambda value: struct.pack("<iI", *divmod(unscaled(value, 4), 2**32))
    if type.family == "decimal":
        size, scale = decimal_size(type.precision), type.scale
        return lambda v: bytes([v >= 0]) + abs(unscaled(v, scale)).to_bytes(size, "little")
    if type.family == "time":
        return lambda value: time_bytes(value, type)
    if type.family == "guid":
        return lambda value: uuid.UUID(value).bytes_le
    if type.family == "variant":
        return lambda value: variant_bytes(*value)
    if type.unicode or name == "xml":
        return utf16
    if type.family == "udt":
        return lambda value: value.encode() if isinstance(value, str) else value
    return type.collation.encode if type.collation else bytes


def chunked(data):
    parts = (data[at : at + CHUNK] for at in range(0, len(data), CHUNK))
    body = b"".join(struct.pack("<I", len(part)) + part for part in parts)
    return struct.pack("<Q", len(data)) + body + bytes(4)


def value_encoder(type, nullable=True, text_size=2**31 - 1):
    """A function from a value or None to its bytes in a row. TEXTSIZE cuts the long types."""
    encode = content(type)
    cut = text_size - text_size % 2 if type.unicode else text_size

    def framed(null, frame):
        return lambda value: null if value is None else frame(encode(value))

    if type.legacy:
        pointer = b"\x10" + bytes(24)
        return framed(b"\0", lambda d: pointer + struct.pack("<I", len(d[:cut])) + d[:cut])
    if type.length == MAX:
        return framed(b"\xff" * 8, lambda data: chunked(data[:cut]))
    if type.family in ("xml", "udt"):
        return framed(b"\xff" * 8, chunked)
    if type.family == "variant":
        return framed(bytes(4), lambda data: struct.pack("<I", len(data)) + data)
    if type.name in LONG_TOKENS:
        return framed(b"\xff\xff", lambda data: struct.pack("<H", len(data)) + data)
    if not nullable and type.name in FIXED and FIXED[type.name][1]:
        return encode
    return framed(b"\0", lambda data: bytes([len(data)]) + data)

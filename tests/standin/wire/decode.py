"""A client's reading of a reply, into Python's own types."""

import datetime
import io
import struct
import uuid
from decimal import Decimal

from standin.errors import SqlError
from standin.values import temporal
from standin.values.collation import LOCALES, from_utf16
from standin.values.types import MAX, Type, make
from standin.wire import encode, tokens

BY_TOKEN = {
    token: name
    for table in (encode.LONG_TOKENS, encode.LEGACY_TOKENS, encode.TIME_TOKENS)
    for name, token in reversed(table.items())
} | {token: name for name, token in encode.DECIMAL_TOKENS.items()}
NOT_NULL = {bare: (name, size) for name, (_, bare, size) in encode.FIXED.items() if bare}
NULLABLE = {(token, size): name for name, (token, _, size) in encode.FIXED.items()}
CODECS = dict(LOCALES.values())
RETURN_STATUS, DONE_KINDS = 0x79, (0xFD, 0xFE, 0xFF)


class Moment(datetime.datetime):
    """Equal to the datetime cut to microseconds; `fraction` holds all seven digits."""


class Clock(datetime.time):
    """The same for a time."""


class Result(list):
    """Rows as tuples, with their columns' `names` and `types`, such as "decimal(18,2)"."""

    def __init__(self, names, types):
        self.names, self.types = names, types

    def dicts(self):
        return [dict(zip(self.names, row, strict=True)) for row in self]


def moment(ticks, offset=None):
    plain = datetime.datetime.min + datetime.timedelta(microseconds=ticks // 10)
    zone = None if offset is None else datetime.timezone(datetime.timedelta(minutes=offset))
    value = Moment.combine(plain.date(), plain.time(), zone)
    value.fraction = ticks % temporal.SECOND
    return value


def time_value(data, type):
    if type.name == "datetime":
        days, count = struct.unpack("<iI", data)
        return moment(temporal.YEAR_1900 + days * temporal.DAY + temporal.from_300ths(count))
    if type.name == "smalldatetime":
        days, minutes = struct.unpack("<HH", data)
        return moment(temporal.YEAR_1900 + days * temporal.DAY + minutes * temporal.MINUTE)
    size = 0 if type.name == "date" else encode.time_size(type.scale)
    ticks = int.from_bytes(data[:size], "little") * 10 ** (7 - type.scale)
    ticks += int.from_bytes(data[size : size + 3], "little") * temporal.DAY
    if type.name == "datetimeoffset":
        (offset,) = struct.unpack("<h", data[-2:])
        return moment(ticks + offset * temporal.MINUTE, offset)
    value = moment(ticks)
    if type.name == "time":
        value = Clock(value.hour, value.minute, value.second, value.microsecond)
        value.fraction = ticks % temporal.SECOND
    return value.date() if type.name == "date" else value


def codec_of(collation):
    (bits,) = struct.unpack_from("<I", collation)
    return "utf-8" if bits >> 26 & 1 else CODECS.get(bits & 0xFFFF, "cp1252")


def variant_value(data):
    token, properties, rest = data[0], data[2 : 2 + data[1]], data[2 + data[1] :]
    name = NOT_NULL[token][0] if token in NOT_NULL else BY_TOKEN.get(token, "uniqueidentifier")
    type = Type(name, scale=properties[-1] if properties else 0)
    return python_value(rest, type, codec_of(properties) if type.family == "text" else None)


def python_value(data, type, codec):
    name = type.name
    if type.family == "integer":
        number = int.from_bytes(data, "little", signed=len(data) > 1)
        return bool(number) if name == "bit" else number
    if type.family == "float":
        return struct.unpack("<f" if name == "real" else "<d", data)[0]
    if name in ("money", "smallmoney"):
        return Decimal(f"{int.from_bytes(data[4:] + data[:4], 'little', signed=True)}e-4")
    if type.family == "decimal":
        sign = "" if data[0] else "-"
        return Decimal(f"{sign}{int.from_bytes(data[1:], 'little')}e-{type.scale}")
    if type.family == "time":
        return time_value(data, type)
    if type.family == "guid":
        return uuid.UUID(bytes_le=data)
    if type.family == "variant":
        return variant_value(data)
    if type.unicode or name == "xml":
        return from_utf16(data)
    return data.decode(codec) if codec else data


class Reply(io.BytesIO):
    """The `results`, `errors` and `messages` of one reply, and the last row `count`."""

    def __init__(self, payload):
        super().__init__(payload)
        self.results, self.errors, self.messages = [], [], []
        self.count = self.packet_size = None
        self.readers = []
        while token := self.read(1):
            self.read_token(token[0])

    def number(self, size):
        return int.from_bytes(self.read(size), "little")

    def text(self, size):
        return from_utf16(self.read(2 * self.number(size)))

    def read_token(self, token):
        if token == tokens.METADATA:
            columns = [self.column() for _ in range(self.number(2))]
            names, types, self.readers = map(list, zip(*columns, strict=True))
            self.results.append(Result(names, types))
        elif token in (tokens.ROW, tokens.NULL_BITMAP_ROW):
            nulls = 0 if token == tokens.ROW else self.number((len(self.readers) + 7) // 8)
            row = (None if nulls >> at & 1 else read() for at, read in enumerate(self.readers))
            self.results[-1].append(tuple(row))
        elif token in DONE_KINDS:
            status, _, count = struct.unpack("<HHQ", self.read(12))
            self.count = count if status & tokens.COUNTED else self.count
        elif token == RETURN_STATUS:
            self.read(4)
        else:
            self.read_sized_token(token, self.read(self.number(2)))

    def read_sized_token(self, token, body):
        if token in (tokens.ERROR, tokens.INFO):
            number, state, severity, length = struct.unpack_from("<IBBH", body)
            error = SqlError(number, from_utf16(body[8 : 8 + 2 * length]), severity, state)
            (self.errors if token == tokens.ERROR else self.messages).append(error)
        elif token == tokens.ENVIRONMENT and body[0] == 4:
            self.packet_size = int(from_utf16(body[2 : 2 + 2 * body[1]]))

    def column(self):
        user_type, _ = self.number(4), self.number(2)
        type, read_bytes = self.type_info(self.number(1))
        codec = codec_of(self.read(5)) if type.family == "text" else None
        if type.legacy:
            for _ in range(self.number(1)):
                self.text(2)

        def read():
            data = read_bytes()
            return None if data is None else python_value(data, type, codec)

        is_rowversion = user_type == tokens.ROWVERSION_USER_TYPE
        return self.text(1), "timestamp" if is_rowversion else str(type), read

    def type_info(self, token):
        """The type, and a function that reads the bytes of one value."""
        name = BY_TOKEN.get(token)
        if token in NOT_NULL:
            return make(NOT_NULL[token][0]), lambda: self.read(NOT_NULL[token][1])
        if name in encode.DECIMAL_TOKENS:
            return make(name, *self.read(3)[1:]), self.short_value
        if name in encode.TIME_TOKENS:
            return make(name, *self.read(name != "date")), self.short_value
        if name in encode.LONG_TOKENS:
            size = self.number(2)
            if size == 0xFFFF:
                return Type(name, MAX), self.chunked_value
            return Type(name, size // 2 if Type(name).unicode else size), self.long_value
        if name in encode.LEGACY_TOKENS:
            self.read(4)
            return make(name), self.legacy_value
        if token == encode.VARIANT:
            self.read(4)
            return make("sql_variant"), lambda: self.read(self.number(4)) or None
        if token == encode.XML:
            for size in (1, 1, 2) * self.number(1):
                self.text(size)
            return make("xml"), self.chunked_value
        if token == encode.UDT:
            self.read(2)
            return make([self.text(size) for size in (1, 1, 1, 2)][2]), self.chunked_value
        return make(NULLABLE[token, self.number(1)]), self.short_value

    def short_value(self):
        return self.read(self.number(1)) or None

    def long_value(self):
        size = self.number(2)
        return None if size == 0xFFFF else self.read(size)

    def legacy_value(self):
        if not self.short_value():
            return None
        self.read(8)
        return self.read(self.number(4))

    def chunked_value(self):
        if self.read(8) == b"\xff" * 8:
            return None
        return b"".join(iter(lambda: self.read(self.number(4)), b""))

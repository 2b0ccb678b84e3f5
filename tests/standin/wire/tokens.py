"""The tokens of a reply. A result is metadata(columns), its rows, then done(count)."""

import struct
from typing import NamedTuple

from standin.values.collation import DEFAULT
from standin.values.types import Type
from standin.wire.encode import collation_info, long_text, short_text, type_info, value_encoder

METADATA, ROW, NULL_BITMAP_ROW, DONE = 0x81, 0xD1, 0xD2, 0xFD
ERROR, INFO, LOGIN_ACK, ENVIRONMENT = 0xAA, 0xAB, 0xAD, 0xE3
MORE, FAILED, COUNTED, ATTENDED = 0x01, 0x02, 0x10, 0x20
ROWVERSION_USER_TYPE = 80


class Column(NamedTuple):
    name: str
    type: Type
    nullable: bool = True


def sized_token(kind, body):
    return struct.pack("<BH", kind, len(body)) + body


def done(count=None, status=0):
    return struct.pack("<BHHQ", DONE, status | (0 if count is None else COUNTED), 0xC1, count or 0)


def metadata(columns):
    fields = (
        struct.pack("<IH", ROWVERSION_USER_TYPE * (type.name == "timestamp"), 0x08 | nullable)
        + type_info(type, nullable)
        + short_text(name)
        for name, type, nullable in columns
    )
    return struct.pack("<BH", METADATA, len(columns)) + b"".join(fields)


def row_encoder(columns, text_size=2**31 - 1):
    """A function from a row to its token. Like SQL Server, it maps the NULLs if there are many."""
    encoders = [value_encoder(column.type, column.nullable, text_size) for column in columns]
    bitmap_size = (len(columns) + 7) // 8

    def encode(row):
        pairs = zip(encoders, row, strict=True)
        if row.count(None) <= bitmap_size:
            return bytes([ROW]) + b"".join([encoder(value) for encoder, value in pairs])
        nulls = sum(1 << position for position, value in enumerate(row) if value is None)
        values = [encoder(value) for encoder, value in pairs if value is not None]
        return bytes([NULL_BITMAP_ROW]) + nulls.to_bytes(bitmap_size, "little") + b"".join(values)

    return encode


def message(error):
    """An SqlError: up to severity 10 it is only information."""
    body = struct.pack("<IBB", error.number, error.state, error.severity)
    body += long_text(error.message[:2047]) + short_text("standin") + short_text("")
    return sized_token(ERROR if error.severity > 10 else INFO, body + struct.pack("<I", 1))


def login_accepted(database, packet_size, collation=DEFAULT):
    version = bytes.fromhex("74000004") + short_text("Microsoft SQL Server") + b"\x10\0\0\0"
    return (
        sized_token(ENVIRONMENT, b"\1" + short_text(database) + short_text("master"))
        + sized_token(ENVIRONMENT, b"\7\5" + collation_info(collation) + b"\0")
        + sized_token(LOGIN_ACK, b"\1" + version)
        + sized_token(ENVIRONMENT, b"\4" + short_text(str(packet_size)) + short_text("4096"))
        + done()
    )

"""The tables that the replay server has. Each is a block of seeded rows, sent over and over.

A block is larger than a Parquet row group, so that no writer gains from the repetition.
"""

import random
from decimal import Decimal
from typing import NamedTuple

from standin.values import temporal
from standin.values.collation import to_units
from standin.values.types import MAX, make
from standin.wire.tokens import Column

LATIN = """quay depot college stadium west east old new upper lower mill park church market
theatre ferry lane crescent café brücke""".split()
OTHER_SCRIPTS = """вокзал улица площадь гостиница аэропорт 駅前 空港 市場 中央通り
博物館 λιμάνι αγορά مطار شارع 공항 시장 สถานี बाज़ार 🚕""".split()
START = temporal.day(2024, 1, 1)


class Shape(NamedTuple):
    block: int  # rows
    columns: list  # (name, type, function of a random generator and the row's number)

    def described(self):
        return [Column(name, type) for name, type, _ in self.columns]

    def rows(self):
        generator = random.Random(7)
        for number in range(self.block):
            yield [value(generator, number) for _, _, value in self.columns]


def serial(_, number):
    return number + 1


def below(top):
    return lambda generator, _: generator.randrange(top)


def amount(top):
    return lambda generator, _: Decimal(generator.randrange(top * 100)).scaleb(-2)


def fraction(generator, _):
    return generator.uniform(0, 50)


def one_of(*values):
    return lambda generator, _: generator.choice(values)


def words(fewest, most, vocabulary=LATIN):
    def text(generator, _):
        chosen = generator.choices(vocabulary, k=generator.randint(fewest, most))
        return to_units(f"{generator.randrange(1000)} {' '.join(chosen)}")

    return text


def moment(generator, number):
    return START + number * 5 * temporal.SECOND + generator.randrange(900 * 10**6) * 10


def sometimes(share, value):
    return lambda generator, n: value(generator, n) if generator.random() < share else None


def many(count, share=1):
    kinds = [
        (make("int"), below(1_000_000)),
        (make("decimal", 18, 2), amount(5000)),
        (make("nvarchar", 60), words(1, 2)),
        (make("float"), fraction),
        (make("datetime2", 7), moment),
        (make("varchar", 10), one_of("open", "closed", "held")),
    ]
    picked = (kinds[i % len(kinds)] for i in range(count - 1))
    others = [(f"c{i}", type, sometimes(share, value)) for i, (type, value) in enumerate(picked)]
    return [ID, *others]


ID = ("id", make("bigint"), serial)
SHAPES = {
    "trips": Shape(
        125_000,
        [
            ID,
            ("driver_id", make("int"), below(100_000)),
            ("passengers", make("smallint"), below(7)),
            ("is_shared", make("bit"), below(2)),
            ("fare", make("decimal", 18, 2), amount(500)),
            ("tip", make("decimal", 18, 2), amount(20)),
            ("distance_km", make("float"), fraction),
            ("status", make("varchar", 20), one_of("completed", "cancelled", "no_show")),
            ("pickup", make("nvarchar", 100), words(2, 3)),
            ("note", make("nvarchar", 400), sometimes(0.6, words(3, 9))),
            ("started_at", make("datetime2", 7), moment),
            ("last_modified_at", make("datetime2", 7), moment),
        ],
    ),
    "numbers": Shape(
        125_000,
        [ID, ("sensor", make("int"), below(100_000)), ("reading", make("float"), fraction)],
    ),
    "wide": Shape(10_000, many(300)),
    "sparse": Shape(125_000, many(40, share=0.05)),
    "scripts": Shape(
        125_000,
        [
            ID,
            ("title", make("nvarchar", 100), words(2, 4, OTHER_SCRIPTS)),
            ("body", make("nvarchar", 400), words(5, 25, OTHER_SCRIPTS)),
        ],
    ),
    "documents": Shape(
        40,
        [
            ID,
            ("body", make("nvarchar", MAX), words(85_000, 85_000)),
            ("scan", make("varbinary", MAX), lambda generator, _: generator.randbytes(10**6)),
        ],
    ),
}

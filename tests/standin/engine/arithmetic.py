"""The arithmetic operators, and `+` of text."""

import operator
from decimal import ROUND_DOWN, Decimal

from standin.engine.scope import computed
from standin.errors import SqlError
from standin.values import temporal, types
from standin.values.convert import NUMBERS, fit_number, round_to

PLAIN = {"+": operator.add, "-": operator.sub, "*": operator.mul}
BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def invalid_operand(type, symbol):
    return SqlError(8117, f"Operand data type {type.name} is invalid for the {symbol} operator.")


def joined_type(parts):
    """Of a concatenation, which is silently cut at 8,000 bytes unless a part is max."""
    type = parts[0]
    for part in parts:
        type = types.common(type, part)
    lengths = [part.length for part in parts]
    return types.varying(type, types.MAX if types.MAX in lengths else sum(lengths))


def cut(text, type):
    return text if type.length == types.MAX else text[: type.length]


def digits(value):
    """Before and after the point. An integer constant has only those that it needs."""
    if value.constant and value.type == types.INT and value.get() is not None:
        return len(str(abs(value.get()))), 0
    return value.type.precision - value.type.scale, value.type.scale


def decimal_result(symbol, left, right):
    (whole1, scale1), (whole2, scale2) = digits(left), digits(right)
    if symbol == "*":
        return types.decimal(whole1 + whole2 + 1, scale1 + scale2, 6)
    if symbol == "/":
        return types.decimal(whole1 + scale2, max(6, scale1 + whole2 + scale2 + 1), 6)
    whole, scale = (min if symbol == "%" else max)(whole1, whole2), max(scale1, scale2)
    return types.decimal(whole + (symbol != "%" and whole + scale < 38), scale)


def divide(symbol, type):
    def apply(a, b):
        if not b:
            raise SqlError(8134, "Divide by zero error encountered.")
        if type.family == "float":
            return a / b
        if symbol == "%":
            return Decimal(a) % b
        return round_to(Decimal(a) / b, type.scale, ROUND_DOWN)

    return apply


def binary(scope, symbol, left, right):
    type = types.common(left.type, right.type)
    type = types.INT if type == types.NULL else type
    if type.family in ("text", "binary") and symbol == "+" and not type.legacy:
        if {left.type.family, right.type.family} - {type.family, "null"}:
            raise SqlError(402, "Text and binary are incompatible in the add operator.")
        type = joined_type([left.type, right.type])
        return computed(type, lambda a, b: cut(a + b, type), left, right)
    if type.name in temporal.RANGES and symbol in "+-":
        epoch, apply = temporal.YEAR_1900, PLAIN[symbol]
        operands = scope.unify([left, right])
        return computed(type, lambda a, b: temporal.fit(apply(a, b - epoch), type), *operands)
    valid = ("integer",) if symbol in BITWISE else NUMBERS[:2] if symbol == "%" else NUMBERS
    if type.family not in valid or (type.name == "bit" and symbol not in BITWISE):
        raise invalid_operand(type, symbol)
    left, right = (
        value
        if value.type.family in NUMBERS and type.family != "float"
        else scope.convert(value, type)
        for value in (left, right)
    )
    if type.name in ("decimal", "numeric"):
        type = decimal_result(symbol, left, right)
    apply = PLAIN.get(symbol) or BITWISE.get(symbol) or divide(symbol, type)
    return computed(type, lambda a, b: fit_number(apply(a, b), type), left, right)


def unary(symbol, value):
    if symbol == "+":
        return value
    type = types.SMALLINT if value.type.name == "tinyint" else value.type
    if type.family not in NUMBERS:
        raise invalid_operand(type, symbol)
    apply = operator.neg if symbol == "-" else operator.not_ if type.name == "bit" else operator.inv
    result = computed(type, lambda number: fit_number(apply(number), type), value)
    return result._replace(constant=value.constant, nullable=value.nullable)

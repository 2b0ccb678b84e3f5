"""Aggregate and window functions.

Each is bound to a Fold: the values to collect from every row, and what to make of them.
"""

import itertools
from collections.abc import Callable
from decimal import ROUND_DOWN, Decimal
from typing import NamedTuple

from standin.engine.arithmetic import invalid_operand
from standin.engine.scope import Value
from standin.errors import SqlError
from standin.values import types
from standin.values.convert import NUMBERS, fit_number, round_to, row_key, sort_key


class Fold(NamedTuple):
    collect: Callable
    finish: Callable


def sorter(order):
    """For (Value, descending) pairs: a function giving the current row's key, and one that sorts
    items which start with such a key."""
    key, getters = row_key([value.type for value, _ in order]), [value.get for value, _ in order]

    def sort(items):
        for at, (_, descending) in reversed(list(enumerate(order))):
            items.sort(key=lambda item, at=at: item[0][at], reverse=descending)
        return items

    return lambda: key([get() for get in getters]), sort


def count(scope, name, value):
    return types.INT if name == "count" else types.BIGINT, len, value


def extreme(scope, name, value):
    if value.type.name in ("bit", "null"):
        raise invalid_operand(value.type, name)
    key, choose = sort_key(value.type), min if name == "min" else max
    return value.type, lambda values: choose(values, key=key, default=None), value


def total(scope, name, value):
    type = value.type
    if type.family not in NUMBERS or type.name == "bit":
        raise invalid_operand(type, name)
    if type.name in ("decimal", "numeric"):
        type = type._replace(precision=38, scale=max(type.scale, 6 * (name == "avg")))
    else:
        type = types.common(
            type, types.make({"integer": "int", "decimal": "money"}.get(type.family, "float"))
        )

    def finish(values):
        if not values:
            return None
        result = fit_number(sum(values), type)
        if name == "sum":
            return result
        if type.family == "float":
            return result / len(values)
        return fit_number(round_to(Decimal(result) / len(values), type.scale, ROUND_DOWN), type)

    return type, finish, value


def string_agg(scope, name, value, separator):
    if value.type.family != "text":
        value = scope.convert(value, scope.text_type(4000))
    if separator.type.unicode and not value.type.unicode:
        raise SqlError(8116, "Argument data type nvarchar is invalid for argument 2 of string_agg.")
    type = types.varying(value.type, types.MAX if value.type.length == types.MAX else 8000)

    def finish(values):
        text = (separator.get() or "").join(values)
        if 0 < type.length < len(text):
            raise SqlError(9829, "STRING_AGG aggregation result exceeded the limit of 8000 bytes.")
        return text if values else None

    return type, finish, value


AGGREGATES = {"count": count, "count_big": count, "min": extreme, "max": extreme}
AGGREGATES |= {"sum": total, "avg": total, "string_agg": string_agg}


def aggregate_of(scope, name, arguments):
    if name not in AGGREGATES or len(arguments) != 1 + (name == "string_agg"):
        raise SqlError(174, f"'{name}' is no aggregate of {len(arguments)} argument(s).", 15)
    return AGGREGATES[name](scope, name, *arguments)


def add_fold(folds, results, type, fold):
    position = len(folds)
    folds.append(fold)
    return Value(type, lambda: results.row[position])


def bind_aggregate(scope, bind, name, nodes, distinct, order):
    folds, mark, subqueries = scope.aggregates, len(scope.ungrouped), scope.subqueries
    if folds is None:
        raise SqlError(147, f"The aggregate {name} may not appear here.", 15)
    scope.aggregates = None
    (type, finish, value), reads = scope.watching(
        lambda: aggregate_of(scope, name, [bind(node) for node in nodes])
    )
    key, sort = sorter([(bind(node), descending) for node, descending in order])
    scope.aggregates = folds
    del scope.ungrouped[mark:]
    if scope.subqueries != subqueries:
        raise SqlError(130, "Cannot perform an aggregate function on a subquery.", 15)
    if reads - set(scope.sources) and len(reads) > 1:
        raise SqlError(8124, "An aggregated outer reference must be the only column aggregated.")
    identity = row_key([value.type]) if distinct else None

    def finish_group(items):
        values = [value for _, value in sort(items) if value is not None]
        return finish(list({identity([v]): v for v in values}.values()) if distinct else values)

    fold = Fold(lambda: (key(), value.get()), finish_group)
    return add_fold(folds, scope.aggregate_results, type, fold)


def ranks(name, keys):
    position = 0
    for dense, (_, peers) in enumerate(itertools.groupby(keys), 1):
        first = position + 1
        for _ in peers:
            position += 1
            yield {"row_number": position, "rank": first, "dense_rank": dense}[name]


def window_function(scope, name, arguments, ordered, by_rows):
    """The type, the argument, and a function of a partition's sort keys and values."""
    if name in ("row_number", "rank", "dense_rank", "lag", "lead", "first_value") and not ordered:
        raise SqlError(4112, f"The function '{name}' must have an OVER clause with ORDER BY.", 15)
    if name in ("row_number", "rank", "dense_rank"):
        return types.BIGINT, lambda: None, lambda keys, _: ranks(name, keys)
    if name == "first_value":
        return arguments[0].type, arguments[0].get, lambda _, values: values[:1] * len(values)
    if name in ("lag", "lead"):
        value, *rest = arguments

        def shifted(_, values):
            step = (rest[0].get() if rest else 1) * (-1 if name == "lag" else 1)
            default = scope.convert(rest[1], value.type).get() if rest[1:] else None
            places = range(step, len(values) + step)
            return [values[at] if 0 <= at < len(values) else default for at in places]

        return value.type, value.get, shifted
    type, finish, value = aggregate_of(scope, name, arguments)

    def running(keys, values):
        end = 0
        for _, peers in itertools.groupby(range(len(keys)) if by_rows else keys):
            size = len(list(peers))
            end += size
            yield from [finish([v for v in values[:end] if v is not None])] * size

    return type, value.get, running


def bind_window(scope, bind, name, nodes, partition, order, by_rows):
    if scope.windows is None:
        raise SqlError(4108, "Windowed functions can only appear in SELECT or ORDER BY.", 15)
    type, get, apply = window_function(scope, name, list(map(bind, nodes)), bool(order), by_rows)
    partition_key, _ = sorter([(bind(node), False) for node in partition])
    key, sort = sorter([(bind(node), descending) for node, descending in order])

    def finish(items):
        partitions, results = {}, {}
        for position, (part, *item) in enumerate(items):
            partitions.setdefault(part, []).append((*item, position))
        for members in partitions.values():
            keys, values, positions = zip(*sort(members), strict=True)
            results.update(zip(positions, apply(keys, values), strict=True))
        return results

    fold = Fold(lambda: (partition_key(), key(), get()), finish)
    return add_fold(scope.windows, scope.window_results, type, fold)

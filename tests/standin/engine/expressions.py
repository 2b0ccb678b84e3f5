"""Binding of values and conditions. A condition gives True, False or None."""

import functools
import operator
import re
from collections.abc import Callable
from typing import NamedTuple

from standin.engine import aggregates, arithmetic, queries
from standin.engine.functions import call_function
from standin.engine.scope import Value, computed, constant
from standin.errors import SqlError
from standin.values import collation, types
from standin.values.convert import fit_text, sort_key

COMPARE = {"=": operator.eq, "<>": operator.ne, "!=": operator.ne, "<": operator.lt}
COMPARE |= {"<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(NamedTuple):
    get: Callable
    # The equalities that must hold for it to be true: pairs of (key function, sources read).
    equalities: tuple = ()


def bind(scope, node):
    mark = len(scope.ungrouped)
    bound = globals()["bind_" + node[0]](scope, *node[1:])
    if node in scope.group_nodes:
        del scope.ungrouped[mark:]
    return bound


def bind_literal(scope, type, value):
    return constant(type, value)


def bind_string(scope, text, unicode):
    type = scope.text_type(types.MAX, "nvarchar" if unicode else "varchar")
    text = fit_text(text, type)
    size = len(text if unicode else type.collation.encode(text))
    return constant(type if size > type.limit else types.varying(type, size), text)


def bind_variable(scope, name):
    variable = scope.session.variables[name]
    return Value(variable.type, lambda: variable.value)


def bind_column(scope, parts):
    owner, source, position = scope.find(parts)
    return owner.column(source, position)


def bind_collate(scope, node, name):
    value = bind(scope, node)
    if value.type.family != "text":
        raise SqlError(447, f"Expression type {value.type.name} is invalid for COLLATE clause.")
    database = scope.database
    own = {"database_default": database.collation, "catalog_default": database.catalog_collation}
    chosen = own.get(name.lower()) or collation.named(name)
    return scope.convert(value, value.type._replace(collation=chosen, label=types.EXPLICIT))


def bind_cast(scope, node, written, style, tolerant):
    value, type = bind(scope, node), scope.type(written, default_length=30)
    if type.collation and value.type.collation:
        type = type._replace(collation=value.type.collation, label=value.type.label)
    style = style and bind(scope, style).get()
    if not tolerant:
        return scope.convert(value, type, style, explicit=True)._replace(nullable=True)
    held = [None]
    convert = scope.convert(Value(value.type, lambda: held[0]), type, style, explicit=True).get

    def attempt(argument):
        held[0] = argument
        try:
            return convert()
        except SqlError:
            return None

    return computed(type, attempt, value)


def bind_case(scope, branches, otherwise):
    tests = [bind(scope, test).get for test, _ in branches]
    results = [bind(scope, node) for node in (*(result for _, result in branches), otherwise)]
    *results, last = scope.unify(results)
    if last.type == types.NULL:
        raise SqlError(8133, "At least one of the results in a CASE must not be the NULL constant.")
    pairs = [(test, result.get) for test, result in zip(tests, results, strict=True)]

    def get():
        for test, result in pairs:
            if test():
                return result()
        return last.get()

    return Value(last.type, get)


def bind_arithmetic(scope, symbol, left, right):
    return arithmetic.binary(scope, symbol, bind(scope, left), bind(scope, right))


def bind_unary(scope, symbol, node):
    return arithmetic.unary(symbol, bind(scope, node))


def bind_call(scope, name, arguments):
    if name in aggregates.AGGREGATES:
        return bind_aggregate(scope, name, arguments, False, ())
    return call_function(scope, name, [bind(scope, node) for node in arguments])


def bind_aggregate(scope, *details):
    return aggregates.bind_aggregate(scope, functools.partial(bind, scope), *details)


def bind_window(scope, *details):
    return aggregates.bind_window(scope, functools.partial(bind, scope), *details)


def subquery(scope, query, summarize):
    """Its columns, and a function giving `summarize` of its rows: once, unless correlated."""
    scope.subqueries += 1
    relation, outer = scope.watching(lambda: queries.bind_nested(scope, query))

    def get():
        return summarize(relation.rows())

    return relation.columns, get if outer else functools.cache(get)


def only_column(columns):
    if len(columns) != 1:
        raise SqlError(116, "Only one expression can be specified in this subquery's select list.")
    return columns[0]


def bind_subquery(scope, query):
    def only_value(rows):
        rows = list(rows)
        if len(rows) > 1:
            raise SqlError(512, "Subquery returned more than 1 value.")
        return rows[0][0] if rows else None

    columns, get = subquery(scope, query, only_value)
    return Value(only_column(columns).type, get)


def bind_exists(scope, query):
    return Condition(subquery(scope, query, lambda rows: any(True for _ in rows))[1])


def comparable(scope, left, right):
    """For each side, a function to a key that Python compares as the server would."""
    type = types.common(left.type, right.type)
    key = sort_key(type)

    def side(value):
        exact = {value.type.family, type.family} <= {"integer", "decimal"}
        same = value.type.family == type.family and type.family in ("text", "time", "binary")
        clash = same and (value.type.name == "time") != (type.name == "time")
        get = (value if exact or (same and not clash) else scope.convert(value, wide(type))).get
        keyed = (lambda: None if (v := get()) is None else key(v)) if key else get
        return functools.cache(keyed) if value.constant else keyed

    return side(left), side(right)


def wide(type):
    return types.varying(type, types.MAX) if type.family in ("text", "binary") else type


def bind_compare(scope, symbol, left, right):
    left, left_reads = scope.watching(lambda: bind(scope, left))
    right, right_reads = scope.watching(lambda: bind(scope, right))
    first, second = comparable(scope, left, right)
    compare = COMPARE[symbol]

    def get():
        a, b = first(), second()
        return None if a is None or b is None else compare(a, b)

    sides = (first, left_reads), (second, right_reads)
    return Condition(get, (sides,) if symbol == "=" else ())


def bind_in_query(scope, node, query):
    def keys(rows):
        found = set()
        for held[0], *_ in rows:
            found.add(member())
        return found

    held = [None]
    value = bind(scope, node)
    columns, members = subquery(scope, query, keys)
    sought, member = comparable(scope, value, Value(only_column(columns).type, lambda: held[0]))

    def get():
        key, found = sought(), members()
        if found and key is None:
            return None
        return key in found or (None if None in found else False)

    return Condition(get)


def junction(conditions, decisive):
    getters = [condition.get for condition in conditions]

    def get():
        result = not decisive
        for getter in getters:
            truth = getter()
            if truth is None:
                result = None
            elif truth == decisive:
                return decisive
        return result

    return get


def bind_and(scope, nodes):
    conditions = [bind(scope, node) for node in nodes]
    return Condition(junction(conditions, False), sum((c.equalities for c in conditions), ()))


def bind_or(scope, nodes):
    conditions = [bind(scope, node) for node in nodes]
    match nodes:  # "equal or both NULL" can use a hash too, as NULL is a key like another there
        case (("compare", "=", a, b), ("and", (("is_null", c), ("is_null", d)))) if (a, b) in (
            (c, d),
            (d, c),
        ):
            return Condition(junction(conditions, True), conditions[0].equalities)
    return Condition(junction(conditions, True))


def bind_not(scope, node):
    get = bind(scope, node).get
    return Condition(lambda: None if (truth := get()) is None else not truth)


def bind_is_null(scope, node):
    get = bind(scope, node).get
    return Condition(lambda: get() is None)


@functools.lru_cache(maxsize=512)
def like_pattern(pattern, escape=None):
    def translate(match):
        text = match[0]
        if escape and text[0] == escape:
            return re.escape(text[1:])
        if text[0] == "[" and len(text) > 2:
            return "[" + re.sub(r"[\\\[&~|]", r"\\\g<0>", text[1:-1]) + "]"
        return {"%": ".*", "_": ".", "[": "(?!)"}.get(text) or re.escape(text)

    escaped = re.escape(escape) + ".|" if escape else ""
    return re.compile(re.sub(escaped + r"\[[^\]]+\]|.", translate, pattern, flags=re.S), re.S)


def bind_like(scope, node, pattern, escape):
    values = [scope.as_text(bind(scope, each)) for each in (node, pattern, escape) if each]
    type = types.common(values[0].type, values[1].type)
    fold = type.collation.fold

    def matches(text, *pattern):
        expression = like_pattern(*map(fold, pattern))
        spellings = (text,) if type.unicode else (text, text.rstrip(" "))
        return any(expression.fullmatch(fold(spelling)) for spelling in spellings)

    return Condition(computed(types.BIT, matches, *values).get)

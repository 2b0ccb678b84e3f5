"""The documented functions. An argument of another type than the documented one is an error."""

import base64
import json
import math
import operator
import urllib.parse
import uuid

from . import times

NUMBER = (int, float)
SEQUENCE = (str, list)


def typed(function, *kinds):
    def checked(*values):
        for value, kind in zip(values, kinds, strict=True):
            if type(value) not in (kind if isinstance(kind, tuple) else (kind,)):
                raise TypeError(f"{value!r} has the wrong type")
        return function(*values)

    return checked


def text_of(value):
    if value is None:
        return ""
    if isinstance(value, (list, dict)):
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return str(value)


def comparison(holds):
    def compare(left, right):
        kind = str if isinstance(left, str) else NUMBER
        return typed(holds, kind, kind)(left, right)

    return compare


def extreme(choose):
    def of(*values):
        numbers = values[0] if len(values) == 1 and isinstance(values[0], list) else values
        return choose(typed(operator.pos, NUMBER)(number) for number in numbers)

    return of


def ignoring_case(function):
    return typed(lambda text, part: function(text.lower(), part.lower()), str, str)


def divide(left, right):
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def substring(text, start, length):
    if start < 0 or length < 0 or start + length > len(text):
        raise ValueError("out of range")
    return text[start : start + length]


def replace(text, old, new):
    if not old:
        raise ValueError("nothing to replace")
    return text.replace(old, new)


def counted(function):
    def checked(sequence, count):
        if count < 0:
            raise ValueError("a negative count")
        return function(sequence, count)

    return checked


def distinct(values):
    return [value for at, value in enumerate(values) if value not in values[:at]]


def union(first, *others):
    if all(isinstance(each, dict) for each in (first, *others)):
        return {key: value for each in (first, *others) for key, value in each.items()}
    return distinct(sum(others, first))


def intersection(first, *others):
    if isinstance(first, dict):
        return {k: v for k, v in first.items() if all((k, v) in o.items() for o in others)}
    return distinct([value for value in first if all(value in other for other in others)])


def boolean(value):
    return {"true": True, "false": False}[value.lower()] if isinstance(value, str) else bool(value)


def length(value):
    return len(value.encode("utf-16-le")) // 2 if isinstance(value, str) else len(value)


encode_uri = typed(lambda text: urllib.parse.quote(text, safe=""), str)
decode_uri = typed(urllib.parse.unquote, str)

FUNCTIONS = {
    "if": lambda condition, yes, no: yes if typed(bool, bool)(condition) else no,
    "not": typed(operator.not_, bool),
    "and": typed(operator.and_, bool, bool),
    "or": typed(operator.or_, bool, bool),
    "equals": lambda left, right: left == right,
    "greater": comparison(operator.gt),
    "greaterorequals": comparison(operator.ge),
    "less": comparison(operator.lt),
    "lessorequals": comparison(operator.le),
    "coalesce": lambda first, *rest: next((v for v in (first, *rest) if v is not None), None),
    "empty": typed(operator.not_, (str, list, dict, type(None))),
    "concat": lambda first, *rest: "".join(map(text_of, (first, *rest))),
    "replace": typed(replace, str, str, str),
    "contains": lambda whole, part: part in whole,
    "startswith": ignoring_case(str.startswith),
    "endswith": ignoring_case(str.endswith),
    "indexof": ignoring_case(str.find),
    "lastindexof": ignoring_case(str.rfind),
    "substring": typed(substring, str, int, int),
    "split": typed(str.split, str, str),
    "join": typed(lambda values, glue: glue.join(map(text_of, values)), list, str),
    "tolower": typed(str.lower, str),
    "toupper": typed(str.upper, str),
    "trim": typed(str.strip, str),
    "length": typed(length, SEQUENCE),
    "first": typed(lambda values: values[0], SEQUENCE),
    "last": typed(lambda values: values[-1], SEQUENCE),
    "take": typed(counted(lambda values, count: values[:count]), SEQUENCE, int),
    "skip": typed(counted(lambda values, count: values[count:]), list, int),
    "range": typed(counted(lambda start, count: list(range(start, start + count))), int, int),
    "createarray": lambda first, *rest: [first, *rest],
    "array": lambda value: [value],
    "union": union,
    "intersection": intersection,
    "string": text_of,
    "int": typed(int, (str, int)),
    "float": typed(float, (str, *NUMBER)),
    "bool": typed(boolean, (str, int, bool)),
    "json": typed(json.loads, str),
    "add": typed(operator.add, NUMBER, NUMBER),
    "sub": typed(operator.sub, NUMBER, NUMBER),
    "mul": typed(operator.mul, NUMBER, NUMBER),
    "div": typed(divide, NUMBER, NUMBER),
    "mod": typed(lambda left, right: type(left + right)(math.fmod(left, right)), NUMBER, NUMBER),
    "min": extreme(min),
    "max": extreme(max),
    "uricomponent": encode_uri,
    "encodeuricomponent": encode_uri,
    "decodeuricomponent": decode_uri,
    "uricomponenttostring": decode_uri,
    "base64": typed(lambda text: base64.b64encode(text.encode()).decode(), str),
    "base64tostring": typed(lambda text: base64.b64decode(text, validate=True).decode(), str),
    "guid": lambda: str(uuid.uuid4()),
    **times.FUNCTIONS,
}

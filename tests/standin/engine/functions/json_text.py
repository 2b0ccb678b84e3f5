"""JSON_VALUE, JSON_QUERY, JSON_MODIFY and ISJSON, and the reading of JSON that OPENJSON shares."""

import json
import re

from standin.engine.functions.registry import function
from standin.engine.scope import computed
from standin.errors import SqlError
from standin.values import types
from standin.values.collation import to_units

PATH_STEP = re.compile(r'\.(\w+)|\."((?:[^"\\]|\\.)*)"|\[(\d+)\]')
MISSING = object()


class Number(str):
    """A number as it was written."""


def parse(text):
    try:
        document = json.loads(text, parse_int=Number, parse_float=Number, parse_constant=int)
        if isinstance(document, list | dict):
            return document
    except ValueError:
        pass
    raise SqlError(13609, "JSON text is not properly formatted.")


def follow(document, path):
    mode, _, steps = path.partition("$")
    if "$" not in path or mode.strip() not in ("", "lax", "strict") or PATH_STEP.sub("", steps):
        raise SqlError(13607, "JSON path is not properly formatted.")
    for word, quoted, index in PATH_STEP.findall(steps):
        if index:
            inside = isinstance(document, list) and int(index) < len(document)
            document = document[int(index)] if inside else MISSING
        else:
            name = word or json.loads(f'"{quoted}"')
            document = document.get(name, MISSING) if isinstance(document, dict) else MISSING
    if document is MISSING and "strict" in mode:
        raise SqlError(13608, "Property cannot be found on the specified JSON path.")
    return None if document is MISSING else document


def written(item):
    if isinstance(item, list):
        return "[" + ",".join(map(written, item)) + "]"
    if isinstance(item, dict):
        return "{" + ",".join(f"{written(k)}:{written(v)}" for k, v in item.items()) + "}"
    return item if isinstance(item, Number) else to_units(json.dumps(item, ensure_ascii=False))


def scalar(item):
    if item is None or isinstance(item, list | dict):
        return None
    return to_units(str(item)) if isinstance(item, str) else written(item)


def fragment(item):
    return written(item) if isinstance(item, list | dict) else None


@function("json_value")
def json_value(scope, text, path):
    def find(text, path):
        value = scalar(follow(parse(text), path))
        return None if value and len(value) > 4000 else value

    type = scope.as_text(text).type._replace(name="nvarchar", length=4000)
    return computed(type, find, text, path)


@function("json_query")
def json_query(scope, text, *path):
    type = scope.text_type(types.MAX)
    return computed(type, lambda text, path="$": fragment(follow(parse(text), path)), text, *path)


@function("json_modify")
def json_modify(scope, text, path, value):
    """Sets a member of the outermost object to text."""

    def modify(text, path, value):
        (name,) = re.fullmatch(r"\$\.(\w+)", path).groups()
        return written(parse(text) | {name: value})

    return computed(scope.text_type(types.MAX), modify, text, path, value)


@function("isjson")
def isjson(scope, text):
    def valid(text):
        try:
            return int(parse(text) is not None)
        except SqlError:
            return 0

    return computed(types.INT, valid, text)

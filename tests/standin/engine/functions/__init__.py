"""The built-in functions. Each takes the scope and its bound arguments, and returns a Value."""

import inspect

from standin.engine.functions import dates, general, json_text, strings, system
from standin.engine.functions.registry import FUNCTIONS
from standin.errors import SqlError

__all__ = ["call_function", "dates", "general", "json_text", "strings", "system"]
SIGNATURES = {name: inspect.signature(function) for name, function in FUNCTIONS.items()}


def call_function(scope, name, arguments):
    if name not in FUNCTIONS:
        raise SqlError(195, f"'{name}' is not a recognized built-in function name.", 15)
    try:
        SIGNATURES[name].bind(scope, *arguments)
    except TypeError:
        raise SqlError(174, f"The {name} function has the wrong number of arguments.", 15) from None
    return FUNCTIONS[name](scope, *arguments)

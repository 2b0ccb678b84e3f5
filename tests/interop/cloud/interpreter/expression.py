"""The grammar of pipeline expressions. Every argument is evaluated, even the unchosen one of if."""

import functools
import re

from .errors import Refused, require
from .functions import FUNCTIONS, text_of

LONGEST = 8192
TOKEN = re.compile(
    r"""\s*(?:(?P<string>'(?:[^']|'')*')
            | (?P<number>[-+]?(?:\d*\.\d+|\d+))(?!\w)
            | (?P<name>[A-Za-z0-9_]+)
            | (?P<mark>[(),.?\[\]}]))""",
    re.VERBOSE,
)
CONSTANTS = {"true": True, "false": False, "null": None}


class Parser:
    """Makes trees of ("value", v), ("call", name, arguments) and ("member", of, key, guarded)."""

    def __init__(self, text, at):
        self.text, self.at = text, at

    def take(self, kind, spelling=None):
        found = TOKEN.match(self.text, self.at)
        if not found or found.lastgroup != kind or spelling not in (None, found[kind]):
            return None
        self.at = found.end()
        return found[kind]

    def expect(self, kind, spelling=None):
        token = self.take(kind, spelling)
        require(token, f"expected {spelling or kind} at {self.at} of {self.text!r}")
        return token

    def argument(self):
        if token := self.take("string"):
            return ("value", token[1:-1].replace("''", "'"))
        if token := self.take("number"):
            return ("value", float(token) if "." in token else int(token))
        for spelling, value in CONSTANTS.items():
            if self.take("name", spelling):
                return ("value", value)
        return self.expression()

    def call(self):
        name, arguments = self.expect("name"), []
        self.expect("mark", "(")
        while not self.take("mark", ")"):
            if arguments:
                self.expect("mark", ",")
            arguments.append(self.argument())
        return ("call", name.lower(), arguments)

    def expression(self):
        tree = self.call()
        while True:
            guarded = bool(self.take("mark", "?"))
            if self.take("mark", "."):
                key = ("value", self.expect("name"))
            elif self.take("mark", "["):
                key = self.argument()
                self.expect("mark", "]")
            else:
                require(not guarded, f"a lone ? in {self.text!r}")
                return tree
            tree = ("member", tree, key, guarded)


@functools.cache
def parse(text):
    """The tree of a whole JSON string."""
    if text.startswith("@@") and not text.startswith("@@{"):
        return ("value", text[1:])
    if not text.startswith("@") or text.startswith(("@{", "@@{")):
        return interpolation(text)
    require(len(text) <= LONGEST, f"an expression of {len(text)} characters")
    parser = Parser(text, 1)
    tree = parser.expression()
    require(not text[parser.at :].strip(), f"text after the expression in {text!r}")
    return tree


def interpolation(text):
    pieces, at, dynamic = [], 0, False
    while found := re.compile(r"@@\{|@\{|@@").search(text, at):
        require(found[0] != "@@", f"what @@ means inside a string is undocumented: {text[:80]!r}")
        pieces.append(("value", text[at : found.start()]))
        if found[0] == "@@{":
            pieces.append(("value", "@{"))
            at = found.end()
        else:
            parser = Parser(text, found.end())
            pieces.append(parser.expression())
            parser.expect("mark", "}")
            at, dynamic = parser.at, True
    require(not dynamic or len(text) <= LONGEST, f"an expression of {len(text)} characters")
    return ("text", [*pieces, ("value", text[at:])])


def member(container, key, guarded):
    if isinstance(container, dict) and isinstance(key, str):
        for name in (key, *container):
            if name in container and name.lower() == key.lower():
                return container[name]
    elif isinstance(container, list) and type(key) is int:
        if 0 <= key < len(container):
            return container[key]
    else:
        require(container is None, f"{container!r} cannot have the member {key!r}")
    require(guarded, f"no member {key!r} in {str(container)[:200]}")
    return None


def compute(tree, roots):
    match tree:
        case ("value", value):
            return value
        case ("text", pieces):
            return "".join(text_of(compute(piece, roots)) for piece in pieces)
        case ("member", of, key, guarded):
            return member(compute(of, roots), compute(key, roots), guarded)
        case ("call", name, arguments):
            function = roots.get(name) or FUNCTIONS.get(name)
            require(function, f"{name}() is unknown here")
            values = [compute(argument, roots) for argument in arguments]
            try:
                return function(*values)
            except (TypeError, ValueError, LookupError, ArithmeticError) as error:
                raise Refused(f"{name}{str(tuple(values))[:300]}: {error}") from error


def evaluate(value, roots):
    """Any JSON value with its dynamic content computed. `roots` adds functions such as item()."""
    if isinstance(value, str):
        return compute(parse(value), roots)
    if isinstance(value, list):
        return [evaluate(each, roots) for each in value]
    if is_expression(value):
        return evaluate(value["value"], roots)
    if isinstance(value, dict):
        return {key: evaluate(each, roots) for key, each in value.items()}
    return value


def is_expression(value):
    return isinstance(value, dict) and value.get("type") == "Expression" and len(value) == 2

"""The grammar of values and conditions, which T-SQL keeps apart."""

from decimal import Decimal

from standin.errors import SqlError
from standin.syntax.lexer import Cursor
from standin.values import types

CONDITIONS = set("compare and or not is_null like in_query exists".split())
COMPARISONS = ("=", "<>", "!=", "<", "<=", ">", ">=")
RESERVED_FUNCTIONS = ("left", "right", "coalesce", "nullif")
DATE_PART_FUNCTIONS = set("dateadd datediff datediff_big datepart datename datetrunc".split())
NULL = ("literal", types.NULL, None)


def number_literal(text):
    if "e" in text.lower():
        return "literal", types.FLOAT, float(text)
    if "." not in text and int(text) < 2**31:
        return "literal", types.INT, int(text)
    whole, _, fraction = text.partition(".")
    digits = len(whole.lstrip("0"))
    if digits + len(fraction) > 38:
        raise SqlError(1007, f"The number '{text}' is out of the range for numeric.", 15)
    return "literal", types.decimal(digits, len(fraction)), Decimal(text)


def string_literal(text):
    unicode = text[0] == "N"
    return "string", text[1 + unicode : -1].replace("''", "'"), unicode


def binary_literal(text):
    data = bytes.fromhex("0" * (len(text) % 2) + text[2:])
    length = types.MAX if len(data) > 8000 else len(data) or 1
    return "literal", types.make("varbinary", length), data


LITERALS = {"number": number_literal, "string": string_literal, "binary": binary_literal}


class ExpressionParser(Cursor):
    def __init__(self, text, variables=()):
        super().__init__(text)
        self.variables = set(variables)

    def as_value(self, node):
        return self.fail() if node[0] in CONDITIONS else node

    def as_condition(self, node):
        if node[0] not in CONDITIONS:
            message = "An expression of non-boolean type specified where a condition is expected"
            raise SqlError(4145, f"{message}, near '{self.peek().text}'.", 15)
        return node

    def value(self):
        return self.as_value(self.sum())

    def condition(self):
        return self.as_condition(self.disjunction())

    def chain(self, word, parse):
        items = [parse()]
        while self.take(word):
            items.append(parse())
        return (word, tuple(map(self.as_condition, items))) if len(items) > 1 else items[0]

    def disjunction(self):
        return self.chain("or", lambda: self.chain("and", self.negation))

    def negation(self):
        if self.take("not"):
            return "not", self.as_condition(self.negation())
        if self.take("exists"):
            return "exists", self.enclosed(self.query)
        left = self.sum()
        if left[0] in CONDITIONS:
            return left
        if operator := self.take_any(*COMPARISONS):
            return "compare", operator, left, self.value()
        if self.take("is"):
            negated = self.take("not")
            self.expect("null")
            test = "is_null", left
        else:
            negated = self.take("not")
            test = self.membership(left) or (self.fail() if negated else left)
        return ("not", test) if negated else test

    def membership(self, left):
        if self.take("like"):
            return "like", left, self.value(), self.value() if self.take("escape") else None
        if self.take("between"):
            low = self.value()
            self.expect("and")
            return "and", (("compare", ">=", left, low), ("compare", "<=", left, self.value()))
        if not self.take("in"):
            return None
        if self.sees("(", "select"):
            return "in_query", left, self.enclosed(self.query)
        return "or", tuple(("compare", "=", left, item) for item in self.enclosed_list(self.value))

    def operations(self, operators, parse):
        left = parse()
        while operator := self.take_any(*operators):
            left = "arithmetic", operator, self.as_value(left), self.as_value(parse())
        return left

    def sum(self):
        return self.operations("+-&|^", lambda: self.operations("*/%", self.signed))

    def signed(self):
        if operator := self.take_any("-", "+", "~"):
            return "unary", operator, self.as_value(self.signed())
        node = self.primary()
        while True:
            if self.take("collate"):
                node = "collate", self.as_value(node), self.name()
            elif self.take("at", "time", "zone"):
                node = "call", "at time zone", (node, self.primary())
            elif self.take("."):
                node = "call", "." + self.name(), (node, *self.arguments())
            else:
                return node

    def variable(self):
        name = self.next().text.lower() if self.peek().kind == "variable" else self.fail()
        if name not in self.variables:
            raise SqlError(137, f'Must declare the scalar variable "{name}".', 15)
        return name

    def primary(self):
        token = self.peek()
        if token.kind in LITERALS:
            return LITERALS[token.kind](self.next().text)
        if token.kind == "variable":
            if token.text.startswith("@@"):
                return "call", self.next().text.lower(), ()
            return "variable", self.variable()
        if self.sees("(", "select"):
            return "subquery", self.enclosed(self.query)
        if token.key == "(":
            return self.enclosed(self.disjunction)
        if self.take("null"):
            return NULL
        if self.take("case"):
            return self.case()
        if self.take("current_timestamp"):
            return "call", "getdate", ()
        if self.peek(1).key == "(" and token.kind == "word":
            if token.key in ("cast", "try_cast", "convert", "try_convert"):
                return self.cast(self.next().key)
            if self.sees_name() or token.key in RESERVED_FUNCTIONS:
                return self.call(self.next().key)
        parts = self.dotted_name()
        if self.take("::"):
            return "call", f"{parts[0].lower()}::{self.name()}", self.arguments()
        if self.sees("(") and len(parts) > 1:
            return "call", "." + parts[-1], (("column", parts[:-1]), *self.arguments())
        return "column", parts

    def arguments(self):
        return () if self.take("(", ")") else self.enclosed_list(self.value)

    def case(self):
        subject = None if self.sees("when") else self.value()
        branches = []
        while self.take("when"):
            test = ("compare", "=", subject, self.value()) if subject else self.condition()
            self.expect("then")
            branches.append((test, self.value()))
        otherwise = self.value() if self.take("else") else NULL
        self.expect("end") if branches else self.fail()
        return "case", tuple(branches), otherwise

    def type(self):
        name = "float" if self.take("double", "precision") else self.name().lower()

        def size():
            return types.MAX if self.take("max") else self.integer()

        return name, *(self.enclosed_list(size) if self.sees("(") else ())

    def cast(self, word):
        self.expect("(")
        if word.endswith("cast"):
            value = self.value()
            self.expect("as")
            type, style = self.type(), None
        else:
            type = self.type()
            self.expect(",")
            value = self.value()
            style = self.value() if self.take(",") else None
        self.expect(")")
        return "cast", value, type, style, word.startswith("try")

    def order_by(self):
        def item():
            return self.value(), self.take_any("asc", "desc") == "desc"

        return self.several(item) if self.take("order", "by") else ()

    def window(self):
        partition = self.several(self.value) if self.take("partition", "by") else ()
        order = self.order_by()
        by_rows = self.take("rows", "unbounded", "preceding") or self.take(
            *"rows between unbounded preceding and current row".split()
        )
        return partition, order, by_rows

    def call(self, name):
        self.expect("(")
        if name == "iif":
            test = self.condition()
            self.expect(",")
            values = self.several(self.value)
            self.expect(")") if len(values) == 2 else self.fail()
            return "case", ((test, values[0]),), values[1]
        distinct, arguments = self.take("distinct"), ()
        if name in DATE_PART_FUNCTIONS:
            arguments = (("string", self.name().lower(), False),)
            self.expect(",")
        if name in ("count", "count_big") and self.take("*"):
            arguments = (("literal", types.INT, 1),)
        elif not self.sees(")"):
            arguments += self.several(self.value)
        self.expect(")")
        if self.take("over"):
            return "window", name, arguments, *self.enclosed(self.window)
        order = self.enclosed(self.order_by) if self.take("within", "group") else ()
        if distinct or order:
            return "aggregate", name, arguments, distinct, order
        return "call", name, arguments

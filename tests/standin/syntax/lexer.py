"""Tokens, and a cursor over them."""

import re
from typing import NamedTuple

from standin.errors import SqlError

RESERVED = set(
    """add all alter and any as asc authorization backup begin between break browse bulk by cascade
    case check checkpoint close clustered coalesce collate column commit compute constraint contains
    containstable continue convert create cross current current_date current_time current_timestamp
    current_user cursor database dbcc deallocate declare default delete deny desc distinct
    distributed double drop else end errlvl escape except exec execute exists exit external fetch
    file fillfactor for foreign freetext freetexttable from full function goto grant group having
    holdlock identity identity_insert identitycol if in index inner insert intersect into is join
    key kill left like lineno merge national nocheck nonclustered not null nullif of off offsets on
    open opendatasource openquery openrowset openxml option or order outer over percent pivot plan
    primary print proc procedure public raiserror read readtext reconfigure references replication
    restore restrict return revert revoke right rollback rowcount rowguidcol rule save schema select
    session_user set setuser shutdown some statistics system_user table tablesample textsize then to
    top tran transaction trigger truncate try_convert tsequal union unique unpivot update updatetext
    use user values varying view waitfor when where while with writetext""".split()
)
TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+|--[^\n]*)
    |(?P<comment>/\*)
    |(?P<string>N?'[^']*(?:''[^']*)*')
    |(?P<binary>0[xX][0-9a-fA-F]*)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<variable>@[\w@$\#]+)
    |(?P<word>[\w\#][\w@$\#]*)
    |(?P<name>\[[^\]]*(?:\]\][^\]]*)*\]|"[^"]*(?:""[^"]*)*")
    |(?P<symbol><>|!=|<=|>=|\+=|-=|::|[-+*/%&|^~=<>(),.;])""",
    re.X,
)
COMMENT_MARK = re.compile(r"/\*|\*/")


class Token(NamedTuple):
    kind: str
    text: str
    key: str | None  # the lower-case text of a word or symbol, which is what the grammar names


def end_of_comment(text, at):
    depth = 0
    for mark in COMMENT_MARK.finditer(text, at):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
    raise SqlError(113, "Missing end comment mark '*/'.", 15)


def tokenize(text):
    at = 0
    while at < len(text):
        match = TOKEN.match(text, at)
        if not match:
            raise SqlError(102, f"Incorrect syntax near '{text[at : at + 30]}'.", 15)
        kind, word = match.lastgroup, match[0]
        at = end_of_comment(text, at) if kind == "comment" else match.end()
        if kind == "name":
            word = word[1:-1].replace(word[-1] * 2, word[-1])
        if kind in ("name", "word") and not 0 < len(word) <= 128:
            raise SqlError(103, f"The identifier '{word[:128]}' is empty or too long.", 15)
        if kind not in ("space", "comment"):
            yield Token(kind, word, word.lower() if kind in ("word", "symbol") else None)


class Cursor:
    def __init__(self, text):
        self.tokens = [*tokenize(text), *[Token("end", "", None)] * 4]
        self.at = 0

    def peek(self, ahead=0):
        return self.tokens[self.at + ahead]

    def next(self):
        self.at += 1
        return self.tokens[self.at - 1]

    def sees(self, *keys):
        return all(self.tokens[self.at + n].key == key for n, key in enumerate(keys))

    def take(self, *keys):
        """Moves past this sequence of words or symbols, if it is next."""
        if self.tokens[self.at].key == keys[0] and self.sees(*keys):
            self.at += len(keys)
            return True
        return False

    def take_any(self, *keys):
        return self.next().key if self.peek().key in keys else None

    def expect(self, *keys):
        if not self.take(*keys):
            self.fail()

    def fail(self):
        near = self.peek() if self.peek().kind != "end" else self.peek(-1)
        context = " ".join(token.text for token in self.tokens[max(0, self.at - 8) : self.at + 4])
        number = 156 if near.key in RESERVED else 102
        raise SqlError(number, f"Incorrect syntax near '{near.text}'. In: {context}", 15)

    def sees_name(self):
        token = self.peek()
        return token.kind == "name" or (token.kind == "word" and token.key not in RESERVED)

    def name(self):
        return self.next().text if self.sees_name() else self.fail()

    def dotted_name(self):
        parts = [self.name()]
        while self.take("."):
            parts.append("" if self.sees(".") else self.name())
        return tuple(parts)

    def integer(self):
        sign = -1 if self.take("-") else 1
        return sign * int(self.next().text) if self.peek().text.isdigit() else self.fail()

    def several(self, parse):
        items = [parse()]
        while self.take(","):
            items.append(parse())
        return tuple(items)

    def enclosed(self, parse):
        self.expect("(")
        inside = parse()
        self.expect(")")
        return inside

    def enclosed_list(self, parse):
        return self.enclosed(lambda: self.several(parse))

"""The stand-in server: logins, the engine, a log of what was asked, and faults on request."""

import re
import select
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from standin.engine.session import Session
from standin.engine.storage import Instance
from standin.errors import SqlError
from standin.values.collation import to_units
from standin.wire import tokens
from standin.wire.client import APPLICATION
from standin.wire.listener import Listener


@dataclass
class Fault:
    """What happens to a batch that matches `pattern`, a regular expression of any letter case."""

    pattern: str
    error: SqlError | None = None  # is the answer, or follows `after_rows`
    drop: bool = False  # closes the connection at that point instead
    after_rows: int | None = None
    delay: float = 0  # seconds to wait first; the client's cancel ends the wait
    before: Callable | None = None  # called with no arguments before the batch runs
    after: Callable | None = None  # called once it has run, before the client hears of it
    skip: int = 0  # matches to let pass first
    times: int | None = 1  # None is always
    hits: int = 0

    def applies_to(self, sql):
        if self.hits == self.times or not re.search(self.pattern, sql, re.I | re.S):
            return False
        self.skip -= 1
        self.hits += self.skip < 0
        return self.skip < 0


class StandIn(Listener):
    def __init__(self, user="tester", password="Stand-in pa55word", **tls):
        self.user, self.password = user, password
        self.instance = Instance()
        self.faults = []
        self.log = []  # the text of each batch
        self.logins = []  # each Login, and whether all of its traffic is encrypted
        self.login_errors = []  # SqlErrors, each of which refuses one login
        super().__init__(**tls)

    def fault(self, pattern, **effects):
        self.faults.append(Fault(pattern, **effects))
        return self.faults[-1]

    def open_session(self, login, channel):
        self.logins.append((login, bool(channel.tls)))
        if self.login_errors:
            raise self.login_errors.pop(0)
        if (login.user, login.password) != (self.user, self.password):
            raise SqlError(18456, f"Login failed for user '{login.user}'.", 14)
        database = self.instance.databases.get((login.database or "master").lower())
        if not database:
            message = f'Cannot open database "{login.database}" requested by the login.'
            raise SqlError(4060, message + " The login failed.", 11)
        return Conversation(self, channel, Session(self.instance, database, login), login)


class Conversation:
    def __init__(self, server, channel, session, login):
        self.server, self.channel, self.session = server, channel, session
        self.database_name, self.collation = session.database.name, session.database.collation
        # The tests' own connections prepare the scene, so they meet no faults and leave no log.
        self.observed = login.application != APPLICATION

    def close(self):
        self.session.close()

    def answer(self, sql):
        fault = self.fault_for(sql)
        if fault.before:
            fault.before()
        if fault.delay and select.select([self.channel.socket], [], [], fault.delay)[0]:
            return
        fails = fault.error or fault.drop
        outcomes = [] if fails and fault.after_rows is None else self.run(sql)
        if fault.after:
            fault.after()
        reply = b"".join(self.encode(outcomes, fault.after_rows if fails else None))
        if fault.drop:
            if reply:
                self.channel.send(reply, last=False)
            raise ConnectionError("dropped on request")
        if fault.error:
            reply += tokens.message(fault.error) + tokens.done(status=tokens.FAILED | tokens.MORE)
        self.channel.send(without_more(reply) if reply else tokens.done())

    def fault_for(self, sql):
        if not self.observed:
            return Fault("")
        with self.server.instance.lock:
            self.server.log.append(sql)
            return next((each for each in self.server.faults if each.applies_to(sql)), Fault(""))

    def run(self, sql):
        try:
            return self.session.run(to_units(sql))
        except Exception:  # a fault of the engine's own has to reach the test, not a thread's log
            return [SqlError(49998, "The stand-in failed: " + traceback.format_exc()[-1900:])]

    def encode(self, outcomes, row_limit):
        for outcome in outcomes:
            if isinstance(outcome, SqlError):
                yield tokens.message(outcome)
                yield tokens.done(status=tokens.MORE | tokens.FAILED * (outcome.severity > 10))
                continue
            if outcome.columns:
                yield tokens.metadata(outcome.columns)
                encode_row = tokens.row_encoder(outcome.columns, outcome.text_size)
                yield from map(encode_row, outcome.rows[:row_limit])
                if row_limit is not None:
                    return
            if outcome.complete:
                yield tokens.done(outcome.count, tokens.MORE)


def without_more(reply):
    """Marks the last DONE token, of 13 bytes, as the end of the reply."""
    return reply[:-12] + bytes([reply[-12] & ~tokens.MORE]) + reply[-11:]

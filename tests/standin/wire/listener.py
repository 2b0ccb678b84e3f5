"""A TDS server on loopback, less the SQL: a subclass's `open_session` supplies that."""

import contextlib
import socket
import ssl
import threading

from standin.errors import SqlError, unsupported
from standin.values.collation import from_utf16
from standin.wire import packets, tokens
from standin.wire.login import read_login


class Listener:
    """`certificate` is a pair of PEM files, (certificate, key); without it TLS is not offered."""

    def __init__(self, certificate=None, require_tls=False):
        self.certificate, self.require_tls = certificate, require_tls
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.host, self.port = self.socket.getsockname()
        self.channels = set()
        threading.Thread(target=self.accept, daemon=True).start()

    def open_session(self, login, channel):
        """Raises SqlError to refuse the login, or returns an object with `database_name`,
        `collation`, `close()`, and `answer(sql)`, which sends one reply on the channel."""
        raise NotImplementedError

    def close(self):
        for each in (self.socket, *(channel.socket for channel in list(self.channels))):
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.socket.accept()
                threading.Thread(target=self.serve, args=(connection,), daemon=True).start()

    def serve(self, connection):
        with connection, contextlib.suppress(OSError):
            channel = packets.Channel(connection)
            self.channels.add(channel)
            try:
                if session := self.log_in(channel):
                    with contextlib.closing(session):
                        self.answer_requests(channel, session)
            finally:
                self.channels.discard(channel)

    def negotiate(self, channel):
        """Answers the prelogin, and returns the encryption agreed."""
        asked = packets.prelogin_encryption(channel.receive()[1])
        if self.require_tls:
            agreed = packets.ENCRYPT_REQUIRED
        elif not self.certificate or asked == packets.ENCRYPT_NOT_SUPPORTED:
            agreed = packets.ENCRYPT_NOT_SUPPORTED
        else:
            agreed = packets.ENCRYPT_OFF if asked == packets.ENCRYPT_OFF else packets.ENCRYPT_ON
        channel.send(packets.prelogin(agreed))
        if agreed != packets.ENCRYPT_NOT_SUPPORTED:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*self.certificate)
            channel.start_tls(context, server_side=True)
        return agreed

    def log_in(self, channel):
        agreed = self.negotiate(channel)
        login = read_login(channel.receive()[1])
        if agreed == packets.ENCRYPT_OFF:  # which encrypts the login and nothing else
            channel.tls = None
        try:
            session = self.open_session(login, channel)
        except SqlError as error:
            channel.send(tokens.message(error) + tokens.done(status=tokens.FAILED))
            return None
        accepted = tokens.login_accepted(
            session.database_name, login.packet_size, session.collation
        )
        channel.send(accepted)
        channel.packet_size = login.packet_size
        return session

    def answer_requests(self, channel, session):
        while True:
            kind, payload = channel.receive()
            if kind == packets.BATCH:
                session.answer(from_utf16(payload[int.from_bytes(payload[:4], "little") :]))
            elif kind == packets.ATTENTION:
                channel.send(tokens.done(status=tokens.ATTENDED))
            else:
                refusal = tokens.message(unsupported(f"messages of kind {kind}"))
                channel.send(refusal + tokens.done(status=tokens.FAILED))

"""A small TDS client, for tests to prepare and inspect any server."""

import socket
import ssl
import struct

from standin.values.collation import utf16
from standin.wire import packets
from standin.wire.decode import Reply
from standin.wire.login import Login, write_login

APPLICATION = "mdpc tests"
NO_TRANSACTION_HEADER = struct.pack("<IIHQI", 22, 18, 2, 0, 1)


class Client:
    """Each method raises the first SqlError of the reply."""

    def __init__(self, host, port, user, password, database=""):
        self.channel = packets.Channel(socket.create_connection((host, port), timeout=120))
        try:
            self.negotiate()
            login = write_login(Login(user, password, APPLICATION, database))
            self.channel.packet_size = self.request(login, packets.LOGIN).packet_size or 4096
        except BaseException:
            self.close()
            raise

    def negotiate(self):
        self.channel.send(packets.prelogin(packets.ENCRYPT_ON), packets.PRELOGIN)
        if packets.prelogin_encryption(self.channel.receive()[1]) != packets.ENCRYPT_NOT_SUPPORTED:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # test servers sign their own
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            self.channel.start_tls(context, server_side=False)

    def request(self, payload, kind):
        self.channel.send(payload, kind)
        reply = Reply(self.channel.receive()[1])
        if reply.errors:
            raise reply.errors[0]
        return reply

    def execute(self, sql):
        """Runs one batch, and returns its Reply."""
        return self.request(NO_TRANSACTION_HEADER + utf16(sql), packets.BATCH)

    def rows(self, sql):
        """The last Result of a batch."""
        return self.execute(sql).results[-1]

    def value(self, sql):
        ((value,),) = self.rows(sql)
        return value

    def close(self):
        self.channel.socket.close()

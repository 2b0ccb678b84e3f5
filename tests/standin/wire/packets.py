"""Messages as packets on a socket, with or without TLS. Both ends use it."""

import socket
import ssl
import struct

BATCH, RPC, REPLY, ATTENTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 16, 18
ENCRYPT_OFF, ENCRYPT_ON, ENCRYPT_NOT_SUPPORTED, ENCRYPT_REQUIRED = range(4)


def packets(payload, size=4096, kind=REPLY, last=True):
    """A message cut into packets. Without `last`, more of the message is to follow."""
    step, view, out = size - 8, memoryview(payload), bytearray()
    for number, at in enumerate(range(0, len(payload) or 1, step), 1):
        body = view[at : at + step]
        final = last and at + step >= len(payload)
        out += struct.pack(">BBHHBB", kind, final, len(body) + 8, 0, number & 255, 0)
        out += body
    return out


def prelogin(encryption):
    return struct.pack(">BHHBHHB6sB", 0, 11, 6, 1, 17, 1, 0xFF, b"\x10", encryption)


def prelogin_encryption(message):
    for at in range(0, len(message), 5):
        if message[at] == 0xFF:
            break
        if message[at] == 1:
            return message[int.from_bytes(message[at + 1 : at + 3], "big")]
    return ENCRYPT_NOT_SUPPORTED


class Channel:
    def __init__(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connection
        self.packet_size = 4096
        self.tls = None
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()

    def receive(self):
        """The kind and the payload of the next message."""
        payload = bytearray()
        while True:
            header = self.read(8)
            payload += self.read(int.from_bytes(header[2:4], "big") - 8)
            if header[1] & 1:
                return header[0], bytes(payload)

    def send(self, payload, kind=REPLY, last=True):
        self.write(packets(payload, self.packet_size, kind, last))

    def write(self, data):
        """Sends bytes that are already packets."""
        if self.tls:
            self.tls.write(data)
            data = self.outgoing.read()
        self.socket.sendall(data)

    def read(self, count):
        data = bytearray()
        while len(data) < count:
            try:
                part = (self.tls.read if self.tls else self.socket.recv)(count - len(data))
                data += part
            except ssl.SSLWantReadError:
                part = self.socket.recv(65536)
                self.incoming.write(part)
            if not part:
                raise ConnectionError("the other end closed the connection")
        return data

    def start_tls(self, context, server_side):
        """The handshake travels inside prelogin packets; after it, packets travel inside TLS."""
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        tls = context.wrap_bio(self.incoming, self.outgoing, server_side)
        while not self.tls:
            try:
                tls.do_handshake()
                finished = True
            except ssl.SSLWantReadError:
                finished = False
            if self.outgoing.pending:
                self.send(self.outgoing.read(), PRELOGIN)
            if finished:
                self.tls = tls
            else:
                self.incoming.write(self.receive()[1])

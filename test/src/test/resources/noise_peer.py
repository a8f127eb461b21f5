"""Dials a daemon as docs/protocol/link.md says, on dissononce's implementation of Noise.

usage: noise_peer.py PORT KEY_FILE PINGS
Each PING goes in a record of its own, and must be answered before the next.
"""

import hashlib
import os
import socket
import struct
import sys

from dissononce.extras.meta.protocol.factory import NoiseProtocolFactory

RECORDS_PER_KEY = 4096
LOOPBACK = socket.inet_pton(socket.AF_INET6, "::ffff:127.0.0.1")
PING, PONG, JOIN = 5, 6, 7
PROTOCOL = NoiseProtocolFactory().get_noise_protocol("Noise_NNpsk0_25519_AESGCM_SHA256")


def advance(state):
    """dissononce's own rekey restarts the nonce, which the specification's does not."""
    if state._nonce % RECORDS_PER_KEY == 0:
        state._key = PROTOCOL.cipher.rekey(state._key)[:32]


def main(port, key, pings):
    link = socket.create_connection(("127.0.0.1", port), timeout=30)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    wire = link.makefile("rb")
    own = LOOPBACK + struct.pack(">H", link.getsockname()[1])
    hello = struct.pack(">4sHHIQ", b"MPXY", 3, 3, 0, 2**63 - 1) + os.urandom(16)
    hello += hashlib.sha256(key).digest()[:4] + LOOPBACK + struct.pack(">H", port) + own + b"\0"
    link.sendall(hello)

    handshake = PROTOCOL.create_handshakestate()
    handshake.initialize(PROTOCOL.pattern, True, hello + wire.read(len(hello)), psks=[key])
    message = bytearray()
    handshake.write_message(b"", message)
    link.sendall(b"\0" + message)
    assert wire.read(1) == b"\0", "the daemon refused"
    sending, receiving = handshake.read_message(wire.read(48), bytearray())

    def send(text):
        record = sending.encrypt_with_ad(b"", text)
        advance(sending)
        link.sendall(struct.pack(">H", len(record)) + record)

    def receive():
        text = receiving.decrypt_with_ad(b"", wire.read(struct.unpack(">H", wire.read(2))[0]))
        advance(receiving)
        return text

    send(b"\0")
    send((struct.pack(">BBHIQ", 0, JOIN, 1, 0, 1) + own).ljust(160, b"\0"))
    for token in range(1, pings + 1):
        send(struct.pack(">BBHIQ", 0, PING, 0, 0, token))
        while struct.pack(">BBHIQ", 0, PONG, 0, 0, token) not in receive():
            pass
    print(pings, "answered")


with open(sys.argv[2], encoding="ascii") as lines:
    main(int(sys.argv[1]), bytes.fromhex(lines.readline()), int(sys.argv[3]))

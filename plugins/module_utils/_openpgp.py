"""The fingerprints of an OpenPGP key file. Minimal hosts have no gpg."""

from __future__ import annotations

import base64
import binascii
import hashlib
import re

from ._errors import Failure

PRIMARY_KEY = 6


def unarmoured(data: bytes) -> bytes:
    bodies = re.findall(
        rb"-----BEGIN PGP PUBLIC KEY BLOCK-----.*?\n\r?\n(.*?)\n(?:=....\r?\n)?-----END", data, re.DOTALL
    )
    try:
        return b"".join(map(base64.b64decode, bodies)) if bodies else data
    except binascii.Error as error:
        raise Failure("its armour is damaged") from error


def fingerprints(keys: bytes) -> list[str]:
    """Of every primary key, since apt would trust them all."""
    found, position = [], 0
    while position < len(keys):
        tag, start, position = _packet(keys, position)
        body = keys[start:position]
        if tag == PRIMARY_KEY:
            found.append(hashlib.sha1(b"\x99" + (len(body) & 0xFFFF).to_bytes(2, "big") + body).hexdigest().upper())
    return found


def _packet(data: bytes, at: int) -> tuple[int, int, int]:
    """Its tag, and where its body starts and ends (RFC 4880, 4.2)."""
    first, second, third = data[at : at + 3].ljust(3, b"\0")
    if not first & 0x80:
        raise Failure("it is no OpenPGP key")
    if not first & 0x40:
        tag, start = first >> 2 & 15, at + 1 + (1 << (first & 3))
        return tag, start, start + int.from_bytes(data[at + 1 : start], "big")
    if second < 192:
        return first & 63, at + 2, at + 2 + second
    if second < 224:
        return first & 63, at + 3, at + 3 + ((second - 192) << 8) + third + 192
    return first & 63, at + 6, at + 6 + int.from_bytes(data[at + 2 : at + 6], "big")

"""The lines of an export or a receipt: a manifest, the entries, and a seal over all of those."""

import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from astragal.ledger.proofs import checkpoints
from astragal.ledger.proofs.encoding import encode

FORMAT = 1
EXPORT, RECEIPT = "astragal-export", "astragal-receipt"

# Within JSON, a bare quote cannot follow a comma inside a string, so the first match is the header.
_ENTRY = re.compile(
    rb'\{"index":(0|[1-9][0-9]{0,18}),(?:"path":(\[[0-9a-f",]*\]),)?'
    rb'"header":(\{.*?\}),"body":(null|\{.*\})\}',
    re.DOTALL,
)


class Entry(NamedTuple):
    """The header and the body are the very bytes that were hashed."""

    position: int
    header: bytes
    body: bytes | None
    path: Sequence[bytes] | None = None

    def line(self) -> bytes:
        path = b""
        if self.path is not None:
            path = b'"path":%b,' % encode([node.hex() for node in self.path])
        parts = self.position, path, self.header, self.body or b"null"
        return b'{"index":%d,%b"header":%b,"body":%b}' % parts


def read_entry(line: bytes) -> Entry | None:
    if not (found := _ENTRY.fullmatch(line)):
        return None
    path = None if found[2] is None else list(map(bytes.fromhex, json.loads(found[2])))
    return Entry(int(found[1]), found[3], None if found[4] == b"null" else found[4], path)


def seal_text(digest: bytes) -> str:
    return f"astragal/1 seal\n{b64encode(digest).decode()}\n"


def sealed(
    kind: str, checkpoint: checkpoints.Checkpoint, key: Ed25519PrivateKey, entries: Iterable[Entry]
) -> Iterator[str]:
    """The seal covers what the tree does not: which bodies this file withholds."""
    manifest = {"format": kind, "version": FORMAT, "key": key.public_key().public_bytes_raw().hex()}
    line = encode(manifest | {"checkpoint": checkpoint.signed(key)}) + b"\n"
    digest = sha256(line)
    yield line.decode()
    for entry in entries:
        text = entry.line().decode(errors="replace") + "\n"  # damage is for a verifier to name
        digest.update(text.encode())
        yield text
    seal = checkpoints.sign(seal_text(digest.digest()), checkpoint.origin, key)
    yield encode({"seal": seal}).decode() + "\n"

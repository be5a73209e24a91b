"""Appending to a campaign's log, while its lock is held."""

import secrets
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from astragal.ledger.people import People, Seat, as_readers
from astragal.ledger.proofs import merkle, seeds, vrf
from astragal.ledger.proofs.encoding import Fields, encode
from astragal.ledger.proofs.outcomes import Outcome
from astragal.ledger.proofs.requests import ALGORITHM, Request
from astragal.ledger.storage.schema import campaigns, entries
from astragal.ledger.storage.sessions import Session

_NOTHING = dict.fromkeys(entries.c.keys()) | {"revealed": False, "voided": False}


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Owners(NamedTuple):
    """What is stored with a roll besides its request: the seats that it concerns, and so on."""

    seat: Seat
    readers: Sequence[Seat] = ()
    for_seat: Seat | None = None
    idempotency_key: str | None = None
    revision: int = 0
    """Of its post."""
    context: str = ""
    """For a hidden tag, a salted hash of its post."""

    @property
    def audience(self) -> str | None:
        return as_readers(seat.id for seat in (*self.readers, self.for_seat) if seat)

    @property
    def names(self) -> dict[str, str]:
        return {seat.id: seat.name for seat in (self.seat, *self.readers, self.for_seat) if seat}


class Log:
    """Leaving its ``with`` adds the new head of the log to the session's changes."""

    def __init__(self, session: Session, master: bytes) -> None:
        self.session, self.master, self.people = session, master, People(session)
        head = session.locked_row
        self._tree = merkle.Tree(head["size"], merkle.split(head["peaks"]))
        self._last_leaf: bytes = head["last_leaf"]
        self._key_salt: bytes | None = head["key_salt"]
        self.rolls: int = head["rolls"]

    def __enter__(self) -> "Log":
        return self

    def __exit__(self, *_: object) -> None:
        if self.size > self.session.locked_row["size"]:
            head = {"size": self.size, "peaks": b"".join(self._tree.peaks), "rolls": self.rolls}
            self.session.update(campaigns, {}, **head, last_leaf=self._last_leaf)

    @property
    def size(self) -> int:
        return self._tree.size

    def append(
        self, kind: str, fields: Fields, body: Fields | None = None, **columns: object
    ) -> Fields:
        """Add an entry, and give its row."""
        header = {"kind": kind, **fields, "time": now(), "algorithm": ALGORITHM}
        row = _NOTHING | columns | {"visibility": fields.get("visibility")}
        row |= {"position": self.size, "kind": kind}
        if body is not None:
            row["body"] = encoded = encode(body)
            header["body_hash"] = sha256(encoded).hexdigest()
        row["header"] = encoded = encode(header | {"previous": self._last_leaf.hex()})
        self._last_leaf = merkle.leaf_hash(encoded)
        row["hashes"] = b"".join(self._tree.append(self._last_leaf))
        return self.session.insert(entries, **row)

    def prove(self, request: Request) -> tuple[bytes, bytes]:
        """The proof and the seed of the next roll."""
        message = seeds.message(self.session.campaign_id, self.rolls + 1, request)
        proof = self._dice_key.prove(message)
        return proof, vrf.output(proof)

    def append_roll(
        self,
        request: Request,
        owners: Owners,
        proof: bytes,
        outcome: Outcome,
        in_header: Fields | None = None,
        **in_body: object,
    ) -> Fields:
        self.rolls += 1
        header = {"number": self.rolls, "player": request.player, "visibility": request.visibility}
        header |= {"ordinal": self.people.count_roll(owners.seat), **(in_header or {})}
        body = request.as_body()
        body |= {"draws": outcome.draws, "result": outcome.recorded(), "proof": proof.hex()}
        optional = in_body | {"revision": owners.revision, "context": owners.context}
        return self.append(
            "roll",
            header,
            body | {name: value for name, value in optional.items() if value},
            number=self.rolls,
            seat=owners.seat.id,
            readers=owners.audience,
            post=request.post or None,
            idempotency_key=owners.idempotency_key,
        )

    @property
    def _dice_key(self) -> vrf.PrivateKey:
        assert self._key_salt
        return seeds.dice_key(self.master, self.session.campaign_id, self._key_salt)

    def log_first_key(self) -> None:
        if self._key_salt is None:
            self._log_key("key", {})

    def rotate(self, reason: str) -> None:
        self._log_key("rotate", {"reason": reason})

    def _log_key(self, kind: str, fields: Fields) -> None:
        self._key_salt = secrets.token_bytes(32)
        self.session.update(campaigns, {}, key_salt=self._key_salt)
        self.append(kind, {"key": self._dice_key.public.hex(), **fields})

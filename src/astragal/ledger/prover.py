"""What the host signs and proves: checkpoints, exports and receipts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, select

from astragal.base.arguments import whole_number
from astragal.ledger import records
from astragal.ledger.keys import KeyFiles, Keys
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.proofs import checkpoints, export_format, merkle
from astragal.ledger.proofs.batch_audit import BATCH
from astragal.ledger.proofs.encoding import keyed_hash
from astragal.ledger.rolls.loading import one_roll
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import campaigns, entries
from astragal.ledger.storage.sessions import Session, Sessions, Stored, ours

_HASHES = select(*entries.c["position", "hashes"]).where(
    ours(entries), entries.c.position.in_(bindparam("positions"))
)


class Consistency(NamedTuple):
    checkpoint: str
    proof: list[bytes] | None
    """None if the log is now shorter than the earlier checkpoint."""


class Prover:
    def __init__(self, campaign: Stored, sessions: Sessions, key_files: KeyFiles) -> None:
        self._campaign, self._sessions, self._key_files = campaign, sessions, key_files

    def keys(self) -> Keys:
        """Raises a `StorageError` unless the key files are whole, and are this campaign's."""
        return self._key_files.of(self._campaign)

    def consistency(self, earlier: int) -> Consistency:
        """The latest checkpoint, and RFC 6962's proof that it extends one of that many entries."""
        earlier = whole_number(earlier, "A checkpoint's size")
        with self._sessions.reading() as session:
            head, proof = _head(session), None
            if 0 < earlier <= head.size:
                [proof] = _hashes(session, [merkle.consistency_nodes(earlier, head.size)])
        return Consistency(head.signed(self.keys().signing), proof)

    def is_as_signed(self) -> bool:
        """Whether the stored entries give the root that a checkpoint signs. It reads them all."""
        with self._sessions.reading() as session:
            head, tree = _head(session), merkle.Tree()
            headers = select(entries.c.header).where(ours(entries), entries.c.position < head.size)
            for row in session.each(headers.order_by(entries.c.position)):
                tree.append(merkle.leaf_hash(row["header"]))
        return (tree.size, tree.root) == (head.size, head.root)

    def export(self, reader: Reader) -> Iterator[str]:
        with self._sessions.reading() as session:
            head = _head(session)
        signed = select(entries).where(entries.c.position < head.size)
        pages = self._sessions.pages(signed, "position", -1)
        found = (_entry(row, reader) for rows in pages for row in rows)
        return export_format.sealed(export_format.EXPORT, head, self.keys().signing, found)

    def receipt(self, number: int, reader: Reader) -> str:
        """The roll, and only the entries that it takes to check that roll."""
        key = self.keys().signing
        with self._sessions.reading() as session:
            related = _related(session, one_roll(session, number, reader))
            rows = {row["position"]: row for row in related}
            found = [_entry(row, _reader_of(row, reader)) for _, row in sorted(rows.items())]
            head = _head(session)  # read last, so that it covers them all
            paths = _hashes(session, [merkle.path_nodes(one.position, head.size) for one in found])
        proved = (entry._replace(path=path) for entry, path in zip(found, paths, strict=True))
        return "".join(export_format.sealed(export_format.RECEIPT, head, key, proved))

    def receipt_code(self, number: int) -> str:
        """The part of a receipt's address that cannot be guessed."""
        master = self._key_files.master_of(self._campaign)
        return keyed_hash(master, "astragal/1 link", self._campaign["id"], number).hex()[:20]


def _head(session: Session) -> checkpoints.Checkpoint:
    row = session.one(campaigns)
    root = merkle.Tree(row["size"], merkle.split(row["peaks"])).root
    return checkpoints.Checkpoint(checkpoints.origin_of(session.campaign_id), row["size"], root)


def _entry(row: Stored, reader: Reader) -> export_format.Entry:
    body = row["body"] if reader.sees(row) else None
    return export_format.Entry(row["position"], row["header"], body)


def _related(session: Session, roll: RecordedRoll) -> Iterator[Stored]:
    yield from (roll.row, *roll.parts)
    remarks = ["reveal"] * roll.revealed + ["void"] * roll.voided
    yield from session.among(entries, "kind", remarks, number=roll.number)
    if (slot := roll.header.get("slot")) is not None:
        yield from session.all(entries, kind="batch", number=slot - slot % BATCH)
    else:
        dice_keys = session.among(entries, "kind", ["key", "rotate"])
        earlier = [key for key in dice_keys if key["position"] < roll.position]
        yield from sorted(earlier, key=lambda key: key["position"])[-1:]
    links = (at for part in (roll.body, *roll.cards.values()) for at in part.get("links", ()))
    decks = (records.header_of(part).get("entry", 0) for part in roll.parts)
    yield from session.among(entries, "position", {0, roll.request.entry, *links, *decks})


def _reader_of(row: Stored, reader: Reader) -> Reader:
    """Under algorithm 2, an entry held every table that was loaded with the one drawn from."""
    holds_others = row["kind"] == "tables" and records.header_of(row).get("algorithm") == 2
    return PUBLIC if holds_others and len(records.body_of(row).get("tables", ())) > 1 else reader


def _hashes(session: Session, paths: Sequence[list[list[merkle.Node]]]) -> list[list[bytes]]:
    needed = {last for path in paths for peaks in path for last, _ in peaks}
    stored = {row["position"]: row["hashes"] for row in session.rows(_HASHES, positions=[*needed])}

    def hash_of(node: merkle.Node) -> bytes:
        return bytes(stored[node[0]][node[1] * merkle.SIZE :][: merkle.SIZE])

    return [merkle.path_from(path, hash_of) for path in paths]

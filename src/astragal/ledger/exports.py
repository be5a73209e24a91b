"""Gathers the entries of an export or a receipt, and the proof that the log has only grown."""

from collections.abc import Iterator, Sequence

from sqlalchemy import bindparam, select

from astragal.ledger import records
from astragal.ledger.keys import Keys
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.proofs import checkpoints, export_format, merkle
from astragal.ledger.proofs.batch_audit import BATCH
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.storage.schema import campaigns, entries
from astragal.ledger.storage.sessions import Session, Sessions, Stored, ours

_HASHES = select(*entries.c["position", "hashes"]).where(
    ours(entries), entries.c.position.in_(bindparam("positions"))
)


def head(session: Session) -> checkpoints.Checkpoint:
    row = session.one(campaigns)
    root = merkle.Tree(row["size"], merkle.split(row["peaks"])).root
    return checkpoints.Checkpoint(checkpoints.origin_of(session.campaign_id), row["size"], root)


def leads_to_head(session: Session) -> bool:
    """Whether the stored entries are those that a checkpoint would sign. It reads every header."""
    signed, tree = head(session), merkle.Tree()
    headers = select(entries.c.header).where(ours(entries), entries.c.position < signed.size)
    for row in session.each(headers.order_by(entries.c.position)):
        tree.append(merkle.leaf_hash(row["header"]))
    return (tree.size, tree.root) == (signed.size, signed.root)


def _entry(row: Stored, reader: Reader) -> export_format.Entry:
    return export_format.Entry(
        row["position"], row["header"], row["body"] if reader.sees(row) else None
    )


def export(sessions: Sessions, keys: Keys, reader: Reader) -> Iterator[str]:
    with sessions.reading() as session:
        signed = head(session)
    pages = sessions.pages("position", -1, entries.c.position < signed.size)
    found = (_entry(row, reader) for rows in pages for row in rows)
    return export_format.sealed(export_format.EXPORT, signed, keys.signing, found)


def receipt(session: Session, keys: Keys, roll: RecordedRoll, reader: Reader) -> str:
    """The roll, and only the entries that it takes to check that roll."""
    rows = {row["position"]: row for row in _related(session, roll)}
    found = [_entry(row, _reader_of(row, reader)) for _, row in sorted(rows.items())]
    checkpoint = head(session)  # read last, so that it covers them all
    nodes = [merkle.path_nodes(entry.position, checkpoint.size) for entry in found]
    paths = zip(found, _hashes(session, nodes), strict=True)
    proved = (entry._replace(path=path) for entry, path in paths)
    return "".join(export_format.sealed(export_format.RECEIPT, checkpoint, keys.signing, proved))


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


def consistency(session: Session, earlier: int, size: int) -> list[bytes]:
    """RFC 6962's proof that the log's first ``size`` entries extend its first ``earlier``."""
    return _hashes(session, [merkle.consistency_nodes(earlier, size)])[0]


def _hashes(session: Session, paths: Sequence[list[list[merkle.Node]]]) -> list[list[bytes]]:
    needed = {last for path in paths for peaks in path for last, _ in peaks}
    stored = {row["position"]: row["hashes"] for row in session.rows(_HASHES, positions=[*needed])}

    def hash_of(node: merkle.Node) -> bytes:
        return bytes(stored[node[0]][node[1] * merkle.SIZE :][: merkle.SIZE])

    return [merkle.path_from(path, hash_of) for path in paths]

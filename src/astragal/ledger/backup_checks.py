"""Finding damage in the SQLite copy of a ledger.

The log is checked against its own hashes, whatever kinds of entry it has. Other tables have no
hashes, so they are checked against the log where they repeat it, and else against their types.
"""

from collections.abc import Iterator, Mapping
from contextlib import closing
from hashlib import sha256

from sqlalchemy import Connection, select

from astragal.base.text import shorten
from astragal.ledger import records
from astragal.ledger.proofs import decks, merkle
from astragal.ledger.storage import schema
from astragal.ledger.storage.schema import campaigns, cards, entries, players, posts, revisions
from astragal.ledger.storage.sessions import Session, Stored, ours
from astragal.ledger.tables import lookup

_FLAGS = {"reveal": entries.c.revealed, "void": entries.c.voided}


def file_damage(connection: Connection) -> list[str]:
    """What SQLite finds wrong with its pages and indexes."""
    found = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
    return [] if found == "ok" else [f"SQLite reports: {shorten(found, 100)}."]


def damage(connection: Connection, masters: Mapping[str, bytes]) -> Iterator[str]:
    """The first fault of each table and of each campaign. ``masters`` are by campaign."""
    yield from file_damage(connection)
    for name in {row[0] for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}:
        yield f"A row of {name} belongs to no campaign."
    for table in schema.metadata.sorted_tables:
        types = [column.type.python_type for column in table.c]
        with connection.execute(select(table)) as rows:
            cells = (cell for row in rows for cell in zip(row, types, strict=True))
            if not all(value is None or isinstance(value, wanted) for value, wanted in cells):
                yield f"A value in {table.name} is of the wrong type."
    for campaign in connection.execute(select(campaigns)).mappings().all():
        session = Session(connection, campaign["id"])
        if fault := _log_fault(session, campaign, masters.get(campaign["id"])):
            yield f'In "{shorten(campaign["name"])}", {fault}.'


def _log_fault(session: Session, campaign: Stored, master: bytes | None) -> str | None:
    tree, last_leaf, rolls = merkle.Tree(), b"", 0
    flagged: dict[str, set[int]] = {kind: set() for kind in _FLAGS}
    dealt: set[tuple[int, ...]] = set()
    in_order = select(entries).where(ours(entries)).order_by(entries.c.position)
    with closing(session.each(in_order)) as rows:
        for row in rows:
            if row["position"] != tree.size:
                return f"entry {tree.size} of the log is missing"
            header = records.header_of(row)
            is_in_tree = b"".join(tree.append(merkle.leaf_hash(row["header"]))) == row["hashes"]
            if not (is_in_tree and header["previous"] == last_leaf.hex() and _agrees(row, header)):
                roll, entry = f"roll #{rolls + 1}", f"entry {row['position']} of the log"
                return f"{roll if row['kind'] == 'roll' else entry} is not what its hashes say"
            last_leaf = row["hashes"][: merkle.SIZE]
            if row["kind"] == "roll":
                rolls += 1
                dealt.update((header["deck"], place, rolls) for place in header.get("places", ()))
            elif row["kind"] == "deck" and master and not _has_order(session, row, master):
                return f"the order of the shuffle in entry {row['position']} is not the log's"
            elif row["kind"] in flagged:
                flagged[row["kind"]].add(row["number"])
            elif row["kind"] == "post" and not _has_text(session, row):
                return f'the post "{shorten(str(row["post"]))}" is not what was saved'

    head = campaign["size"], campaign["peaks"], campaign["last_leaf"], campaign["rolls"]
    if head != (tree.size, b"".join(tree.peaks), last_leaf, rolls):
        return "the log does not end where its campaign says"
    if sum(player["rolls"] for player in session.all(players)) != rolls:
        return "the players' counts of rolls are not the log's"
    if dealt != {(card["deck"], card["place"], card["roll"]) for card in session.all(cards)}:
        return "the cards that are out are not those that the log dealt"
    for kind, flag in _FLAGS.items():
        query = select(entries.c.number).where(ours(entries), entries.c.kind == "roll", flag)
        if wrong := flagged[kind] ^ {row["number"] for row in session.rows(query)}:
            return f"roll #{min(wrong)} and the log disagree on whether it is {flag.name}"
    return None


def _agrees(row: Stored, header: Stored) -> bool:
    """Whether its body, and its columns that repeat the header, agree with that header."""
    body_hash = None if row["body"] is None else sha256(row["body"]).hexdigest()
    number = header.get("number", header.get("roll", row["number"]))
    return (body_hash, row["kind"], row["number"], row["visibility"]) == (
        header.get("body_hash"),
        header["kind"],
        number,
        header.get("visibility", row["visibility"]),
    )


def _has_order(session: Session, row: Stored, master: bytes) -> bool:
    """Whether the stored salt gives the order that this entry commits to."""
    header, shuffle = records.header_of(row), session.first(schema.decks, position=row["position"])
    deck = decks.cards(lookup.logged_at(session, header["entry"], "")[0], header.get("out", ()))
    order = shuffle and decks.order(master, session.campaign_id, shuffle["salt"], deck)
    return bool(order and order.root.hex() == header["root"])


def _has_text(session: Session, row: Stored) -> bool:
    """Whether the revision that this entry logs is there, with its own text or with none."""
    body = records.body_of(row)
    post = session.first(posts, id=body["post"])
    saved = session.first(revisions, post=body["post"], revision=body["revision"])
    if not (post and saved and row["post"] == body["post"]):
        return False
    if post["revision"] < body["revision"] or post["changed"] < row["position"]:
        return False
    source, salt = saved["source"], (saved["asides"] and post["salt"]) or b""
    return source is None or records.source_hash(source, salt) == body["source_hash"]

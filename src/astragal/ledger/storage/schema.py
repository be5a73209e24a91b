"""The tables as the latest migration leaves them. The prefix lets them share a forum's database."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "4"
VERSION_TABLE = "astragal_version"
metadata = MetaData()


class _Bytes(LargeBinary):
    """Read as bytes even if a tool has saved it as text, which SQLite allows."""

    def column_expression(self, column: ColumnElement[bytes]) -> ColumnElement[bytes]:
        return column.cast(LargeBinary)


def _campaign() -> Column[str]:
    return Column("campaign", Text, ForeignKey("astragal_campaigns.id"), primary_key=True)


campaigns = Table(
    "astragal_campaigns",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("folded", Text, nullable=False, unique=True),
    Column("public_key", LargeBinary, nullable=False),
    Column("master_check", LargeBinary, nullable=False),
    # The head of the log. Locking this row locks the campaign.
    Column("size", BigInteger, nullable=False),
    Column("peaks", LargeBinary, nullable=False),
    Column("last_leaf", LargeBinary, nullable=False),
    Column("rolls", BigInteger, nullable=False),
    Column("key_salt", LargeBinary),  # with the master secret, it gives the dice key
    Column("is_upgraded", Boolean, nullable=False),  # to the current algorithm
)

entries = Table(
    "astragal_entries",
    metadata,
    _campaign(),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("header", _Bytes, nullable=False),
    Column("body", _Bytes),
    Column("hashes", LargeBinary, nullable=False),  # of each full subtree that ends here
    # The rest repeats the log, for finding things.
    Column("kind", Text, nullable=False),
    Column("number", BigInteger),  # of the roll that it is or is about; a batch's first slot
    Column("seat", Text),
    Column("visibility", Text),
    Column("readers", Text),  # of a hidden entry, one seat to a line
    Column("post", Text),
    Column("idempotency_key", Text),
    Column("revealed", Boolean, nullable=False),
    Column("voided", Boolean, nullable=False),
    Column("void_reason", Text),
    Column("reading", _Bytes),  # of a post's roll, so that showing the post replays nothing
    Column("turn_order", BigInteger),  # of rolls that were made together, the first one's number
    Index("astragal_entries_by_number", "campaign", "kind", "number"),
)
for _name, _columns, _unique in (
    ("post", ["post"], False),
    ("idempotency_key", ["seat", "idempotency_key"], True),
):
    Index(
        f"astragal_entries_by_{_name}",
        *(entries.c[column] for column in ("campaign", *_columns)),
        unique=_unique,
        sqlite_where=entries.c[_name].is_not(None),
        postgresql_where=entries.c[_name].is_not(None),
    )

players = Table(
    "astragal_players",
    metadata,
    _campaign(),
    Column("folded", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("gm", Boolean, nullable=False),
    Column("rolls", BigInteger, nullable=False),
    Column("seat", Text, nullable=False),  # the id by which every other table knows the player
    Column("account", Text),  # a forum's own id for them
    Index("astragal_players_by_seat", "campaign", "seat", unique=True),
    Index("astragal_players_by_account", "campaign", "account", unique=True),
)

tokens = Table(
    "astragal_tokens",
    metadata,
    Column("hash", LargeBinary, primary_key=True),
    Column("campaign", Text, ForeignKey("astragal_campaigns.id"), nullable=False),
    Column("seat", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("since", BigInteger, nullable=False),  # it opens nothing private before this position
)

posts = Table(
    "astragal_posts",
    metadata,
    _campaign(),
    Column("id", Text, primary_key=True),
    Column("seat", Text, nullable=False),
    Column("readers", Text),
    Column("legacy", Boolean, nullable=False),
    Column("time", Text, nullable=False),
    Column("created", BigInteger, nullable=False),  # positions in the log
    Column("changed", BigInteger, nullable=False),
    Column("revision", BigInteger, nullable=False),
    Column("salt", LargeBinary),  # for hashes of hidden text, which could otherwise be guessed
    Column("keeps_prose", Boolean, nullable=False),  # or else a forum has it
    Index("astragal_posts_by_created", "campaign", "created"),
)

revisions = Table(
    "astragal_revisions",
    metadata,
    _campaign(),
    Column("post", Text, primary_key=True),
    Column("revision", BigInteger, primary_key=True, autoincrement=False),
    Column("source", _Bytes),  # null if it is not kept, or once the post is deleted
    Column("refusals", Text),  # why each tag that has no roll was refused
    Column("asides", Text),  # as JSON, who may read each
)

discord_channels = Table(
    "astragal_discord_channels",
    metadata,
    Column("id", Text, primary_key=True),
    Column("campaign", Text, ForeignKey("astragal_campaigns.id"), nullable=False),
)

discord_users = Table(
    "astragal_discord_users",
    metadata,
    _campaign(),
    Column("id", Text, primary_key=True),
    Column("seat", Text, nullable=False),
    Column("token_hash", LargeBinary),  # that they joined with, even if it has ended
)

discord_webhooks = Table(
    "astragal_discord_webhooks",
    metadata,
    _campaign(),
    Column("id", Text, nullable=False),
    Column("token", Text, nullable=False),
    Column("thread", Text),
    Column("site", Text, nullable=False),
    Column("told", BigInteger, nullable=False),  # of every post before this position
    Column("problem", Text),
    Column("is_gone", Boolean, nullable=False),
)

sheets = Table(
    "astragal_sheets",
    metadata,
    _campaign(),
    Column("seat", Text, primary_key=True),  # empty for the shared sheet
    Column("text", _Bytes, nullable=False),
)

tables = Table(
    "astragal_tables",
    metadata,
    _campaign(),
    Column("folded", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("entry", BigInteger, nullable=False),  # the position of the entry with its rows
    Column("public", Boolean, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("out", Text, nullable=False),  # as JSON, algorithm 2's cards out; read by the upgrade
    Column("links", Text, nullable=False),  # as JSON, the keys of the tables that it draws from
    Column("deck", BigInteger),  # the position of its latest shuffle, if it is a deck
)

decks = Table(
    "astragal_decks",
    metadata,
    _campaign(),
    Column("position", BigInteger, primary_key=True, autoincrement=False),
    Column("folded", Text, nullable=False),
    Column("salt", LargeBinary, nullable=False),  # with the master secret, it gives the order
    Column("opened", Boolean, nullable=False),
)

cards = Table(
    "astragal_cards",
    metadata,
    _campaign(),
    Column("deck", BigInteger, primary_key=True, autoincrement=False),
    Column("place", BigInteger, primary_key=True, autoincrement=False),
    Column("roll", BigInteger, nullable=False),
    Column("holder", Text, nullable=False),
    Column("discarded", Boolean, nullable=False),
)

read_marks = Table(
    "astragal_read_marks",
    metadata,
    _campaign(),
    Column("seat", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),  # in the log, of the last item that was read
)

pins = Table("astragal_pins", metadata, _campaign(), Column("post", Text, nullable=False))

# A summary of the log, for statistics. It is made again if it is lost or damaged.
tallies = Table(
    "astragal_tallies",
    metadata,
    _campaign(),
    Column("counts", _Bytes, nullable=False),
    Column("digest", _Bytes, nullable=False),
)

# Written and emptied by the health check.
probes = Table("astragal_probes", metadata, Column("filler", LargeBinary, nullable=False))

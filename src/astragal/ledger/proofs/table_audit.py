"""The rules for tables: a draw uses the latest version of each, and never one that is a deck."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict

from astragal.ledger.proofs.draws import RecordingSource
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.outcomes import Attempt
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.rules import (
    OTHER_RESULT,
    check_result,
    require,
    require_same_start,
    require_types,
)
from astragal.ledger.proofs.table_draws import (
    MOST_DRAWS,
    Drawing,
    LoggedTables,
    MissingTable,
    TableSet,
)

_COUNTS = [{"count": str(count)} for count in range(1, MOST_DRAWS + 1)]
_REPLACED = "it draws from a table that had been replaced"
_Label = tuple[str, str]
"""What a table is known by: ``("name", "Gems")`` or ``("key", "gems")``."""


class _WithheldTable(MissingTable):
    """A draw reaches a table that may be one of its withheld links."""


class TableAudit:
    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        self._loaded: dict[int, LoggedTables | None] = {}
        """By position. None if it is withheld."""
        self._versions: defaultdict[_Label, list[int]] = defaultdict(list)
        """The entries that are known to have each label, in order."""
        self._labels: defaultdict[int, set[_Label]] = defaultdict(set)
        """Of each entry of algorithm 3, which holds one table."""
        self.public_names: dict[int, str] = {}
        self.decks: set[int] = set()
        """The entries that have been shuffled."""
        self.in_play: set[int] = set()
        """Those that have cards out."""

    def load(self, position: int, header: Fields, body: Fields | None) -> None:
        self._loaded[position] = None
        if body is None:
            return
        require_types(body, {"tables": list})
        self._loaded[position] = tables = body["tables"]
        for table in tables:
            weights = [row["weight"] for row in table["rows"]]
            is_sound = weights and all(type(weight) is int and weight > 0 for weight in weights)
            require(is_sound, "a table needs rows, each with a weight of 1 or more")
        names = [table["name"] for table in tables if table["name"] is not None]
        require(len(set(names)) == len(names), "two of its tables have one name")
        labels = {("name", name) for name in names}
        if header["algorithm"] >= 3:
            require_types(tables[0], {"name": str, "key": str})
            require(len(names) == 1, "only its first table may have a name")
            self._labels[position] = labels = labels | {("key", tables[0]["key"])}
            if header["visibility"] == "public":
                self.public_names[position] = names[0]
        for label in labels:
            self._add_version(label, position)

    def _add_version(self, label: _Label, entry: int) -> None:
        latest = (self._versions[label] or [0])[-1]
        require(latest <= entry, _REPLACED)
        if latest < entry:
            require(latest not in self.in_play, "it replaces a deck that has cards out")
            self._versions[label].append(entry)

    def tables_at(self, entry: int) -> LoggedTables | None:
        require(entry in self._loaded, "it draws from tables that are not before it")
        return self._loaded[entry]

    def require_latest(self, entry: int, at: int) -> None:
        """As things stood at that position."""
        require(entry in self._loaded and entry < at, "it draws from tables that are not before it")
        for versions in map(self._versions.__getitem__, self._labels[entry]):
            require(bisect_right(versions, entry) == bisect_left(versions, at), _REPLACED)

    def check_draw(self, request: Request, at: int) -> None:
        entry, label = request.entry, ("name", request.notation)
        require(request.variables in _COUNTS, f"a draw takes from 1 to {MOST_DRAWS} rows")
        self.require_latest(entry, at)
        self._add_version(label, entry)
        if request.algorithm >= 3 and self._loaded[entry] is None:
            self._labels[entry].add(label)
        if request.dialect == "table":
            require(not request.out, "only a deck has cards out")
            require(entry not in self.decks, "it draws from a deck without dealing")

    def table_set(self, entry: int, links: list[int], at: int) -> TableSet | None:
        """What to replay a draw at that position with, unless its own table is withheld."""
        require(self.decks.isdisjoint(links), "it draws from a deck without dealing")
        for link in links:
            self.require_latest(link, at)
        by_key = {tables[0]["key"]: tables for link in links if (tables := self._loaded[link])}
        last_withheld = max((link for link in links if self._loaded[link] is None), default=0)

        def find(key: str) -> LoggedTables:
            if key in by_key:
                return by_key[key]
            known = [version for version in self._versions["key", key] if version < at]
            raise _WithheldTable if last_withheld > max(known, default=0) else MissingTable

        own = self.tables_at(entry)
        return None if own is None else TableSet(own, find)

    def replay(
        self,
        attempt: Attempt | None,
        table_set: TableSet | None,
        seed: bytes,
        body: Fields,
        card_row: int | None = None,
    ) -> bool:
        """Check a draw's rows, or the one of a card. False if that takes a withheld table."""
        try:
            check_result(attempt, seed, body, self._counts)
        except _WithheldTable:
            assert table_set
            check_result(None, seed, body, self._counts)
            _check_shown_part(table_set, seed, body, card_row)
            return False
        return table_set is not None


def claimed_rows(result: Fields, asked: int) -> list[int]:
    rows = result.get("rows", [])
    is_whole = len(rows) == (0 if "error" in result else asked)
    require(is_whole, "it has another number of rows than its player asked for")
    for row in rows:
        require_types(row, {"row": int, "text": str})
    return [row["row"] for row in rows]


def _check_shown_part(table_set: TableSet, seed: bytes, body: Fields, card_row: int | None) -> None:
    """Check what can be checked of a draw that reaches a withheld table.

    That is which rows came up, and their text up to that table. Later dice cannot be told apart
    from that table's, so after it only rows of plain text are checked.
    """
    table, claims = table_set.tables[0], body["result"].get("rows", [])
    source = RecordingSource(seed)
    drawing, is_in_step = Drawing(table_set, source, is_replay=True), True
    numbers = [card_row] if card_row else drawing.pick(table, len(claims), None)
    for number, claim in zip(numbers, claims, strict=False):
        require(claim["row"] == number, OTHER_RESULT)
        if is_in_step or all(isinstance(part, str) for part in table["rows"][number - 1]["parts"]):
            try:
                require(drawing.row(table, number).text == claim["text"], OTHER_RESULT)
            except _WithheldTable:
                is_in_step = False
    require_same_start(source.draws(), body["draws"])

"""From a game master's files to tables as the log holds them, so that no replay reads a file."""

from collections import Counter
from collections.abc import Callable

from astragal.api import Expression, plan_for, unpacked
from astragal.base.errors import DiceError, LimitError
from astragal.base.text import shorten
from astragal.ledger.proofs.encoding import Fields, encode
from astragal.ledger.proofs.requests import recordable
from astragal.ledger.proofs.table_draws import ROW_LIMITS, LoggedTable, LoggedTables
from astragal.ledger.text import checked_line, encodable
from astragal.tables.catalog import folded
from astragal.tables.collection import TableCollection
from astragal.tables.drawing import CheckedTable, Piece, Reference
from astragal.tables.raw_tables import RawTable

_MOST_TABLES, _MOST_ROWS, _MOST_BYTES = 500, 10_000, 1_000_000  # in one load
_LONGEST_NAME, _LONGEST_ROW = 100, 2_000


def logged_tables(collection: TableCollection) -> list[LoggedTables]:
    """Each table that has a name, as its entry will hold it. The first fault is raised."""
    if len(collection.by_name) > _MOST_TABLES:
        raise LimitError(f"A campaign loads at most {_MOST_TABLES} tables at a time.")
    if faults := collection.faults():
        raise faults[0]
    collection.check_any_sound()
    names = {raw: name for name, raw in collection.by_name.values()}
    writer, tables = _Writer(list(names)), list[LoggedTable]()
    for raw in writer.raws:  # which grows
        rows = writer.rows(collection.linker.use(raw))
        name = None
        try:
            if raw in names:
                name = checked_line(names[raw], "A table's name", _LONGEST_NAME)
        except DiceError as error:
            raise raw.file.placed(raw.line, error) from None
        tables.append({"name": name, "rows": rows})
    loaded, size = [], 0
    for place in range(len(names)):
        loaded.append(split_off(tables, place, lambda table: table["name"] is not None))
        size += len(encode(loaded[-1]))
        if size > 2 * _MOST_BYTES:  # a table with no name is copied into each that draws from it
            raise _too_much()
    return loaded


def _too_much() -> LimitError:
    limit = f"{_MOST_ROWS:,} rows and 1 MB of tables at a time"
    return LimitError(f"A campaign loads at most {limit}. Load fewer files.")


class _Writer:
    def __init__(self, raws: list[RawTable]) -> None:
        self.raws = raws
        self._rows = self._bytes = 0

    def rows(self, table: CheckedTable) -> list[Fields]:
        """Foundry's rows that overlap come up together, so they are one row here."""
        weights: Counter[tuple[int, ...]] = Counter()
        for places, ways in table.coverage.reachable():
            weights[places] += ways
        rows = []
        for places, weight in weights.items():
            written = [table.rows[place] for place in places]
            pieces = [piece for place in places for piece in ("; ", *table.pieces[place])][1:]
            try:
                rows.append(self._row(weight, "; ".join(row.text for row in written), pieces))
            except DiceError as error:
                raise table.raw.file.placed(written[0].line, error) from None
        return rows

    def _row(self, weight: int, text: str, pieces: list[Piece]) -> Fields:
        checked_line(encodable(text, "A row"), "A row", _LONGEST_ROW)
        if weight > 10**100:
            raise LimitError("The chances of this table's roll are too fine to be recorded.")
        parts = list(map(self._part, pieces))
        row = {"weight": weight, "parts": parts} | ({} if parts == [text] else {"text": text})
        self._rows, self._bytes = self._rows + 1, self._bytes + len(encode(row))
        if self._rows > _MOST_ROWS or self._bytes > _MOST_BYTES:
            raise _too_much()
        return row

    def _part(self, piece: Piece | int) -> Fields | str | int:
        if isinstance(piece, Reference):
            if isinstance(piece.target, str):
                return {"table": folded(piece.target), "times": self._part(piece.times)}
            if piece.target not in self.raws:
                self.raws.append(piece.target)
            return {"table": self.raws.index(piece.target), "times": self._part(piece.times)}
        if isinstance(piece, Expression):
            notation, dialect, *_ = unpacked(piece, "native", None, None)
            try:
                recordable(plan_for(notation, dialect, ROW_LIMITS, None)).values_of(None)
            except LimitError:
                raise LimitError(f"{shorten(notation)} is too large for a recorded row.") from None
            return {"roll": notation, "dialect": dialect}
        return piece


def split_off(
    tables: LoggedTables, place: int, is_linked: Callable[[LoggedTable], bool]
) -> LoggedTables:
    """What one table's entry holds: that table, and then copies of the inner tables it reaches.

    A table for which ``is_linked`` is true has its own entry, and is referred to by its key.
    """
    order, found = [place], []

    def relinked(part: Fields | str) -> Fields | str:
        if isinstance(part, str) or not isinstance(target := part.get("table"), int):
            return part
        if target != place and is_linked(tables[target]):
            return part | {"table": folded(tables[target]["name"])}
        if target not in order:
            order.append(target)
        return part | {"table": order.index(target)}

    for reached in order:  # which grows
        rows = [row | {"parts": [*map(relinked, row["parts"])]} for row in tables[reached]["rows"]]
        found.append({"name": tables[reached]["name"] if reached == place else None, "rows": rows})
    return found


def links_of(tables: LoggedTables) -> set[str]:
    """The keys of the other entries that they draw from."""
    parts = (part for table in tables for row in table["rows"] for part in row["parts"])
    targets = (part.get("table") for part in parts if isinstance(part, dict))
    return {target for target in targets if isinstance(target, str)}

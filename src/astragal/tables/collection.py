"""The tables of one load: choosing among them, and listing their faults."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.tables.catalog import Catalog, Document, MissingTable, find, folded, quoted
from astragal.tables.drawing import CheckedTable, Table
from astragal.tables.files import TableError
from astragal.tables.linking import Linker
from astragal.tables.raw_tables import RawTable

_MANY_FILES = 100  # from here on, notes that show no sign of rolls are looked at last


class TableCollection:
    """What `Tables`, the command and the page share. It reads no more than a question needs."""

    def __init__(self, documents: list[Document], place: str, leaves_open: bool = False) -> None:
        self.catalog = Catalog(documents)
        self.linker = Linker(self.catalog, leaves_open)
        self._place = place

    def with_open_references(self) -> "TableCollection":
        """The same tables, where a reference to none of them keeps its name, and is no fault."""
        return TableCollection(self.catalog.documents, self._place, leaves_open=True)

    def first(self, roll: str | None = None) -> CheckedTable:
        """The first table with a die or keys, or else the first plain list.

        Among several files, a table with a fault is passed over. In one file it is the one meant.
        """
        documents = self.catalog.documents
        if len(documents) == 1 and (main := documents[0].main_table):
            return self._use(main, roll)
        likely = (note for note in documents if len(documents) < _MANY_FILES or note.shows_rolls)
        for notes, wants_plain in ((likely, False), (documents, False), (documents, True)):
            for table in (table for note in notes for table in note.tables):
                if table.is_plain_list == wants_plain and self._is_sound(table):
                    return self.linker.use(table)
        raise self.nothing_to_draw()

    def named(self, name: str, roll: str | None = None) -> CheckedTable:
        """The table of a name, a note or a link. If there are several, the first."""
        found = self._candidates(name)
        if not found and folded(name) in self.by_name:
            unique_name, table = self.by_name[folded(name)]
            return replace(self._use(table, roll), name=unique_name)
        if not (found := found or find(self.catalog, name)):
            raise MissingTable(self.catalog.no_such(name))
        return self._use(found[0], roll)

    def _use(self, table: RawTable, roll: str | None) -> CheckedTable:
        """If the caller has a roll of its own, a table need not say which is the usual one."""
        checked = self.linker.check(table)
        offers = checked.offers.values() if roll and isinstance(checked, TableError) else ()
        for offer in [offer for offer in offers if offer.roll][-1:]:
            table = replace(table, file=replace(table.file, choices=(*table.file.choices, offer)))
        return self.linker.use(table)

    def _candidates(self, name: str) -> list[RawTable]:
        """The tables that a name may mean. One such as "Loot (2)" is left to `by_name`."""
        if re.search(r" \(\d+\)$", name):
            return []
        if re.search("[#^]", name) and (linked := find(self.catalog, name)):
            return linked
        titled = [table for table in self.catalog.named(name) if folded(table.name) == folded(name)]
        return titled or find(self.catalog, name)

    @cached_property
    def by_name(self) -> dict[str, tuple[str, RawTable]]:
        """Every table by its folded name. One whose name is taken gets a number."""
        tables: dict[str, tuple[str, RawTable]] = {}
        repeats: Counter[str] = Counter()
        for table in self.catalog.tables():
            name = table.name
            while folded(name) in tables:
                repeats[folded(table.name)] += 1
                name = f"{table.name} ({repeats[folded(table.name)] + 1})"
            tables[folded(name)] = name, table
        return tables

    @cached_property
    def sound_names(self) -> list[str]:
        return [name for name, table in self.by_name.values() if self._is_sound(table)]

    def faults(self) -> list[TableError]:
        """The fault of each table that has one, in order."""
        outcomes = map(self.linker.check, list(self.catalog.tables()))
        return [outcome for outcome in outcomes if isinstance(outcome, TableError)]

    def warnings(self) -> list[TableError]:
        """The remarks on every table that has no fault, in order. None bears on a draw."""
        remarks = []
        for name, table in self.by_name.values():
            if self._is_sound(table):
                remarks += table.remarks + table.doubts
                if name != table.name and not table.is_plain_list:
                    taken = f'Its name is taken, so this is "{shorten(name)}".'
                    remarks.append(table.file.error(table.line, taken))
        return list({remark.message: remark for remark in remarks}.values())

    def check_any_sound(self) -> None:
        if not any(map(self._is_sound, self.catalog.tables())):
            raise self.nothing_to_draw()

    def nothing_to_draw(self) -> DiceError:
        return next(iter(self.faults()), None) or DiceError(
            f"{self._place}: There is no table here. A table is a list or table in Markdown or "
            "HTML, a spreadsheet, lines of text, a Foundry RollTable or a Roll20 export."
        )

    def _is_sound(self, table: RawTable) -> bool:
        return not isinstance(self.linker.check(table), TableError)


class Tables(Mapping[str, Table]):
    """The tables of a file or folder, in order, by name. Names ignore case.

    A table with a fault is not among them: asking for it raises that fault, a `DiceError`.
    """

    def __init__(self, collection: TableCollection) -> None:
        try:
            collection.check_any_sound()
        except DiceError:  # a campaign may have the tables that it refers to
            collection.with_open_references().check_any_sound()
        self._collection = collection
        self._tables: dict[tuple[RawTable, str], Table] = {}

    @property
    def first(self) -> Table:
        """The first table with a die or keys, or else the first plain list.

        Raises:
            DiceError: One file was loaded, and that table has a fault.
        """
        return self._table(self._collection.first())

    @property
    def warnings(self) -> tuple[str, ...]:
        """Remarks that cannot change a draw, such as a page number left out, with their lines."""
        return tuple(remark.message for remark in self._collection.warnings())

    @property
    def faults(self) -> tuple[str, ...]:
        """Why each table or file that cannot be used is left out, with its file and line."""
        return tuple(fault.message for fault in self._collection.faults())

    def __getitem__(self, name: str) -> Table:
        return self._table(self._collection.named(str(name)))

    def __contains__(self, name: object) -> bool:
        try:
            self._collection.named(str(name))
        except DiceError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self._collection.sound_names)

    def __len__(self) -> int:
        return len(self._collection.sound_names)

    def __repr__(self) -> str:
        return f"<Tables: {quoted(self)}>"

    def _table(self, checked: CheckedTable) -> Table:
        return self._tables.setdefault((checked.raw, checked.name), Table(checked))


def collection_of(tables: Tables) -> TableCollection:
    if not isinstance(tables, Tables):
        raise TypeError(f"This takes Tables, not {type(tables).__name__}. Try tables.load(path).")
    return tables._collection  # noqa: SLF001

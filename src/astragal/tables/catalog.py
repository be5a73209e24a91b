"""Finding raw tables by name among the files of one load.

A vault has thousands of notes and a draw needs a few, so a note is parsed only once a name
might be in it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from html import unescape
from itertools import chain, islice
from pathlib import PurePath
from unicodedata import normalize

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.tables import readers
from astragal.tables.files import TableError, TableFile
from astragal.tables.prose import SIMPLE_DICE
from astragal.tables.raw_tables import RawTable, tidy

_ROLL_IN_NAME = re.compile(
    rf" ?[(\[]{SIMPLE_DICE}[)\]]$|^{SIMPLE_DICE}:? | {SIMPLE_DICE}$", re.IGNORECASE
)
_LONGEST_INDEXED_NAME = 60
# What never holds a table's name: a link, an item of a list, and a long line of prose.
_NAMELESS = re.compile(
    r"\[\[[^\[\]\n]*+\]\]|^(?:[-*+] [^|<^#\n]*+|[^|<^#\n]{120,}+)$", re.MULTILINE
)
# What a note with a die or keys nearly always has, and most other notes lack.
_SIGN_OF_ROLLS = re.compile(
    r"^[ >]*+(?:(?:[-*+] )?[*_(\[]*+\d|(?:#[^\n]*|[|*_ `]++(?:dice: )?)\b\d*[dw][\d%])"
    r"|\|[ *_`]*+\d[-–—\d *_`.+%]*+(?:\||$)|<table",
    re.MULTILINE | re.IGNORECASE,
)
_WORD = re.compile(r"[^\W_]+")
_MOST_NAMES_TOLD = 12


class MissingTable(DiceError, KeyError):
    """Bad input, and also what a mapping must raise."""


class Document:
    """One file, which is read when its tables are first needed."""

    def __init__(self, file: TableFile, content: readers.Content) -> None:
        self.file, self.content, self.is_read = file, content, False
        self.folder = PurePath(file.name).parent.as_posix()
        self._is_note = isinstance(content, str) and readers.SUFFIXES.get(file.suffix) == "markdown"
        self._columns: dict[tuple[RawTable, str], RawTable] = {}

    @cached_property
    def tables(self) -> list[RawTable]:
        """A file that cannot be read counts as one table with a fault."""
        self.is_read = True
        try:
            return readers.read(self.content, self.file)
        except TableError as fault:
            return [RawTable(self.file, self.file.stem, fault.line, fault=fault)]

    @property
    def main_table(self) -> RawTable | None:
        """The first with a die or keys, or else the first that may have odds, or else the first."""
        rollable = [table for table in self.tables if not table.is_plain_list]
        faulty = [table for table in self.tables if table.fault]
        return next(iter(rollable or faulty or self.tables), None)

    @cached_property
    def is_mostly_prose(self) -> bool:
        """Whether it is a note about something, whose lists are not for rolling on."""
        if not self._is_note or not all(table.is_plain_list for table in self.tables):
            return False
        listed = sum(len(row.text) + 10 for table in self.tables for row in table.rows)
        return len(str(self.content)) - listed > max(listed, 400)

    @cached_property
    def names(self) -> dict[str, list[RawTable]]:
        return _index((name, one) for one in self.tables for name in (one.name, *one.aliases))

    @cached_property
    def labels(self) -> dict[str, list[RawTable]]:
        """The words of captions and headers."""
        return _index((text, one) for one in self.tables for text in (*one.labels, one.variant))

    def labelled(self, label: str) -> list[RawTable]:
        """The header of one of several columns stands for that column alone."""
        columns = (self.column(table, label) for table in self.tables)
        return self.labels.get(folded(label)) or list(filter(None, columns))

    def column(self, table: RawTable, header: str) -> RawTable | None:
        """The table with only one of its columns of results, if one has that header."""
        for name, at in table.columns.items():
            if folded(name) == folded(header):
                rows = (row._replace(text="".join(row.cells[at : at + 1])) for row in table.rows)
                kept = [row for row in rows if row.text or row.key]
                column = replace(table, name=name, rows=kept, columns={}, remarks=[])
                return self._columns.setdefault((table, name), column)
        return None

    def may_name(self, words: list[str]) -> bool:
        """False only if no table of this file can have a name with these words."""
        is_open = self.is_read or not self._is_note
        return is_open or all(word in self._name_bearing_text for word in words)

    @property
    def shows_rolls(self) -> bool:
        """A quick guess at whether it has a table with a die or keys."""
        return not self._is_note or _SIGN_OF_ROLLS.search(str(self.content)) is not None

    @cached_property
    def _name_bearing_text(self) -> str:
        return folded(f"{self.file.stem} {unescape(_NAMELESS.sub('', str(self.content)))}")


def _index(pairs: Iterable[tuple[str, RawTable]]) -> dict[str, list[RawTable]]:
    """A name such as "Names (d6)" is found without its roll too."""
    index: defaultdict[str, dict[RawTable, None]] = defaultdict(dict)
    for name, table in pairs:
        index[folded(name)][table] = index[folded(_ROLL_IN_NAME.sub("", name[:200]))][table] = None
    return {name: list(tables) for name, tables in index.items() if name}


class Catalog:
    """The documents of one load."""

    def __init__(self, documents: list[Document]) -> None:
        self.documents = documents
        self.by_file = {document.file.name: document for document in documents}
        self._notes: defaultdict[str, list[Document]] = defaultdict(list)
        for document in documents:
            self._notes[folded(document.file.stem)].append(document)

    def tables(self) -> Iterator[RawTable]:
        """Every table, in order. Each file is read when its turn comes."""
        return (table for document in self.documents for table in document.tables)

    def named(self, name: str, is_label: bool = False) -> list[RawTable]:
        """The first two tables with this name or alias, or with this label."""
        words = _WORD.findall(name) if len(name := folded(name)) <= _LONGEST_INDEXED_NAME else []
        notes = (note for note in self.documents if note.may_name(words))
        found = (note.labelled(name) if is_label else note.names.get(name, []) for note in notes)
        return list(islice(chain.from_iterable(found), 2))

    def notes(self, path: str, near: Document | None) -> list[Document]:
        """The files that a link's ``folder/Note`` can mean. One in the asker's folder is best."""
        path = re.sub(r"^[./]+|\.md$", "", folded(path))
        found = self._notes.get(path.rpartition("/")[2], [])
        paths = {note: folded(f"/{note.folder}/{note.file.stem}") for note in found}
        found = [note for note in found if paths[note].endswith(f"/{path}")] or found
        return [note for note in found if near and note.folder == near.folder] or found

    def no_such(self, name: str) -> str:
        """The words for a name that fits nothing, with an offer from the tables read so far."""
        known = (document for document in self.documents if document.is_read)
        names = {folded(table.name): table.name for note in known for table in note.tables}
        near = get_close_matches(folded(name)[:100], list(names)[:2000], 1, 0.7)
        offer = f"There {'are' if len(names) > 1 else 'is'} {quoted(names.values())}."
        offer = f'Did you mean "{shorten(names[near[0]])}"?' if near else offer
        return f'There is no table "{shorten(name, 80)}". {offer}'


def find(catalog: Catalog, name: str, asker: RawTable | None = None) -> list[RawTable]:
    """The tables that a name or an Obsidian link such as ``Note#Heading|label`` can mean.

    The asker's own file comes first, then a file of that name, then any other.
    """
    here = catalog.by_file[asker.file.name] if asker else None
    target, (path, part) = name.partition("|")[0].strip(), note_and_part(name)
    if here and (found := here.names.get(folded(name)) or here.names.get(folded(target))):
        return found
    notes = catalog.notes(path, here) if path else [here] if here else []
    found = [table for note in notes for table in _in_note(note, target, part)]
    if found or (part and notes):
        return found
    if asker and folded(name) == "this table":
        return [asker]
    if (found := catalog.named(name) or catalog.named(target)) or notes:
        return found
    # In a link, a word such as "Goblin" must not be taken for a column of some other note.
    return here.labelled(target) if here else catalog.named(target, is_label=True)


def _in_note(note: Document, target: str, part: str) -> list[RawTable]:
    if "^" in target:
        return note.names.get(folded(f"^{part}"), [])
    if part:
        return note.names.get(folded(part)) or note.labelled(part)
    return note.names.get(folded(target), [])[:1] or list(filter(None, [note.main_table]))


def note_and_part(link: str) -> tuple[str, str]:
    """Splits ``folder/Note#Heading|label`` or ``Note^block-id``. Either half may be empty."""
    path, *parts = re.split(r"#\^|[#^]", link.partition("|")[0].strip())
    return path, parts[-1] if parts else ""


def folded(name: str) -> str:
    """The form in which names are compared."""
    return normalize("NFC", tidy(name)).casefold().replace("’", "'")


def quoted(names: Iterable[str], between: str = ", ") -> str:
    shown = [f'"{shorten(name)}"' for name in islice(names, _MOST_NAMES_TOLD + 1)]
    return between.join([*shown[:-1], "…"] if len(shown) > _MOST_NAMES_TOLD else shown)

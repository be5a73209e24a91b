"""Documents, in Markdown or HTML: each list and table is named by the heading above it."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Literal, TypeAlias

from astragal.base.text import shorten
from astragal.tables import layouts
from astragal.tables.files import TableFile
from astragal.tables.layouts.cells import CellRow, FirstRow, Grid, bare
from astragal.tables.layouts.lines import ENDS_IN_DIE, opens_a_table, starts_with_key
from astragal.tables.lookups import roll_in
from astragal.tables.prose import DICE
from astragal.tables.raw_tables import INNER_TABLE, RawRow, RawTable, joined, named

TextLine: TypeAlias = tuple[int, str]
_Kind: TypeAlias = Literal["cells", "bullets", "numbers", "prose"]

# Meant for an item, but not one to Markdown: "-Rats", "• Rats", "3.Rats", "3 Rats".
_MISTYPED_ITEM = re.compile(r"[-+][^\W\d]|[–—•◦▪●‣·]|\d+(?:[.)][^\d ]|:\D| [A-Z])")
_TITLE = re.compile(r"[*_]{1,3}[^*_]+[*_]{1,3}:?|[*_]*Table\b.*")
_TABLE_LABEL = re.compile(r"^Table(?: [\d.–-]+)?[:.] ")
_LONGEST_TITLE = 100


@dataclass(eq=False)
class _Block:
    kind: _Kind
    rows: list[CellRow]
    extras: RawTable
    """The title, other names, doubts and fault that its first table gets."""
    first: FirstRow = "unknown"


class Outline:
    """Collects the blocks of a document, in order, and makes tables of them."""

    def __init__(self, file: TableFile) -> None:
        self._file = file
        self._finished: list[RawTable] = []
        self._heading = ""
        self._rolls: dict[str, str | None] = {}
        """By level, such as "h2", the roll that each open heading names, until a table takes it."""
        self._blocks = [_Block("prose", [], RawTable(file, "", 0))]
        self.open_table: _Block | None = None
        """The latest table, while it may still go on: it has no id, and only prose has followed."""

    @property
    def latest(self) -> RawTable:
        """The extras of the latest block."""
        return self._blocks[-1].extras

    def add_heading(self, text: str, level: str) -> None:
        self.finish()
        self._heading = text.strip(" *_:¶")
        self._rolls = {outer: roll for outer, roll in self._rolls.items() if outer < level}
        self._rolls[level] = roll_in(self._heading)

    def add_ids(self, ids: list[str]) -> None:
        self.latest.aliases += [name for one in ids for name in (one, f"^{one}")]
        self.open_table = None if ids else self.open_table

    def add_cells(self, rows: list[CellRow], first: FirstRow | None, title: str = "") -> None:
        """With ``first`` they start a table. Without it they go on from the last, if it is open."""
        if not first and (block := self.open_table):
            self._blocks.append(self._blocks.pop(self._blocks.index(block)))
        else:
            block = self._add("cells", first or "unknown")
        block.rows += rows
        if title:
            block.extras.title, block.extras.aliases = _TABLE_LABEL.sub("", title), [title]

    def add_paragraph(self, lines: list[TextLine]) -> None:
        (line, text), above = lines[0], self._blocks[-1]
        if above.kind == "cells" and above.rows:
            last = above.rows[-1]
            is_lost = last.line == line - 1 and last.width == 1 and text[0].isalnum()
        else:
            is_lost = bool(_MISTYPED_ITEM.match(text)) and not starts_with_key(text)
        if is_lost:
            self._doubt(line, text)
        self._add("prose").rows = [CellRow(line, [text]) for line, text in lines]

    def add_list(self, lines: list[CellRow]) -> None:
        """Each line has two cells: its number or bullet, if it starts an item, and its text."""
        markers = [line.cells[0] for line in lines if line.cells[0]]
        is_numbered, items = markers[0].isdecimal(), list[CellRow]()
        if is_numbered or self._blocks[-1].kind != "bullets" or self.latest.aliases:
            self._add("numbers" if is_numbered else "bullets")
        is_lazy, places = markers[1:] and len(set(markers)) == 1, count(1)
        for line, (marker, text), _ in lines:
            # "4-6. Bats" is no item to Markdown, which takes it for more of the last one.
            is_below = not marker and line > items[-1].line
            keyed = starts_with_key(text) if is_below and is_numbered else None
            if keyed and not keyed.is_lower_case and 1 < keyed.key.low < keyed.key.high:
                items.append(CellRow(line, [keyed.written, keyed.text]))
            elif marker:
                items.append(CellRow(line, [str(next(places)) if is_lazy else marker, text]))
            else:
                is_inner = opens_a_table(text.lstrip("-*+ ")) or text.startswith(("1. ", "1) "))
                if is_inner and items[-1].width > 1:
                    self.latest.refuse(line, INNER_TABLE)
                elif is_below and _MISTYPED_ITEM.match(text):
                    self._doubt(line, text)
                items[-1].cells.append(text)
        for line, (key, *parts), _ in items:
            if (text := " ".join(filter(None, parts))) or is_numbered:
                self._blocks[-1].rows.append(CellRow(line, [key, text] if is_numbered else [text]))

    def finish(self) -> list[RawTable]:
        """Ends a section, and gives the tables so far."""
        parts, caption, lone_rows = [], "", set()
        for block in (block for block in self._blocks if block.rows):
            if not (found := self._tables_of(block)) and block.kind == "prose":
                line, above, caption = block.rows[0].line, caption, block.rows[-1].lead
                keyed = starts_with_key(" ".join(row.lead for row in block.rows))
                if keyed and keyed.text and (keyed.mark or keyed.key.is_range):
                    row = RawRow(line, keyed.text, keyed.key)  # whose fellows may be paragraphs too
                    found, caption = [RawTable(self._file, "", line, [row])], above
                    lone_rows.update(found)
            for table in found[:1]:
                _apply_extras(table, block.extras, caption)
                caption = ""
            parts += found
        tables = [table for table in joined(parts) if table.rows[1:] or table not in lone_rows]
        if tables and self._finished and self._finished[-1].stops_short_of(tables[0]):
            self._finished[-1].absorb(tables.pop(0))
        for table in tables:
            self._rolls[max(self._rolls, default="")] = None
            table.outer_roll = next(filter(None, reversed(self._rolls.values())), None)
        self._finished += named(tables, self._file.stem, self._heading)
        self._blocks, self.open_table = [], None
        self._add("prose")
        return self._finished

    def _add(self, kind: _Kind, first: FirstRow = "unknown") -> _Block:
        self._blocks.append(_Block(kind, [], RawTable(self._file, "", 0), first))
        if kind != "prose":
            self.open_table = self._blocks[-1] if kind == "cells" else None
        return self._blocks[-1]

    def _tables_of(self, block: _Block) -> list[RawTable]:
        file, rows = self._file, block.rows
        if block.kind == "cells":
            return layouts.read_cells(rows, file, block.first)
        if block.kind == "numbers":
            return layouts.tables_of([Grid(file, rows, is_keyed=True)])
        tables = layouts.read_paragraph(rows, file) if block.kind == "prose" else []
        is_list = block.kind == "bullets" or (block.extras.aliases and rows[1:])  # lines with an id
        return tables or (layouts.read_items(rows, file) if is_list else [])

    def _doubt(self, line: int, text: str) -> None:
        cause = f'"{shorten(text)}" could be a row. Write it as the others are, or move it away.'
        self.latest.doubts.append(self._file.error(line, cause))


def _apply_extras(table: RawTable, extras: RawTable, caption: str) -> None:
    table.title, table.caption = extras.title, table.caption or extras.title or caption
    table.aliases += extras.aliases
    table.doubts += extras.doubts
    table.fault = extras.fault or table.fault
    # "Pests (d4)" is a title, but not "4 HP, spear (d6)".
    ends_in_die = ENDS_IN_DIE.match(caption) and "," not in caption
    has_die = ends_in_die or DICE.match(bare(caption))
    if len(caption) <= _LONGEST_TITLE and (_TITLE.fullmatch(caption) or has_die):
        table.labels.insert(0, _TABLE_LABEL.sub("", bare(caption)))

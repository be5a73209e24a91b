"""Reading the rows of a grid. Each is a result, more of the one above, a note, or a fault."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from math import fsum, isclose

from astragal.base.text import shorten
from astragal.tables.files import EQUAL_ODDS, NO_COLUMN, Choice
from astragal.tables.keys import (
    FOOTNOTE_DIGITS,
    NO_KEY,
    Key,
    Rounded,
    is_date,
    is_run,
    parse_key,
    parse_weight,
)
from astragal.tables.layouts import cells, headers
from astragal.tables.layouts.cells import CellRow, Column, Grid, Hidden, Repeated, bare, is_blank
from astragal.tables.layouts.columns import Odds, part_weights
from astragal.tables.layouts.lines import opens_a_table, starts_with_key
from astragal.tables.layouts.reshaping import reshape
from astragal.tables.lookups import HOLDS_A_DIE, roll_in
from astragal.tables.prose import DICE
from astragal.tables.raw_tables import INNER_TABLE, RawRow, RawTable, joined, looks_like_a_date

_SHEET_ERROR = re.compile(r"#(?:N/A|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!|NAME\?)|Err:\d+")
_SHEET_DATE = re.compile(
    r"\d\d?-[A-Z][a-z]{2}(?:-\d+)?|[A-Z][a-z]{2}-\d\d|\d{4}-\d\d-\d\d|\d+[/.]\d+[/.]\d{4}"
)
_DATE_WORD = re.compile(r"date|datum|\bday|birth|born|when|added|updated|created")
_MAY_BE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_NOTE_MARKS = tuple("†‡" + FOOTNOTE_DIGITS)
_NUMBERED = re.compile(r"\d [^\W\d]")
_FOOTNOTE = re.compile(r"[\\*]+[^*]+$|[*_]*Notes?:|\d (?:[A-Z].* |.* .* )")


def tables_of(grids: list[Grid]) -> list[RawTable]:
    """The grids' tables, in order, with the parts of each put together. Each keeps its fault."""
    tables = [one for grid in grids if grid.rows or grid.table.fault for one in _read(grid)]
    return joined(sorted(tables, key=lambda table: table.line))


def _read(grid: Grid) -> list[RawTable]:
    """One table, or several if the grid has several columns of keys."""
    if (table := grid.table).fault:
        table.is_declared = grid.is_keyed
        return [table]
    if not grid.is_keyed:
        _remove_foot(grid)
        reshape(grid)
    part_weights(grid)
    if grid.is_keyed:
        _Rows(table, grid, [Column(grid, 1)]).read_keyed(Column(grid, 0))
    elif (odds := Odds(grid)).keys and not table.fault:
        return _keyed_tables(grid, odds.keys, odds.columns)
    elif not table.fault:
        rows = _Rows(table, grid, [column for column in odds.columns if column is not odds.weights])
        rows.read_weighted(odds.weights) if odds.weights else rows.read_equal()
    return [table]


def _remove_foot(grid: Grid) -> None:
    """Takes away the footnotes and the total that stand below its rows."""
    rows, end = grid.rows, len(grid.rows)
    while end > 1 and _is_footnote(rows[end - 1], grid):
        end -= 1
    while rows[end:] and rows[end].lead[0] in "023456789":  # notes count from 1: it may be a row
        end += 1
    if end > 2 and {"total", "sum"} & set(map(cells.words, rows[end - 1].cells)):
        weighted = (at for at, head in enumerate(grid.header.cells) if headers.heads_weights(head))
        columns = ([parse_weight(row.cell(at)) or 0 for row in rows[:end]] for at in weighted)
        end -= any(isclose(fsum(above), total, rel_tol=0.01) for *above, total in columns)
    for note in rows[end:]:
        grid.table.leave_out(note.line, note.text)
    grid.rows, grid.has_foot = rows[:end], end < len(rows)


def _is_footnote(row: CellRow, grid: Grid) -> bool:
    if row.width > 1 or row.lead.startswith(_NOTE_MARKS):
        return row.width == 1
    if max(grid.header.width, grid.rows[0].width) > 1:
        is_numbered = row.is_merged_across and _NUMBERED.match(row.lead)
        return bool(is_numbered or _FOOTNOTE.match(row.lead))
    is_marked = any(one.lead.endswith("*") for one in grid.rows[: cells.SAMPLE])
    return is_marked and row.lead.startswith("* ")


def _may_end_in_a_footnote(rows: list[CellRow], weights: int) -> bool:
    """Whether the last row is a phrase, whose weight is a mark that a row above carries."""
    if not rows[1:] or not _FOOTNOTE.match(" ".join(filter(None, rows[-1].cells))):
        return False
    if len(digit := rows[-1].lead) > 1 or not digit.isdecimal() or digit != rows[-1].cell(weights):
        return False
    # Text from a book may have lost the raising of its marks, as in "Cherry1".
    mark = re.compile(rf"{FOOTNOTE_DIGITS[int(digit)]}|[a-z]{{3}}{digit}\b")
    return any(mark.search(row.text) for row in rows[:-1])


def _keyed_tables(grid: Grid, keys: list[Column], columns: list[Column]) -> list[RawTable]:
    if keys[:1] == columns[1:2] and columns[2:] and is_run(columns[0].keys):
        columns = columns[1:]  # which only numbers the lines
    blank, tables, groups = grid.table, list[RawTable](), _groups(keys, columns)
    is_matrix = is_run([parse_key(column.head) for column in groups[0][1]])
    if is_matrix and not blank.choice(in_doubt=True).odds_column:
        cause = 'The header could hold the keys of a second die. If so, head the keys "d6/d6".'
        blank.refuse(blank.line, cause, {"Each row is one result": Choice(keys[0].number)})
    for (key, *_), results in groups[1:]:
        # Where the first table pauses while another goes on beside it, that is within its row.
        outer = [row.cell(keys[0].at) for row in grid.rows]
        last = max((at for at, cell in enumerate(outer) if parse_key(cell)), default=0)
        for row, cell in zip(grid.rows[: last + 1], outer, strict=False):
            pauses = not cell or isinstance(cell, Repeated)
            goes_on = parse_key(inner := row.cell(key.at)) and not isinstance(inner, Repeated)
            if pauses and goes_on and results[0].head != groups[0][1][0].head:
                blank.refuse(row.line, INNER_TABLE)
    if blank.fault:
        return [blank]
    above = grid.titles[-1] if grid.titles and grid.titles[-1].width > 1 else CellRow(0, [])
    for shared, results in groups:
        for key in shared:
            table = replace(blank, rows=[], aliases=[], labels=[], remarks=[], doubts=[])
            table.remarks += [] if tables else blank.remarks
            if shared[1:]:
                table.variant = key.head or f"column {key.at + 1}"
                table.note(table.line, "Each column of keys makes a table of its own.")
            if groups[1:] and (label := bare(above.cell(key.at)) or results[0].head):
                table.aliases.append(label)
                table.name = label if above.cell(key.at) or tables else table.name
            _Rows(table, grid, results).read_keyed(key)
            tables.append(table)
    return tables


def _groups(keys: list[Column], columns: list[Column]) -> list[tuple[list[Column], list[Column]]]:
    """Each set of adjacent columns of keys, with the columns of results that go with it."""
    runs = [list(run) for _, run in groupby(columns, keys.__contains__)]
    starts_with_keys, ends_with_keys = columns[0] in keys, columns[-1] in keys
    if len(runs) == 1:
        return [(runs[0], [])]
    if ends_with_keys and not starts_with_keys:
        return list(zip(runs[1::2], runs[::2], strict=True))
    before = [] if starts_with_keys else runs.pop(0)
    if ends_with_keys:  # with no results of their own, these are results
        runs[-2:] = [runs[-2] + runs[-1]]
    runs[1] = before + runs[1]
    return list(zip(runs[::2], runs[1::2], strict=True))


class _Rows:
    """Fills a table from the rows of a grid, with the results in these columns."""

    def __init__(self, table: RawTable, grid: Grid, results: list[Column]) -> None:
        self._table, self._grid, self._results = table, grid, results
        heads = {column.head: column.at for column in results if column.head}
        table.labels[:0], table.columns = ([], heads) if results[1:] else (heads, {})

    def read_equal(self) -> None:
        table, rows, is_wide = self._table, self._grid.rows, len(self._results) > 1
        if DICE.search(self._grid.header.lead[:100]):
            self._take_roll(self._grid.header.lead)
        is_settled = table.choice(in_doubt=True).odds_column == NO_COLUMN
        for row in rows[1:] if is_wide and not is_settled else ():
            is_lone, has_words = row.width == 1, any(map(headers.heads_results, row.cells[:9]))
            may_head = row.is_apart and (is_lone or has_words)
            if may_head or (is_lone and _NUMBERED.match(row.lead)) or row.is_merged_across:
                cause = f'"{shorten(row.lead)}" could be a row, a note or the top of another table.'
                table.refuse(row.line, cause, EQUAL_ODDS)
        table.rows = list(map(self._result, rows))

    def read_weighted(self, column: Column) -> None:
        table, rows = self._table, self._grid.rows
        table.is_declared, written = True, [row.cell(column.at) for row in rows]
        end = max((place + 1 for place, cell in enumerate(written) if cell), default=len(rows))
        clear = "".join(cell for cell in written if not _MAY_BE_THOUSANDS.fullmatch(cell))
        unclear_marks = ("" if "." in clear else ".") + ("," if "," in clear else "")
        for place, (row, cell) in enumerate(zip(rows, written, strict=True)):
            is_after = place >= end and (rows[end].is_apart or _FOOTNOTE.match(row.lead))
            mark = None if isinstance(cell, Rounded) else _MAY_BE_THOUSANDS.fullmatch(cell)
            if is_after or (not cell and row.is_merged_across):
                table.leave_out(row.line, row.text)
            elif (weight := parse_weight(cell)) is None:
                table.refuse(row.line, f'The weight "{shorten(cell)}" is not a number, 0 or more.')
            elif mark and mark[1] in unclear_marks:
                cause = f'The mark in the weight "{cell}" could be for thousands or for decimals.'
                table.refuse(row.line, f"{cause} Leave it out, or add a 0 at the end.")
            else:
                table.rows.append(self._result(row, weight=weight))
        total = fsum(row.weight for row in table.rows)
        for last in table.rows[-1:]:
            if cells.words(last.text) in ("", "total", "sum") and isclose(total, 2 * last.weight):
                table.refuse(last.line, "This looks like a total of the weights. Remove it.")
        is_settled = self._grid.has_foot or table.choice(in_doubt=True).odds_column
        if not is_settled and _may_end_in_a_footnote(rows, column.at):
            cause = f'"{shorten(rows[-1].text)}" could be a row, or the footnote of a mark above.'
            offers = {"It is a row": Choice(column.number)}
            table.refuse(rows[-1].line, f"{cause} If it is a footnote, remove it.", offers)

    def read_keyed(self, column: Column) -> None:
        table, rows = self._table, self._grid.rows
        self._take_roll(column.head)
        if all(is_blank(self._text(row)) for row in rows):
            return table.refuse(table.line, "These keys have no results beside them.")
        table.is_declared = headers.heads_keys(column.head)
        if not table.roll and HOLDS_A_DIE.search(column.head):
            table.refuse(table.line, f'"{shorten(column.head)}" cannot be read as a roll.')
        keys = [parse_key(row.shown(column.at)) for row in rows]
        last, (_, top) = self._last_row(keys), table.file.lookups.reach(table.roll)
        is_ended = any(row.is_apart for row in rows[last + 1 : last + 2])
        is_complete = last >= 0 and (is_ended or keys[last].high >= top)
        for place, (row, key) in enumerate(zip(rows, keys, strict=True)):
            cell = row.cell(column.at)
            is_after = place > last and is_complete and not cell[:1].isdecimal()
            is_inner = place and not cell and starts_with_key(row.lead)
            if not cell.isdecimal() and is_date(cell):
                table.refuse(row.line, looks_like_a_date(cell))
            elif is_inner and any(map(opens_a_table, rows[place - 1].cells[column.at + 1 :])):
                table.refuse(row.line, INNER_TABLE)
            elif isinstance(cell, Repeated) and table.rows and table.rows[-1].key == key:
                self._continue(row)
            elif key and place <= last:
                table.rows.append(self._result(row, key))
            elif is_blank(cell) and (is_blank(self._text(row)) or table.variant):
                continue
            elif key or is_after or self._is_note(row, cell, keys[last].high):
                table.leave_out(row.line, row.text)
            elif not cell and table.rows and place < last:
                self._continue(row)
            else:
                cause = f'"{shorten(cell or row.lead)}" {"is not a" if cell else "has no"} key'
                table.refuse(row.line, f"{cause}, such as 7, 1-3 or 19+.")
        return None

    def _take_roll(self, head: str) -> None:
        self._table.roll, self._table.key_header = roll_in(head), head
        if (label := headers.label_in(head)) and not self._table.variant:
            self._table.labels.insert(0, label)

    def _text(self, row: CellRow, skipped: type[str] = Hidden) -> str:
        texts = filter(None, [row.cell(column.at) for column in self._results])
        return cells.COLUMN_BREAK.join([t for t in texts if not isinstance(t, (Hidden, skipped))])

    def _result(self, row: CellRow, key: Key = NO_KEY, weight: int | Fraction = 1) -> RawRow:
        for column in self._results:
            if _SHEET_ERROR.fullmatch(cell := row.cell(column.at)):
                self._table.refuse(row.line, f"{cell} is a spreadsheet's error, not a result.")
            is_date_like = self._grid.file.is_spreadsheet and _SHEET_DATE.fullmatch(cell)
            if is_date_like and is_date(cell) and not _DATE_WORD.search(column.words):
                self._table.refuse(row.line, looks_like_a_date(cell))
        shown = list(map(row.shown, range(len(row.cells)))) if self._table.columns else ()
        return RawRow(row.line, self._text(row), key, weight, shown)

    def _last_row(self, keys: list[Key]) -> int:
        """The place of the last key. Sentences below it that count from 1 again are footnotes."""
        places = [place for place, key in enumerate(keys) if key] or [-1]
        most = 6 if any(key.is_range for key in keys) else 2
        for count in range(1, min(len(places) - 1, most)):
            notes, last = places[-count:], places[-count - 1]
            is_counted = [keys[at] for at in notes] == [((n, n),) for n in range(1, count + 1)]
            texts = [self._text(self._grid.rows[at]) for at in notes]
            are_sentences = all(text.count(" ") > 1 and " | " not in text for text in texts)
            is_taken = keys[places[0]].low <= 2 and keys[last].high > count
            if is_counted and are_sentences and is_taken:
                return last
        return places[-1]

    def _is_note(self, row: CellRow, cell: str, top: float) -> bool:
        """Whether a row without a key stands for no result, and not for one with a mistyped key."""
        if not (row.is_merged_across or (cell and not self._text(row))):
            return bool(cell) and is_blank(cell)
        mark = re.match(r"(\d)[ .)]*[^\W\d]", row.lead)
        return int(mark[1]) <= top if mark else not row.lead[0].isdecimal()

    def _continue(self, row: CellRow) -> None:
        above = self._table.rows[-1]
        if opens_a_table(text := self._text(row, Repeated)):
            self._table.refuse(row.line, INNER_TABLE)
        elif text:
            self._table.rows[-1] = above._replace(text=f"{above.text} {text}".strip())
            self._table.note(row.line, f"This is read as more of the row on line {above.line}.")

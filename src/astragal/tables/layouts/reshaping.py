"""Turning other layouts into the usual one: a row for each result, with one cell for its key."""

import re
from itertools import pairwise, product
from typing import TypeAlias

from astragal.tables.keys import DASH, Key, is_key, is_run, is_weight, parse_key, steps
from astragal.tables.layouts.cells import SAMPLE, CellRow, Column, Grid, is_blank, words
from astragal.tables.layouts.headers import heads_keys, heads_weights
from astragal.tables.layouts.lines import starts_with_key
from astragal.tables.prose import DICE

_UPPER_END = re.compile(
    r"(?:(?:roll|range) ?)?(?:to|max(?:imum)?|high|upper|end|bis) ?(?:roll|bound)?"
)
_TWO_DICE = re.compile(r"(1?d\d+) (?:\| )?(1?d\d+)(?: (?:\| )?(.*))?", re.IGNORECASE)
_TWO_KEYS = re.compile(rf"(?:(?:(\d+(?:{DASH}\d+)?) (?:\| )?)?(\d+(?:{DASH}\d+)?) (?:\| )?)?(.+)")
_LARGEST_PAIRED_DIE = 100
_MOST_TITLES = 3

_Layout: TypeAlias = tuple[CellRow, list[CellRow]]
"""A header and its rows."""


def words_as_cells(lines: list[CellRow]) -> list[CellRow]:
    """Lines whose header shows where to cut them, or a line of keys over one of results."""
    for place, (line, _, _) in enumerate(lines[:-1][: _MOST_TITLES + 1]):
        if weighted := _cut_at_weights(lines[place:]):
            return lines[:place] + weighted
        if header := _TWO_DICE.fullmatch(lines[place].lead):
            parts = ((row.line, _TWO_KEYS.fullmatch(row.lead)) for row in lines[place + 1 :])
            rows = [CellRow(at, list(found.groups(""))) for at, found in parts if found]
            top = [*lines[:place], CellRow(line, list(header.groups("")))]
            return top + rows if rows[0].cells[0] else []
    between = " | " if " | " in lines[-2].lead else " "
    above, below = (CellRow(row.line, row.lead.split(between)) for row in lines[-2:])
    keys = _keys_across(above) if len(lines) <= _MOST_TITLES + 2 else []
    if len(below.cells) == len(keys) < len(above.cells):
        below.cells.insert(0, "")
    is_telling = is_run(keys) and (keys[2:] or any(key.is_range for key in keys))
    fits = len(below.cells) == len(above.cells)
    return [*lines[:-2], above, below] if is_telling and fits else []


def _cut_at_weights(lines: list[CellRow]) -> list[CellRow]:
    """Lines such as "3 Rats" under "Qty Foe", or "Rats 30%" under "Foe Drop rate"."""
    head = lines[0].lead.split(maxsplit=8) if " | " not in lines[0].lead else []
    names = ((" ".join(head[:at]), " ".join(head[at:])) for at in range(1, len(head)))
    for header, (side, cut) in product(names, enumerate((str.partition, str.rpartition))):
        if heads_weights(header[side]) and not heads_keys(header[1 - side]):
            rows = [row._replace(cells=list(cut(row.lead, " ")[::2])) for row in lines[1:]]
            if all(is_weight(row.cells[side]) for row in rows):
                return [CellRow(lines[0].line, list(header)), *rows]
    return []


def upright(rows: list[CellRow]) -> list[CellRow]:
    """The rows, with each table that runs sideways turned to run down."""
    top = next((place for place, row in enumerate(rows) if row.width > 1), len(rows))
    if _are_results_over_keys(rows[top:]):
        return rows[:top] + _transposed(rows[top:])
    turned, place = rows[:top], top
    last: list[Key] = []  # the last key, if the rows just above were turned
    while place < len(rows):
        keys, end, lead = _keys_across(rows[place]), place + 1, rows[place].lead
        goes_on = bool(steps(last + keys[:1]))
        if goes_on or _start_across(keys, lead):
            end += any(not is_key(row.lead) for row in rows[end : end + 1])
            while place + 1 < end < len(rows) and _is_in_band(rows[end]):
                end += 1
        band = rows[place:end]
        # Under a header such as "Class, 1, 2, 3", many rows are just rows.
        is_header = len(band) > 3 and not (is_key(lead) or heads_keys(lead))
        is_sideways = len(band) > 1 and not is_header and (goes_on or band[1].width > 1)
        turned += _transposed(band) if is_sideways else band
        place, last = end, keys[-1:] if is_sideways else []
    return turned


def _transposed(rows: list[CellRow]) -> list[CellRow]:
    columns = sorted({at for row in rows for at in row.filled})
    return [CellRow(rows[0].line, [row.shown(at) for row in rows]) for at in columns]


def _keys_across(row: CellRow) -> list[Key]:
    """The keys of a row that holds nothing else, but for a label."""
    keys = [parse_key(cell) for cell in row.cells if not is_blank(cell)]
    keys = keys if any(keys[:1]) else keys[1:]
    return keys if all(keys) else []


def _start_across(keys: list[Key], lead: str) -> bool:
    """Whether these are a roll's keys, and not just a few numbers in a row."""
    if not is_run(keys) or any(key.high > after.low for key, after in pairwise(keys)):
        return False
    return len(keys) > 3 or heads_keys(lead) or any(key.is_range for key in keys)


def _is_in_band(row: CellRow) -> bool:
    keys = _keys_across(row)
    is_keys = is_key(row.lead) or DICE.fullmatch(row.lead) or steps(keys) == len(keys) - 1
    return row.width > 1 and not is_keys


def _are_results_over_keys(rows: list[CellRow]) -> bool:
    """Whether a header names the results, and each row below it holds one roll's keys."""
    if not 1 < len(rows) <= SAMPLE or (rows[2:] and any(is_key(row.lead) for row in rows)):
        return False
    is_plain = not any(map(heads_keys, rows[0].cells)) and not any(map(is_key, rows[0].cells[1:]))
    runs = list(map(_keys_across, rows[1:])) if is_plain else []
    has_ranges = any(key.is_range for keys in runs for key in keys)
    are_rolls = all(is_run(keys) or len(keys) == 1 for keys in runs)
    return has_ranges and are_rolls and any(map(is_run, runs))


def reshape(grid: Grid) -> None:
    """Puts the grid in the usual layout, if it is in one of the others that are known."""
    shapes = (_with_ends_joined, _from_matrix, _from_paired_dice, _from_keyed_cells)
    found = filter(None, (shape(grid) for shape in shapes))
    grid.header, grid.rows = next(found, (grid.header, grid.rows))


def _with_ends_joined(grid: Grid) -> _Layout | None:
    """Keys kept in two columns, as in "From, To", which a spreadsheet cannot turn into dates."""
    header, rows = grid.header, grid.rows
    named = [at for at, cell in enumerate(header.cells[1:]) if _UPPER_END.fullmatch(words(cell))]
    at = named[0] if named else rows[0].filled[0]
    pairs = [(row.cell(at), row.cell(at + 1) or (row.cell(at) if named else "")) for row in rows]
    if rows[0].width < 3 or not all(end.isdecimal() for pair in pairs for end in pair):
        return None
    keys = [parse_key("-".join(pair)) for pair in pairs]
    is_telling = any(key.is_range for key in keys) or not header.cell(at + 1)
    is_unbroken = pairs[-1][1] != "0" and 0 < steps(keys) == len(keys) - 1
    if any(key.low > key.high for key in keys) or not (named or (is_unbroken and is_telling)):
        return None
    return header, [
        CellRow(line, [*cells[:at], "-".join(pair), "", *cells[at + 2 :]])
        for (line, cells, _), pair in zip(rows, pairs, strict=True)
    ]


def _from_matrix(grid: Grid) -> _Layout | None:
    """One die down the side and another along the top, under a corner such as "d66" or "d6/d8"."""
    header, rows = grid.header, grid.rows
    corner = header.cell(side := rows[0].filled[0])
    across = [at for at in header.filled if at > side]
    dice = [found[0] for found in DICE.finditer(corner.replace("/", " "))]
    is_square = re.search(r"[dD](\d)\1\b", corner) or (not corner and len(across) == len(rows))
    has_keys = is_run([parse_key(header.cell(at)) for at in across])
    if not (has_keys and (len(dice) == 2 or is_square)):
        return None
    cells, top = ((row, at) for row in rows for at in across), header.cell
    pairs = [CellRow(row.line, [row.cell(side), top(at), row.shown(at)]) for row, at in cells]
    return _paired([CellRow(header.line, dice if dice[1:] else []), *pairs], 0, 1)


def _from_paired_dice(grid: Grid) -> _Layout | None:
    """Two columns of keys, where the second starts again for each key of the first."""
    keyed = [at for at, cell in enumerate(grid.rows[0].cells) if parse_key(cell)][:2]
    if grid.rows[0].width < 3 or len(keyed) < 2:
        return None
    first, second = (Column(grid, at) for at in keyed)
    is_grouped = len(set(first.keys)) < min(len(grid.rows), SAMPLE)
    ones = [key for key in second.keys if key.low == 1]
    restarts = first.keys[0].low == second.keys[0].low == 1 and len(ones) > 1
    is_named = heads_keys(second.head) or is_run(second.keys[:2])
    is_paired = is_grouped and restarts and is_named
    return _paired([grid.header, *grid.rows], *keyed) if is_paired else None


def _paired(rows: list[CellRow], first: int, second: int) -> _Layout | None:
    """Two dice as one roll, whose first die gives the tens: 2 and 5 make 25."""
    header, *rows = (CellRow(row.line, row.cells + [""] * (second + 1)) for row in rows)
    for above, row in pairwise(rows):  # a group's key and name are often written once
        for at in () if row.cells[first] else range(second):
            row.cells[at] = row.cells[at] or above.cells[at]
    dice = []
    for at in (first, second):
        cells = [row.cells[at] for row in rows]
        keys = [parse_key(cell) for cell in cells if at == first or not is_blank(cell)]
        if not (keys and all(1 <= key.low <= key.high <= _LARGEST_PAIRED_DIE for key in keys)):
            return None
        named = DICE.search(header.cells[at])
        dice.append(named[0] if named else f"d{max(key.high for key in keys)}")
    sides = re.fullmatch(r"1?\D(\d{1,3})", dice[1].replace("%", "100"))
    if not sides or not dice[0].isalnum():
        return None
    tens = 10 ** len(sides[1])
    for _, cells, _ in rows:
        outer, inner = parse_key(cells[first]), parse_key(cells[second]) or [(1, int(sides[1]))]
        starts = [tens * face for low, high in outer for face in range(int(low), int(high) + 1)]
        ranges = (f"{start + low}-{start + high}" for start in starts for low, high in inner)
        cells[first], cells[second] = ", ".join(ranges), ""
    header.cells[first], header.cells[second] = f"{dice[0]}*{tens}+{dice[1]}", ""
    return header, rows


def _from_keyed_cells(grid: Grid) -> _Layout | None:
    """Columns of cells such as "1. Rats" and "7. Bats", which each hold a key and a result."""
    has_header, found = not starts_with_key(grid.header.lead), {}
    for row in grid.rows if has_header else [grid.header, *grid.rows]:
        for keyed in map(starts_with_key, filter(None, row.cells)):
            if not keyed or not keyed.text or keyed.key in found:
                return None
            found[keyed.key] = CellRow(row.line, [keyed.written, keyed.text])
    header = CellRow(grid.header.line, [grid.header.lead] if has_header else [])
    is_keyed = is_run(list(found)) and max(grid.header.width, grid.rows[0].width) > 1
    return (header, [found[key] for key in sorted(found)]) if is_keyed else None

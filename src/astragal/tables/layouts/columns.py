"""Which columns of a grid hold its odds, as keys or as weights. Where two readings fit, it asks."""

import re
from itertools import groupby, pairwise
from math import fsum, isclose
from operator import itemgetter

from astragal.base.text import shorten
from astragal.tables.files import EQUAL_ODDS, NO_COLUMN, Choice
from astragal.tables.keys import (
    DASH,
    Key,
    counts_down,
    is_date,
    is_key,
    is_run,
    is_weight,
    parse_key,
    parse_weight,
    steps,
)
from astragal.tables.layouts.cells import SAMPLE, CellRow, Column, Grid, words
from astragal.tables.layouts.headers import heads_counts, heads_keys, heads_weights, label_in
from astragal.tables.layouts.lines import weighed
from astragal.tables.lookups import HOLDS_A_DIE
from astragal.tables.prose import DICE

_MASS_WORD = re.compile(r"(?:weight|gewicht)\b")
_PRICE_WORD = re.compile(r"\b(?:cost|price|preis|kosten|value|worth|[csgp]p|gold)\b")
_NO_ODDS_WORD = re.compile(
    r"^(?:#|n[or]\.?|row)$|^(?!.*(?:chance|probab|frequen)).*\b(?:level|lvl|hp|hit points|hd|ac|cr"
    r"|xp|dc|damage|armou?r|speed|bonus|modifier|age|year|page|discount|lbs?|kg|str|dex|con|int|wis"
    r"|cha|strength|attack|hardness|sr|ap|charges|wage|feet|ft|cm|km|miles|id|index"
    rf"|{_PRICE_WORD.pattern})\b"
)
_TRAIT_WORD = re.compile(r"rarity|quality|type|kind|suit|colou?r|size|notes?")
_SIGNED = re.compile(rf"(?:\+|{DASH})\d+")
_UNIT = re.compile(r"[\d½¼] ?[^\W\d]")
_RARITY = re.compile(r"\b(?:(?:un)?common|rare)\b", re.IGNORECASE)
_RANGE_FIRST = re.compile(rf"[*_(#]*\d{{1,4}} ?(?:{DASH}|to) ?\d{{1,4}}(?!\w| ?[a-z])")
_LOOSE_KEY = re.compile(r"(\d{1,4})(?:\D{1,12}(\d{1,4}))?")
_NO_KEYS = re.compile(r"\]\([^()]*\)|\[\[[^\[\]]*\]\]|https?://\S+|[+$£€]\d+|\d+[.,]\d+|\d+[a-z]+")
_GENERATOR_WEIGHT = re.compile(r"^\d+:|\^ ?\d{1,9}(?:\.\d{1,9})?$")


def part_weights(grid: Grid) -> None:
    """Asks about the numbers in a list's rows, as in "3:Rats". Weights get a column."""
    *numbers, last = grid.columns()
    keys = numbers[0].keys if numbers and not heads_keys(numbers[0].head) else []
    is_list = steps(keys) == len(last.cells) - 1 > 0 if numbers else grid.header.width < 2
    wanted = grid.table.choice(in_doubt=True).odds_column
    if numbers[1:] or not is_list or wanted == NO_COLUMN:
        return
    texts = [row.cell(last.at) for row in grid.rows]
    weights = [float(found["weight"]) for found in map(weighed, last.cells) if found]
    are_most = 2 * len(weights) > len(last.cells) and len(set(weights)) > 1
    if numbers:  # then the rows are for rolling on, unless they clearly say otherwise
        are_most = are_most and fsum(weights) == 100 and all("%" in text for text in texts)
    elif all(text.endswith(f" {n}") for n, text in enumerate(last.cells, 1)):  # "Room 1"
        are_most = False
    marks = [weighed(t) if are_most or _GENERATOR_WEIGHT.search(t) else None for t in texts]
    rows = []
    for row, text, found in zip(grid.rows, texts, marks, strict=True):
        if text.startswith(("# ", "//")) and not numbers:
            cause = f'"{shorten(text)}" could be a row or a comment. Remove any comments.'
            grid.table.refuse(row.line, cause, EQUAL_ODDS)
        elif found and wanted != "2":
            cause = f'The number in "{shorten(text)}" could be its weight, or part of its text.'
            grid.table.refuse(row.line, cause, {"They are weights": Choice("2")} | EQUAL_ODDS)
        rows.append(CellRow(row.line, [found["text"], found["weight"]] if found else [text, "1"]))
    if any(marks):
        grid.header, grid.rows, grid.is_keyed = CellRow(0, [last.head, "Weight"]), rows, False


class Odds:
    """``keys`` and ``weights`` are columns. With neither, the rows are equally likely."""

    def __init__(self, grid: Grid) -> None:
        self._grid, self.columns = grid, grid.columns()
        self.keys = self._key_columns()
        self.weights: Column | None = None
        doubt, wanted = self._find(), grid.table.choice(in_doubt=True).odds_column
        named = [one for one in self.columns if words(wanted or NO_COLUMN) == one.words]
        if wanted and (doubt or named or grid.table.choice().odds_column):
            chosen = named[:1] or [one for one in self.columns if one.number == wanted]
            self.keys = [one for one in chosen if heads_keys(one.head) or one.has_ranges]
            self.weights = chosen[0] if chosen and not self.keys else None
            if not chosen and words(wanted) != NO_COLUMN:
                self._ask(f'There is no column "{shorten(wanted)}".', self.columns)
        elif doubt:
            self._ask(*doubt)

    def _find(self) -> tuple[str, list[Column]] | None:
        """Finds any weights. If there is a doubt, gives it with the columns that may hold odds."""
        columns, keys = self.columns, self.keys
        is_titled = HOLDS_A_DIE.search(self._grid.table.caption)
        if keys and (is_titled or heads_keys(keys[0].head) or keys[0].has_ranges or keys[1:]):
            return None
        others = [column for column in columns if column not in keys]
        found = list(filter(_holds_weights, others)) if columns[1:] else []
        numeric = list(filter(self._holds_numbers, others))
        # Percentages under another header are the odds only if no other column could be.
        if found and (not numeric[1:] or any(heads_weights(column.head) for column in found)):
            # Beside a chance, a quantity is how many are found.
            found = [column for column in found if not heads_counts(column.head)] or found
            self.keys, self.weights = [], found[0]
            return (cause, found) if (cause := self._doubt_of_weights(found)) else None
        unknown = [column for column in others if not _NO_ODDS_WORD.match(column.words)]
        if others[1:] and (found := [column for column in unknown if column in numeric]):
            return f"Column {found[0].name} could hold the odds, or be part of the results.", found
        # Keys may run along each row, beside other columns.
        pairs = ((left, left.keys[:1] + right.keys[:1]) for left, right in pairwise(columns))
        across = [left for left, two in pairs if steps(two) and two[0].is_range and two[0].low == 1]
        for column in () if keys else across or filter(self._hints_at_odds, unknown):
            what = f"Column {column.name}" if columns[1:] else "These rows"
            return f"{what} may give odds, but not as keys (1-3) or weights (3).", []
        return None

    def _ask(self, cause: str, likely: list[Column]) -> None:
        offers, heads = {}, [column.words for column in self.columns]
        for column in likely[:8]:
            is_plain = column.head[:21].isalpha() and heads.count(column.words) == 1
            choice = Choice(column.head if is_plain else column.number)
            offers[f"Column {column.name} holds the odds"] = choice
        self._grid.table.refuse(self._grid.table.line, cause, offers | EQUAL_ODDS)

    def _key_columns(self) -> list[Column]:
        """There are several where tables, or halves of one, stand side by side or share results."""
        first, *rest = self.columns
        is_lone = not rest and self._grid.header.width < 2
        found = [] if is_lone or not _leads_with_keys(first) or self._numbers_lines() else [first]
        for column in rest:
            is_headed = heads_keys(column.head) and any(map(is_key, column.cells))
            if self._is_more(found, column) if found else is_headed or column.covers_a_roll:
                found.append(column)
        return found

    def _numbers_lines(self) -> bool:
        """Whether the first column only counts the rows, while another has their keys."""
        first, last = self.columns[0], self.columns[-1]
        if HOLDS_A_DIE.search(first.head):
            return False
        if first.has_ranges:
            return bool(label_in(first.head) and last.covers_a_roll and DICE.fullmatch(last.head))
        others = [one for one in self.columns[1:] if one.head != first.head or not one.head]
        has_die = any(other.has_keys and HOLDS_A_DIE.search(other.head) for other in others)
        ends = [] if heads_keys(first.head) else others[:1] + others[-1:]
        return has_die or any(end.covers_a_roll and end.keys[0].low < 3 for end in ends)

    def _is_more(self, found: list[Column], column: Column) -> bool:
        left, head = found[-1], column.head
        if not column.has_keys or (head and (HOLDS_A_DIE.search(head) or head == found[0].head)):
            return column.has_keys
        rows = self._grid.rows
        top, own = (max(parse_key(row.cell(one.at)).high for row in rows) for one in (left, column))
        if column.at == left.at + 1 and column.covers_a_roll:
            return own == top
        if head or column is self.columns[-1] or len(column.keys) < len(column.cells):
            return False
        # Keys go on from the foot of a column, or along each row, as in "1 Rats 2 Bats".
        pairs = list(zip(left.keys, column.keys, strict=False))
        are_new = column.at > left.at + 1 and not set(left.keys) & set(column.keys)
        go_along = are_new and len(left.keys) > 1 and all(map(steps, pairs))
        return go_along or column.keys[0].follows(top)

    def _holds_numbers(self, column: Column) -> bool:
        is_filled = 2 * len(column.cells) >= min(len(self._grid.rows), SAMPLE)
        are_numbers = 4 * sum(map(is_weight, column.cells)) >= 3 * len(column.cells)
        has_signs = any(map(_SIGNED.fullmatch, column.cells))
        return is_filled and are_numbers and not has_signs and len(set(column.cells)) > 1

    def _doubt_of_weights(self, found: list[Column]) -> str:
        """What else the numbers of these columns could be, if anything."""
        column, name = found[0], found[0].name
        rows = [row for row in self._grid.rows if is_weight(row.cell(column.at))]
        weights, *others = ([parse_weight(row.cell(one.at)) or 0 for row in rows] for one in found)
        total, is_mass = fsum(weights), _MASS_WORD.match(column.words)
        for other, its in zip(found[1:], others, strict=True):
            scale, pairs = fsum(its), zip(weights, its, strict=True)
            if not all(isclose(a * scale, b * total, rel_tol=0.02) for a, b in pairs):
                return f"Either {name} or {other.name} could hold the odds."
        if is_mass and any(_PRICE_WORD.search(other.words) for other in self.columns):
            return f"Beside a price, {name} could be the odds or how heavy each thing is."
        rises = len(weights) > 2 and weights[0] and weights == sorted(set(weights))
        if rises and weights[-1] in (1, 100) and not (is_mass or heads_counts(column.head)):
            return f"{name} could hold running totals. If so, write them as keys, such as 11-45."
        if _is_whole(total):
            return ""
        results = [other for other in self.columns if other not in found]
        for group in results if results[1:] else ():
            names = [row.cell(group.at) for row in rows]
            groups = groupby(zip(names, weights, strict=True), itemgetter(0))
            runs = [fsum(weight for _, weight in run) for _, run in groups]
            is_first = group is results[0]
            may_part = is_first or not (group.has_keys or _TRAIT_WORD.search(group.words))
            is_sorted = may_part and 2 * len(runs) <= len(rows) if all(names) else is_first
            if runs[1:] and (is_sorted or (all(map(_is_whole, runs)) and len(runs) < len(rows))):
                return f"Column {group.name} could part these rows into several tables."
        is_percent = "%" in column.head + column.cells[0]
        return f"The chances of {name} add up to {total:g}%, not 100%." if is_percent else ""

    def _hints_at_odds(self, column: Column) -> bool:
        head, texts, is_alone = column.words, column.cells, len(self.columns) == 1
        are_amounts = heads_counts(head) and column.has_ranges
        if are_amounts or all(map(is_weight, texts)) or any(map(DICE.match, texts)):
            return False
        if heads_weights(head) and not is_alone:
            return not (_MASS_WORD.match(head) and any(map(_UNIT.search, texts)))
        if "rarity" in head and len(set(texts)) > 1 and any(map(_RARITY.search, texts)):
            return not is_alone
        # Ranges in an unknown form, such as "1 ila 3" over "4 ila 6", still follow one another.
        plain = (_NO_KEYS.sub("", text[:300]) for text in texts)
        found = list(filter(None, map(_LOOSE_KEY.findall, plain)))
        ends = found[0] if len(found) == 1 else [row[0] for row in found]
        keys = [Key([(int(low), max(int(low), int(high or 0)))]) for low, high in ends]
        goes_on = any(key.is_range and after.follows(key.high) for key, after in pairwise(keys))
        is_roll = goes_on and is_run(keys) and keys[0].low <= 3 and 2 * len(found) >= len(texts)
        return is_roll or (is_alone and any(map(_RANGE_FIRST.match, texts)))


def _is_whole(total: float) -> bool:
    return isclose(total, 100, abs_tol=1) or isclose(total, 1, abs_tol=0.01)


def _leads_with_keys(column: Column) -> bool:
    """Keys that are lone numbers mostly count up. Weights such as 3, 2, 1 do not."""
    head, keys = column.head, column.keys
    if heads_keys(head):
        is_die = HOLDS_A_DIE.match(head) and not label_in(head)
        return bool(is_die) or any(map(is_key, column.cells))
    if heads_weights(head) or not column.has_keys or any(map(DICE.fullmatch, column.cells)):
        return column.covers_a_roll
    counts = bool(keys) and (counts_down(keys) or 3 * steps(keys) >= 2 * (len(keys) - 1))
    is_dated = any(is_date(cell) and not is_weight(cell) for cell in column.cells)
    return counts or column.has_ranges or is_dated


def _holds_weights(column: Column) -> bool:
    """A column called Weight that holds "2 lb.", or one called Qty that holds "2d4", is text."""
    numbers = [parse_weight(cell) or 0 for cell in column.cells if is_weight(cell)]
    if heads_weights(column.head):
        has_units = any(_UNIT.search(cell) for cell in column.cells if not is_weight(cell))
        return 2 * len(numbers) >= max(len(column.cells), 1) and not has_units
    are_shares = all(cell.endswith("%") for cell in column.cells) and fsum(numbers) == 100
    return are_shares and not _NO_ODDS_WORD.match(column.words)

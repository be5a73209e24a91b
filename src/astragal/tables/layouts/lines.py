"""Cutting lines of text into cells: a key or a weight, and a result that runs to the next key."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from math import inf
from typing import NamedTuple

from astragal.base.text import shorten
from astragal.tables.files import TableFile
from astragal.tables.keys import DASH, KEY, WORDY_KEY, Key, counts_down, is_date, parse_key, steps
from astragal.tables.layouts.cells import CellRow, Grid, bare
from astragal.tables.lookups import roll_in
from astragal.tables.prose import DICE, SIMPLE_DICE
from astragal.tables.raw_tables import looks_like_a_date

ENDS_IN_DIE = re.compile(rf".{{1,100}}[ (]{SIMPLE_DICE}\)?:?$", re.IGNORECASE)
_OPEN, _CLOSE = r"(?P<open>[*_]{1,2}|[(\[])?", r"(?(open)[.:]?(?:[*_]{1,2}|[)\]]))"
_DASH_AFTER = rf" ?{DASH}+ |{DASH}(?=[^\W\d])(?<=[–—])"
_AFTER = (
    rf"(?:(?P<mark>[.:)]+(?: |$|(?=[^\W\d]))| ?[|=→:•·] |{_DASH_AFTER})| (?:\.{{2,}} ?)?|$"
    r"|(?=(?-i:[A-Z][a-z])))"
)
_KEYED = re.compile(rf"{_OPEN}(?P<key>{KEY}){_CLOSE}{_AFTER}", re.IGNORECASE)
_WORDILY_KEYED = re.compile(rf"{_OPEN}(?P<key>{WORDY_KEY}){_CLOSE}{_AFTER}", re.IGNORECASE)
_DASH_KEYED = re.compile(rf"{_OPEN}(?P<key>\d+(?:{DASH}\d+|\+)?){_CLOSE}(?P<mark> {DASH} )")
_KEY_AT_END = re.compile(rf"[ .…]{_OPEN}(?P<key>{WORDY_KEY}){_CLOSE}$", re.IGNORECASE)
_INNER_KEY = re.compile(rf" (?:\| )?(\d+(?: ?{DASH} ?\d+|\+)?)[.:)]? (?:\| )?")
_WEIGHT = r"(?P<weight>\d{1,9}(?:\.\d{1,9})?)"
_AFTER_WEIGHT = r" ?[%x×]:? |: ?|[,;] ?(?!\d)| \| | (?=[A-Z]|\d+[d ])"
_WEIGHT_FIRST = re.compile(rf"{_WEIGHT}(?:{_AFTER_WEIGHT})(?P<text>.+)")
_WEIGHT_LAST = re.compile(
    r"(?P<text>.{0,300}?[^\s,;|:=(\[{*^-])(?: ?(?:[\^(\[{*]|(?<!\d)[,;|:=]|[,;|:=] ) ?"
    rf"(?:weight\W+|[x×])?| [x×]?| - ){_WEIGHT} ?%?[)\]}}]?"
)
_HEADER = re.compile(r"[*_`(]*(?:(?:roll|dice:|die) \(?)?\d*[dwкд](?:[\d%{]|f\b)", re.IGNORECASE)
_PAGE = re.compile(rf"\d+|(?:page|p\.) ?\d+(?: of \d+)?|{DASH} ?\d+ ?{DASH}", re.IGNORECASE)
_NOTE = re.compile(r"[*†]|Note|1 [A-Z][a-z]")
_CONTINUED = re.compile(r"[ ,(]*\bcont(?:inued|'d|\.)\)?$", re.IGNORECASE)
_AT_END = "at the end"
_SAMPLE, _MOST_TITLES, _MOST_SIDE_BY_SIDE, _NARROWEST_PAGE = 2000, 3, 20, 30


class KeyedLine(NamedTuple):
    """A line that is written as a row would be."""

    key: Key
    written: str
    text: str
    mark: str
    """The key's punctuation or emphasis, which a wrapped line would not have."""

    @property
    def is_lower_case(self) -> bool:
        return not self.mark and self.text[:1].islower() and not DICE.match(self.text)

    @property
    def style(self) -> str:
        if not (self.text or self.mark):
            return "alone"
        return "marked" if self.mark else "lower" if self.is_lower_case else "capital"


def starts_with_key(line: str, pattern: re.Pattern[str] = _KEYED) -> KeyedLine | None:
    if (found := pattern.match(line)) and (key := parse_key(found["key"])):
        mark = found["open"] or found["mark"] or ""
        return KeyedLine(key, found["key"], line[found.end() :].strip(), mark)
    return None


def _ends_with_key(line: str) -> KeyedLine | None:
    may_end = line.rstrip("*_)]+")[-1:].isdecimal() or line.endswith(("more", "less"))
    found = _KEY_AT_END.search(line, max(len(line) - 40, 0)) if may_end else None
    text = line[: found.start()].rstrip(" .…|:–—-") if found else ""
    if found and text and (key := parse_key(found["key"])):
        return KeyedLine(key, found["key"], text, _AT_END)
    return None


def opens_a_table(text: str) -> bool:
    """Whether it starts as "1-3 Pears" does."""
    keyed = starts_with_key(text)
    return bool(keyed and keyed.key.is_range and keyed.key.low == 1 and not keyed.is_lower_case)


def weighed(line: str) -> re.Match[str] | None:
    """The ``text`` and the ``weight`` of a line such as "3:Rats", "Rats^3" or "Rats (30%)"."""
    return _WEIGHT_FIRST.fullmatch(line) or _WEIGHT_LAST.fullmatch(line)


def keys_of(lines: list[CellRow]) -> list[KeyedLine | None]:
    """The key of each line, in the reading under which most keys follow one another.

    So "1 a 3 Ratas" starts with a range, while "1 a 10 foot pole" and "6 - 10 bats" may not.
    """
    sample = [line.lead for line in lines[:_SAMPLE]]
    readings: list[Callable[[str], KeyedLine | None]] = [
        starts_with_key,
        lambda line: starts_with_key(line, _WORDILY_KEYED),
        lambda line: starts_with_key(line, _DASH_KEYED) or starts_with_key(line),
    ]
    ends = [(place, end.key) for place, end in enumerate(map(_ends_with_key, sample)) if end]
    if ends[1:] and 2 * len(ends) >= ends[-1][0]:  # titles may stand above, and notes below
        has_die = any(map(ENDS_IN_DIE.match, sample[: ends[0][0]]))
        has_ranges, in_step = any(key.is_range for _, key in ends), steps([key for _, key in ends])
        readings += [_ends_with_key] if has_die + has_ranges + bool(in_step) > 1 else []
    best = max(readings, key=lambda reading: _fit(list(filter(None, map(reading, sample)))))
    return [best(line.lead) for line in lines]


def _fit(found: list[KeyedLine]) -> tuple[int, int, int]:
    capitals = sum(not keyed.is_lower_case for keyed in found)
    return steps([keyed.key for keyed in found]), capitals, -len({keyed.mark for keyed in found})


def _are_keys(lines: list[KeyedLine | None]) -> bool:
    """Whether these number the rows. In "2 goblins", "10 gold" and "3:calm", they do not."""
    found = list(filter(None, lines))
    keys = [keyed.key for keyed in found]
    if len(keys) < 2 or all(keyed and not keyed.text for keyed in lines):
        return False
    capitals = 2 * sum(not keyed.is_lower_case for keyed in found) > len(found)
    if any(key.is_range for key in keys):
        marked = sum(bool(keyed.mark) or keyed.key.is_range for keyed in found)
        in_step = steps(sorted(keys)) > 0
        return 2 * marked > len(keys) or (in_step and (capitals or min(keys).low <= 1))
    marks = {keyed.mark for keyed in found}
    leads = keys[0].low <= 1 and any(lines[:2]) and 2 * len(found) > len(lines)
    counts = 2 * steps(keys) >= len(keys) - 1 or counts_down(keys) or marks <= {". ", ") "}
    return counts and (capitals or leads) and marks != {":"}


def grid_of_items(items: list[CellRow], file: TableFile) -> Grid:
    """Each is one row. Either all have keys, or none does."""
    grid, keys = Grid(file, items), keys_of(items)
    found = [keyed for keyed in keys if keyed and keyed.text]
    is_plain = all(keyed.is_lower_case and not keyed.key.is_range for keyed in found)
    if not is_plain and 2 * len(found) > len(items) and _are_keys(keys):
        grid.is_keyed, grid.rows = True, []
        for item, keyed in zip(items, keys, strict=True):
            grid.rows.append(CellRow(item.line, [keyed.written, keyed.text]) if keyed else item)
            if not keyed:
                cause = f'"{shorten(item.lead)}" has no key, as the others do.'
                grid.table.refuse(item.line, cause)
    return grid


class KeyedText:
    """Lines as a book has them, with titles, wrapped rows, page numbers and notes."""

    def __init__(self, lines: list[CellRow], file: TableFile) -> None:
        self._lines, self._file = lines, file
        self._texts, self._keys = [line.lead for line in lines], keys_of(lines)

    def grids(self) -> list[Grid]:
        """A grid for each table, and none if the lines have no keys."""
        starts = dict(self._starts())
        if starts == {0: None} and not _are_keys(self._keys):
            return []
        spans = pairwise([*starts, len(self._lines)])
        return [grid for start, end in spans for grid in self._section(start, starts[start], end)]

    def _starts(self) -> Iterator[tuple[int, int | None]]:
        """Where each table starts, and the place of its header, such as "d8 Result".

        One starts at a header or a title, if the keys start again below it.
        """
        found = [(place, keyed) for place, keyed in enumerate(self._keys) if keyed]
        start, header, rows, last, top = 0, None, 0, -inf, inf  # of the table so far
        for index, (place, keyed) in enumerate(found):
            at, roll = self._header_above(place, keyed)
            low, (bottom, end) = keyed.key.low, self._file.lookups.reach(roll)
            goes_on = steps([each.key for _, each in found[index : index + 2]])
            # A wrapped line, or a row of a list without keys, can start with dice too.
            reads_on = keyed.is_lower_case and self._texts[at].rpartition(" ")[2].islower()
            is_first = header is None and not start and rows < 2 and not 0 <= last <= 1
            restarts = low <= last and (low <= bottom or last >= top or "66" in (roll or ""))
            may_restart = rows > 1 and low <= 3 and low < last and not last < top < inf
            if roll and is_first and (goes_on or not reads_on):  # "20 Foes" may be its title
                header, rows, top = at, 0, end
            elif roll and restarts and (self._lines[at].is_apart or not reads_on):
                yield start, header
                start, header, rows, top = self._titles_above(at, 1) or at, at, 0, end
            elif may_restart and goes_on and (title := self._titles_above(place, _MOST_TITLES)):
                yield start, header
                start, header, rows, top = title, None, 0, inf
            if low <= top:
                rows, last = rows + 1, keyed.key.high
        yield start, header

    def _unkeyed_above(self, place: int, most: int) -> Iterator[int]:
        """The places of the lines between this one and the key before it, from the nearest."""
        above = range(place - 1, max(place - 1 - most, -1), -1)
        return takewhile(lambda at: not self._keys[at], above)

    def _header_above(self, place: int, keyed: KeyedLine) -> tuple[int, str | None]:
        for at in self._unkeyed_above(place, 5):
            text = self._texts[at]
            is_header = _HEADER.match(text) or (keyed.mark == _AT_END and ENDS_IN_DIE.match(text))
            if is_header and (roll := roll_in(text)):
                return at, roll
        return 0, None

    def _titles_above(self, place: int, most: int) -> int | None:
        """Where a table starts that has this line, if a blank line or a title sets it apart."""
        for at in (*self._unkeyed_above(place, most), place):
            if self._lines[at].is_apart:
                return at
        text, keyed = self._texts[place - 1], self._keys[place - 2]
        is_result = self._keys[place - 1] or (keyed and not keyed.text)
        return place - 1 if text[0].isupper() and text[-1] not in ".!?:" and not is_result else None

    def _section(self, start: int, header: int | None, end: int) -> list[Grid]:
        """One table, or those that stand side by side."""
        first = next(at for at in range(header or start, end) if self._keys[at])
        above = self._texts[start : first if header is None else header]
        titles = [text for text in above if not text.isdecimal()]
        if len(titles) > _MOST_TITLES:  # a page of prose, whose last line may be a title
            titles = [text for text in titles[-1:] if text[0].isupper() and text[-1] not in ".:"]
        top = CellRow(self._lines[start].line, []) if header is None else self._lines[header]
        grid = Grid(self._file, self._lines[first:end], header=top, is_keyed=True)
        grid.table.name, grid.table.caption = bare("".join(titles[:1])), " ".join(above[-2:])
        grid.table.labels += map(bare, above[1:][-1:])
        wrapped = self._join(grid, range(first, end), [*above, top.lead, ""])
        return [grid] if grid.table.fault else _side_by_side(grid, wrapped)

    def _join(self, grid: Grid, places: range, above: list[str]) -> int:
        """Gives the grid each key with its text. Returns the first line that is wrapped, or 0."""
        table, keys, texts = grid.table, self._keys, self._texts
        repeated = set(map(str.lower, above))
        starts = self._row_starts(places, roll_in(grid.header.lead) or roll_in(table.name))
        rows: list[CellRow] = []  # whose cells are a key, and then each line of its text
        wrapped, last, has_paragraphs = 0, max(starts), False
        width = max(_NARROWEST_PAGE, *map(len, texts[places.start : last + 3]))
        for place in places:
            (line, _, is_apart), text, keyed = self._lines[place], texts[place], keys[place]
            word = text.partition(" ")[0]
            # A line that starts with a capital, below one that had room for it, is not wrapped.
            is_new = text[0].isupper() and 3 * (len(texts[place - 1]) + len(word)) < 2 * width
            is_note = (is_apart and not text[0].islower()) or _NOTE.match(text)
            if keyed and place in starts:
                rows.append(CellRow(line, [keyed.written, *filter(None, [keyed.text])]))
            elif is_date(word) and "-" in word:
                table.refuse(line, looks_like_a_date(word))
            elif len(rows[-1].cells) == 1:
                if is_apart and place > last and (top := keys[places.start]) and top.text:
                    cause = f'"{shorten(text)}" could be a note, or the result of the last key.'
                    table.refuse(line, f"{cause} Move it away, or up beside that key.")
                rows[-1].cells.append(text)
            elif _PAGE.fullmatch(text) or _CONTINUED.sub("", text[:200].lower()) in repeated:
                table.note(line, f'"{shorten(text)}" is left out as a page number or heading.')
            elif place > last and (is_note or (is_new and not has_paragraphs)):
                if not is_note and (place == places[-1] or self._lines[place + 1].is_apart):
                    cause = f'"{shorten(text)}" could be a note, or more of the last row.'
                    table.refuse(line, f"{cause} Put a blank line above it, or join the two.")
                table.leave_out(line, text)
                break
            else:
                has_paragraphs, wrapped = has_paragraphs or is_new, wrapped or line * (place < last)
                rows[-1].cells.append(text)
                if keyed:
                    table.note(line, f"This is read as more of the row on line {rows[-1].line}.")
        grid.rows = [CellRow(line, [key, " ".join(parts)]) for line, (key, *parts), _ in rows]
        return wrapped

    def _row_starts(self, places: range, roll: str | None) -> set[int]:
        """A number starts a row if it is written as the other keys are, or no other row has it."""
        (bottom, top), keys = self._file.lookups.reach(roll), self._keys
        lines = {place: keyed for place in places if (keyed := keys[place])}
        ((style, _),) = Counter(keyed.style for keyed in lines.values()).most_common(1)
        styles = ("capital",) if style == "lower" and top == inf else ("capital", style)
        starts = {places.start}
        for place, keyed in lines.items():
            is_in_reach = keyed.key.low <= top and keyed.key.high >= min(bottom, 0)
            is_marked = keyed.mark or (keyed.key.is_range and not keyed.is_lower_case)
            if is_marked or (is_in_reach and keyed.style in styles):
                starts.add(place)
        taken = sorted(interval for place in starts for interval in lines[place].key)
        for place in sorted(lines.keys() - starts):
            key, _, text, _ = keyed = lines[place]
            at = bisect_right(taken, (key.high, inf))
            below = taken[at - 1][1] if at else -inf
            is_next = key.follows(below)
            fills_a_gap = bottom <= key.low <= top and (is_next or text)
            is_wanted = fills_a_gap if top < inf else is_next and (text or taken[at:])
            if below < key.low and (is_wanted or (is_next and keyed.style == "capital")):
                starts.add(place)
                taken.insert(at, (key.low, key.high))
        return starts


def _side_by_side(grid: Grid, wrapped: int) -> list[Grid]:
    """Lines such as "1 Rats 4 Bats", as a grid for each column."""
    (line, _, _), head, reach = grid.header, grid.header.lead, grid.file.lookups.reach
    cuts = [0, *[die.start() for die in DICE.finditer(head)][1:], None]
    heads, grids = [head[start:end].strip(" |") for start, end in pairwise(cuts)], [grid]
    while True:
        left, head = grids[-1], heads[min(len(grids), len(heads)) - 1]
        last = parse_key(left.rows[-1].cells[0]).high
        halves = _halves(left.rows, last) if last < reach(roll_in(head))[1] else None
        if not halves and len(grids) >= len(heads):
            return grids
        halves = halves or _halves(left.rows, reach(roll_in(heads[len(grids)]))[0] - 1)
        if not halves or wrapped or len(grids) > _MOST_SIDE_BY_SIDE:
            cause = "These tables stand side by side, and it is not clear which text is whose."
            grid.table.refuse(wrapped or line, f"{cause} Put one below the other.")
            return [grid]
        left.header, left.rows = CellRow(line, [head]), halves[0]
        header = CellRow(line, [heads[min(len(grids), len(heads) - 1)]])
        grids.append(Grid(grid.file, halves[1], header=header, is_keyed=True))


def _halves(rows: list[CellRow], last: float) -> tuple[list[CellRow], list[CellRow]] | None:
    """The left and the right, if each row holds the next key. The lowest two need not."""
    left, right = [], []
    for line, (written, text), _ in rows:
        found = [key for key in _INNER_KEY.finditer(text) if parse_key(key[1]).follows(last)]
        if not found:
            break
        left.append(CellRow(line, [written, text[: found[0].start()]]))
        right.append(CellRow(line, [found[0][1], text[found[0].end() :]]))
        last = parse_key(found[0][1]).high
    return (left + rows[len(left) :], right) if len(right) >= max(2, len(rows) - 2) else None

"""Checking each table when it is first used: its keys, its references, and whether those end."""

import re
from contextlib import suppress
from functools import cache, partial

from astragal.api import Expression, parse
from astragal.base.errors import DiceError, NotationError
from astragal.base.text import shorten
from astragal.tables.catalog import Catalog, MissingTable, find, note_and_part, quoted
from astragal.tables.coverage import Coverage, numbered
from astragal.tables.drawing import CheckedTable, Piece, Reference
from astragal.tables.files import TableError
from astragal.tables.lookups import HOLDS_A_DIE
from astragal.tables.prose import InlineRoll, Link, notation_of, pieces
from astragal.tables.raw_tables import RawTable

_DEEPEST = 150  # that the stack has room for, whatever the limit
_ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|webp|svg|pdf|mp[34]|ogg|wav|canvas|base)$", re.I)
_DAILY_NOTE = re.compile(r"\d{4}-\d\d-\d\d")  # which would parse as a subtraction


class Linker:
    """Checks tables, and remembers the outcome for each."""

    def __init__(self, catalog: Catalog, leaves_open: bool) -> None:
        self._catalog, self._leaves_open = catalog, leaves_open
        self._built, self._trap = cache(self._build), cache(self._find_trap)

    def check(self, table: RawTable) -> CheckedTable | TableError:
        """The table, ready to draw from, or its fault."""
        most = min(table.file.limits.nesting, _DEEPEST)
        if not (trap := self._trap(table, most)):
            return self._built(table)
        members = [member for member, _ in trap]
        for place, (member, line) in enumerate(trap):
            if member in members[place + 1 :]:
                circle = members[place : members.index(member, place + 1) + 1]
                names = quoted((one.name for one in circle), " → ")
                cause = f"These references go round in a circle that can never end: {names}."
                return member.file.error(line, cause)
        return table.file.past_limit(table.line, f"References go more than {most} deep", "nesting")

    def use(self, table: RawTable) -> CheckedTable:
        """As `check`, but a fault is raised."""
        if isinstance(checked := self.check(table), TableError):
            raise checked.with_traceback(None)
        return checked

    def _find_trap(self, table: RawTable, depth: int) -> list[tuple[RawTable, int]]:
        """If every draw goes deeper than this, the tables and lines of one that does."""
        built, trap = self._built(table), list[tuple[RawTable, int]]()
        if isinstance(built, TableError):
            return []  # which ends a draw too
        for places, _ in built.coverage.reachable():
            for target, line in built.targets(places):
                below = self._trap(target, depth - 1) if depth else []
                if below or not depth:
                    trap = trap or [(table, line), *below]
                    break
            else:
                return []  # these rows lead out
        return trap

    def _build(self, table: RawTable) -> CheckedTable | TableError:
        if table.fault:
            return table.fault
        line, resolved, texts = table.line, {}, []
        try:
            coverage = Coverage(table, *numbered(table))
            for line, text, *_ in coverage.keyed_rows:
                parts = list(filter(None, pieces(text)))
                for part in parts:
                    if not isinstance(part, str) and part not in resolved:
                        resolved[part] = self._resolved(part, table, line)
                texts.append([part if isinstance(part, str) else resolved[part] for part in parts])
        except DiceError as error:
            return table.file.placed(line, error)
        return CheckedTable(table, table.name, coverage, texts, self.use)

    def _resolved(self, part: InlineRoll | Link, table: RawTable, line: int) -> Piece:
        limits = table.file.limits
        if isinstance(part, Link):
            return self._link(part, table, line)
        if not part.may_stay_text:
            return parse(part.notation, limits=limits)
        with suppress(NotationError):
            if not (dice := parse(part.notation, limits=limits)).variables:
                return dice
        table.note(line, f'"{shorten(part.notation)}" cannot be rolled, so it stays text.')
        return part.notation

    def _link(self, link: Link, table: RawTable, line: int) -> Piece:
        words, (path, part), times = link.target, note_and_part(link.target), link.times or "1"
        if table.is_foundry and words not in table.link_ids and (dice := _dice(words, table)):
            return dice
        if _ATTACHMENT.search(path):
            return f"[[{words}]]"
        limits = table.file.limits
        count = int(times) if times.isdecimal() else parse(notation_of(times), limits=limits)
        if target := self._target(link, table):
            return Reference(target, count)
        if dice := _dice(words, table):
            return dice
        is_note = bool(self._catalog.notes(path, None) if path else part)
        is_wording = is_note or "|" in words or link.otherwise or table.is_foundry
        if is_wording and not link.must_draw:
            table.note(line, f'"{shorten(words)}" holds no table, so it stays text.')
            label = words.rpartition("|")[2].strip(" #")
            return link.otherwise or (f"Roll {times} times on {label}" if link.times else label)
        if self._leaves_open and not (is_note or link.column):
            return Reference(part or path, count)
        advice = "If it is in another file, load their folder."
        raise MissingTable(f'In "{shorten(table.name)}": {self._catalog.no_such(words)} {advice}')

    def _target(self, link: Link, table: RawTable) -> RawTable | None:
        catalog, by_id = self._catalog, table.link_ids.get(link.target)
        if not (found := (by_id and catalog.named(by_id)) or find(catalog, link.target, table)):
            return None
        target, note = found[0], catalog.by_file[found[0].file.name]
        name, places = shorten(link.target), [one.file.place(one.line) for one in found[:2]]
        if found[1:]:
            raise DiceError(f'"{name}" could be the table at {" or ".join(places)}. Rename one.')
        is_whole_note = note in catalog.notes(link.target.partition("|")[0], None)
        if is_whole_note and target.is_plain_list and not (link.must_draw or link.times):
            if note.is_mostly_prose:
                return None
            if len(note.tables) > 1 and note.file.name != table.file.name:
                cause = f'"{name}" could be a link, or a draw from {places[0]}.'
                raise DiceError(f"{cause} Name its heading, as in [[Note#Heading]].")
        column = note.column(target, link.column) if link.column else target
        if not column and (target.columns or link.column == "xy"):
            raise DiceError(f'"{shorten(target.name)}" has no column "{shorten(link.column)}".')
        return column or target


def _dice(words: str, table: RawTable) -> Expression | None:
    """What stood in double brackets, if it is a roll."""
    read, is_foundry = partial(parse, limits=table.file.limits), table.is_foundry
    try:
        dice = read(words, dialect="foundry") if is_foundry else read(notation_of(words))
    except NotationError:
        if HOLDS_A_DIE.search(words) and not re.search("[ #^|]", words) and not is_foundry:
            raise
        return None
    return None if dice.variables or _DAILY_NOTE.fullmatch(words) else dice

"""What the words of a header say, and whether a row is one."""

import re

from astragal.base.text import shorten
from astragal.tables.files import Choice, TableFile
from astragal.tables.keys import is_key, is_number, is_run, is_weight, parse_key
from astragal.tables.layouts import lines
from astragal.tables.layouts.cells import SAMPLE, CellRow, FirstRow, Grid, bare, words
from astragal.tables.lookups import HOLDS_A_DIE, roll_in
from astragal.tables.prose import DICE, OBSIDIAN_ROLL

_ROLL_WORD = re.compile(
    r"(?:(?:die|dice) )?roll|(?:die|dice) (?:result|score)|die|dice|range|key"
    r"|wurf|würfel|jet|dés?|dados?|tirada|tiro|rolagem|worp|rzut|бросок"
)
_RESULT_WORD = re.compile(
    r"(?:\w+ )?(?:name|result|item|entry|text|description|encounter|event|outcome|effect|value)s?"
)
# A header names odds only if all its other words are these: "Drop rate", but not "Crit rate".
_FILLER = re.compile(
    r"\b(?:drop|spawn|loot|draw|pull|roll|encounter|appearance|item|cards?|relative|rel|base"
    r"|rarity|amount|number|num|no?|of|in|per|to|deck|bag|pct)\b|[^\w%]+"
)
_CHANCE_WORD = re.compile(
    r"%|(?:weight(?:ing)?|gewicht(?:ung)?|chance|prob(?:abilit(?:y|ie|é|à)|abilidade?)?|odds|rate"
    r"|freq(?:uency|uencie)?|likelihood|percent(?:age)?|wahrscheinlichkeit|häufigkeit)s?%?"
)
_COUNT_WORD = re.compile(
    r"(?:copy)?counts?|copies|qty|quantit(?:y|ies)|occurr?ences|multiplicity|anzahl"
)
_BOLD = re.compile(r"\*\*.*\*\*|__.*__")
# Of a result: a sentence, "An old boot", "2d4 rats", a link, and "Hit Dice:" beside its value.
_FORMS = (r"^(?!Roll ).* \w{4,}[.!]$", r"^[Aa]n? [a-z]", r"^\d+d\d+ [a-z]", r"\[\[", ":$")


def heads_keys(cell: str) -> bool:
    return bool(HOLDS_A_DIE.search(cell) or _ROLL_WORD.fullmatch(words(cell)))


def heads_counts(cell: str) -> bool:
    rest = _FILLER.sub("", text := words(cell))
    return bool(_COUNT_WORD.fullmatch(rest) if rest else re.search("cards|in deck|in bag", text))


def heads_weights(cell: str) -> bool:
    return bool(_CHANCE_WORD.fullmatch(_FILLER.sub("", words(cell)))) or heads_counts(cell)


def heads_results(cell: str) -> bool:
    return _RESULT_WORD.fullmatch(words(cell)) is not None


def label_in(header: str) -> str:
    """The name in a header such as "d8 Weather", or nothing if it only names a roll."""
    text = OBSIDIAN_ROLL.sub("", header[:200])
    parts = (bare(part.strip(" |()-–—")) for part in DICE.split(text))
    labels = [part for part in parts if re.search(r"[^\W\d]{3}", part) and not heads_keys(part)]
    return "".join(labels[-1:])


def names_columns(cells: list[str], file: TableFile) -> bool:
    """Whether these have the words of a header. Alone, "Cursed item" may be a result."""
    stems, texts = {words(file.sheet), words(file.stem)}, filter(None, cells)
    known = [cell for cell in texts if heads_results(cell) or heads_weights(cell)]
    is_titled = any(stems & {text, f"{text}s"} for text in map(words, cells) if text)
    return is_titled or len(known) > 1 or any(" " not in cell for cell in known)


def names_odds(row: CellRow, under: CellRow, is_top: bool) -> bool:
    """Whether a row could be nothing but a header: it names the roll or weights of the next."""
    if row.width < 2 or is_key(row.lead):
        return False
    start, end = row.filled[0], row.filled[-1]
    # Further down, "2d6" is more likely an amount than a roll.
    texts = [bare(cell) if is_top or not cell[:1].isdecimal() else "" for cell in row.cells]
    is_amount = not texts[start] and is_key(row.cells[end])
    if heads_keys(row.lead) and is_key(under.cell(start)) and not is_amount:
        return True
    if DICE.fullmatch(texts[start]) and not under.cell(start):  # its keys are left blank
        return True
    ends_in_keys = DICE.match(texts[end]) and parse_key(under.cell(end)).low in (1, 2)
    weighs = any(is_weight(under.cell(at)) and heads_weights(row.cells[at]) for at in row.filled)
    return bool(ends_in_keys or weighs) and not any(map(is_number, row.cells))


def faces_in(row: CellRow, file: TableFile) -> int:
    """How many results the die has, in a lone cell such as "d8 Weather" or "Weather (d8)"."""
    dice = DICE.match(text := bare(row.lead))
    is_title = not bare(text[dice.end() :])[:1].islower() if dice else lines.ENDS_IN_DIE.match(text)
    return len(file.lookups.outcomes_of(roll_in(text))) if is_title else 0


def is_die_list(rows: list[CellRow], file: TableFile) -> bool:
    """Whether these are a die, and a lone cell without a key for each of its results."""
    fits = 0 < faces_in(rows[0], file) == len(rows) - 1 and DICE.match(bare(rows[0].lead))
    is_narrow = bool(fits) and all(row.width == 1 for row in rows)
    return is_narrow and not any(lines.keys_of(rows[:SAMPLE]))


def is_bold_header(rows: list[CellRow]) -> bool:
    bold = [all(map(_BOLD.fullmatch, filter(None, row.cells))) for row in rows[:2]]
    return bold == [True, False] and rows[0].width > 1 and not is_key(rows[0].lead)


def tops_columns(rows: list[CellRow], first: FirstRow, file: TableFile) -> bool | None:
    """Whether the first of these rows of several cells is a header. None if nothing shows it."""
    top, below = rows[0], Grid(file, rows[1:SAMPLE], header=rows[0])
    margin = top.cell(min(row.filled[0] for row in rows[:6]))
    ends = [parse_key(row.cells[row.filled[-1]]) for row in rows[:6]]
    is_keyed = is_key(margin) or all(map(lines.starts_with_key, filter(None, top.cells)))
    if first == "row" or is_keyed or (is_run(ends) and any(key.is_range for key in ends)):
        return False
    is_die = DICE.fullmatch(margin) and not below.rows
    if first == "header" or is_die or names_columns(top.cells, file) or is_bold_header(rows):
        return True
    # Over numbers, a word is a header. One with a digit may be a mistyped key.
    size = len(below.rows)
    heads = [one.head for one in below.columns() if 2 * sum(map(is_number, one.cells)) > size]
    if any(head and (heads_keys(head) or not re.search(r"\d", head)) for head in heads):
        return True
    if heads:
        return False if all(heads) else (not margin or None)
    is_row = first == "below a blank header" or not below.rows or _is_like_the_rest(rows)
    return False if is_row else None


def may_top_list(rows: list[CellRow], first: FirstRow, file: TableFile) -> bool:
    """In a sheet, the first of some lone cells may well be a header. A line must stand out."""
    if first != "row":
        return first == "unknown" and not _is_like_the_rest(rows)
    top, *rest = (row.lead for row in rows[:SAMPLE])
    is_unweighted = rest[1:] and not lines.weighed(top) and all(map(lines.weighed, rest))
    is_count = top == str(len(rows) - 1) and not any(map(is_number, rest))
    fits = len(file.lookups.outcomes_of(roll_in(top))) == len(rows) - 1 and DICE.match(top)
    is_die = (fits or faces_in(rows[0], file)) and not any(map(DICE.search, rest))
    return bool(is_unweighted or is_count or is_die) or names_columns(top.split(" | "), file)


def _is_like_the_rest(rows: list[CellRow]) -> bool:
    """Whether the first row is written as others are, and as no header is."""
    top, *rest = rows[:SAMPLE]
    for at in top.filled:
        cell, below = top.cells[at], [row.cell(at) for row in rest if row.cell(at)]
        forms = [form for form in _FORMS if re.search(form, cell)]
        is_a_category = cell in below and 2 * len(set(below)) <= len(below)
        if is_a_category or any(re.search(form, other) for form in forms for other in below):
            return True
    return False


def is_header(grid: Grid, row: CellRow, shown: bool | None, other: str = "a header") -> bool:
    """Whether it is a header, as was chosen or else as the rows show. With neither, it asks."""
    chosen = grid.table.choice(in_doubt=shown is None).header
    if (answer := shown if chosen is None else chosen) is None:
        offers = {f"It is {other}": Choice(header=True), "It is a row": Choice(header=False)}
        grid.table.refuse(row.line, f'"{shorten(row.text)}" could be a row or {other}.', offers)
    return bool(answer)

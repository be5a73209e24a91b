"""Foundry VTT's RollTable documents, versions 10 to 13: exported as JSON, or a pack's YAML."""

import html
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, pairwise, repeat
from typing import TypeAlias

import yaml

from astragal.api import parse
from astragal.base.errors import DiceError
from astragal.base.limits import Limits
from astragal.tables.files import TableFile
from astragal.tables.keys import Key
from astragal.tables.lookups import HOLDS_A_DIE
from astragal.tables.prose import DICE
from astragal.tables.raw_tables import RawRow, RawTable, tidy
from astragal.tables.readers.web_page import without_hidden

_RANGE = re.compile(r'"range"\s*:\s*\[|^[ -]*+range:', re.MULTILINE)
_NOT_SPACE = re.compile(r"\S")
_WHOLE = re.compile(r"-?\d{1,18}(?:\.0*)?")
_COLLECTION = ("documentCollection", "collection")
_DEEPEST = 100
_MOST_ALIASES = 100
_BLOCK_TAG = re.compile(r"</?(?:p|br|hr|div|li|[ou]l|t[dhr]|h[1-6]|section)\b[^<>]*+>", re.I)
_TAG = re.compile(r"</?[a-z][^<>]*+>|<!--[^<>]*+>", re.IGNORECASE)
_INSIDE, _LABEL = r"((?>(?:[^\[\]]++|\[[^\[\]]*+\])*))", r"(?:\{([^{}]*+)\})?"
_LINK = re.compile(rf"(?:@|&(?:amp;)?)([A-Za-z]\w++)\[{_INSIDE}\]{_LABEL}")
_INLINE_ROLL = re.compile(rf"\[\[(?:/(\w++) ?)?{_INSIDE}\]\]{_LABEL}")
_ROLL_COMMAND = re.compile(r"(?:gm|b|blind|self|public)?roll|(?:gm|b|s|p)?r")
_ID = re.compile(r"(?=.*(?:\d|[a-z][A-Z]))[A-Za-z\d]{16}")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])")
_TESTS = {"save": "saving throw", "concentration": "concentration saving throw"}
_TESTS |= dict.fromkeys(("check", "skill", "tool"), "check")
_LAYOUT_OPTIONS = ("format", "activity", "apply", "average", "extended", "traits", "options")
_FULL_NAMES = {
    "str": "Strength", "dex": "Dexterity", "con": "Constitution", "int": "Intelligence",
    "wis": "Wisdom", "cha": "Charisma", "acr": "Acrobatics", "ani": "Animal Handling",
    "arc": "Arcana", "ath": "Athletics", "dec": "Deception", "his": "History", "ins": "Insight",
    "itm": "Intimidation", "inv": "Investigation", "med": "Medicine", "nat": "Nature",
    "prc": "Perception", "prf": "Performance", "per": "Persuasion", "rel": "Religion",
    "slt": "Sleight of Hand", "ste": "Stealth", "sur": "Survival",
}  # fmt: skip

_Document: TypeAlias = dict[str, object]


def read(text: str, file: TableFile) -> list[RawTable]:
    file.check_count(_RANGE.finditer(text))
    is_json = file.suffix in (".json", ".db") or re.match(r'\s*+[\[{]\s*+[{"]', text)
    found = list(_roll_tables((_json if is_json else _yaml)(text, file), 4))
    file.check_rows(count := sum(len(results) for _, results in found))
    # The parsers keep no positions, so each result is placed by its "range".
    starts = [0, *(key.start() for key in _RANGE.finditer(text))]
    breaks = accumulate(text.count("\n", start, end) for start, end in pairwise(starts))
    lines = (above + 1 for above in breaks) if len(starts) == count + 1 else repeat(1)
    return [_table(document, results, lines, file) for document, results in found]


def _json(text: str, file: TableFile) -> list[object]:
    """One document, a list of them, or one on each line."""
    documents, decoder, end = [], json.JSONDecoder(strict=False), 0
    while start := _NOT_SPACE.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise file.error(error.lineno, f"This is not valid JSON: {error.msg}.") from None
        except (RecursionError, ValueError):
            raise file.error(1, "This JSON is too deep, or has too long a number.") from None
        documents.append(document)
    return documents


def _yaml(text: str, file: TableFile) -> list[object]:
    if not re.search(r"^[ -]*+results:", text, re.MULTILINE):  # most of a pack is actors and items
        return []
    # The base loader makes only text, lists and mappings, so a result "No" is not a boolean.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = aliases = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            if depth > _DEEPEST or aliases > _MOST_ALIASES:
                raise file.error(1, "This YAML is too deep, or has too many aliases.")
        return list(yaml.load_all(text, loader))
    except (yaml.YAMLError, UnicodeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"This is not valid YAML: {problem or 'it has a character that is not allowed'}."
        raise file.error(mark.line + 1 if mark else 1, cause) from None


def _roll_tables(value: object, depth: int) -> Iterator[tuple[_Document, list[_Document]]]:
    """Each table in a document, with its results. An adventure or a compendium holds many."""
    if isinstance(value, dict) and isinstance(results := value.get("results"), list):
        yield value, [result if isinstance(result, dict) else {} for result in results]
    elif depth and isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _roll_tables(inner, depth - 1)


def _table(
    document: _Document, results: list[_Document], lines: Iterator[int], file: TableFile
) -> RawTable:
    name, formula = _field(document, "name") or file.stem, _field(document, "formula")
    table = RawTable(file, name, 1, roll=formula or None, is_declared=True, is_foundry=True)
    table.aliases = list(filter(None, [_field(document, "_id")]))
    weights = [_whole(_field(result, "weight")) for result in results]
    # Without a formula, Foundry numbers the results by their weights.
    is_weighted = not formula and all(weight and weight > 0 for weight in weights)
    for number, (result, weight, line) in enumerate(zip(results, weights, lines, strict=False), 1):
        ends = result.get("range")
        low, high = map(_whole, ends) if isinstance(ends, list) and len(ends) == 2 else (None, None)
        if is_weighted:
            table.rows.append(RawRow(line, _text(result, table), weight=weight or 1))
        elif low is None or high is None:
            table.refuse(line, f'Result {number} needs a "range" of two whole numbers.')
        else:
            table.rows.append(RawRow(line, _text(result, table), Key([(low, high)])))
    return table


def _whole(value: object) -> int | None:
    is_whole = isinstance(value, str | int | float) and _WHOLE.fullmatch(str(value))
    return int(str(value).partition(".")[0]) if is_whole else None


def _field(document: _Document, *names: str) -> str:
    """The first of these that is filled. Each version has its own names."""
    values = (document.get(name) for name in names)
    texts = (tidy(str(value)) for value in values if isinstance(value, str | int | float))
    return next((text for text in texts if text not in ("", "null")), "")


def _text(result: _Document, table: RawTable) -> str:
    limits, parts = table.file.limits, ("text", "name", "description")
    text, name, description = (_visible_text(_field(result, part), limits) for part in parts)
    uuid = _field(result, "documentUuid")
    kind = uuid.split(".")[-2] if "." in uuid else _field(result, *_COLLECTION)
    if kind == "RollTable" and _field(result, "type") not in ("0", "text"):
        identifier = uuid.rpartition(".")[2] or _field(result, "documentId", "resultId")
        target = text or name or identifier
        table.link_ids[target] = identifier
        return f"[[{target}]]"
    linked = _visible_text(f"@UUID[{uuid}]", limits) if uuid else ""
    return text or ": ".join(filter(None, (name, description))) or linked


def _visible_text(markup: str, limits: Limits) -> str:
    """A roll that can be read is left in double brackets, and any other goes in backticks."""
    text = _TAG.sub("", _BLOCK_TAG.sub(" ", without_hidden(markup)))
    text = html.unescape(_LINK.sub(_link, text))
    return tidy(_INLINE_ROLL.sub(partial(_inline_roll, limits), text))


def _link(found: re.Match[str]) -> str:
    kind, target, label = found[1].lower(), found[2], found[3]
    if label:
        return label
    if kind in ("check", "damage", "template", "reference"):
        return _enricher(kind, re.sub(r"[|\[\]]", " ", target).replace(":", "="))
    *path, last = re.sub(r" \w+=.*|#.*", "", target).split(".")
    if not _ID.fullmatch(last):
        return last
    # The document is not in this file, so all that is known is what kind it is.
    document = path[-1] if path and path[-1][:1].isupper() else found[1]
    document = "document" if document in ("UUID", "Compendium", "Embed") else document
    return f"(linked {_WORD_START.sub(' ', document).lower()})"


def _inline_roll(limits: Limits, found: re.Match[str]) -> str:
    command, formula, label = found[1], found[2].partition("#")[0].strip(), found[3]
    if command and not _ROLL_COMMAND.fullmatch(command):
        return label or _enricher(command, formula)
    if formula.startswith("lookup "):
        return label or f"({re.split('[.@]', formula.split()[1])[-1]})"
    if formula[:1].isalpha() and not (command or HOLDS_A_DIE.search(formula) or "(" in formula):
        return found[0]  # a table's name
    if label and DICE.search(label) and _can_roll(formula, limits):
        return label
    without_flavour = re.sub(r"\[[^\[\]]*\]", "", formula)
    if not _can_roll(without_flavour, limits):
        return f"`{label or formula}`" if label or formula else ""
    return f"[[{without_flavour}]] {label}" if label else f"[[{without_flavour}]]"


def _can_roll(formula: str, limits: Limits) -> bool:
    try:
        return not parse(formula, dialect="foundry", limits=limits).variables
    except DiceError:
        return False


def _enricher(command: str, arguments: str) -> str:
    """``save dex dc=15`` as "DC 15 Dexterity saving throw"."""
    words, difficulty = [], ""
    for argument in arguments.split():
        option, _, value = argument.rpartition("=")
        if command in _TESTS and (option == "dc" or value.isdecimal()):
            difficulty = f"DC {value}"
        elif (option or value) not in _LAYOUT_OPTIONS and value not in ("true", "false"):
            words.append(_FULL_NAMES.get(value, value) if command in _TESTS else value)
    if command in _TESTS:
        return tidy(" ".join([difficulty, *words, _TESTS[command]]))
    text = " ".join(words) or command
    return f"`{text}`" if "@" in text else _WORD_START.sub(" ", text)

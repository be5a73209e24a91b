"""``astragal table``."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from astragal.base.errors import DiceError
from astragal.base.sources import Scripted
from astragal.base.text import counted, printable
from astragal.cli import options
from astragal.cli.running import NEGATIVE_VERDICT, Command, echo_json
from astragal.display.numbers import percent
from astragal.display.tabular import GAP, aligned, right
from astragal.reports.rolls import result_json
from astragal.tables import Draw, Table, Tables
from astragal.tables.collection import TableCollection
from astragal.tables.files import MOST_BYTES, Choice, TableError
from astragal.tables.loading import choices_of, collect, collect_path, example_text

_MOST_DRAWS = 100_000

encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", help="If not UTF-8: cp1252, say."
)
odds_column = click.option(
    "--odds-column", metavar="COLUMN", help='Which holds the odds: a header, a number, or "none".'
)
header = click.option(
    "--header/--no-header", default=None, help="Whether the first row is a header."
)


@click.command("table", cls=Command)
@click.argument("path", required=False)
@click.argument("words", nargs=-1, metavar="[NAME]")
@click.option("-n", "count", type=click.IntRange(1, _MOST_DRAWS), metavar="N", help="Draw N times.")
@click.option("--unique", is_flag=True, help="Draw no row twice.")
@click.option("--roll", "lookup", metavar="EXPR", help="Look up with this roll, such as d20+5.")
@click.option("--steps", is_flag=True, help="Show each roll and nested draw.")
@click.option("--odds", is_flag=True, help="Show each row's chance; draw nothing.")
@click.option("--list", "listing", is_flag=True, help="List the tables; draw nothing.")
@click.option("--check", is_flag=True, help="List every fault and remark; draw nothing.")
@encoding
@odds_column
@header
@options.seed
@options.faces
@options.as_json
def command(
    path: str | None,
    words: tuple[str, ...],
    count: int | None,
    unique: bool,
    lookup: str | None,
    steps: bool,
    odds: bool,
    listing: bool,
    check: bool,
    encoding: str,
    odds_column: str | None,
    header: bool | None,
    seed: int | None,
    faces: str | None,
    as_json: bool,
) -> None:
    """Draw from a random table.

    PATH is a folder, "-" for standard input, or a file: Markdown, HTML, CSV, a workbook, text
    pasted from a book, or a Foundry or Roll20 export. NAME picks a table other than the first with
    a die or keys. With no PATH, it draws one of twelve encounters.

    \b
    Examples:
      astragal table
      astragal table road.md --list
      astragal table road.md names -n 3 --unique
      astragal table vault --check
      astragal table loot.csv --roll d20+5 --odds
    """
    if (odds or listing) and (count or unique or steps or faces is not None):
        raise DiceError("--odds and --list draw nothing: omit -n, --unique, --steps and --faces.")
    if listing and (odds or words or lookup is not None):
        raise DiceError("--list shows every table: omit NAME, --odds and --roll.")
    draws_or_shows = odds or listing or count or unique or steps or faces is not None
    if check and (draws_or_shows or words or lookup is not None):
        raise DiceError(
            "--check looks at every table: omit NAME and the options that draw or show."
        )
    source, choices = options.source_from(seed, faces), choices_of(odds_column, header, None)
    collection = read_tables(path, encoding, choices)
    if check:
        _check(collection, as_json)
        return
    if listing:
        _show_tables(collection, as_json)
        return
    checked = collection.named(" ".join(words), lookup) if words else collection.first(lookup)
    table = Table(checked) if lookup is None else Table(checked).with_lookup(lookup)
    if odds:
        _show_odds(table, as_json)
    else:
        draws = table.draws(count or 1, unique=unique, source=source)
        if isinstance(source, Scripted):
            draws = iter(list(draws))  # wrong faces print nothing
            options.check_all_used(source)
        _show_draws(draws, steps, as_json)


def read_tables(path: str | None, encoding: str, choices: list[Choice]) -> TableCollection:
    if path is None:
        return collect({"encounters.md": example_text()}, "encounters.md")
    if path != "-":
        return collect_path(Path(path), encoding, choices=choices)
    with click.open_file("-", "rb") as stream:
        return collect({"Input": stream.read(MOST_BYTES + 1)}, "Input", encoding, choices=choices)


def _check(collection: TableCollection, as_json: bool) -> None:
    faults, warnings = collection.faults(), collection.warnings()
    sound = len(collection.sound_names)
    if not sound and not faults:
        raise collection.nothing_to_draw()
    if as_json:
        echo_json({"tables": sound, "faults": _listed(faults), "warnings": _listed(warnings)})
    else:
        for remark in warnings:
            click.echo(f"Remark: {printable(remark.message)}")
        for fault in faults:
            click.echo(f"Fault: {fault}")
        counts = (sound, "usable table"), (len(faults), "fault"), (len(warnings), "remark")
        click.echo(", ".join(counted(*count) for count in counts) + ".")
    if faults:
        sys.exit(NEGATIVE_VERDICT)


def _listed(found: list[TableError]) -> list[dict[str, object]]:
    return [{"file": one.file, "line": one.line, "message": one.message} for one in found]


def _show_draws(draws: Iterator[Draw], with_steps: bool, as_json: bool) -> None:
    if as_json:
        echo_json({"draws": [_described(draw, with_steps) for draw in draws]})
        return
    for draw in draws:
        lines = [draw.text, *(_steps(draw) if with_steps else ())]
        click.echo("\n".join(map(printable, lines)))


def _show_tables(collection: TableCollection, as_json: bool) -> None:
    collection.check_any_sound()
    tables = Tables(collection)
    if faults := collection.faults():
        broken = counted(len(faults), "other table has a fault", "other tables have faults")
        click.echo(f"Warning: {broken}, which --check lists.", err=True)
    if as_json:
        found = [{"name": t.name, "lookup": t.lookup, "rows": len(t.rows)} for t in tables.values()]
        echo_json({"tables": found})
    else:
        _show([(t.name, t.lookup, counted(len(t.rows), "row")) for t in tables.values()])


def _show_odds(table: Table, as_json: bool) -> None:
    if as_json:
        rows = [{"key": r.key, "text": r.text, "probability": r.probability} for r in table.rows]
        echo_json({"name": table.name, "lookup": table.lookup, "rows": rows})
        return
    chances = [percent(*row.probability.as_integer_ratio()) for row in table.rows]
    width = max(len("Chance"), *map(len, chances))
    lines = [
        (row.key, right(chance, width), row.text)
        for row, chance in zip(table.rows, chances, strict=True)
    ]
    _show([(table.lookup, right("Chance", width), table.name), *lines])


def _show(lines: list[tuple[str, str, str]]) -> None:
    """The last cell is not padded, since one row can be a page long."""
    starts = aligned([list(map(printable, line[:2])) for line in lines], left=2)
    ends = (printable(line[2]) for line in lines)
    click.echo("\n".join(GAP.join(pair).rstrip() for pair in zip(starts, ends, strict=True)))


def _steps(draw: Draw, indent: str = "  ") -> Iterator[str]:
    lookup = draw.lookup.render(max_length=200) if draw.lookup else "one of the rows left"
    yield f"{indent}{draw.table}: {lookup} → {'; '.join(row.text for row in draw.rows)}"
    for step in draw.steps:
        if isinstance(step, Draw):
            yield from _steps(step, indent + "  ")
        else:
            yield f"{indent}  {step.render(max_length=200)}"


def _described(draw: Draw, with_steps: bool) -> dict[str, object]:
    described: dict[str, object] = {"text": draw.text, "table": draw.table}
    if with_steps:
        described["lookup"] = draw.lookup and result_json(draw.lookup)
        described["rows"] = [{"key": row.key, "text": row.text} for row in draw.rows]
        described["steps"] = [
            _described(step, True) if isinstance(step, Draw) else result_json(step)
            for step in draw.steps
        ]
    return described

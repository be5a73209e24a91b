"""``astragal campaign tables``."""

import sys
from functools import partial

import click

from astragal.base.errors import DiceError
from astragal.base.text import counted, printable
from astragal.cli import options
from astragal.cli import table as table_command
from astragal.cli.campaign_options import actor, as_read_by, named
from astragal.cli.running import Command, say, warn
from astragal.display.numbers import percent
from astragal.ledger.campaign import Campaign
from astragal.ledger.people import HOST, Reader
from astragal.ledger.tables.changes import WouldReplace
from astragal.ledger.tables.listing import TableInfo
from astragal.tables.loading import choices_of


@click.command(cls=Command)
@named
@click.argument("path", required=False)
@click.option(
    "--public/--hidden", default=None, help="Whether every player may read them and draw."
)
@click.option("--deck/--no-deck", default=None, help="Whether what is drawn stays out.")
@click.option("--yes", is_flag=True, help="Replace tables without asking.")
@table_command.encoding
@table_command.odds_column
@table_command.header
@click.option("--roll", metavar="EXPR", help="The roll for keys that do not name theirs.")
@click.option("--rows", metavar="TABLE", help="Show a table's rows, with their chances.")
@click.option("--change", metavar="TABLE", help="Make a table public, hidden, a deck or not.")
@click.option("--remove", metavar="TABLE", help="Take a table out of the campaign.")
@actor
@options.as_json
def tables(
    campaign: Campaign,
    path: str | None,
    public: bool | None,
    deck: bool | None,
    yes: bool,
    encoding: str,
    odds_column: str | None,
    header: bool | None,
    roll: str | None,
    rows: str | None,
    change: str | None,
    remove: str | None,
    by: str | None,
    as_json: bool,
) -> None:
    """Load random tables into the campaign, or list them.

    PATH is a file, a folder or "-", as for "astragal table". Its tables replace those of the same
    names. Only game masters may read them or draw from them, unless they are --public.

    \b
    Examples:
      astragal campaign tables moria road.md
      astragal campaign tables moria
      astragal campaign tables moria --rows Road
      astragal campaign tables moria --change Road --public
    """
    if sum(given is not None for given in (path, rows, change, remove)) > 1:
        raise DiceError("Give one of PATH, --rows, --change and --remove.")
    is_switched = public is not None or deck is not None
    if is_switched and path is None and change is None:
        raise DiceError("That option is for tables, so it needs their PATH, or --change TABLE.")
    if change is not None and not is_switched:
        raise DiceError("--change needs one of --public, --hidden, --deck and --no-deck.")
    if deck is False and path is not None:
        raise DiceError("A deck stays one when it is loaded again. Use --change TABLE --no-deck.")
    reader = HOST if by is None else as_read_by(campaign, by)
    if rows is not None:
        _show_rows(campaign, rows, reader, as_json)
        return
    if remove is not None:
        campaign.remove_table(remove, by=reader)
    if change is not None:
        warn(campaign.change_table(change, public=public, deck=deck, by=reader))
    if path is not None:
        read = table_command.read_tables(path, encoding, choices_of(odds_column, header, roll))
        load = partial(campaign.load_tables, read, public=bool(public), deck=bool(deck), by=reader)
        try:
            warn(load(replace=yes or path == "-" or not _is_at_terminal()).warnings)
        except WouldReplace as error:
            if not click.confirm(f"{error.message} Go on?", err=True):
                raise DiceError("Nothing was loaded.") from None
            warn(load(replace=True).warnings)
    found = campaign.table_infos(reader=reader)
    say(as_json, {"tables": [one._asdict() for one in found]}, "\n".join(map(_described, found)))


def _is_at_terminal() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _described(table: TableInfo) -> str:
    words = [counted(table.rows, "row"), "public" if table.public else "for game masters"]
    if table.deck:
        words.append(f"{table.left:,} left in the deck")
    return f"{printable(table.name)}: {', '.join(words)}"


def _show_rows(campaign: Campaign, table: str, reader: Reader, as_json: bool) -> None:
    rows = campaign.table_rows(table, reader=reader)
    data = [{"text": text, "probability": str(chance), "out": out} for text, chance, out in rows]
    lines = (
        f"{percent(*chance.as_integer_ratio()):>7}  {printable(text)}{' (out)' if out else ''}"
        for text, chance, out in rows
    )
    say(as_json, {"rows": data}, "\n".join(lines))

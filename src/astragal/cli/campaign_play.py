"""``astragal campaign sheet``, ``draw``, ``hand`` and ``shuffle``."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from astragal.base.errors import DiceError
from astragal.base.text import counted, printable, shorten
from astragal.cli import options, recording
from astragal.cli.campaign_options import actor, named
from astragal.cli.output import output_option
from astragal.cli.running import Command, read_text, say
from astragal.ledger import Card
from astragal.ledger.campaign import Campaign
from astragal.sheets import Sheet, games, saved_rolls

_MOST_READ = 100_000  # characters, which is enough to tell that a sheet is too long


@click.command(cls=Command)
@named
@click.argument("file", required=False)
@click.option(
    "--player", metavar="NAME", help="This player's own sheet.  [default: the shared one]"
)
@actor
@options.as_json
@output_option
def sheet(
    campaign: Campaign, file: str | None, player: str | None, by: str | None, as_json: bool
) -> None:
    """Set a sheet of saved rolls, or print it.

    FILE may be "-" for standard input, or a game that "astragal games" lists. An empty file clears
    the sheet. A player's lines hide the shared ones of the same name.

    \b
    Examples:
      astragal campaign sheet moria dnd5e
      astragal campaign sheet moria irsa.txt --player Bo
      astragal campaign sheet moria --player Bo
    """
    if file is not None:
        is_game = not Path(file).is_file() and file.lower() in games()
        typed = f"use {file.lower()}\n" if is_game else read_text(file, _MOST_READ)
        campaign.set_sheet(typed, player=player, by=by)
    text, owner = campaign.sheet(player, by=by), campaign.reader(player).player
    names = [roll.name for roll in saved_rolls(Sheet(text))]
    whose = f"The sheet of {owner}" if owner else "The shared sheet"
    data = {"player": owner, "text": text, "rolls": names}
    if file is not None or as_json:
        say(as_json, data, f"{whose} now has {counted(len(names), 'saved roll')}.")
    elif text:
        click.echo(text, nl=not text.endswith("\n"))
    else:
        click.echo(f"{whose} is empty.", err=True)


@click.command(cls=Command)
@named
@click.argument("table", nargs=-1, required=True, metavar="TABLE")
@click.option("--player", required=True, metavar="NAME", help="Who draws.")
@click.option("-n", "count", type=int, default=1, metavar="N", help="Draw N rows.")
@click.option("--deck", is_flag=True, help="Make the table a deck first, if it is not one.")
@recording.roll_options
@recording.to
@recording.nonce
@options.as_json
def draw(
    campaign: Campaign,
    table: tuple[str, ...],
    player: str,
    count: int,
    deck: bool,
    as_json: bool,
    **asked: Any,
) -> None:
    """Draw from a table, or deal from a deck, on the record.

    \b
    Examples:
      astragal campaign draw moria Road --player Ann --secret
      astragal campaign draw moria Cards --player Ann --to Bo -n 5
    """
    given = {name: value for name, value in asked.items() if value}
    recorded = campaign.draw(" ".join(table), player=player, count=count, deck=deck, **given)
    recording.show(recorded, "plain", None, as_json)


@click.command(cls=Command)
@named
@click.option("--player", "--as", required=True, metavar="NAME", help="Whose hand.")
@click.option("--show", multiple=True, metavar="CARD", help="Show this card to everyone.")
@click.option("--discard", multiple=True, metavar="CARD", help="Put it down, without showing it.")
@options.as_json
def hand(
    campaign: Campaign,
    player: str,
    show: tuple[str, ...],
    discard: tuple[str, ...],
    as_json: bool,
) -> None:
    """List the cards that a player holds, or show or discard some.

    A CARD is its text, or the number before it in the list.

    \b
    Examples:
      astragal campaign hand moria --player Bo
      astragal campaign hand moria --player Bo --discard 12.3 --discard 12.4
    """
    if show and discard:
        raise DiceError("Give --show or --discard, not both.")
    if (holder := campaign.reader(player)).seat is None:
        raise DiceError(f'Nobody in this campaign is called "{shorten(player)}".')
    lines = []
    if show:
        lines.append(f"Showed {counted(len(campaign.show_cards(show, player=holder)), 'card')}.")
    if discard:
        lines.append(f"Discarded {counted(len(campaign.discard(discard, player=holder)), 'card')}.")
    held = campaign.hand(holder)
    lines += [f"{holder.player} holds {counted(len(held), 'card')}.", *map(_described, held)]
    say(as_json, {"cards": list(map(asdict, held))}, "\n".join(lines))


def _described(card: Card) -> str:
    notes = ", ".join(filter(None, (card.deck, "shown" if card.shown else "")))
    text = card.text or "A card that they may not see"
    return f"  {card.id}  {printable(f'{text} ({notes})' if notes else text)}"


@click.command(cls=Command)
@named
@click.argument("table", nargs=-1, required=True, metavar="TABLE")
@click.option(
    "--open",
    "opens",
    is_flag=True,
    help="Do not shuffle, but publish the last finished shuffle, with every hand in it.",
)
@actor
@options.as_json
def shuffle(
    campaign: Campaign, table: tuple[str, ...], opens: bool, by: str | None, as_json: bool
) -> None:
    """Put a deck's cards back. The log shows it.

    Example: astragal campaign shuffle moria Cards
    """
    if opens:
        campaign.open_shuffle(" ".join(table), by=by)
        words = "The last finished shuffle is open. Exports now prove that it was the whole deck."
        say(as_json, {"opened": True}, words)
        return
    count = campaign.shuffle(" ".join(table), by=by)
    words = f"Shuffled {counted(count, 'card')} back in." if count else "No card was out."
    say(as_json, {"returned": count}, words)

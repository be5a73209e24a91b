"""``astragal campaign``."""

from collections.abc import Callable, Iterable
from itertools import chain

import click

from astragal.base.errors import DiceError
from astragal.base.text import counted, printable, spreadsheet_text
from astragal.cli import options
from astragal.cli.campaign_options import actor, as_read_by, named, numbered, reader, reason
from astragal.cli.campaign_play import draw, hand, sheet, shuffle
from astragal.cli.campaign_tables import tables
from astragal.cli.output import output_option
from astragal.cli.progress import progress
from astragal.cli.recording import ledger
from astragal.cli.running import Commands, echo_csv, echo_json, say
from astragal.cli.site import site
from astragal.display.reading import spell
from astragal.ledger import RecordedRoll, transcripts
from astragal.ledger.campaign import Campaign

_CSV_COLUMNS = (
    *("number", "time", "player", "visibility", "label", "notation", "value", "faces"),
    *("post", "error", "voided", "withheld", "character", "for_player"),
)


@click.group("campaign", cls=Commands)
def command() -> None:
    """Keep a log of rolls that anyone can verify.

    \b
    Examples:
      astragal campaign new moria --gm Ann
      astragal roll d20+5 --campaign moria --player Bo
      astragal campaign export moria --output moria.jsonl
    """


def _about(campaign: Campaign) -> dict[str, object]:
    return {"name": campaign.name, "key": campaign.key, "rolls": campaign.rolls}


def _write(pieces: Iterable[str], advance: Callable[[int], None] = lambda _: None) -> None:
    """Signed text goes out as the very bytes that were signed, whatever the locale."""
    with click.open_file("-", "wb") as output:
        for piece in pieces:
            output.write(piece.encode())
            advance(1)
        output.flush()


@command.command()
@click.argument("name")
@click.option("--gm", metavar="PLAYER", help="Its game master, who sees secret rolls.")
@options.as_json
def new(name: str, gm: str | None, as_json: bool) -> None:
    """Start a campaign.

    Example: astragal campaign new moria --gm Ann
    """
    campaign = (store := ledger()).create(name, gm=gm)
    words = (
        f'Started the campaign "{campaign.name}".',
        f"Give your players its key, for verifying: {campaign.key}",
        f"The key files are in {printable(str(store.home))}. Back them up, privately.",
    )
    say(as_json, _about(campaign), "\n".join(words))


@command.command()
@named
@click.option("--yes", is_flag=True, help="Do not ask.")
@options.as_json
def delete(campaign: Campaign, yes: bool, as_json: bool) -> None:
    """Delete a campaign for good, with its rolls, posts and invitations.

    Example: astragal campaign delete moria
    """
    what = f'"{campaign.name}" and its {counted(campaign.rolls, "roll")}'
    try:
        if not yes:
            click.confirm(f"Delete {what} for good?", abort=True, err=True)
    except click.Abort:
        raise DiceError("Nothing was deleted. Answer y, or give --yes.") from None
    ledger().delete(campaign)
    say(as_json, _about(campaign), f"Deleted {what}.")


@command.command("list")
@options.as_json
def list_campaigns(as_json: bool) -> None:
    """List the campaigns.

    Example: astragal campaign list
    """
    found = ledger().campaigns()
    lines = [f"{each.name}: {counted(each.rolls, 'roll')}, key {each.key}" for each in found]
    none = "There are no campaigns yet. Start one: astragal campaign new NAME"
    say(as_json, {"campaigns": list(map(_about, found))}, "\n".join(lines) or none)


@command.command()
@named
@reader
@click.option("--player", metavar="NAME", help="Only this player's rolls.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@options.as_json
@output_option
def log(
    campaign: Campaign, reader: str | None, player: str | None, as_csv: bool, as_json: bool
) -> None:
    """Show the rolls, from the first.

    Example: astragal campaign log moria --player Bo --csv --output bo.csv
    """
    options.check_one_format(as_csv, as_json)
    rolls = campaign.log(reader=as_read_by(campaign, reader), player=player)
    if as_csv:
        echo_csv(chain([_CSV_COLUMNS], map(_cells, rolls)))
        return
    if not (campaign.rolls or as_json):
        click.echo("There are no rolls yet.")
    for roll in rolls:
        if as_json:
            echo_json(roll.as_json())
        else:
            click.echo(roll)


def _cells(roll: RecordedRoll) -> list[object]:
    fields = roll.as_json()
    fields["faces"] = " ".join(map(str, fields["faces"] or ()))
    if isinstance(roll.value, tuple):
        fields["value"] = spell(roll.value)
    return [
        spreadsheet_text(cell) if isinstance(cell, str) else cell
        for cell in map(fields.get, _CSV_COLUMNS)
    ]


for _subcommand in sheet, tables, draw, hand, shuffle:
    command.add_command(_subcommand)


@command.command()
@named
@reader
@options.as_json
def stats(campaign: Campaign, reader: str | None, as_json: bool) -> None:
    """Compare each player's natural dice with fair ones.

    Example: astragal campaign stats moria
    """
    from astragal.ledger.stats import CAVEAT

    players = campaign.statistics(as_read_by(campaign, reader))
    lines = []
    for player in players:
        lines.append(player.text)
        for die in player.dice:
            mean = f"average {die.mean:.2f} (expected {die.expected_mean:g})"
            ends = f"{die.lowest:,} lowest and {die.highest:,} highest"
            ends += f" ({die.rolls / die.sides:,.1f} each expected)"
            lines.append(f"  d{die.sides}: {die.rolls:,} rolled, {mean}, {ends}")
    words = "\n".join([*lines, CAVEAT]) if players else "There are no dice here for you to see yet."
    say(as_json, {"players": [player.as_json() for player in players]}, words)


@command.command()
@named
@reader
@options.as_json
@output_option
def export(campaign: Campaign, reader: str | None, as_json: bool) -> None:
    """Write the whole log, for "astragal verify". It is always JSON Lines.

    Example: astragal campaign export moria --output moria.jsonl
    """
    with progress(campaign.size, "Exporting") as advance:
        _write(campaign.export(reader=as_read_by(campaign, reader)), advance)


@command.command()
@named
@reader
@site
@options.as_json
@output_option
def transcript(campaign: Campaign, reader: str | None, url: str, as_json: bool) -> None:
    """Write the story, with its posts and rolls, as one HTML file or as JSON.

    Example: astragal campaign transcript moria --as Bo --output moria.html
    """
    me = as_read_by(campaign, reader)
    if as_json:
        _write(transcripts.as_json(campaign, me))
        return
    try:
        from astragal.server.pages.transcript import as_html
    except ModuleNotFoundError:
        advice = "pip install 'astragal[server]'"
        raise DiceError(f"A transcript needs --json, or else an extra: {advice}") from None
    _write(as_html(campaign, me, url))


@command.command()
@named
@numbered
@reader
@options.as_json
@output_option
def receipt(campaign: Campaign, number: int, reader: str | None, as_json: bool) -> None:
    """Write the proof of one roll, for "astragal verify". It is always JSON Lines.

    Example: astragal campaign receipt moria 17 --output roll-17.jsonl
    """
    _write([campaign.receipt(number, reader=as_read_by(campaign, reader))])


@command.command()
@named
@reader
@options.as_json
@output_option
def checkpoint(campaign: Campaign, reader: str | None, as_json: bool) -> None:
    """Write the log's signed state, to hold the host to later. It is the same for everyone.

    Example: astragal campaign checkpoint moria --output today.txt
    """
    if as_json:
        echo_json({"checkpoint": campaign.checkpoint()})
    else:
        _write([campaign.checkpoint()])


@command.command()
@named
@numbered
@actor
@options.as_json
def reveal(campaign: Campaign, number: int, by: str | None, as_json: bool) -> None:
    """Make a secret, private or blind roll public.

    Example: astragal campaign reveal moria 17 --as Bo
    """
    roll = campaign.reveal(number, by=by)
    say(as_json, roll.as_json(), str(roll))


@command.command()
@named
@numbered
@actor
@reason
@options.as_json
def void(campaign: Campaign, number: int, by: str | None, reason: str, as_json: bool) -> None:
    """Mark a roll as not counting. It stays in the log.

    Example: astragal campaign void moria 17 --reason 'wrong modifier'
    """
    roll = campaign.void(number, by=by, reason=reason)
    say(as_json, roll.as_json(), str(roll))


@command.command()
@named
@reason
@options.as_json
def rotate(campaign: Campaign, reason: str, as_json: bool) -> None:
    """Log a new key for the dice, in case the host's secrets have leaked.

    Example: astragal campaign rotate moria --reason 'the old disk was lost'
    """
    campaign.rotate(reason=reason)
    say(as_json, _about(campaign), "The dice now come from a new key. The log shows it.")


@command.command()
@named
@click.argument("post")
@options.as_json
def erase(campaign: Campaign, post: str, as_json: bool) -> None:
    """Erase the prose of a post, in every revision. Its rolls stay.

    Example: astragal campaign erase moria turn-12
    """
    campaign.erase_post(post)
    say(as_json, {"id": post}, f'The prose of "{post}" is erased.')


@command.command()
@named
@click.argument("player")
@click.option("--gm", is_flag=True, help="As a game master.")
@click.option("--service", is_flag=True, help="As a forum or bot, which may act for any player.")
@site
@options.as_json
def invite(
    campaign: Campaign, player: str, gm: bool, service: bool, url: str, as_json: bool
) -> None:
    """Make a token, and a link that signs a player in. Their earlier ones end.

    Example: astragal campaign invite moria Ann --gm
    """
    if gm and service:
        raise DiceError("A token has one role: give --gm or --service, not both.")
    seat = campaign.reader(player)
    ended = sum(member.tokens for member in campaign.members() if member.seat == seat.seat)
    token = campaign.invite(player, role="gm" if gm else "service" if service else None)
    link = campaign.invitation(url, token)
    words = f"Token: {token}" if service else f"Link:  {printable(link)}\nToken: {token}"
    words += "\nThis is shown only once. Send it privately."
    say(as_json, {"token": token, "url": link, "ended": ended}, words)
    if ended:
        links = counted(ended, "earlier link")
        click.echo(f"This takes the seat of {seat.player}, and has ended {links}.", err=True)


@command.command()
@named
@click.argument("player")
@options.as_json
def revoke(campaign: Campaign, player: str, as_json: bool) -> None:
    """End a player's tokens, and their being a game master.

    Example: astragal campaign revoke moria Bo
    """
    count = campaign.revoke(player)
    say(as_json, {"revoked": count}, f"Revoked {counted(count, 'token')}.")

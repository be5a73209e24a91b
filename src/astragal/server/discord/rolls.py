"""``/roll`` and ``/draw``, and showing or revealing a recorded roll."""

from typing import TypedDict

from astragal.base.errors import DiceError
from astragal.language.dialects import as_dialect
from astragal.ledger import RecordedRoll
from astragal.ledger.campaign import Campaign
from astragal.ledger.people import PUBLIC, Reader
from astragal.ledger.quick_rolls import without_hiding
from astragal.ledger.store import Ledger
from astragal.server import jobs, links
from astragal.server.discord import messages, seating
from astragal.server.discord.interactions import Command
from astragal.server.discord.seating import Seating
from astragal.sheets import Sheet


def job_of(command: Command, sheet: Sheet | None = None) -> jobs.Job:
    """Its dice lose any ``/gmroll``, which `Command.is_private` has taken into account."""
    dialect, variables = command.text("dialect", "native"), command.text("variables")
    notation = without_hiding(command.text("dice"), dialect)
    return jobs.Job(notation, dialect, jobs.typed_variables(variables), sheet)


def roll(command: Command, ledger: Ledger, site: str) -> str:
    user = command.interaction.user.id
    if earlier := ledger.earlier_roll(user, command.idempotency_key):
        seated = Seating(earlier[0], user)
        shown = seated.campaign.recorded(earlier[1], reader=_audience(command, seated))
    elif _needs_campaign(command) or seating.find(command, ledger):
        made = _record(command, seated := seating.required(command, ledger))
        if not (shown := made.seen_by(_audience(command, seated))).withheld:
            shown.outcome = made.outcome  # a long loop would not be replayed
    else:
        return messages.rolled(job_of(command, jobs.sheet_of(command.text("game"))).roll())
    return _with_receipt(seated.campaign, shown, site)


def _needs_campaign(command: Command) -> bool:
    names_someone = command.text("character") or command.text("for")
    return command.name == "draw" or command.is_blind or bool(names_someone)


def _audience(command: Command, seated: Seating) -> Reader:
    """Whose rights the answer has. A game master's are for an answer that only she sees."""
    if command.is_blind:
        return PUBLIC
    if command.is_private:
        return seated.reader
    return seated.reader._replace(gm=False) if command.interaction.is_in_private_thread else PUBLIC


class _Asked(TypedDict):
    """What a roll and a draw both take."""

    player: Reader
    character: str
    for_player: str | None
    blind: bool
    secret: bool
    nonce: str
    idempotency_key: str


def _record(command: Command, seated: Seating) -> RecordedRoll:
    if command.text("game"):
        raise DiceError(
            "This channel's rolls are recorded, and those cannot use a game's. "
            "A game master can add them to the shared sheet, on the campaign's Sheets page."
        )
    # The whole campaign reads a public roll, and nobody chose that for a private thread.
    is_whispered = seated.is_inherited and command.interaction.is_in_private_thread
    asked: _Asked = {
        "player": seated.player,
        "character": command.text("character"),
        "for_player": command.text("for") or None,
        "blind": command.is_blind,
        "secret": (command.is_private or is_whispered) and not command.is_blind,
        "nonce": command.interaction.id,
        "idempotency_key": command.idempotency_key,
    }
    if command.name == "draw":
        count, deck = command.number("count", 1), command.is_set("deck")
        return seated.campaign.draw(command.text("table"), count=count, deck=deck, **asked)
    dice, dialect, variables, _ = job_of(command)
    return seated.campaign.roll(dice, dialect=as_dialect(dialect), variables=variables, **asked)


def show(seated: Seating, number: int, site: str) -> str:
    found = seated.campaign.recorded(number, reader=seated.player)
    return _with_receipt(seated.campaign, found, site)


def reveal(seated: Seating, number: int, site: str) -> str:
    revealed = seated.campaign.reveal(number, by=seated.player)
    return _with_receipt(seated.campaign, revealed, site)


def _with_receipt(campaign: Campaign, shown: RecordedRoll, site: str) -> str:
    return messages.recorded(shown, site + links.receipt(campaign, shown.number))

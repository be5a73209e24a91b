"""What each command does. It gives its answer as Markdown, or raises a `DiceError`."""

import re
from collections.abc import Callable
from typing import TypeVar

from astragal.base.errors import DiceError
from astragal.base.text import counted
from astragal.ledger.errors import Forbidden, NotFound
from astragal.ledger.store import Ledger
from astragal.server.discord import hands, messages, rolls, seating
from astragal.server.discord.interactions import Command
from astragal.server.discord.messages import Answer
from astragal.server.discord.seating import Seating
from astragal.server.discord.sheet_lines import with_roll, without_roll
from astragal.server.metering import paced
from astragal.server.service import Service
from astragal.tables.catalog import folded

T = TypeVar("T")

_NOT_GAME_MASTER = (
    "Only a game master of that campaign may do this. "
    "If you are one, use /campaign join with your newest link."
)


async def answer(command: Command, service: Service, site: str) -> Answer:
    who, ledger = ("discord", command.interaction.user.id), service.ledger
    if command.name == "odds":
        sheet, secrets = await in_turn(who, service, lambda: seating.sheet_for(command, ledger))
        job = rolls.job_of(command, sheet)
        return await service.workers.run((*who, "odds"), messages.odds, job, secrets)

    def seated() -> Seating:
        return seating.required(command, ledger)

    actions: dict[str, Callable[[], str | Answer]] = {
        "roll": lambda: rolls.roll(command, ledger, site),
        "draw": lambda: rolls.roll(command, ledger, site),
        "shuffle": lambda: _shuffle(seated(), command.text("table")),
        "hand see": lambda: hands.see(seated()),
        "hand show": lambda: hands.show(seated(), command.text("cards")),
        "hand discard": lambda: hands.discard(seated(), command.text("cards")),
        "sheet show": lambda: _show_sheet(seated()),
        "sheet save": lambda: _edit_sheet(seated(), with_roll, command.text("roll")),
        "sheet forget": lambda: _edit_sheet(seated(), without_roll, command.text("name")),
        "campaign show": lambda: rolls.show(seated(), command.number("number"), site),
        "campaign reveal": lambda: rolls.reveal(seated(), command.number("number"), site),
        "campaign join": lambda: _join(command, ledger),
        "campaign bind": lambda: _bind(command, ledger),
        "campaign unbind": lambda: _unbind(command, ledger),
    }
    if command.name not in actions:
        raise DiceError('That command is unknown. The host can run "astragal discord register".')
    said = await in_turn(who, service, actions[command.name])
    return Answer(said) if isinstance(said, str) else said


async def in_turn(who: object, service: Service, work: Callable[[], T]) -> T:
    async with service.requests.taken(who):
        service.throttle.admit(who)
        return await paced(who, service.throttle, work)


def _shuffle(seated: Seating, table: str) -> Answer:
    _require_game_master(seated)
    if not (cards := seated.campaign.shuffle(table, by=seated.reader)):
        raise DiceError("No card is out, so there is nothing to shuffle.")
    is_hidden = all(folded(table) != folded(public) for public in seated.campaign.tables())
    words = f"Shuffled {counted(cards, 'card')} back into {table}."
    return Answer(messages.plain(words), is_private=is_hidden)


def _show_sheet(seated: Seating) -> str:
    campaign, me = seated.campaign, seated.player
    own, shared = campaign.sheet(me.seat, by=me), campaign.sheet(by=me)
    return messages.sheets({"Your sheet": own, "The shared sheet": shared})


def _edit_sheet(seated: Seating, edit: Callable[[str, str], str], typed: str) -> str:
    campaign, me = seated.campaign, seated.player
    old = campaign.sheet(me.seat, by=me)
    campaign.set_sheet(edit(old, typed), player=me.seat, by=me, expected=old)
    return messages.sheets({"Your sheet": campaign.sheet(me.seat, by=me)})


def _join(command: Command, ledger: Ledger) -> str:
    typed = command.text("invitation").strip()
    in_link = re.search(r"token=(\w+)", typed)
    if (holder := ledger.holder(in_link[1] if in_link else typed)) is None:
        raise Forbidden(
            "That invitation is unknown or revoked. A new link ends the earlier ones, so use your "
            "newest, or ask a game master for one."
        )
    holder.campaign.discord.join(command.interaction.user.id, holder.seat, holder.token)
    return messages.plain(f'From now on, you roll as {holder.player} in "{holder.campaign.name}".')


def _bind(command: Command, ledger: Ledger) -> str:
    try:
        campaign = ledger.campaign(command.text("name"))
    except NotFound:  # a stranger does not learn which campaigns there are
        raise Forbidden(_NOT_GAME_MASTER) from None
    _require_game_master(Seating(campaign, command.interaction.user.id))
    campaign.discord.bind(command.interaction.channel)
    return messages.plain(
        f'Rolls in this channel and its threads are now recorded in "{campaign.name}", whose game '
        "masters see private ones too. To roll here, first use /campaign join. "
        f"Its key's fingerprint is {campaign.key}."
    )


def _unbind(command: Command, ledger: Ledger) -> str:
    if (seated := seating.find(command, ledger)) is None:
        raise NotFound("This channel is not bound to a campaign.")
    _require_game_master(seated)
    if seated.is_inherited:
        raise DiceError("This thread follows its channel. Use /campaign unbind there.")
    seated.campaign.discord.unbind(command.interaction.channel)
    if still := seating.find(command, ledger):
        name = still.campaign.name
        return messages.plain(f'This thread now follows its channel, which records in "{name}".')
    return "Rolls in this channel are no longer recorded."


def _require_game_master(seated: Seating) -> None:
    if not seated.reader.gm:
        raise Forbidden(_NOT_GAME_MASTER)

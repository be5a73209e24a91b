"""What the commands that use a campaign share. The ledger is loaded only when it is needed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import click

from astragal.base.errors import DiceError
from astragal.cli.options import together
from astragal.cli.running import echo_json

if TYPE_CHECKING:
    from astragal.ledger import RecordedRoll
    from astragal.ledger.campaign import Campaign
    from astragal.ledger.store import Ledger


nonce = click.option("--nonce", metavar="TEXT", help="The player's own random text, for the seed.")
to = click.option("--to", multiple=True, metavar="NAME", help="Send it privately to this player.")
options = together(
    click.option("--campaign", metavar="NAME", help="Record in this campaign."),
    click.option("--player", metavar="NAME", help="Who is rolling, in a campaign."),
    to,
    nonce,
)
roll_options = together(
    click.option("--label", metavar="TEXT", help="What a recorded roll is for."),
    click.option("--character", metavar="NAME", help="Whom the player is rolling as."),
    click.option("--for", "for_player", metavar="NAME", help="For a game master: whom it is for."),
    click.option("--secret", is_flag=True, help="Record it for its player and game masters only."),
    click.option("--blind", is_flag=True, help="Record it for the game masters only."),
    click.option("--idempotency-key", metavar="KEY", help="Repeating it gives the same record."),
)


def show(recorded: RecordedRoll, style: str, length: int | None, as_json: bool) -> None:
    if as_json:
        echo_json(recorded.as_json() | {"text": recorded.wording.reading(style, length)})
    if recorded.error:
        raise DiceError(f"{recorded.error} It is recorded as roll #{recorded.number}, failed.")
    if not as_json:
        click.echo(recorded.wording.indented(style, length))


def ledger() -> Ledger:
    from astragal.ledger.store import Ledger

    return click.get_current_context().with_resource(Ledger())


def by_option(values: Mapping[str, object]) -> dict[str, object]:
    """The values of a command's parameters, by their options, such as ``--label``."""
    known = click.get_current_context().command.params
    return {one.opts[0]: values[one.name] for one in known if one.name and one.name in values}


def campaign_for(
    name: str | None,
    *,
    needed: Mapping[str, object],
    only_with: Mapping[str, object],
    never_with: Mapping[str, object],
) -> Campaign | None:
    """The campaign that was named, if any. Options that do not go with that are refused."""
    if name is None:
        for option in _given({**needed, **only_with}):
            raise DiceError(f"{option} is for recorded rolls, so it needs --campaign.")
        return None
    for option in _given(never_with):
        raise DiceError(f"{option} cannot be used with --campaign, whose dice nobody may choose.")
    for option, value in needed.items():
        if value is None:
            raise DiceError(f"--campaign needs {option} too.")
    return ledger().campaign(name)


def _given(values: Mapping[str, object]) -> Iterable[str]:
    return (
        option for option, value in values.items() if value not in (None, ()) and value is not False
    )

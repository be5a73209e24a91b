"""What a player asks for, and the limits under which it is rolled.

Nothing here may change, nor the meaning of the dialects that it records: golden exports pin both.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple, TypeAlias

from astragal.api import plan_for
from astragal.base.errors import DiceError
from astragal.base.limits import Limits
from astragal.language.checks import Origin
from astragal.ledger.proofs.encoding import Fields
from astragal.rolling.plan import Plan
from astragal.sheets import Sheet, lines_used

Visibility: TypeAlias = Literal["public", "secret", "private", "blind"]

ALGORITHM = 3
"""What every new entry names. Each lower number is still read and verified."""
DICE_TAG_DIALECTS = ("rpgcrossing", "rpgcrossing-legacy")
LIMITS = Limits(
    characters=10_000,
    nesting=50,
    dice=10_000,
    sides=10**18,
    listed_faces=100_000,
    repeats=1_000,
    magnitude=10**100,
    steps=1_000_000,
    calls=2_000,
)
# How steps are counted may change, and a roll that succeeded must not come to meet that limit.
REPLAY_LIMITS = replace(LIMITS, steps=20 * LIMITS.steps)

MEMBERS = (
    *("player", "notation", "dialect", "variables", "label", "post", "position", "post_hash"),
    *("visibility", "to", "nonce"),
)
"""Of a body's ``request``."""
_OPTIONAL = ("character", "for_player", "sheet", "entry", "out")


class Request(NamedTuple):
    """The members up to ``nonce`` are the player's choices, and a body's ``request``."""

    player: str = ""
    notation: str = ""
    dialect: str = ""
    """For a draw, "table" or "deck"."""
    variables: Mapping[str, str] = {}
    label: str = ""
    post: str = ""
    position: int = 0
    post_hash: str = ""
    visibility: Visibility = "public"
    to: Sequence[str] = ()
    nonce: str = ""
    character: str = ""
    for_player: str = ""
    """The player for whom a game master rolls."""
    sheet: Sequence[str] = ()
    """The lines that the notation uses, in order of their names."""
    entry: int = 0
    """For a draw, the position of the entry that has its table."""
    out: Sequence[int] = ()
    """For a deck, what was out before this draw."""
    hides_sheet: bool = False
    """Whether the lines are a game master's own, and so stand in a secret entry."""
    algorithm: int = ALGORITHM

    @classmethod
    def of(cls, header: Fields, body: Fields) -> Request:
        optional = {name: body[name] for name in _OPTIONAL if name in body}
        hides_sheet = "sheet_entry" in header
        return cls(
            **body["request"], **optional, hides_sheet=hides_sheet, algorithm=header["algorithm"]
        )

    def as_body(self) -> Fields:
        fields = (self._replace(sheet=()) if self.hides_sheet else self)._asdict()
        optional = {name: fields[name] for name in _OPTIONAL if fields[name]}
        return {"request": {name: fields[name] for name in MEMBERS}, **optional}

    @property
    def is_legacy(self) -> bool:
        return self.dialect == "rpgcrossing-legacy"

    @property
    def is_dice_tag(self) -> bool:
        return bool(self.post) and self.dialect in DICE_TAG_DIALECTS

    @property
    def is_draw(self) -> bool:
        return self.dialect in ("table", "deck")

    @property
    def seeded_dialect(self) -> str:
        """Most dialects read "1d20+5" alike. With a seed for each, a host could pick the best."""
        return self.dialect if self.dialect in DICE_TAG_DIALECTS else "native"

    @property
    def origin(self) -> Origin:
        return "stored" if self.algorithm >= 3 else "stored as numbers"

    @property
    def values(self) -> dict[str, int]:
        return {name: int(value) for name, value in self.variables.items()}

    @property
    def draw_count(self) -> int:
        return int(self.variables["count"])

    def drawing(self, table: str, count: int, deck: bool) -> Request:
        dialect = "deck" if deck else "table"
        return self._replace(notation=table, dialect=dialect, variables={"count": str(count)})


def sheet_of(lines: Sequence[str]) -> Sheet | None:
    return _sheet_of("\n".join(lines)) if lines else None


_sheet_of = lru_cache(256)(Sheet)


def plan_of(request: Request, limits: Limits = LIMITS) -> Plan:
    sheet = sheet_of(request.sheet)
    plan = plan_for(request.notation, request.dialect, limits, sheet, request.origin)
    if plan.bare_calls:
        plan = plan.shadowed_by(dict.fromkeys(request.variables, 0))
    return recordable(plan)


def recordable(plan: Plan) -> Plan:
    """No record holds a choice, so no verifier runs one."""
    if not plan.plain and plan.checked.chooses:
        cause = "A campaign does not record a choice, since that is a player's to make."
        raise DiceError(f'{cause} Ask "astragal advise", and roll the option that you take.')
    return plan


def completed(request: Request, plan: Plan, given: Mapping[str, int] | None) -> Request:
    """With only the lines and variables that its notation uses, in order. Any fault shows here."""
    shadowed = plan.shadowed_by(given) if given and plan.bare_calls else plan
    values = recordable(shadowed).values_of(given)
    return request._replace(
        variables={name: str(values[name]) for name in sorted(values)},
        sheet=lines_used(plan.checked.shadowed_by(given)),
    )


def is_complete(request: Request) -> bool:
    """Whether a stored request lists just what `completed` would."""
    used = completed(request, plan_of(request, REPLAY_LIMITS), request.values)
    is_sheet_right = used.sheet == list(request.sheet)
    return is_sheet_right and list(used.variables.items()) == list(request.variables.items())

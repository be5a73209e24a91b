"""The work that anyone may ask for, within limits smaller than the library's."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from astragal import anydice
from astragal.advice import Advice
from astragal.advice import advise as advise_on
from astragal.api import parse, plan_for, read, roll
from astragal.base.errors import DiceError, LimitError, advise
from astragal.base.limits import Limits
from astragal.base.text import shorten
from astragal.distribution import odds_of_results
from astragal.language.checks import Checked
from astragal.language.dialects import as_dialect
from astragal.language.nodes import Value
from astragal.probability.exact import Solver
from astragal.reports import outputs
from astragal.reports.report import Report, exact, report_of
from astragal.result import Result
from astragal.rolling.plan import Plan
from astragal.sampling import Sampler, generator
from astragal.sheets import SavedRoll, Sheet, game, saved_rolls

LIMITS = Limits(characters=2_000, steps=30_000, work=20_000_000)
# Best play for a roll is worked out in the server's own process, so it may do less.
_ROLL_LIMITS = replace(LIMITS, work=3_000_000)
PROGRAM_LIMITS = Limits(characters=20_000, work=LIMITS.work)
_MOST_ANSWER_BYTES = 10_000_000
_FEWEST_ROLLS, _MOST_ROLLS = 50, 100_000  # of an estimate
_MOST_OFFERED = 100
_VARIABLE = re.compile(  # Roll20's names may have spaces, and then keep their braces
    r"(?:[@?]\{(?P<enclosed>[^{}]+)\}|@?(?P<word>\w[\w.|-]*))"
    r"\s*[=:]\s*(?P<value>[-+−]?\d{1,100})(?:[\s,;]+|$)"
)


def sheet_of(game_name: str, text: str = "") -> Sheet | None:
    """A packaged game and a visitor's own saved rolls. Neither is ever taken for a file's path."""
    own = Sheet(text) if text.strip() else None
    if not game_name:
        return own
    return game(game_name) + own if own else game(game_name)


@lru_cache(64)
def rolls_with_dice(sheet: Sheet) -> list[SavedRoll]:
    """The saved rolls to offer a player: not those that only name a number, as ``dex = 3``."""

    def has_dice(roll: SavedRoll) -> bool:
        try:
            return (
                bool(roll.parameters) or read(roll.name, "native", LIMITS, sheet).root.facts.draws
            )
        except DiceError:  # rolling it will tell what is wrong
            return True

    ready_first = sorted(saved_rolls(sheet), key=lambda roll: bool(roll.parameters))
    return list(islice(filter(has_dice, ready_first), _MOST_OFFERED))


def typed_variables(typed: str) -> dict[str, int]:
    values: dict[str, int] = {}
    rest = typed.strip()
    while found := _VARIABLE.match(rest):
        name = " ".join((found["enclosed"] or found["word"]).split()).casefold()
        value = int(found["value"].replace("−", "-"))
        if values.setdefault(name, value) != value:
            raise DiceError(f'The variable "{shorten(name)}" has two values.')
        rest = rest[found.end() :]
    if rest:
        raise DiceError(f'Variables are written as in "str=3 dex=-1", not "{shorten(rest)}".')
    return values


@contextmanager
def _with_fixed_limits() -> Iterator[None]:
    """Takes from an error its advice to raise a limit, which a visitor cannot do."""
    try:
        yield
    except LimitError as error:
        advise(error, "Try fewer or smaller dice." if error.limit == "work" else "")
        raise


class Job(NamedTuple):
    """A text to roll or to find the odds of, with all that gives it its meaning."""

    notation: str
    dialect: str = "native"
    variables: Mapping[str, int] = {}
    sheet: Sheet | None = None

    @property
    def plan(self) -> Plan:
        return plan_for(self.notation, self.dialect, LIMITS, self.sheet)

    @property
    def checked(self) -> Checked:
        """In it, the variables hide any saved rolls of their names."""
        return self.plan.shadowed_by(self.variables).checked

    @_with_fixed_limits()
    def roll(self) -> Result:
        notation, dialect, variables, sheet = self
        known = as_dialect(dialect)
        return roll(notation, dialect=known, variables=variables, limits=_ROLL_LIMITS, sheet=sheet)

    @_with_fixed_limits()
    def odds(self, depth: int | None = None, solver: Solver | None = None) -> Report:
        return exact(self.plan, self.variables, depth, solver)

    def estimate(self, seconds: float) -> Report:
        """The odds from as many rolls as fit into about this much processor time."""
        notation, dialect, variables, sheet = self
        sampler = Sampler(notation, dialect, variables, LIMITS, generator(None), sheet)
        deadline, seen = time.process_time() + seconds / 2, Counter[Value]()
        # Each batch doubles the rolls, and so the time.
        while not seen or (seen.total() < _MOST_ROLLS and time.process_time() < deadline):
            batch = min(max(seen.total(), _FEWEST_ROLLS), _MOST_ROLLS - seen.total())
            seen.update(sampler.tally(batch, lambda _: None))
        found = odds_of_results(sampler.plan.checked, seen)
        return report_of(sampler.plan, variables, found, seen.total())

    @_with_fixed_limits()
    def advice(self) -> list[Advice]:
        notation, dialect, variables, sheet = self
        expression = parse(notation, dialect=as_dialect(dialect), limits=LIMITS, sheet=sheet)
        return advise_on(expression, variables=variables)


@_with_fixed_limits()
def anydice_reports(program: str) -> list[Report]:
    return outputs.reports_of(anydice.run(program, limits=PROGRAM_LIMITS), program)


def check_size(reports: list[Report], command: str) -> None:
    sizes = (
        6 * len(found.notation) + len(found.distribution) * (50 + found.total.bit_length() * 0.6)
        for found in reports
    )
    check_bytes(sum(sizes), command)


def check_bytes(size: float, command: str) -> None:
    """Refuse an answer that is too long to send, and name the command that can print it."""
    if size > _MOST_ANSWER_BYTES:
        cause = f"The answer fills more than {_MOST_ANSWER_BYTES // 10**6} MB, the service's limit."
        raise LimitError(f'{cause} Use "astragal {command}".')

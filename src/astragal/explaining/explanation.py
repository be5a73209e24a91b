"""An explanation: the words, the range and the mean, the native spelling, and other meanings."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from astragal.api import read
from astragal.base.errors import DiceError, LimitError
from astragal.base.limits import DEFAULT_LIMITS, Limits, too_deep
from astragal.base.text import listed, printable
from astragal.distribution import Distribution, exact_odds
from astragal.explaining.ranges import Range, ranges
from astragal.explaining.words import can_leave_a_fraction, sentences
from astragal.language import dialects as notation
from astragal.language.checks import Checked
from astragal.language.printer import print_program
from astragal.language.slips import literal_spelling
from astragal.probability.cut_offs import NEGLIGIBLE
from astragal.sheets import Sheet

# The other two read only what these do, or are for old posts.
_COMPARED = [name for name in notation.DIALECTS if name not in ("strict", "rpgcrossing-legacy")]


class _Meaning:
    """What one dialect makes of the text."""

    def __init__(self, checked: Checked, variables: Mapping[str, int] | None) -> None:
        self.checked, self.variables = checked.shadowed_by(variables), variables
        self.program = replace(checked.program, comment=None)
        self.why_no_odds = ""

    @cached_property
    def odds(self) -> Distribution[Any] | None:
        given = {name.casefold() for name in (*(self.variables or ()), *self.program.defaults)}
        if missing := self.checked.variables.keys() - given:
            self.why_no_odds = f"Its range depends on {', '.join(sorted(missing))}."
            return None
        try:
            return exact_odds(self.checked, self.checked.values_of(self.variables), None)
        except LimitError:
            self.why_no_odds = "Its range and mean are too large a job to work out here."
        except DiceError as error:
            self.why_no_odds = f"It can fail. {error.message}"
        return None

    def agrees_with(self, other: _Meaning) -> bool:
        ours, theirs = self.program, other.program
        if not can_leave_a_fraction(self.checked):
            theirs = replace(theirs, rounding=ours.rounding)
        if ours == theirs:
            return True
        if ours.repeats != theirs.repeats or self.odds is None or other.odds is None:
            return False
        return self.odds.weights == other.odds.weights

    @cached_property
    def ranges(self) -> list[Range]:
        if self.odds is None:
            return []
        return ranges(self.checked, self.checked.values_of(self.variables), self.odds)

    def summary(self) -> list[str]:
        several, said = len(self.ranges) > 1, []
        for n, (found, caption) in enumerate(
            zip(self.ranges, self.checked.captions, strict=False), 1
        ):
            title = caption.name or (f"Result {n}" if several else "")
            said.append(f"{title}: {found.words}" if title else found.words)
        return said or [self.why_no_odds]

    def as_json(self) -> dict[str, object]:
        return {
            "words": sentences(self.checked),
            "results": [found.as_json() for found in self.ranges],
        }


@dataclass(frozen=True)
class Explanation:
    notation: str
    dialect: str
    meaning: _Meaning
    native: str | None
    others: list[tuple[list[str], _Meaning]]
    """Each different meaning, with the dialects that give it."""

    def lines(self) -> Iterator[str]:
        yield from sentences(self.meaning.checked)
        yield from self.meaning.summary()
        if self.native is None:
            known = self.meaning.odds is not None
            yield "It has no native spelling." if known else "No native spelling was found."
        elif (
            self.native.replace(" ", "").lower() != self.notation.replace(" ", "").lower()
            or self.dialect != "native"
        ):
            yield f"Native spelling: {self.native}"
        for dialects, meaning in self.others:
            known = meaning.odds is not None and self.meaning.odds is not None
            how = "it means something else" if known else "it may mean something else"
            yield from ("", f"In {listed(dialects)}, {how}:")
            yield from (f"  {line}" for line in (*sentences(meaning.checked), *meaning.summary()))

    def __str__(self) -> str:
        return "\n".join(map(printable, self.lines()))

    def as_json(self) -> dict[str, object]:
        others = [{"dialects": names, **meaning.as_json()} for names, meaning in self.others]
        own = {"notation": self.notation, "dialect": self.dialect, **self.meaning.as_json()}
        if warnings := self.meaning.checked.warnings:
            own["warnings"] = warnings
        return own | {"native": self.native, "others": others, "text": str(self)}


def explain(
    text: str,
    dialect: str = "native",
    variables: Mapping[str, int] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    known_odds: Distribution[Any] | None = None,
    sheet: Sheet | None = None,
) -> Explanation:
    """Several meanings are worked out, so each gets a part of ``limits.work``."""
    limits = replace(limits, work=limits.work // 4)
    try:
        own = _Meaning(read(text, dialect, limits, sheet), variables)
        if known_odds is not None and known_odds.cut_off <= NEGLIGIBLE:
            own.odds = known_odds
        others: list[tuple[list[str], _Meaning]] = []
        for name in _COMPARED:
            with contextlib.suppress(DiceError):
                if name != dialect:
                    _add_if_different(
                        name, _Meaning(read(text, name, limits, sheet), variables), own, others
                    )
        explanation = Explanation(text, dialect, own, _native(own), others)
        str(explanation)  # so that whatever can go wrong does so here
    except RecursionError:
        raise too_deep() from None
    return explanation


def _add_if_different(
    dialect: str, meaning: _Meaning, own: _Meaning, others: list[tuple[list[str], _Meaning]]
) -> None:
    # Native notation takes any stray word for a variable, which is no meaning worth telling.
    if own.agrees_with(meaning) or set(meaning.checked.variables) - set(own.checked.variables):
        return
    for names, other in others:
        if other.agrees_with(meaning):
            names.append(dialect)
            return
    others.append(([dialect], meaning))


def _native(meaning: _Meaning) -> str | None:
    """Its native spelling, if there is one that is read back as the same roll."""
    checked = meaning.checked
    spelling = print_program(checked.program)
    with contextlib.suppress(DiceError):  # as new text, it may be refused for a slip
        stored = notation.read(spelling, "native", checked.limits, checked.sheet, "stored")
        spelling = literal_spelling(stored) or spelling
    try:
        back = _Meaning(
            notation.read(spelling, "native", checked.limits, checked.sheet),
            meaning.variables,
        )
    except DiceError:
        return None
    return spelling if meaning.agrees_with(back) else None

"""A roll of a dice tag with its options, and what it means as a tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from astragal.language import nodes, rules
from astragal.language.constants import can_be_a_fraction, integer
from astragal.language.nodes import Expr

NATURAL = nodes.Name("natural")
"""Stands for the dice in a roll's arithmetic."""


@dataclass(frozen=True)
class Success:
    each_die: bool
    automatic: bool
    high: bool
    target: int | None


@dataclass(frozen=True)
class Critical:
    inherited: bool
    repeats: int
    threshold: int


@dataclass(frozen=True)
class PointBuy:
    system: str
    budget: int


@dataclass(frozen=True, kw_only=True)
class Roll:
    notation: str
    """As typed, without its multiplier."""
    arithmetic: Expr
    times: int | None = None
    count: int = 0
    sides: Expr | nodes.Faces = nodes.FUDGE
    faces: Sequence[int] = ()
    """In order, less those that are excluded."""
    around: tuple[str, str] = ("", "")
    """The arithmetic before and after the dice, as typed."""
    keep: tuple[nodes.Select, int] | None = None
    rerolls: str = ""
    """The exclusion, in words."""
    success: Success | None = None
    critical: Critical | None = None
    point_buy: PointBuy | None = None
    running: bool = False
    groupie: bool = False
    modifier: bool = False
    links_at: int | None = None
    """Where the first option that needs other rolls stands."""
    warnings: tuple[str, ...] = ()

    @cached_property
    def kept(self) -> slice:
        """Which of the sorted dice are kept."""
        ranks = rules.kept_ranks(*self.keep, self.count) if self.keep else range(self.count)
        return slice(ranks.start, ranks.stop)

    @property
    def ends(self) -> tuple[int, int]:
        """The lowest and the highest sum of the kept dice."""
        dice = self.kept.stop - self.kept.start
        return dice * self.faces[0], dice * self.faces[-1]

    @cached_property
    def naturals(self) -> tuple[int, int]:
        """The naturals that succeed and fail by themselves: sums of kept dice, or single faces."""
        assert self.success
        lowest, highest = (self.faces[0], self.faces[-1]) if self.success.each_die else self.ends
        return (highest, lowest) if self.success.high else (lowest, highest)

    @cached_property
    def die_test(self) -> tuple[Literal["<=", ">="], int]:
        """Under ``sm``. Automatic results amount to moving the target within the die's faces."""
        assert self.success
        high, target, (best, worst) = self.success.high, self.success.target, self.naturals
        if target is None:
            target = best
        elif self.success.automatic:
            target = (
                min(best, max(target, worst + 1)) if high else max(best, min(target, worst - 1))
            )
        return ">=" if high else "<=", target

    def total(self) -> Expr:
        dice = nodes.Dice(
            nodes.Number(self.count),
            self.sides,
            self.keep[:1] if self.keep else (),
            count_written=self.count != 1,
        )
        return _with(self.arithmetic, dice)

    def total_of(self, natural: int) -> Expr:
        return _with(self.arithmetic, integer(natural))

    def program(self) -> nodes.Program:
        """One repeat: the total and, if there is a test, the number of successes."""
        if not self.success:
            return nodes.Program((self.total(),))
        total, bindings, arithmetic = nodes.Name("total"), [], self.total()
        if self.success.each_die or self.success.automatic:
            bindings.append(nodes.Binding(NATURAL.name, replace(self, arithmetic=NATURAL).total()))
            arithmetic = self.arithmetic
        if can_be_a_fraction(arithmetic):
            arithmetic = nodes.Call("floor", (arithmetic,))
        bindings.append(nodes.Binding(total.name, arithmetic))
        bindings.append(nodes.Binding("successes", self._successes(self.success, total)))
        return nodes.Program((total, nodes.Name("successes")), tuple(bindings))

    def _successes(self, success: Success, total: Expr) -> Expr:
        if success.each_die:
            sign, target = self.die_test
            return nodes.Count(NATURAL, ((1, nodes.Condition(sign, integer(target))),))
        test: Expr = nodes.Number(0)
        if success.target is not None:
            test = _compared(total, ">=" if success.high else "<=", success.target)
        if not success.automatic:
            return test
        best, worst = (_compared(NATURAL, "==", natural) for natural in self.naturals)
        return nodes.If(((best, nodes.Number(1)), (worst, nodes.Number(0))), test)


def _compared(value: Expr, sign: str, number: int) -> Expr:
    return nodes.Chain(value, (nodes.Link(sign, integer(number)),))


def _with(arithmetic: Expr, dice: Expr) -> Expr:
    match arithmetic:
        case nodes.Name():
            return dice
        case nodes.Unary(sign, operand):
            return nodes.Unary(sign, _with(operand, dice), at=arithmetic.at)
        case nodes.Chain(first, links):
            links = tuple(nodes.Link(k.operator, _with(k.operand, dice), at=k.at) for k in links)
            return nodes.Chain(_with(first, dice), links, at=arithmetic.at)
    return arithmetic

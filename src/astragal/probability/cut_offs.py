"""Where something endless is stopped, and a bound on the chance that anything is.

An explosion stops at a depth, and its last die stands. A call that is stopped has the outcome
`UNFINISHED`, as does all that is worked out from it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

from astragal.language import nodes, traversal
from astragal.language.nodes import Expr, Facts
from astragal.probability import budget
from astragal.probability.weights import Weights, mix

NEGLIGIBLE = Fraction(1, 10**12)
Site: TypeAlias = int | Facts
"""An explosion, by its position in the text; a choice; or a call of a routine."""
UNFINISHED: Hashable = object()
"""The outcome of a call that was cut off."""
_MOST_BITS, _KEPT_BITS = 2000, 160
_GUESS, _MARGIN = 16, 4
_NO_CUT = Fraction(0)


def _played(choice: Expr) -> list[Expr]:
    """It, and the bodies of all that it may call."""
    routines = {node.facts.routine for node in traversal.rolled_nodes(choice)}
    return [choice, *[routine.body for routine in routines if routine]]


class CutOffs:
    """The bound is the expected number of cuts: each site's chance, times how often it is rolled.

    Each site is allowed an equal part of `NEGLIGIBLE`. How often a loop runs is known only
    afterwards, so it is guessed, and `replan` says whether the odds are worth working out again.
    """

    def __init__(self, root: Expr, depth: int | None) -> None:
        self._root, self._depth = root, depth
        self._repeats: dict[Facts, Fraction | int] = {}
        self._chances: dict[Site, Fraction] = {}

    @cached_property
    def _planned(self) -> dict[Site, Fraction | int]:
        return self._rolls(margin=0, least=_GUESS)

    def allowance(self, site: Site) -> Fraction:
        """The chance of a cut that one roll of this site must stay under."""
        return NEGLIGIBLE / (len(self._planned) * self._planned.get(site, _GUESS))

    def depth_of(self, how: nodes.Explode, chains: Fraction, again: int, sides: int) -> int:
        """Any that was asked for, or else the least at which few enough chains go on."""
        (cut, out_of), depth, asked = chains.as_integer_ratio(), 0, self._depth
        allowed, among = self.allowance(how.at).as_integer_ratio() if asked is None else (0, 1)
        while cut and cut * among >= allowed * out_of and depth != asked:
            budget.spend(60 + out_of.bit_length())
            cut, out_of, depth = cut * again, out_of * sides, depth + 1
        self.note(how.at, Fraction(cut, out_of))
        return depth

    def is_exact(self) -> bool:
        return not any(self._chances.values())

    def note(self, site: Site, chance: Fraction) -> None:
        self._chances[site] = max(chance, self._chances.get(site, chance))

    def note_repeats(self, node: Expr, times: Fraction | int) -> None:
        """A node ran its parts this many times, at most or on average."""
        self._repeats[node.facts] = max(times, self._repeats.get(node.facts, 1))

    def note_calls(self, call: Expr, chain: int, levels: int) -> None:
        """Each body run can make every nested call that is written, each a chain of tail calls."""
        if not any(isinstance(site, int) for site in self._chances):
            return
        routine = call.facts.routine
        bodies = [inner.body for inner in routine.reachable] if routine else _played(call)
        nested = sum(
            times
            for times, node, _ in self._walk(bodies, True, 1, 1)
            if node.facts.routine and not node.facts.is_tail_call
        )
        runs = sum(chain * (chain * nested) ** level for level in range(min(levels, 2000) + 1))
        self.note_repeats(call, runs)

    @property
    def total(self) -> Fraction:
        if not self._chances:
            return _NO_CUT
        rolls = self._rolls(1, 1)
        return Fraction(min(1, sum(rolls[site] * cut for site, cut in self._chances.items())))

    def replan(self) -> bool:
        if (
            self._depth is not None
            or not (self._repeats and self._chances)
            or self.total < NEGLIGIBLE
        ):
            return False
        earlier, self._planned = self._planned, self._rolls(margin=_MARGIN, least=_GUESS)
        if earlier != self._planned:
            self._chances.clear()
        return earlier != self._planned

    def _rolls(self, margin: int, least: int) -> dict[Site, Fraction | int]:
        rolls: dict[Site, Fraction | int] = defaultdict(int)
        for times, node, is_nested in self._walk([self._root], False, margin, least):
            if (node.facts.routine or type(node) is nodes.Choice) and not is_nested:
                rolls[node.facts] += times
            for modifier in node.modifiers if isinstance(node, nodes.Dice) else ():
                if isinstance(modifier, nodes.Explode):
                    rolls[modifier.at] += times
        return dict(rolls)

    def _walk(
        self, roots: list[Expr], is_nested: bool, margin: int, least: int
    ) -> Iterator[tuple[Fraction | int, Expr, bool]]:
        """Each node that draws, how often it is rolled, and whether it is in a routine's body."""
        waiting: list[tuple[Fraction | int, Expr, bool]] = [(1, root, is_nested) for root in roots]
        while waiting:
            times, node, is_nested = found = waiting.pop()
            yield found
            repeats = max(least, margin * self._repeats.get(node.facts, 1))
            is_game = type(node) is nodes.Choice and not is_nested
            tries = repeats if is_game or (isinstance(node, nodes.Block) and node.given) else 1
            for use in node.facts.uses:
                if use.node.facts.draws:
                    each = repeats if use.optional and use.times > 1 else use.times
                    waiting.append((times * tries * each, use.node, is_nested))
            if (routine := node.facts.routine) and not is_nested:
                waiting += [(times * repeats, inner.body, True) for inner in routine.reachable]


def finished(odds: Weights[Hashable]) -> Weights[Hashable]:
    """The odds given that no call was cut off, which may be empty."""
    return odds.where(lambda outcome: outcome is not UNFINISHED)


def if_all_finish(
    parts: list[Hashable], combine: Callable[[list[Hashable]], Hashable], times: Sequence[int] = ()
) -> Hashable:
    """Combine independent parts, each rolled some times. If any is unfinished, so is the whole."""
    chance: Fraction | int = 1
    for place, part in enumerate(parts):
        if type(part) is Weights and UNFINISHED in part.ways:
            parts[place] = done = finished(part)
            power = times[place] if times else 1
            budget.multiplies(len(part), part.bits * power, part.bits * power)
            chance *= Fraction(done.total, part.total) ** power
        if part is UNFINISHED or not chance:
            return UNFINISHED
    if chance == 1:
        return combine(parts)
    passes, tries = chance.as_integer_ratio()
    return mix([(combine(parts), passes), (UNFINISHED, tries - passes)])


def rounded_down(odds: Weights[Hashable]) -> Weights[Hashable]:
    """Odds that are inexact anyway, with shorter numbers. What is lost counts as unfinished.

    Without this, a definition that calls itself twice would square its denominator at each level.
    """
    if odds.bits <= _MOST_BITS:
        return odds
    budget.multiplies(len(odds), odds.bits, _KEPT_BITS)
    shares = {key: (n << _KEPT_BITS) // odds.total for key, n in finished(odds).ways.items()}
    shares[UNFINISHED] = (1 << _KEPT_BITS) - sum(shares.values())
    return Weights({key: share for key, share in shares.items() if share})

"""The exact odds of a whole text, for one setting of its variables after another."""

from collections.abc import Hashable, Mapping
from fractions import Fraction
from functools import partial
from itertools import chain
from typing import cast

from astragal.language import nodes, rules
from astragal.language.checks import Checked
from astragal.language.traversal import rolled_nodes, walk
from astragal.probability import budget
from astragal.probability.cut_offs import CutOffs
from astragal.probability.grid import all_whole
from astragal.probability.loops.bodies import Body
from astragal.probability.loops.calls import Calls
from astragal.probability.weights import Row, Weights


class Solver:
    """Settings share the states of their loops, unless those read a variable that differs.

    Each setting may do the full work. What is kept for later took no more than that in all.
    """

    def __init__(self) -> None:
        self._kept: dict[Hashable, Calls] = {}
        self._spent = 0

    def weights(
        self, checked: Checked, variables: Mapping[str, int], depth: int | None
    ) -> tuple[dict[Hashable, int], Fraction]:
        """The ways of each outcome, in no order, and a bound on the chance of a cut."""
        checked = checked.shadowed_by(variables)
        loops = _loops_in(checked) if variables else []
        read = [node.name for node in loops if type(node) is nodes.Name and not node.facts.symbol]
        key = (checked, depth, *map(variables.get, read))
        cut_offs = CutOffs(checked.root, depth)
        calls = self._kept.pop(key, None) or Calls(checked, variables, cut_offs)
        calls.variables, cut_offs = variables, calls.cut_offs
        with budget.Budget(checked.limits) as paid:
            odds = calls.result((Body("result", checked.root),))
            while cut_offs.replan():
                calls = Calls(checked, variables, cut_offs)
                odds = calls.result((Body("result", checked.root),))
            is_whole, rows = odds.span or all_whole(odds.ways), cast("Weights[Row]", odds).ways
            if not is_whole and not (checked.width > 1 and all_whole(chain.from_iterable(rows))):
                odds = odds.map(partial(rules.rounded, rounding=checked.program.rounding))
                is_whole = all_whole(odds.ways)
            budget.spend(len(odds) * (3 if is_whole else 30))
        if loops and cut_offs.is_exact():
            self._kept[key], self._spent = calls, self._spent + paid.limits.work - paid.left
            if self._spent > paid.limits.work:
                self._kept, self._spent = {}, 0
        return odds.ways, cut_offs.total


def _loops_in(checked: Checked) -> list[nodes.Expr]:
    """All the nodes of its routines and its choices."""
    inside = rolled_nodes(checked.root)
    bodies = [routine.body for routine in {node.facts.routine for node in inside} if routine]
    choices = [node for node in inside if type(node) is nodes.Choice]
    return [node for root in [*bodies, *choices] for node in walk(root)]

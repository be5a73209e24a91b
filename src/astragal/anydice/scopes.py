"""Finds the variables that a function may read from whoever calls it.

In AnyDice a function sees the variables of its caller, and of that one's caller in turn. Passing
those that it may read along with its arguments makes each call a pure function of what is passed,
so that its variables can be Python's locals and its result can be remembered.
"""

from astragal.anydice import syntax
from astragal.anydice.syntax import Block, Define, Expression, Name
from astragal.probability import budget


class Scope:
    """What one function's own body reads, assigns and calls."""

    def __init__(self, definition: Define) -> None:
        self.inherited: set[str] = set()
        """The variables that it may read before it has assigned them."""
        self.assigned: set[str] = set()
        self.calls: list[tuple[Name, frozenset[str]]] = []
        """Each call, with the variables that are sure to have been assigned by then."""
        self._block(definition.body, frozenset(definition.parameters))

    def _block(self, block: Block, known: frozenset[str]) -> frozenset[str] | None:
        """The variables that are sure to be assigned after a block; None if it always returns."""
        for statement in block:
            budget.spend(len(known))
            match statement:
                case syntax.Assign(name, value):
                    self._read(value, known)
                    self.assigned.add(name)
                    known |= {name}
                case syntax.Loop(name, over, body):
                    self._read(over, known)
                    self.assigned.add(name)
                    self._block(body, known | {name})
                case syntax.If(branches, otherwise):
                    for branch in branches:
                        self._read(branch.test, known)
                    blocks = [*(branch.body for branch in branches), otherwise]
                    ends = [self._block(body, known) for body in blocks]
                    if not (going_on := [end for end in ends if end is not None]):
                        return None
                    known = frozenset.intersection(*going_on)
                case syntax.Result(value):
                    self._read(value, known)
                    return None
        return known

    def _read(self, node: Expression | None, known: frozenset[str]) -> None:
        inner: list[Expression | None] = []
        match node:
            case syntax.Variable(name) if name not in known:
                self.inherited.add(name)
            case syntax.Unary(_, operand):
                inner.append(operand)
            case syntax.Chain(first, links):
                inner += [first, *(link.operand for link in links)]
            case syntax.Listing(parts):
                inner += [child for part in parts for child in (part.first, part.last, part.times)]
            case syntax.Call(name, arguments):
                self.calls.append((name, known))
                inner += arguments
        for child in inner:
            self._read(child, known)


def inherited_by_name(scopes: list[tuple[Name, Scope]]) -> dict[Name, list[str]]:
    """What a call of each name must be passed, whichever definition is in force when it is made."""
    inherited: dict[Name, set[str]] = {name: set() for name, _ in scopes}
    size = -1
    while size != (size := sum(map(len, inherited.values()))):
        for name, scope in scopes:
            budget.spend(10 + len(scope.inherited))
            inherited[name] |= scope.inherited
            for callee, known in scope.calls:
                needed = inherited.get(callee, set())
                budget.spend(5 + 3 * len(needed))
                inherited[name] |= needed - known
    return {name: sorted(variables) for name, variables in inherited.items()}

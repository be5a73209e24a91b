"""What the roller and the odds must agree on about a choice: what is known, and what is taken."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple, TypeAlias, cast

from astragal.language import nodes, traversal
from astragal.language.nodes import Choice, Expr, Symbol


class Option(NamedTuple):
    place: int
    """Among those that are written."""
    member: Hashable = None
    """Where a ``for`` stands in that place."""


Policy: TypeAlias = Callable[[Choice, Sequence[Hashable]], Option | None]
"""The option to take, given the value of each of `names_read`. A pool is a tuple, from the highest.

It gives None if there are no options.
"""


def loop_of(option: Expr) -> nodes.For | None:
    """None unless it stands for an option for each member."""
    return option if isinstance(option, nodes.For) and option.lists_options else None


def outcome_of(option: Expr) -> Expr:
    """What is rolled if it is taken."""
    return loop.value if (loop := loop_of(option)) else option


def names_read(root: Expr) -> list[Symbol]:
    """The outer names that it depends on. A chooser knows others too, but they change nothing."""
    inside = [root]
    for node in inside:
        outer = node.facts.routine.outer_names if node.facts.routine else []
        inside += [use.node for use in node.facts.uses + outer]
    own = {symbol for node in inside for symbol in node.facts.binds}
    read = {node.facts.symbol for node in inside if node.facts.symbol}
    return sorted(read - own, key=lambda symbol: symbol.order)


def leads_to_a_choice(node: Expr) -> bool:
    return any(type(inner) is Choice for inner in traversal.rolled_nodes(node))


def option_name(choice: Choice, option: Option) -> str:
    name = choice.names[option.place] if choice.names else ""
    if loop_of(choice.options[option.place]):
        return f"{name} {spelt(option.member)}".lstrip()
    return name or choice.typed[option.place]


def spelt(value: Hashable) -> str:
    """A value, or a pool in braces."""
    if type(value) is not tuple:
        return str(value)
    return f"{{{', '.join(map(str, cast('tuple[Hashable, ...]', value)))}}}"

"""Slips: native text that would roll, but probably not as its author meant.

New text is refused for the first one, with a spelling of what was probably meant and then one of
the literal meaning. A stored roll keeps its meaning, and has each slip as a warning.

Each pattern is a function of an analysed node and the typed text. It builds its offers from the
node as it was written, and its docstring is an example of its slip.
"""

from bisect import insort
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Protocol

from astragal.base.errors import SheetPosition
from astragal.language import nodes
from astragal.language.nodes import Call, Chain, Expr, Name, Number
from astragal.language.offers import SlipError, with_node_replaced
from astragal.language.slips import constant_tests, other_rollers, places, pools, totals
from astragal.language.slips.slip import SIGNS, Slip, as_written, spelt

_MOST_WARNINGS = 5
_MOST_FOUND = 50  # a definition repeats its slips at each call, and each takes time to word

_OF_COMPARISONS = other_rollers.keep_by_condition, other_rollers.group_count
# By a node's type, or by the first operator of a chain, or by a call's function if that is here.
_PATTERNS: dict[object, tuple[Callable[[Any, str], Slip | None], ...]] = {
    **dict.fromkeys(SIGNS, _OF_COMPARISONS),
    "==": (
        *_OF_COMPARISONS,
        pools.comparison_with_a_list,
        pools.comparison_of_faces,
        pools.list_that_cannot_be,
    ),
    "!=": (pools.list_that_cannot_be,),
    "+": (other_rollers.critical_range_in_a_sum, totals.keep_after_a_sum),
    "-": (other_rollers.critical_range_in_a_sum,),
    "*": (other_rollers.explosion_before_a_sign,),
    **dict.fromkeys(("or", "and"), (constant_tests.number_for_a_test,)),
    Call: (totals.total_as_a_pool,),
    "pool": (),
    "sum": (totals.count_of_a_test,),
    "count": (totals.total_as_a_pool, totals.count_of_a_test),
    "count equal": (totals.total_as_a_pool, pools.count_of_several),
    "nth": (totals.total_as_a_pool, places.rank_first),
    nodes.Dice: (
        other_rollers.explosion_on_no_face,
        places.fractions_of_a_copy,
        other_rollers.drop_by_a_die_letter,
    ),
    nodes.Modified: (other_rollers.drop_by_a_die_letter,),
    nodes.Group: (places.fractions_of_a_copy,),
    nodes.Count: (other_rollers.critical_range,),
    nodes.Labelled: (totals.index,),
    nodes.Block: (places.number_among_damage_dice,),
    nodes.If: (places.names_out_of_order,),
    nodes.Repeat: (places.count_first,),
    nodes.For: (totals.total_as_a_pool, totals.size_as_a_pool),
    nodes.Deal: (totals.total_as_a_pool, totals.size_as_a_pool),
}


class Analysed(Protocol):
    program: nodes.Program
    definitions: Mapping[str, nodes.Binding]
    root: Expr
    all_nodes: list[Expr]


def refuse_slips(checked: Analysed) -> None:
    for slip in _slips(checked)[:1]:
        error = SlipError(slip.cause, slip.at, _spellings(checked, slip))
        error.dialects = (slip.dialect,) if slip.dialect and error.text is None else ()
        raise error


def slips_as_warnings(checked: Analysed) -> tuple[str, ...]:
    def warning(slip: Slip) -> str:
        place = f"{slip.at.where}: " if isinstance(slip.at, SheetPosition) else ""
        meant, purpose = slip.offers[0]
        return f"{place}{slip.cause} {purpose[0].upper()}{purpose[1:]}, write {spelt(meant)}."

    return tuple(dict.fromkeys(map(warning, _slips(checked))))[:_MOST_WARNINGS]


def literal_spelling(checked: Analysed) -> str | None:
    """The text without its first slip, and with the same meaning."""
    return next((list(_spellings(checked, slip))[-1] for slip in _slips(checked)), None)


def _spellings(checked: Analysed, slip: Slip) -> dict[str, str]:
    program, definitions, old = checked.program, checked.definitions, as_written(slip.node)
    return {with_node_replaced(program, definitions, old, new): why for new, why in slip.offers}


def _slips(checked: Analysed) -> list[Slip]:
    """Only native text has them, and a packaged game is not its player's to change."""
    typed = checked.program.typed
    if not typed and not checked.definitions:
        return []
    found: list[Slip] = []
    for slip in _search(checked.root, checked.all_nodes, typed or ""):
        is_its_authors = not slip.at.game if isinstance(slip.at, SheetPosition) else typed
        if is_its_authors:
            insort(found, slip, key=lambda each: each.at)
        if len(found) == _MOST_FOUND:
            break
    return found


def _search(root: Expr, rolled: list[Expr], typed: str) -> Iterator[Slip]:
    """Most patterns look at one node. The rest need the whole tree, and run only if it may fit."""
    met: set[object] = set()
    for node in rolled:
        key: object = type(node)
        if key is Number or key is Name:
            continue
        if type(node) is Chain:
            key = node.links[0].operator
        elif type(node) is Call:
            met.add(node.function)
            key = node.function if node.function in _PATTERNS else Call
        met.add(key)
        for pattern in _PATTERNS.get(key, ()):
            if slip := pattern(node, typed):
                yield slip
    if nodes.Unary in met and (slip := other_rollers.signed_die(root, typed)):
        yield slip
    if "*" in met:
        yield from filter(None, other_rollers.repeats_by_name(root, rolled, typed))
    if nodes.Text in met and "list" not in met:  # which makes texts of its own
        yield from constant_tests.texts_that_nothing_shows(rolled)
    if "sets" in met:
        yield from pools.sets_as_a_number(root, rolled)

"""Values in the wrong place."""

import math
from collections.abc import Sequence
from typing import TypeAlias, cast

from astragal.base.errors import SheetPosition
from astragal.language import nodes, traversal
from astragal.language.constants import constant, integer
from astragal.language.nodes import Call, Chain, Expr, Link, Number, updated
from astragal.language.slips.slip import (
    FOR_ONE_NUMBER,
    Slip,
    as_written,
    binary,
    call_of,
    group_of,
    in_brackets,
    is_bracketed,
    spelt,
)

_Entry: TypeAlias = Expr | nodes.Face | range


def count_first(node: nodes.Repeat, _: str) -> Slip | None:
    """``repeat(6, 4d6kh3)``."""
    if not node.count.facts.draws or constant(node.value) is None:
        return None
    number, roll = as_written(node.value), as_written(node.count)
    copies = group_of(nodes.Series(number, None, roll)), "for copies of the number"
    cause = f"This repeats the number {spelt(number)}: the count comes second."
    return Slip(node, node.at, cause, (nodes.Repeat(roll, number), "to repeat the roll"), copies)


def rank_first(call: Call, _: str) -> Slip | None:
    """``nth(2, 3d6)``."""
    first, second, *others = call.arguments
    if type(first) is not Number or not second.facts.kind.pool or others:
        return None
    rank, pool = as_written(call).arguments
    meant = call_of("nth", pool, rank), "for the member of that rank"
    literal = call_of("nth", group_of(rank), pool), FOR_ONE_NUMBER
    return Slip(call, call.at, "The pool comes first, and then the rank.", meant, literal)


def names_out_of_order(node: nodes.If, _: str) -> Slip | None:
    """``if hit then (a: 1, b: 2) else (b: 0, a: 0)``, whose results go by place and not by name."""
    if node.facts.kind.width < 2:
        return None
    ways = (*(way for _, way in node.branches), node.otherwise)
    named = [way for way in ways if type(way) is nodes.Results and way.names]
    for way in named[1:]:
        order, written = named[0].names, as_written(way)
        if way.names != order and sorted(way.names) == sorted(order) and all(order):
            parts = tuple(written.parts[way.names.index(name)] for name in order)
            meant = updated(written, parts=parts, names=order), "to match them by name"
            literal = updated(written, names=()), "to keep their places"
            cause = "An earlier branch has these results in another order."
            return Slip(way, way.at, cause, meant, literal)
    return None


def number_among_damage_dice(block: nodes.Block, _: str) -> Slip | None:
    """``strike(7, 15, d8 + 4)`` in the packaged D&D, as a character sheet has it."""
    line = block.result.at
    if not isinstance(line, SheetPosition) or (line.game, block.definition) != ("dnd5e", "strike"):
        return None
    call = cast(nodes.Apply, as_written(block))
    places = zip(
        ("bonus", "ac", "dice", "extra"), nodes.named(call.names, call.arguments), strict=False
    )
    given = {name.casefold() or parameter: value for parameter, (name, value) in places}
    total = next((n for n in traversal.rolled_nodes(block) if as_written(n) is given["dice"]), None)
    if type(total) is not Chain or is_bracketed(total) or total.links[0].operator not in "+-":
        return None
    links = Link("+", total.first), *total.links
    dice = [link for link in links if link.operand.facts.draws]
    if not dice or not (numbers := [link for link in links if not link.operand.facts.draws]):
        return None
    numbers += [Link("+", given["extra"])] if "extra" in given else []
    meant = call_of("strike", given["bonus"], given["ac"], _sum(dice), _sum(numbers))
    doubled = [in_brackets(part) if part is given["dice"] else part for part in call.arguments]
    offers = (meant, "to add it once"), (updated(call, arguments=tuple(doubled)), "to double it")
    cause = 'A critical hit would double this number with the dice. It belongs in "extra".'
    return Slip(block, numbers[0].operand.at, cause, *offers)


def _sum(links: list[Link]) -> Expr:
    first, *rest = [Link(link.operator, as_written(link.operand)) for link in links]
    start = first.operand if first.operator == "+" else nodes.Unary("-", first.operand)
    return Chain(start, tuple(rest)) if rest else start


def fractions_of_a_copy(node: nodes.Dice | nodes.Group, _: str) -> Slip | None:
    """``d{0:(1/3), 1:(2/3)}``, where chances stand for copies."""
    if isinstance(written := as_written(node), nodes.Group):
        entries: Sequence[_Entry] = [part for _, part in written.parts]
    elif isinstance(written.sides, nodes.Faces):
        entries = written.sides.entries
    else:
        return None
    runs = [entry for entry in entries if type(entry) is nodes.Series and entry.copies]
    copies = {id(run): constant(run.copies) or 0 for run in runs if run.copies}
    if (scale := math.lcm(*[number.denominator for number in copies.values()])) == 1:
        return None

    def times(factor: int) -> Expr:
        scaled = [_with_copies(entry, copies.get(id(entry)), factor) for entry in entries]
        if isinstance(written, nodes.Group):
            repeats = [times for times, _ in written.parts]
            return updated(written, parts=tuple(zip(repeats, scaled, strict=True)))
        return updated(written, sides=nodes.Faces(cast("tuple[nodes.Series]", tuple(scaled))))

    leaves_some = len(runs) < len(entries) or max(copies.values()) >= 1
    literal = [(times(1), "to round them down")] if leaves_some else []
    cause = "Copies are whole numbers, so a fraction would be rounded down."
    return Slip(node, runs[0].at, cause, (times(scale), "for those proportions"), *literal)


def _with_copies(entry: _Entry, copies: nodes.Rational | None, factor: int) -> _Entry:
    if isinstance(entry, nodes.Series) and copies:
        return updated(entry, copies=Number(math.floor(copies * factor)))
    if factor == 1:
        return entry
    if isinstance(entry, range):
        return nodes.Series(integer(entry[0]), integer(entry[-1]), Number(factor))
    if isinstance(entry, nodes.Series):
        each = entry.copies and binary(entry.copies, "*", Number(factor))
        return updated(entry, copies=each or Number(factor))
    face = nodes.Text(entry) if isinstance(entry, str) else entry
    return nodes.Series(integer(face) if isinstance(face, int) else face, None, Number(factor))

"""A total where a pool was meant."""

import re

from astragal.language import nodes
from astragal.language.ambiguity import most_members
from astragal.language.constants import integer, unlabelled, whole_constant
from astragal.language.functions import FUNCTIONS
from astragal.language.nodes import Call, Chain, Expr, Link, Number, updated
from astragal.language.slips.slip import (
    EACH,
    FOR_ONE_NUMBER,
    FOR_THE_TOTAL,
    Slip,
    as_written,
    behind_names,
    call_of,
    comparison_in,
    group_of,
    in_brackets,
    may_be_several,
    spelt,
    those_that_pass,
    typed_at,
)


def keep_after_a_sum(chain: Chain, typed: str) -> Slip | None:
    """``2d6+d8 keep highest 2``, or a keep or drop that leaves the last term no choice."""
    if not chain.facts.draws or not _is_plain_dice(chain.first):
        return None
    written, place = as_written(chain), 0
    terms = written.operands
    while _is_plain_dice(terms[place]) and place < len(written.links):
        if written.links[place].operator != "+":
            return None
        place += 1
    match unlabelled(term := terms[place]):
        case nodes.Dice(modifiers=[nodes.Select() as select], bracketed="") as last if place:
            dice, rest = updated(last, modifiers=()), written.links[place:]
        case _:
            return None
    has_no_choice = (whole_constant(select.argument) or 0) >= most_members(dice)
    if term.bracketed or not (has_no_choice or typed_at(select.at, typed, 4) in ("keep", "drop")):
        return None
    together = nodes.Modified(call_of("pool", *terms[:place], dice), (select,))
    meant = Chain(together, rest) if rest else together, "to choose among them all"
    links = *written.links[: place - 1], Link("+", in_brackets(term)), *rest
    literal = updated(written, links=links), f"to choose within {spelt(dice)}"
    cause = f"Only {spelt(dice)} is looked at here for dice to {select.action}."
    return Slip(chain, select.at, cause, meant, literal)


def _is_plain_dice(node: Expr) -> bool:
    return type(node := unlabelled(node)) is nodes.Dice and not node.modifiers


def total_as_a_pool(node: Call | nodes.For | nodes.Deal, _: str) -> Slip | None:
    """``count(3d6+2d8, 6)`` and ``beats(3d6+1, 2d6)``, where one value passes as a pool of one."""
    if isinstance(node, Call):
        pools = node.arguments[: FUNCTIONS[node.function].takes.count("members")]
    else:
        pools = (node.pool,)
    for pool in pools:
        if pool.facts.kind.pool or type(total := behind_names(pool)) is not Chain:
            continue
        written, signs = as_written(total), {link.operator for link in total.links}
        if signs == {"+"} and all(term.facts.kind.pool for term in total.operands):
            meant = call_of("pool", *written.operands), "to put the dice together"
        elif signs <= {"+", "-"} and may_be_several(total.first):
            each = nodes.For(Chain(EACH, written.links), "v", written.first, None)
            meant = each, "to change each die"
        else:
            continue
        cause = f"{spelt(total)} is one total here, not several dice."
        return Slip(total, total.at, cause, meant, (group_of(written), "for a pool of that total"))
    return None


def size_as_a_pool(node: nodes.For | nodes.Deal, _: str) -> Slip | None:
    """``draw(1, 52)`` and ``{d6 for hit in 4d6cs>=4}``."""
    if not isinstance(behind_names(size := node.pool), (Number, nodes.Count)):
        return None
    meant = group_of(nodes.Series(Number(1), as_written(size), None)), "for that many"
    cause = f"{spelt(size)} is a pool of one member here."
    return Slip(size, size.at, cause, meant, (group_of(as_written(size)), FOR_ONE_NUMBER))


def index(node: nodes.Labelled, _: str) -> Slip | None:
    """``3d6[2]``."""
    label, written = node.labels[0].strip(), as_written(node)
    if not re.fullmatch("-?[0-9]{1,3}", label) or not may_be_several(node):
        return None
    member = call_of("nth", written.operand, integer(int(label) or 1))
    meant = member, "for one member, by its rank from the highest"
    literal = updated(written, labels=(f"no. {label}", *node.labels[1:])), "for a label"
    cause = f"[{label}] is only a label, so every member counts."
    return Slip(node, node.at, cause, meant, literal)


def count_of_a_test(call: Call, _: str) -> Slip | None:
    """``count(p >= 5)``, as an array library would read it."""
    test = call.arguments[0]
    if type(test) is not Chain or not comparison_in(test) or not may_be_several(test.first):
        return None
    written = as_written(test)
    passing = call_of("count", those_that_pass(written.first, written.links[0]))
    offers = (passing, "to count the members that pass"), (written, FOR_THE_TOTAL)
    return Slip(call, call.at, f"{spelt(call)} tests the total, once.", *offers)

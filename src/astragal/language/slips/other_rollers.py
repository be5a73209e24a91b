"""Habits from other rollers, whose spellings mean something else here."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import cast

from astragal.base.errors import SheetPosition
from astragal.language import nodes, rules
from astragal.language.ambiguity import most_members
from astragal.language.bounds import member_bounds
from astragal.language.constants import constant, integer, unlabelled, whole_constant
from astragal.language.nodes import Chain, Expr, Number, updated
from astragal.language.slips.slip import (
    FOR_THE_TOTAL,
    SIGNS,
    Slip,
    as_written,
    binary,
    call_of,
    comparison_in,
    in_brackets,
    is_bracketed,
    spelt,
    those_that_pass,
    typed_at,
)

_SMALLEST_CRITICAL_DIE = 20
_WIDEST_CRITICAL_RANGE = 5  # faces


def signed_die(root: Expr, typed: str) -> Slip | None:
    """``+d20``."""
    first = _leftmost(root)[-1]
    if type(first) is not nodes.Unary or isinstance(first.at, SheetPosition):
        return None
    dice = unlabelled(first.operand)
    if type(dice) is not nodes.Dice or dice.modifiers or is_bracketed(first):
        return None
    die_as_typed = typed_at(first.at, typed, 2, offset=1)
    if first.operator == "not" or not re.fullmatch("d[0-9%]", die_as_typed):
        return None

    def one_of_two(sides: Expr | nodes.Faces, is_high: bool) -> Expr:
        keep = nodes.Select("keep", "highest" if is_high else "lowest", Number(1))
        return nodes.Dice(Number(2), sides, (keep,))

    is_plus, die = first.operator == "+", as_written(dice)
    meant, name = one_of_two(die.sides, is_plus), spelt(die)
    if die_as_typed == "d%":  # the tens die is rolled twice, and low is good
        tens = binary(one_of_two(Number(10), not is_plus), "-", Number(1))
        units = nodes.Dice(Number(1), Number(10), count_written=False)
        meant, name = binary(binary(tens, "*", Number(10)), "+", units), "d%"
    if is_plus:
        offers = (meant, "for Dice Maiden's advantage"), (die, "for one die")
        return Slip(first, first.at, f"+{name} rolls one plain die here.", *offers)
    literal = nodes.Unary("-", updated(die, count_written=True)), "to subtract it"
    cause = f"-{name} subtracts one die here."
    return Slip(first, first.at, cause, (meant, "for Dice Maiden's disadvantage"), literal)


def _repeat_by_name(part: Expr, group: nodes.Group | None, typed: str) -> Slip | None:
    chains = [node for node in _leftmost(part) if type(node) is Chain]
    if not chains or (link := chains[-1].links[0]).operator != "*":
        return None
    is_of_dice = link.operand.facts.draws and (group or not chains[-1].first.facts.draws)
    if not is_of_dice or typed_at(link.at, typed) != "x":
        return None
    product = as_written(chains[-1])
    first, *others = product.links
    rest = Chain(first.operand, tuple(others)) if others else first.operand
    for outer in reversed(chains[:-1]):
        rest = updated(as_written(outer), first=rest)
    whole = group if group and [times for times, _ in group.parts] == [1] else chains[0]
    meant = nodes.Repeat(rest, product.first), "to roll that many times"
    cause = f'The "x" after {spelt(product.first)} multiplies one roll.'
    return Slip(whole, link.at, cause, meant, (as_written(whole), "to multiply"))


def repeats_by_name(root: Expr, rolled: list[Expr], typed: str) -> Iterator[Slip | None]:
    """``{n x 2d6}``, wherever a written number before the "x" would repeat the roll."""
    yield _repeat_by_name(root, None, typed)
    for node in rolled:
        if type(node) is nodes.Group:
            yield from (_repeat_by_name(part, node, typed) for _, part in node.parts)
        elif type(node) is nodes.Block and node.definition:
            yield _repeat_by_name(node.result, None, typed)


def explosion_before_a_sign(chain: Chain, typed: str) -> Slip | None:
    """``1d8x+3``, as Foundry would read it."""
    link, written = chain.links[0], as_written(chain)
    if type(signed := written.links[0].operand) is not nodes.Unary or signed.bracketed:
        return None
    dice = unlabelled(written.first)
    if type(dice) is not nodes.Dice or not re.match(r"[\d\]%]x", typed_at(link.at, typed, 2, -1)):
        return None
    exploding: Expr = updated(dice, modifiers=(*dice.modifiers, nodes.Explode("add")))
    if type(written.first) is nodes.Labelled:
        exploding = updated(written.first, operand=exploding)
    rest = Chain(signed.operand, written.links[1:]) if written.links[1:] else signed.operand
    # The offer takes this term's place, so a "-" before the dice would turn its sign.
    is_subtracted = typed_at(dice.at, typed, 2, -2).rstrip().endswith(("-", "−", "–"))
    sign = "+" if (signed.operator == "+") != is_subtracted else "-"
    meant = binary(exploding, sign, rest), "to explode the dice"
    cause = '"x" multiplies here, but explodes on Foundry.'
    return Slip(chain, link.at, cause, meant, (written, "to multiply")).from_dialect("foundry")


def drop_by_a_die_letter(node: nodes.Dice | nodes.Modified, typed: str) -> Slip | None:
    """``2d20w1`` and ``4d6к3``, where the German or Russian "d" looks like "worst" or "keep"."""
    for place, drop in enumerate(node.modifiers):
        if end := {"w": "lowest", "к": "highest"}.get(typed_at(drop.at, typed)):
            modifiers = list((written := as_written(node)).modifiers)
            modifiers[place] = updated(modifiers[place], action="keep", end=end)
            meant = updated(written, modifiers=tuple(modifiers)), f"to keep the {end}"
            cause = 'This letter is a "d" here, so it drops the lowest.'
            return Slip(node, drop.at, cause, meant, (written, "to drop the lowest"))
    return None


def critical_range(count: nodes.Count, _: str, *, is_added_to: bool = False) -> Slip | None:
    """``d20cs>=19``: one die is counted, at its top end. Any other count is likely a test."""
    dice, condition = count.pool, count.scores[0][1]
    if type(dice) is not nodes.Dice or isinstance(dice.sides, nodes.Faces):
        return None
    sides, target = whole_constant(dice.sides), whole_constant(condition.target)
    if sides is None or target is None or condition.sign == "<=":
        return None
    if sides >= _SMALLEST_CRITICAL_DIE:
        is_suspect = is_added_to or target > sides - _WIDEST_CRITICAL_RANGE
    else:
        is_suspect = is_added_to and target == sides
    if not is_suspect or most_members(dice) != 1:
        return None
    written = as_written(count)
    literal: Expr = binary(written.pool, condition.sign, integer(target))
    if count.scores[1:] or any(type(each) is nodes.Explode for each in dice.modifiers):
        literal = updated(written, pool=call_of("pool", written.pool))
    cause = f'{spelt(count)} is 1 or 0 here: "cs" counts successes, and marks no critical.'
    offers = (written.pool, "for the number on the die"), (literal, "for 1 or 0")
    return Slip(count, count.at, cause, *offers).from_dialect("roll20")


def critical_range_in_a_sum(chain: Chain, typed: str) -> Slip | None:
    """``d20cs>=15 + 5``."""
    if not chain.facts.draws or chain.facts.is_simple:
        return None
    counts = [term for term in map(unlabelled, chain.operands) if type(term) is nodes.Count]
    if len(counts) != 1 or is_bracketed(counts[0]):
        return None
    return critical_range(counts[0], typed, is_added_to=True)


def keep_by_condition(chain: Chain, typed: str) -> Slip | None:
    """``5d6k>=4``."""
    if type(chain.first) not in (nodes.Dice, nodes.Modified) or not comparison_in(chain):
        return None
    match as_written(chain.first):
        case nodes.Dice(modifiers=[*others, nodes.Select(at=at)]) as pool:
            whole: Expr = updated(pool, modifiers=tuple(others))
        case nodes.Modified(inner, [*others, nodes.Select(at=at)]) as pool:
            whole = updated(pool, modifiers=tuple(others)) if others else inner
        case _:
            return None
    if typed_at(at, typed, 2) not in ("k<", "k>", "k=", "k≤", "k≥"):
        return None
    written = as_written(chain)
    meant = those_that_pass(whole, written.links[0]), "to keep all that pass"
    cause = f'"k{chain.links[0].operator}" keeps the highest one, and then compares it.'
    return Slip(chain, at, cause, meant, (written, "to test the highest"))


def group_count(chain: Chain, _: str) -> Slip | None:
    """``{d20+5, d20+3} >= 15``, with a number that one member could pass or fail."""
    pool = chain.first
    group = pool.pool if type(pool) is nodes.Modified else pool
    if type(group) is not nodes.Group or is_bracketed(pool) or not pool.facts.draws:
        return None
    if not (link := comparison_in(chain)) or (target := constant(link.operand)) is None:
        return None
    if most_members(pool) < 2 or pool.facts.kind.text or target > member_bounds(pool).high:
        return None
    written, sign, counts = as_written(chain), SIGNS[link.operator], []
    for step in {"<": (0, -1), ">": (0, 1)}.get(link.operator, (0,)):
        bound = math.floor(target) + step
        count = nodes.Count(written.first, ((1, nodes.Condition(sign, integer(bound))),))
        passing = {"<=": f"{bound} or less", ">=": f"{bound} or more"}.get(sign, str(bound))
        counts.append((count, f"to count the members of {passing}"))
    total = updated(written, first=call_of("sum", written.first)), FOR_THE_TOTAL
    return Slip(chain, link.at, f'"{link.operator}" after a group tests its total.', *counts, total)


def explosion_on_no_face(dice: nodes.Dice, _: str) -> Slip | None:
    """``4d6!!>=7``. After a clamp or another explosion, a die may be worth more than its faces."""
    for place, explode in enumerate(dice.modifiers):  # noqa: B007
        if isinstance(explode, (nodes.Clamp, nodes.Explode)):
            break
    else:
        return None
    if type(explode) is not nodes.Explode or not explode.conditions:
        return None
    if not _no_face_meets(dice, test := explode.conditions[0]):
        return None
    written = as_written(dice)
    before, after = written.modifiers[:place], written.modifiers[place + 1 :]
    usual = updated(written, modifiers=(*before, nodes.Explode(explode.style), *after))
    counted = nodes.Count(usual, ((1, test),)), "to count the dice that reach it"
    return Slip(
        dice,
        explode.at,
        "No face of this die meets that condition, so it would never explode.",
        *([counted] if explode.style == "compound" else []),
        (binary(in_brackets(usual), test.sign, test.target), FOR_THE_TOTAL),
        (usual, "to explode on the top face"),
        (updated(written, modifiers=before + after), "for no explosion"),
    )


def _no_face_meets(dice: nodes.Dice, test: nodes.Condition) -> bool:
    if (target := whole_constant(test.target)) is None:
        return False
    if isinstance(dice.sides, nodes.Faces):
        if dice.sides.series:
            return False
        faces = cast(Sequence[int], rules.listed_faces(dice.sides))
    elif sides := whole_constant(dice.sides):
        faces = 1, sides, max(1, min(target, sides))
    else:
        return False
    return not any(rules.meets(face, [(test.sign, target)]) for face in faces)


def _leftmost(node: Expr) -> list[Expr]:
    """The nodes that begin where this result does, from the outermost."""
    match node:
        case Chain(first) if not is_bracketed(first):
            return [node, *_leftmost(first)]
        case nodes.Block(result=first, definition=None) | nodes.Results([first, *_]):
            return _leftmost(first)
    return [node]

"""A pool where one value is taken."""

import re
from collections.abc import Iterator

from astragal.language import nodes
from astragal.language.ambiguity import most_members
from astragal.language.constants import whole_constant
from astragal.language.nodes import Call, Chain, Expr, Name, Number, updated
from astragal.language.results import sources
from astragal.language.slips.slip import (
    EACH,
    Slip,
    as_it_is,
    as_written,
    behind_names,
    binary,
    call_of,
    in_brackets,
    is_bracketed,
    may_be_several,
    spelt,
)

_NUMBERS = "[0-9]{1,9}(?:[, ]+[0-9]{1,9})+"
_OF_SETS = {
    "list": 'for the pattern, such as "3, 2"',
    "max": "for the size of the largest",
    "count": "for how many there are",
    "sum": "for the number of dice",
}


def count_of_several(call: Call, _: str) -> Slip | None:
    """``count(4d6, {5, 6})``, as AnyDice would read it."""
    if not _is_a_written_list(wanted := call.arguments[1]):
        return None
    pool, group = as_written(call).arguments
    matches = call_of("sum", nodes.For(call_of("count", group, EACH), "v", pool, None))
    meant = matches, "to count the members that match any"
    literal = call_of("count", pool, _as_one_value(wanted)), "for that one value"
    return Slip(call, wanted.at, f"{spelt(wanted)} is taken as one value here.", meant, literal)


def comparison_with_a_list(chain: Chain, _: str) -> Slip | None:
    """``d20 == {19, 20}``."""
    if not _is_a_written_list(wanted := (link := chain.links[0]).operand):
        return None
    value, group = as_written(chain).operands[:2]
    meant = call_of("count", group, value), "to test for any of its members"
    literal = binary(value, "==", _as_one_value(wanted)), "for that one value"
    return Slip(chain, link.at, f"{spelt(wanted)} is taken as one value here.", meant, literal)


def comparison_of_faces(chain: Chain, _: str) -> Slip | None:
    """``3d{"hit", ""} == "hit"``."""
    if type(text := (link := chain.links[0]).operand) is not nodes.Text:
        return None
    written, pool = as_written(chain), behind_names(chain.first)
    is_one_card = type(pool) is nodes.Deal and whole_constant(pool.count) == 1
    if not may_be_several(pool) or is_one_card or written.first.bracketed:
        return None
    if not text.value or "," in text.value:
        return None
    meant = call_of("count", *written.operands[:2]), "to count those that show it"
    literal = updated(written, first=in_brackets(written.first)), "to compare them together"
    cause = "This compares all the faces together, as one text."
    return Slip(chain, link.at, cause, meant, literal)


def list_that_cannot_be(chain: Chain, _: str) -> Slip | None:
    """``list(sets(5d6)) == "2,3"``, which is neither spaced nor ordered as a list is."""
    if type(text := chain.links[0].operand) is not nodes.Text or is_bracketed(text):
        return None
    if type(call := behind_names(chain.first)) is not Call or call.function != "list":
        return None
    if call.arguments[0].facts.kind.text or not re.fullmatch(_NUMBERS, text.value):
        return None
    members = sorted(map(int, re.findall("[0-9]+", text.value)), reverse=True)
    if (listed := ", ".join(map(str, members))) == text.value:
        return None
    cause = "A list starts from the highest, and has a space after each comma."
    return Slip(text, text.at, cause, (nodes.Text(listed), "for those members"), as_it_is(text))


def _is_a_written_list(node: Expr) -> bool:
    return type(node) is nodes.Group and not node.facts.draws and most_members(node) > 1


def _as_one_value(group: Expr) -> Expr:
    return call_of("list" if group.facts.kind.text else "sum", as_written(group))


def sets_as_a_number(root: Expr, rolled: list[Expr]) -> Iterator[Slip]:
    """``sets(5d6) >= 3``. Their sizes add up to the number of dice, whatever is rolled."""
    uses = (use for node in rolled for use in node.facts.uses)
    for value in root, *(use.node for use in uses if not use.as_pool):
        for end in () if isinstance(value, (Number, Chain)) else sources(value):
            if type(end) is Call and end.function == "sets":
                last = value.result if type(value) is nodes.Block else value
                use = last if type(last) is Name else end
                offers = [(call_of(name, as_written(use)), why) for name, why in _OF_SETS.items()]
                cause = "As a number, this is the total of the sets, which is the number of dice."
                yield Slip(use, use.at, cause, *offers)

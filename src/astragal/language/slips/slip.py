"""A slip, and what its patterns share to read the tree and to build their offers."""

from __future__ import annotations

from typing import Literal, TypeAlias, TypeVar, cast

from astragal.base.errors import SheetPosition
from astragal.base.text import shorten
from astragal.language import nodes
from astragal.language.ambiguity import most_members
from astragal.language.constants import unlabelled
from astragal.language.nodes import Chain, Expr, Link, Name, updated
from astragal.language.printer import print_expr

E = TypeVar("E", bound=Expr)
Offer: TypeAlias = tuple[Expr, str]
"""What to write instead, and what for."""
_LONGEST_RENAMING = 10
SIGNS: dict[str, Literal["==", "<=", ">="]] = {
    **dict.fromkeys(("<", "<="), "<="),
    **dict.fromkeys((">", ">="), ">="),
    "==": "==",
}
EACH = Name("v")
FOR_THE_TOTAL, FOR_ONE_NUMBER = "to test the total", "for a pool of that one number"


class Slip:
    """Each offer may take the node's place, and says what for. The last is the literal meaning."""

    dialect: str | None = None
    """One that reads the text as it was meant."""

    def __init__(self, node: Expr, at: int, cause: str, *offers: Offer) -> None:
        self.node, self.at, self.cause, self.offers = node, at, cause, offers

    def from_dialect(self, dialect: str) -> Slip:
        self.dialect = dialect
        return self


def as_written(node: E) -> E:
    """A call of a function may have been written as an `Apply`, which has the same arguments."""
    return cast(E, node.facts.written or node)


def spelt(node: Expr) -> str:
    """For a message."""
    return shorten(print_expr(node), 80)


def typed_at(at: int, typed: str, length: int = 1, offset: int = 0) -> str:
    """The characters at a position, or near it, in lower case."""
    text = at.source if isinstance(at, SheetPosition) else typed
    return text[max(at + offset, 0) : at + offset + length].lower()


def is_bracketed(node: Expr) -> bool:
    return bool(as_written(node).bracketed)


def in_brackets(node: Expr) -> Expr:
    return updated(node, bracketed="(")


def binary(left: Expr, sign: str, right: Expr) -> Chain:
    return Chain(left, (Link(sign, right),))


def call_of(name: str, *arguments: Expr) -> Expr:
    return nodes.Apply(name, arguments)


def group_of(part: Expr) -> Expr:
    return nodes.Group(((1, part),))


def those_that_pass(pool: Expr, test: Link) -> Expr:
    return nodes.For(EACH, "v", pool, Chain(EACH, (test,)))


def behind_names(node: Expr) -> Expr:
    """What a name stands for, through any labels and further names."""
    node = unlabelled(node)
    for _ in range(_LONGEST_RENAMING):
        if not (symbol := node.facts.symbol) or not symbol.value:
            break
        node = unlabelled(symbol.value)
    return node


def may_be_several(node: Expr) -> bool:
    return node.facts.kind.pool and most_members(behind_names(node)) > 1


def comparison_in(chain: Chain) -> Link | None:
    link = chain.links[0]
    return link if link.operator in SIGNS and not link.is_target else None


def as_it_is(text: nodes.Text) -> Offer:
    return in_brackets(as_written(text)), "to look for it all the same"

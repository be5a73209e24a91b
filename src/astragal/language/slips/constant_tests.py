"""Tests that always come out the same."""

import re
from collections import Counter
from collections.abc import Iterator

from astragal.base.text import shorten
from astragal.language import nodes, rules
from astragal.language.nodes import Call, Chain, Expr, Link, Name, Number, updated
from astragal.language.offers import nearest
from astragal.language.slips.slip import (
    Offer,
    Slip,
    as_it_is,
    as_written,
    behind_names,
    binary,
    is_bracketed,
    may_be_several,
    spelt,
)


def number_for_a_test(chain: Chain, _: str) -> Slip | None:
    """``n == 19 or 20``, and ``n != 1 and 2``."""
    written = as_written(chain)
    if not (bare := [link for link in written.links if _is_a_number(link.operand)]):
        return None
    first, *others = written.operands
    if type(first) is not Chain or (sign := first.links[0].operator) not in rules.COMPARISONS:
        return None
    subject = first.first if type(first.first) is Name else Name("rolled")  # to roll it once
    sign, word = ("!=", "and") if sign == "!=" else ("==", "or")
    tests = (binary(subject, sign, part) if _is_a_number(part) else part for part in others)
    meant: Expr = Chain(updated(first, first=subject), tuple(Link(word, test) for test in tests))
    if subject is not first.first:
        meant = nodes.Block((nodes.Binding(subject.name, first.first),), meant)
    as_tests = (
        updated(link, operand=binary(link.operand, "!=", Number(0))) if link in bare else link
        for link in written.links
    )
    literal = updated(written, links=tuple(as_tests)), "for what is always true"
    cause = f'After "{bare[0].operator}", {spelt(bare[0].operand)} is always true.'
    cause += " Each side needs its own test."
    return Slip(chain, bare[0].at, cause, (meant, "to test for each"), literal)


def _is_a_number(node: Expr) -> bool:
    """One that is written out, and is not 0."""
    bare = node.operand if type(node) is nodes.Unary and node.operator == "-" else node
    return type(bare) is Number and bare.value != 0


def texts_that_nothing_shows(rolled: list[Expr]) -> Iterator[Slip]:
    """``d{"hit", "miss"} == "hti"``: no face or branch can give the text that is sought."""
    compared: list[tuple[Expr, Expr, bool]] = []
    shown, parameters = list[str](), set[nodes.Symbol]()
    for node in rolled:
        if type(node) is nodes.Text:
            shown.append(node.value)
        elif type(node) is Call and node.function == "count equal":
            compared.append((node.arguments[0], node.arguments[1], True))
        elif type(node) is Chain and node.links[0].operator in rules.TAKES_TEXT:
            compared.append((node.first, node.links[0].operand, False))
        elif type(node) is nodes.Dice and type(node.sides) is nodes.Faces:
            shown += [face for face in node.sides.entries if type(face) is str]
        elif type(node) is nodes.Block and node.definition:
            parameters.update(node.facts.binds)
    # A definition may well look for what only another of its callers passes.
    sought = [
        (text, is_counted)
        for side, text, is_counted in compared
        if type(text) is nodes.Text
        and not (is_bracketed(text) or side.facts.symbol in parameters)
        and (text.value.strip() if is_counted else _is_one_unknown(side))
    ]
    if not sought:
        return
    texts = set(Counter(shown) - Counter([text.value for text, _ in sought]))
    symbols = {word for text in texts for word in (*text.split(), " ".join(text.split()))}
    for text, is_counted in sought:
        known = symbols if is_counted else texts
        if (" ".join(text.value.split()) if is_counted else text.value) not in known:
            yield _missing_text(text, texts, known)


def _is_one_unknown(side: Expr) -> bool:
    return not isinstance(behind_names(side), (nodes.Text, Name)) and not may_be_several(side)


def _missing_text(text: nodes.Text, texts: set[str], known: set[str]) -> Slip:
    folded, wanted = {one.casefold(): one for one in sorted(known)}, text.value.casefold()
    meant: list[Offer] = []
    if near := nearest(wanted, folded) or next((one for one in folded if wanted in one), None):
        meant.append((nodes.Text(folded[near]), "for the nearest text"))
    elif re.fullmatch("[0-9]{1,9}", wanted):
        meant.append((Number(int(wanted)), "for the number"))
    listed = shorten(", ".join(f'"{one}"' for one in sorted(texts)), 120)
    has = f"Its texts are {listed}." if texts else "It has only numbers."
    cause = f'Nothing in this roll can show "{shorten(text.value)}". {has}'
    return Slip(text, text.at, cause, *meant, as_it_is(text))

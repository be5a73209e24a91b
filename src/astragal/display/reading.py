"""The reading of a roll: its notation with each die shown in place, and then its result."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from astragal.base.text import shorten
from astragal.display.steps import StepWriter
from astragal.display.styles import Span, length
from astragal.language import nodes, rules
from astragal.language.checks import Checked
from astragal.language.nodes import Value
from astragal.language.printer import precedence, print_expr
from astragal.language.results import Caption, spell_each
from astragal.rolling.tracing import Step

_PLAIN = (Caption(),)


def reading(
    checked: Checked, trees: list[Step], value: Value, style: str, max_length: int | None
) -> list[Span]:
    program = checked.program
    values = value if program.repeats and isinstance(value, tuple) else (value,)
    room = math.inf if max_length is None else max_length
    comment = _comment(program, max_length)

    def showing(most: int | None) -> list[Span]:
        spans: list[Span] = []
        for tree, result in zip(trees, values, strict=True):
            spans += [
                ("\n", "break"),
                *StepWriter(most, checked).step(tree),
                *_result(checked, result),
            ]
            if len(spans) > 2 * room + 2:  # already too long: the other lines need not be written
                break
        return spans[1:] + comment

    whole = showing(None)
    if max_length is None or length(whole, style) <= max_length:
        return whole
    # Show as many members of each pool as fit. Each takes three characters at the least.
    counts = range(max(0, min(max_length // 3, len(whole))) + 1)
    most = bisect_left(counts, True, key=lambda n: length(showing(n), style) > max_length) - 1
    return showing(most) if most >= 0 else _bare(checked, trees[0], value, style, max_length)


def with_result(checked: Checked, spans: list[Span], value: Value) -> list[Span]:
    return [*spans, *_result(checked, value), *_comment(checked.program)]


def _comment(program: nodes.Program, max_length: int | None = None) -> list[Span]:
    """The comment, cut to half of the room so that it does not crowd out the dice."""
    if not program.comment:
        return []
    most = len(program.comment) if max_length is None else max(1, max_length // 2)
    return [(f"  # {shorten(program.comment, most)}", "note")]


def _bare(checked: Checked, tree: Step, value: Value, style: str, max_length: int) -> list[Span]:
    """As much of the notation as fits before the result."""
    if (program := checked.program).repeats:
        notation = f"{program.repeats}x " + ", ".join(map(print_expr, program.results))
    else:
        notation = "".join(text for text, _ in StepWriter(0, checked).step(tree))
    result = _result(checked, value)

    def cut_at(end: int) -> list[Span]:
        return [(notation[:end] + "…" if notation[end:] else notation, "plain"), *result]

    ends = range(len(notation) + 1)
    end = bisect_left(ends, True, key=lambda end: length(cut_at(end), style) > max_length) - 1
    return cut_at(end) if end >= 0 else result[1:]


def _result(checked: Checked, value: Value) -> list[Span]:
    program, captions = checked.program, checked.captions
    # After a comparison or a name's own "=", another "=" would be misread.
    results = (
        part.operand if isinstance(part, nodes.Advantage) else part for part in program.results
    )
    has_names = any(name.parameters is None for name in program.bindings)
    is_named = any(caption.name for caption in captions)
    sums = not has_names and not is_named and all(precedence(part) >= rules.SUM for part in results)
    arrow: Span = (" = " if sums else " → ", "plain")
    values = value if isinstance(value, tuple) else (value,)
    if not is_named or len(values) != len(captions) or isinstance(values[0], tuple):  # repeats
        return [arrow, (spell(value, captions), "result")]
    spans: list[Span] = []
    for caption, part in zip(captions, values, strict=True):
        spans.append((", ", "plain") if spans else arrow)
        spans += [(f"{caption.name}: ", "name")] if caption.name else []
        spans.append((caption.word_for(part), "result"))
    return spans


def spell(value: Value, captions: Sequence[Caption] = _PLAIN) -> str:
    """A value as people read it: of one repeat, or of all."""
    if not isinstance(value, tuple):
        return captions[0].spell(value)
    if any(isinstance(part, tuple) for part in value):
        return ", ".join(f"({spell(part, captions)})" for part in value)
    return spell_each(value, captions)

"""Cells in columns. rich measures them; its own Table is too slow for thousands of cells."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

GAP = "  "


def widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(cell_len, column)) for column in zip(*rows, strict=True)]


def aligned(rows: Sequence[Sequence[str]], left: int = 0, gap: str = GAP) -> list[str]:
    """A line for each row. The first ``left`` columns are set left, and the rest right."""
    sizes = widths(rows)
    return [
        gap.join(
            set_cell_size(cell, sizes[place]) if place < left else right(cell, sizes[place])
            for place, cell in enumerate(row)
        )
        for row in rows
    ]


def right(text: str, width: int) -> str:
    return " " * (width - cell_len(text)) + text


def clip(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    cut = set_cell_size(text, width - 1)  # a wide character that is cut in half becomes a space
    return (cut if text.startswith(cut) else cut[:-1]) + "…"


def folded(rows: Sequence[Sequence[str]], width: int, left: int = 0) -> list[str]:
    """A table, whose columns go on below when it is wider than this."""
    first, *others = widths(rows)
    folds: list[list[int]] = []
    free = 0
    for place, size in enumerate(others, 1):
        if size + len(GAP) > free:
            folds.append([0])
            free = width - first
        folds[-1].append(place)
        free -= size + len(GAP)
    tables = [aligned([[row[place] for place in fold] for row in rows], left) for fold in folds]
    return [line.rstrip() for table in tables for line in ("", *table)][1:]

"""A roll as JSON."""

from typing import Annotated

from astragal.base.shapes import Described, NamesJson, Shape, ValueJson, WarningsJson
from astragal.display.inspection import RolledDie
from astragal.display.styles import paint
from astragal.result import READING_LENGTH, Result, details_json, reading_spans

DiceJson = Annotated[list[RolledDie] | None, Described("Null if there are too many to list.")]
SubtotalsJson = Annotated[dict[str, int | str] | None, Described("By label, as in 2d6[fire].")]


class RollJson(Shape):
    notation: str
    value: ValueJson
    faces: list[int | str]
    text: str
    dice: DiceJson
    subtotals: SubtotalsJson
    names: NamesJson = ()
    warnings: WarningsJson = ()


def result_json(
    result: Result, style: str = "plain", max_length: int | None = READING_LENGTH
) -> dict[str, object]:
    return RollJson.of(
        result,
        text=paint(reading_spans(result, style, max_length), style),
        names=result.names if any(result.names) else (),
        warnings=result.warnings,
        **details_json(result),
    )

"""The JSON objects that the commands print and the API answers with.

Each is declared once, as a `Shape`. That builds it, and pydantic reads the same class for the
OpenAPI document, without the library having to import pydantic.
"""

from collections.abc import Callable, Sequence
from dataclasses import MISSING, Field, dataclass, fields, is_dataclass
from typing import Annotated, Any, ClassVar


class Shape:
    """Its subclasses list their members. One with a default is left out while it has that value."""

    __dataclass_fields__: ClassVar[dict[str, Field[object]]]

    def __init_subclass__(cls) -> None:
        dataclass(cls, init=False, repr=False, eq=False, kw_only=True)

    @classmethod
    def of(cls, source: object, /, **given: object) -> dict[str, Any]:
        """A member that is not given, and has no default, is the source's attribute of its name."""
        data = {}
        for name, member in cls.__dataclass_fields__.items():
            if member.default is MISSING:
                data[name] = _as_data(given[name] if name in given else getattr(source, name))
            elif (value := given.get(name, member.default)) != member.default:
                data[name] = _as_data(value)
        return data


def _as_data(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_as_data, value))
    if is_dataclass(value):
        return {member.name: _as_data(getattr(value, member.name)) for member in fields(value)}
    return value


class Described:
    """In ``Annotated``, it describes a member. Any keywords are those of JSON Schema."""

    def __init__(self, description: str, **keywords: object) -> None:
        self._keywords = {"description": description, **keywords}

    def __get_pydantic_json_schema__(
        self, schema: object, handler: Callable[[object], dict[str, object]]
    ) -> dict[str, object]:
        return handler(schema) | self._keywords


FractionJson = Annotated[
    str, Described("An exact fraction.", pattern="^-?[0-9]+(/[0-9]+)?$", examples=["7/72"])
]
ValueJson = Annotated[int | str | list[object], Described("A number, text, or a list of values.")]
NamesJson = Annotated[Sequence[str | None], Described("Of the results. Only if any has one.")]
WarningsJson = Annotated[Sequence[str], Described("Likely slips. Absent if there are none.")]
SeatJson = Annotated[str, Described("An id that never changes, and may stand for the name.")]

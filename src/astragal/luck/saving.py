"""A turn as plain data. Saved games outlive releases, so each version must stay readable."""

from collections.abc import Callable
from typing import Any

from astragal.base.arguments import whole_number
from astragal.base.errors import DiceError
from astragal.base.sources import Scripted
from astragal.base.text import counted, shorten
from astragal.luck.collection import Collection
from astragal.luck.cup import Cup
from astragal.luck.level import Luck

_VERSION = 1
_OWN = "custom"


def saved(cup: Cup, luck: Luck, extra_bonus: int) -> dict[str, object]:
    return {
        "version": _VERSION,
        "cup": list(map(_saved_collection, cup)),
        "separator": cup.separator,
        "luck": {
            "level": luck.level,
            "minimum": luck.minimum,
            "maximum": luck.maximum,
            "adjustment": luck.adjustment if isinstance(luck.adjustment, str) else _OWN,
            "enabled": luck.enabled,
        },
        "extra_bonus": extra_bonus,
    }


def _saved_collection(collection: Collection) -> dict[str, object]:
    values = [die.value for die in collection.dice]
    return {"notation": collection.notation, "values": values, "bonus": collection.bonus}


def restored(state: object, own: Callable[[float], int] | None) -> tuple[Cup, Luck, int]:
    try:
        if (version := _field(state, "version", int)) != _VERSION:
            raise DiceError(f"It is of version {version}, and this release reads {_VERSION}.")
        collections = map(_collection, _field(state, "cup", list))
        return (
            Cup(collections, separator=_field(state, "separator")),
            _luck(_field(state, "luck"), own),
            whole_number(_field(state, "extra_bonus"), "The extra bonus", least=0),
        )
    except DiceError as error:
        error.message = f"This saved turn cannot be restored. {error.message}"
        raise


def _field(record: object, name: str, kind: type = object) -> Any:
    if not isinstance(record, dict) or name not in record:
        raise DiceError(f'"{name}" is missing from {shorten(repr(record))}.')
    if not isinstance(record[name], kind):
        raise DiceError(f'"{name}" must be of type {kind.__name__}: {shorten(repr(record[name]))}.')
    return record[name]


def _collection(record: object) -> Collection:
    collection, *others = Cup(notation := _field(record, "notation", str))
    if others:
        raise DiceError(f'"{shorten(notation)}" is more than one collection.')
    values, bonus = _field(record, "values", list), _field(record, "bonus", int)
    if not values and not bonus:
        return collection
    if len(values) != collection.count:
        raise DiceError(f"{collection} has {counted(len(values), 'value')}.")
    for value in values:
        if type(value) is not int or not 1 <= value <= collection.sides:
            raise DiceError(f"A die of {collection} cannot show {shorten(repr(value))}.")
    collection.roll(source=Scripted(values))
    if collection.spread(bonus):
        raise DiceError(f"The dice of {collection} have no room for a bonus of {bonus}.")
    return collection


def _luck(record: object, own: Callable[[float], int] | None) -> Luck:
    adjustment = own or _field(record, "adjustment", str)
    if adjustment == _OWN:
        raise DiceError("Its adjustment was your own function. Give it again, as adjustment=.")
    settings = {name: _field(record, name) for name in ("level", "minimum", "maximum", "enabled")}
    return Luck(**settings, adjustment=adjustment)

"""Changes to one saved roll of a sheet, since a chat has no room for an editor."""

from astragal.base.errors import DiceError, SheetPosition
from astragal.base.text import shorten
from astragal.sheets import Sheet, definitions_of


def with_roll(text: str, line: str) -> str:
    """The sheet with this line in place of the roll of its name, or else at the end."""
    if len(names := list(own_lines(line))) != 1:
        raise DiceError('Give one name, "=" and a roll, as in: stealth = d20 + 3.')
    lines = text.rstrip().split("\n") if text.strip() else []
    place = own_lines(text).get(names[0]) or slice(len(lines), None)
    old = "".join(lines[place][:1])
    lines[place] = [old.removesuffix(old.lstrip()) + line.strip()]  # an indent has a meaning
    return "\n".join(lines)


def without_roll(text: str, name: str) -> str:
    if (place := own_lines(text).get(name.strip().casefold())) is None:
        raise DiceError(f'Your sheet has no roll called "{shorten(name)}".')
    lines = text.split("\n")
    del lines[place]
    return "\n".join(lines)


def own_lines(text: str) -> dict[str, slice]:
    """The lines of each roll in a sheet, by name, apart from the rolls of a game that it uses."""
    places = {name: definition.at for name, definition in definitions_of(Sheet(text)).items()}
    return {
        name: slice(at.line - 1, at.line + at.source.count("\n"))
        for name, at in places.items()
        if isinstance(at, SheetPosition) and not at.game
    }

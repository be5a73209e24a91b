"""The dice of a seed, as a record lists them.

``d6:1,4`` is two numbered dice, and ``f3:2`` is a place in a list of three faces.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from astragal.base.sources import Seeded

T = TypeVar("T")


class RecordingSource(Seeded):
    """Notes each draw. Given ``stored`` draws, it gives those again and leaves the seed unused."""

    def __init__(self, seed: bytes, stored: Iterable[str] | None = None) -> None:
        super().__init__(seed)
        self._stored = None if stored is None else single_draws(stored)
        self._runs: list[tuple[str, list[int]]] = []
        self.faces: list[Any] = []

    def draw(self, letter: str, sides: int, count: int) -> Sequence[int]:
        die = f"{letter}{sides}"
        if self._stored is None:
            numbers = super()._roll(sides, count)
        else:
            numbers = [number for drawn, number in islice(self._stored, count) if drawn == die]
            if len(numbers) < count:
                raise LookupError("the record has other dice")
        if self._runs and self._runs[-1][0] == die:
            self._runs[-1][1].extend(numbers)
        elif numbers:
            self._runs.append((die, list(numbers)))
        return numbers

    def _roll(self, sides: int, count: int) -> Sequence[int]:
        self.faces += (drawn := self.draw("d", sides, count))
        return drawn

    def _pick(self, faces: Sequence[T], count: int) -> Sequence[T]:
        self.faces += (drawn := [faces[place - 1] for place in self.draw("f", len(faces), count)])
        return drawn

    def place(self, sides: int) -> int:
        return self.draw("f", sides, 1)[0]

    def draws(self) -> list[str]:
        return [f"{die}:{','.join(map(str, numbers))}" for die, numbers in self._runs]


def single_draws(draws: Iterable[str]) -> Iterator[tuple[str, int]]:
    for die, _, numbers in (draw.partition(":") for draw in draws):
        yield from ((die, int(number)) for number in numbers.split(","))


def come_from(seed: bytes, draws: list[str]) -> bool:
    """Whether the seed gives these draws, whatever called for them."""
    source = RecordingSource(seed)
    for die, _ in single_draws(draws):
        if not re.fullmatch("[df][1-9][0-9]{0,199}", die):
            return False
        source.draw(die[0], int(die[1:]), 1)
    return source.draws() == draws


def numbered_dice(draws: Iterable[str]) -> Iterator[tuple[int, list[int]]]:
    for die, _, numbers in (draw.partition(":") for draw in draws):
        if die[0] == "d":
            yield int(die[1:]), list(map(int, numbers.split(",")))

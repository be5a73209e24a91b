"""The budget of the calculation that is under way.

Steps are counted before they are taken, so that a hopeless job is refused at its estimate. A step
is about a tenth of a microsecond, and keeps at most about 25 bytes.
"""

from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from itertools import chain, islice
from typing import Self, TypeVar

from astragal.base.errors import advise
from astragal.base.limits import Limits, exceeded

RAISE_IT = "To allow more, pass limits=Limits(work=N)."
_SAMPLE = "For an estimate, use astragal.sample."
_FEW_CASES = 40
_CURRENT: ContextVar["Budget"] = ContextVar("budget")
current = _CURRENT.get
T = TypeVar("T")


class Budget:
    """It pays for all that is done within its ``with`` block."""

    def __init__(self, limits: Limits, advice: str = f"{RAISE_IT} {_SAMPLE}") -> None:
        self.limits, self.advice, self.left = limits, advice, limits.work
        self.at: int | None = None
        """The part of the text that is being worked out, for a refusal to point at."""

    def __enter__(self) -> Self:
        self._outer = _CURRENT.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _CURRENT.reset(self._outer)


def spend(steps: int, at: int | None = None) -> None:
    budget = current()
    budget.left -= steps
    if at is not None:
        budget.at = at
    if budget.left < 0:
        raise advise(exceeded(budget.limits, "work", budget.at), budget.advice)


def stores(count: int, bits: int) -> None:
    """Outcomes that are kept, with weights of this size."""
    spend(count * (5 + bits // 160))


def multiplies(count: int, bits: int, by_bits: int) -> None:
    """Products of Python's integers, each then added to another."""
    short, long = (bits, by_bits) if bits < by_bits else (by_bits, bits)
    effective = short if short < 2000 else 45 * int(short**0.5)  # Karatsuba's method takes over
    spend(count * (2 + long // 1500 + long * effective // 70_000))


def convolves(length: int, bits: int) -> None:
    """A product or power in FLINT, by the size of its result. This also bounds its memory."""
    spend(length * (3 + bits // 16))


def forecast(steps: int) -> None:
    """Refuse now, if a job is well under way and looks like needing far more than is left."""
    budget = current()
    if steps > 5 * budget.left and 25 * budget.left < 24 * budget.limits.work:
        spend(steps)


def paced(cases: Iterator[T], count: int) -> Iterable[T]:
    """Works through cases in batches, and forecasts from each what the rest will cost."""
    return cases if count < _FEW_CASES else chain.from_iterable(_batches(cases, count, current()))


def _batches(cases: Iterator[T], count: int, budget: Budget) -> Iterator[Iterator[T]]:
    done, at, each = 0, budget.at, 0
    while done < count:
        size, before = 1 + done, budget.left
        yield islice(cases, size)
        done, budget.at, earlier, each = done + size, at, each, (before - budget.left) // size
        forecast(min(earlier, each) * (count - done))


def unless_out_of_work(error: Exception) -> None:
    """For what was tried ahead of need. It will fail again if it is needed."""
    if getattr(error, "limit", None) == "work":
        raise error

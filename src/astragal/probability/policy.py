"""Best play, asked one choice at a time: by the roller, or for advice."""

import threading
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

from astragal.language.checks import Checked
from astragal.language.choices import Option, Policy
from astragal.language.nodes import Choice
from astragal.probability.budget import RAISE_IT, Budget
from astragal.probability.cut_offs import CutOffs
from astragal.probability.loops.calls import Calls


class _Player:
    """Serves many rolls of one text. Each may do the full work, and memory stays bounded."""

    def __init__(self, checked: Checked, variables: Mapping[str, int]) -> None:
        self._checked, self._variables, self._lock = checked, variables, threading.Lock()
        self._budget = Budget(checked.limits, RAISE_IT)
        self._forget()

    def _forget(self) -> None:
        self._calls = Calls(self._checked, self._variables, CutOffs(self._checked.root, None))
        self._taken: dict[Hashable, Option | None] = {}
        self._spent = 0

    def start_a_roll(self) -> None:
        with self._lock:
            work = self._checked.limits.work
            self._spent, self._budget.left = self._spent + work - self._budget.left, work
            if self._spent > work:
                self._forget()

    def take(self, choice: Choice, known: Sequence[Hashable]) -> Option | None:
        with self._lock:
            if (key := (choice.facts, *known)) not in self._taken:
                try:
                    with self._budget:
                        _, self._taken[key] = self._calls.decision(choice, known)
                except BaseException:
                    self._forget()
                    raise
            return self._taken[key]


@lru_cache(2)  # a solved game can be large
def _player(checked: Checked, variables: tuple[tuple[str, int], ...]) -> _Player:
    return _Player(checked, dict(variables))


def best_policy(checked: Checked, variables: Mapping[str, int]) -> Policy:
    """For one roll."""
    player = _player(checked, tuple(variables.items()))
    player.start_a_roll()
    return player.take

"""How often each player has rolled each face, kept so that statistics need not read the log."""

import contextlib
import json
from collections import Counter, defaultdict
from hashlib import sha256
from itertools import chain, islice
from typing import NamedTuple

from astragal.base.errors import DiceError
from astragal.forum.tag_parser import parse_tag
from astragal.ledger import records
from astragal.ledger.errors import StorageError
from astragal.ledger.people import People, Reader
from astragal.ledger.proofs.draws import numbered_dice
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import DICE_TAG_DIALECTS
from astragal.ledger.rolls.loading import ROLLS
from astragal.ledger.storage.schema import tallies
from astragal.ledger.storage.sessions import Sessions

_SAVED_EVERY = 256  # rolls
_MOST_SIDES = 1000


def keep_up(sessions: Sessions, rolls_before: int, rolls: int) -> None:
    """Bring the saved counts forward now and then. An upgraded log's backlog takes a few turns."""
    if rolls // _SAVED_EVERY > rolls_before // _SAVED_EVERY:
        with contextlib.suppress(StorageError):  # the roll is stored, and must be answered
            _Tally(sessions).catch_up(most=8 * _SAVED_EVERY)


def faces_seen_by(sessions: Sessions, reader: Reader) -> dict[str, dict[int, Counter[int]]]:
    """By player and sides. Reveals do not count: players choose them, which is a bias."""
    (tally := _Tally(sessions)).catch_up()
    seen: dict[str, dict[int, Counter[int]]] = defaultdict(lambda: defaultdict(Counter))
    with sessions.reading() as session:
        names = People(session).names(group.seat for group in tally.faces)
    for (seat, visibility, readers, sides), counts in tally.faces.items():
        if reader.may_read(visibility, seat, readers, position=0):
            seen[names.get(seat, seat)][sides].update(counts)
    return seen


class _Group(NamedTuple):
    """Dice of one size, that the same readers may see."""

    seat: str
    visibility: str
    readers: str | None
    sides: int


class _Tally:
    """The natural dice of a campaign's first ``rolls``. It starts as it was last saved."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self.faces: dict[_Group, Counter[int]] = defaultdict(Counter)
        self.rolls = 0
        with sessions.reading() as session:
            row = session.first(tallies)
        if row and sha256(row["counts"]).digest() == row["digest"]:
            self.rolls, groups = json.loads(row["counts"])
            self.faces |= {_Group(*group): Counter(dict(counts)) for group, counts in groups}

    def catch_up(self, most: int | None = None) -> None:
        """Count the rolls that follow, up to ``most``, and save the counts if those were many."""
        before = self.rolls
        pages = self._sessions.pages(ROLLS, "number", before)
        for row in islice(chain.from_iterable(pages), most):
            self.rolls = row["number"]
            for sides, faces in _natural_dice(records.body_of(row)):
                group = _Group(row["seat"], row["visibility"], row["readers"], sides)
                self.faces[group].update(faces)
        if self.rolls // _SAVED_EVERY > before // _SAVED_EVERY:
            self._save()

    def _save(self) -> None:
        groups = [(group, list(counts.items())) for group, counts in self.faces.items()]
        counts = json.dumps([self.rolls, groups]).encode()
        # Without it the next count only takes longer.
        with contextlib.suppress(StorageError), self._sessions.writing() as session:
            session.delete(tallies)
            session.insert(tallies, counts=counts, digest=sha256(counts).digest())


def _natural_dice(body: Fields) -> list[tuple[int, list[int]]]:
    if not body or _has_point_buy(body["request"]):
        return []
    return [run for run in numbered_dice(body["draws"]) if 1 < run[0] <= _MOST_SIDES]


def _has_point_buy(request: Fields) -> bool:
    """A point buy draws an array, not dice."""
    if request["post"] and request["dialect"] in DICE_TAG_DIALECTS:
        with contextlib.suppress(DiceError):
            tag = parse_tag(request["notation"], request["dialect"] == "rpgcrossing-legacy")
            return any(compiled.arrays for compiled in tag.rolls)
    return False

"""Which recorded roll each tag of a post stands for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from astragal.base.text import counted
from astragal.forum import posts as forum
from astragal.forum.lines import Forecast
from astragal.forum.scanning import Kind, Written, without_stamps
from astragal.forum.tags import Tag
from astragal.ledger import records
from astragal.ledger.posts.asides import Pieces
from astragal.ledger.proofs.encoding import without_space
from astragal.ledger.proofs.requests import Request
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.tables.catalog import folded

_DRAW = re.compile(r"(?:([0-9]{1,9}) ?[x×] )?(deck ?: ?)?(.*)", re.IGNORECASE)


def post_hash(pieces: Iterable[str | Written], salt: bytes = b"") -> str:
    """Of what the author wrote, without white space or stamps, which a host could choose."""
    return records.source_hash(without_space(without_stamps(pieces)).encode(), salt)


def kind_of(asked: Request) -> Kind:
    return "draw" if asked.is_draw else "roll" if asked.dialect == "native" else "dice"


class DrawTag(NamedTuple):
    """What the body of a ``[draw]`` asks for, as in ``3x deck: Tarot``."""

    table: str
    results: int
    deck: bool

    @classmethod
    def read(cls, body: str) -> DrawTag:
        found = _DRAW.fullmatch(body)
        assert found
        return cls(found[3], int(found[1] or 1), bool(found[2]))

    def __str__(self) -> str:
        return f"{self.results}x " * (self.results != 1) + "deck: " * self.deck + self.table

    @property
    def forecast(self) -> Forecast:
        return Forecast(str(self), summary=counted(self.results, "card" if self.deck else "result"))


class Matching:
    """``own`` are the post's rolls. Tags are known by their places, counted from 1.

    A tag claims the roll that its stamp names, and if two have one stamp, an unchanged tag goes
    first. A tag with no stamp then claims any roll that is left and asked for the same.
    """

    def __init__(self, pieces: Pieces, own: Sequence[RecordedRoll], legacy: bool) -> None:
        self.pieces, self.own, self.legacy = pieces, own, legacy
        self.tags = dict(enumerate((piece for piece in pieces if isinstance(piece, Written)), 1))
        self.read = {place: forum.read_tag(tag, legacy) for place, tag in self.tags.items()}
        self.claims: dict[int, RecordedRoll] = {}
        self.unclaimed = {(roll.number, roll.stamp_check): roll for roll in own}
        live = [(place, tag) for place, tag in self.tags.items() if not tag.quoted]
        for must_be_unchanged in True, False:
            for place, tag in live:
                roll = self.unclaimed.get(tag.stamp) if tag.stamp else None
                if tag.stamp and roll and (self.is_unchanged(place, roll) or not must_be_unchanged):
                    self.claims[place] = self.unclaimed.pop(tag.stamp)
        for place, _ in self.unrolled():
            equal = (
                stamp for stamp, roll in self.unclaimed.items() if self.is_unchanged(place, roll)
            )
            if stamp := next(equal, None):
                self.claims[place] = self.unclaimed.pop(stamp)

    def is_unchanged(self, place: int, roll: RecordedRoll) -> bool:
        tag, read, asked = self.tags[place], self.read[place], roll.request
        if tag.kind != kind_of(asked) or (read.title or "") != asked.label:
            return False
        if tag.kind == "draw":
            table, results, deck = DrawTag.read(tag.body)
            same = (folded(table), results) == (folded(asked.notation), asked.draw_count)
            same &= asked.dialect == "deck" or not deck
        else:
            same = tag.body == asked.notation
        return same and (isinstance(read, forum.TagRequest) or tag.quoted)

    def unrolled(self) -> Iterator[tuple[int, forum.TagRequest | Tag]]:
        """The tags that stand for no roll, and do not claim to."""
        for place, tag in self.tags.items():
            if not (tag.quoted or tag.stamp or place in self.claims):
                yield place, self.read[place]

    def stamped(self) -> str:
        texts = (
            tag.stamped(roll.number, roll.stamp_check) if roll and not tag.stamp else tag.text
            for tag, roll in ((tag, self.claims.get(place)) for place, tag in self.tags.items())
        )
        return "".join(piece if isinstance(piece, str) else next(texts) for piece in self.pieces)

    def quoted_numbers(self) -> set[int]:
        return {tag.stamp[0] for tag in self.tags.values() if tag.quoted and tag.stamp}

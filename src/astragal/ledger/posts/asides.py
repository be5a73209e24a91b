"""Who may read each aside of a post, and what the others get in its place.

The others get a stand-in that names the aside by a salted hash. An edit that keeps the stand-in
keeps the aside, so a moderator or a forum can save what it was given and lose nothing.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.forum.asides import Aside, AsideMark, asides_in, stand_in
from astragal.forum.scanning import Written
from astragal.ledger import records
from astragal.ledger.people import People, Reader, Seat, as_readers
from astragal.ledger.proofs.requests import Visibility
from astragal.ledger.text import folded_name

Pieces = Sequence[str | Written]


class Audience(NamedTuple):
    """Who may read an aside, besides the post's author."""

    seats: Mapping[str, str]
    """Each seat's id, by the folded name that was typed for it."""
    visibility: Visibility
    position: int
    """In the log, when it was first written."""

    def includes(self, reader: Reader, author: str) -> bool:
        readers = as_readers(self.seats.values())
        return reader.may_read(self.visibility, author, readers, self.position)


_AUTHOR_ALONE = Audience({}, "private", 0)


def to_save(audiences: Sequence[Audience]) -> str | None:
    return json.dumps(audiences) if audiences else None


def audiences_in(stored: str | None) -> list[Audience]:
    with suppress(ValueError, TypeError):  # no hash covers them, so they may be damaged
        return [Audience(*one) for one in json.loads(stored or "[]")]
    return []


def text_of(pieces: Iterable[str | Written]) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)


def text_in(aside: Aside, pieces: Pieces) -> str:
    return text_of(pieces[at] for at in aside.pieces)


class KnownAside(NamedTuple):
    aside: Aside
    text: str
    stand_in: AsideMark
    audience: Audience


def known_asides(pieces: Pieces, audiences: Sequence[Audience], salt: bytes) -> list[KnownAside]:
    found = []
    for order, aside in enumerate(asides_in(pieces)):
        text = text_in(aside, pieces)
        audience = audiences[order] if order < len(audiences) else _AUTHOR_ALONE
        mark = stand_in(records.source_hash(text.encode(), salt))
        found.append(KnownAside(aside, text, mark, audience))
    return found


def restored(pieces: Pieces, earlier: Sequence[KnownAside]) -> tuple[str, dict[int, str]]:
    """The text with each stand-in replaced by its aside, and those asides by where they start."""
    asides_in(pieces)  # which refuses a stand-in within an aside
    texts, source, put_back = {one.stand_in: one.text for one in earlier}, "", {}
    for piece in pieces:
        if isinstance(piece, AsideMark) and piece in texts:
            put_back[len(source)] = piece = texts[piece]
        source += text_of([piece])
    return source, put_back


def check_restored(pieces: Pieces, put_back: Mapping[int, str]) -> None:
    """Text around a stand-in could turn its aside into code, which everyone would then read."""
    found = {
        len(text_of(pieces[: aside.pieces.start])): text_in(aside, pieces)
        for aside in (asides_in(pieces) if put_back else ())
    }
    if not put_back.items() <= found.items():
        raise DiceError("This edit would expose an aside. Take out the code marks around it.")


def audience_of(
    aside: Aside, text: str, earlier: Sequence[KnownAside], people: People, position: int
) -> Audience:
    """An aside that has not changed keeps its readers, whatever they are called now."""
    if same := next((one for one in earlier if one.text == text), None):
        return same.audience
    meant = {name: seat for one in earlier for name, seat in one.audience.seats.items()}
    whole = aside.start.readers
    is_one_name = len(aside.names) > 1 and _player_called(whole, people)
    seats = {}
    for name in [whole] if is_one_name else aside.names:
        seat = _player_called(name, people)
        before = meant.get(folded_name(name)) if _is_a_name(name) else None
        if before and before != (seat and seat.id):
            now = people.known(before).name
            raise DiceError(
                f'{shorten(aside.start)} was for the player who is now "{now}". Name them so.'
            )
        if seat is None:
            raise DiceError(
                f'{shorten(aside.start)}: nobody in this campaign is called "{shorten(name)}".'
            )
        seats[folded_name(name)] = seat.id
    visibility: Visibility = "secret" if aside.is_secret else "private"
    began = (one.audience.position for one in earlier if one.audience.seats == seats)
    return Audience(seats, visibility, min(began, default=position))


def _is_a_name(name: str) -> bool:
    with suppress(DiceError):
        return bool(folded_name(name))
    return False


def _player_called(name: str, people: People) -> Seat | None:
    seat = people.find(name) if _is_a_name(name) else None
    return seat if seat and people.takes_part(seat.id) else None


def check_within(audience: Audience, aside: Aside, members: Sequence[Seat]) -> None:
    """An aside of a private message reaches only those who can open the message."""
    is_inside = set(audience.seats.values()) <= {seat.id for seat in members}
    if not is_inside or (aside.is_secret and not any(seat.gm for seat in members)):
        raise DiceError(f"{shorten(aside.start)} is for someone who cannot read this message.")

"""Turns the new tags of a post into recorded rolls, with its author's sheet and tables."""

from collections.abc import Iterator, Mapping

from astragal.base.errors import DiceError
from astragal.base.stack import processor_time
from astragal.base.text import shorten
from astragal.base.time_slices import give_way
from astragal.forum import posts as forum
from astragal.forum.scanning import Written
from astragal.forum.tags import Tag
from astragal.ledger.errors import NotFound, StorageError
from astragal.ledger.log import Log, Owners
from astragal.ledger.people import Reader, Seat
from astragal.ledger.posts.matching import DrawTag
from astragal.ledger.proofs.requests import Request
from astragal.ledger.recording import DrawRecorder, record_dice
from astragal.ledger.rolls.recorded import RecordedRoll
from astragal.ledger.sheets import SHARED, Sheets
from astragal.ledger.storage.sessions import Session
from astragal.ledger.tables.lookup import BrokenLink
from astragal.sheets import Sheet

_MOST_SECONDS = 1  # for one post's [roll] tags, whose cost cannot be known beforehand
_LATE = "The tags before it took too long. Save the post again, or move this one."
_OF_HIDDEN_SHEET = "It cannot be rolled with its author's sheet. A quick roll shows why."


class PostRolls:
    """Tags are known by their places. ``bases`` has each tag's post, author and readers.

    ``refusals`` says why each tag that will not roll does not. A tag is refused alone: to refuse
    the post once a die is drawn would undo that die, and give a second chance at it.
    """

    def __init__(
        self,
        session: Session,
        author: Reader,
        seat: Seat,
        bases: Mapping[int, tuple[Request, Owners]],
    ) -> None:
        self._author, self._seat, self._bases = author, seat, bases
        self._size_limit = session.size_limit
        self._sheets, self._draws = Sheets(session), DrawRecorder(session)
        self._deadline = processor_time() + _MOST_SECONDS
        self.refusals: dict[int, str] = {}
        self.ready: dict[int, forum.TagRequest] = {}

    @property
    def sheet(self) -> Sheet | None:
        return self._sheets.of(self._seat.id)

    @property
    def _is_late(self) -> bool:
        """Only a server has a deadline, since other players wait for the campaign's lock."""
        return self._size_limit and processor_time() > self._deadline

    def add(self, place: int, tag: forum.TagRequest) -> None:
        """Check a new tag. Nothing is drawn or written."""
        if tag.written.kind == "roll" and self._is_late:
            self.refusals[place] = _LATE
        elif self._request(place, tag):
            self.ready[place] = tag

    def add_invalid(self, place: int, written: Written, tag: Tag) -> None:
        if not self._is_late:
            self.refusals[place] = forum.offering_roll(written, tag, self.sheet)

    def roll(self, log: Log) -> Iterator[tuple[int, RecordedRoll]]:
        self._deadline = processor_time() + _MOST_SECONDS
        for place, tag in self.ready.items():
            kind = tag.written.kind
            if kind != "dice" and self._is_late:
                self.refusals[place] = _LATE
            elif asked := self._request(place, tag):  # anew, since a deck may have run out
                make = self._draws.make if kind == "draw" else record_dice
                yield place, make(log, asked, self._bases[place][1])

    def _request(self, place: int, tag: forum.TagRequest) -> Request | None:
        give_way()
        written, base = tag.written, self._bases[place][0]
        asked = base._replace(notation=written.body, label=tag.title or "", position=place)
        try:
            if written.kind == "roll":
                asked = asked._replace(dialect="native")
                return self._sheets.completed(asked, self._seat)
            return self._draw(asked) if written.kind == "draw" else asked
        except StorageError:
            raise
        except DiceError as error:
            is_secret = written.kind == "roll" and self._tells_of_hidden_sheet(asked, error)
            self.refusals[place] = _OF_HIDDEN_SHEET if is_secret else forum.one_line(error)
            return None

    def _tells_of_hidden_sheet(self, asked: Request, error: DiceError) -> bool:
        """Whether the error would show a game master's own sheet, by differing without it."""
        if not (self._seat.gm and self._sheets.text(self._seat.id)):
            return False
        try:
            self._sheets.completed(asked, Seat(SHARED, ""))
        except DiceError as without:
            return forum.one_line(without) != forum.one_line(error)
        return True

    def _draw(self, asked: Request) -> Request:
        table, count, deck = DrawTag.read(asked.notation)
        try:
            return self._draws.request(asked, table, self._author, count, must_deal=deck)
        except NotFound:  # all its readers see this, so it offers none of a game master's tables
            raise DiceError(f'There is no table "{shorten(table)}" to draw from.') from None
        except BrokenLink as error:
            if error.is_public:
                raise
            told = "draws from a table that cannot be used. Drawing it outside a post shows which."
            raise DiceError(f'"{shorten(table)}" {told}') from None

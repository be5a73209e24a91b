"""A recorded roll, as one reader may see it.

Its value and faces are those of its record. For its reading, the stored draws are replayed. If that
comes to another result, or is a long loop, only the plain faces are shown.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Literal

from astragal.base.errors import DiceError
from astragal.base.shapes import Described, Shape, ValueJson
from astragal.display.reading import spell
from astragal.forum.lines import Line
from astragal.forum.tags import DrawJson
from astragal.language.nodes import Face, Value
from astragal.ledger import records, sizes
from astragal.ledger.people import Reader, seats_in
from astragal.ledger.proofs import outcomes, seeds
from astragal.ledger.proofs.encoding import Fields, encode
from astragal.ledger.proofs.outcomes import Outcome
from astragal.ledger.proofs.requests import ALGORITHM, Request, Visibility
from astragal.ledger.proofs.table_draws import Drawn
from astragal.ledger.rolls import wording
from astragal.ledger.rolls.wording import Wording
from astragal.ledger.storage.sessions import Stored
from astragal.reports.rolls import DiceJson, SubtotalsJson
from astragal.result import Result, details_json, spell_result

NOT_REBUILT = "Only the recorded dice and result are shown: their reading cannot be rebuilt here."


class RecordedRollJson(Shape):
    number: int
    player: str
    ordinal: Annotated[int, Described("Which of its player's rolls it is.")]
    time: str
    visibility: Visibility
    withheld: Annotated[bool, Described("What is withheld, or does not apply, is null.")]
    revealed: bool
    voided: bool
    void_reason: str | None
    character: str | None
    for_player: str | None
    notation: str | None
    dialect: str | None
    label: str | None
    post: str | None
    nonce: str | None
    to: list[str] | None
    variables: dict[str, int] | None
    value: ValueJson | None
    faces: list[int | str] | None
    names: list[str | None] | None
    dice: DiceJson
    subtotals: SubtotalsJson
    sheet: Annotated[list[str] | None, Described("The saved rolls that it used.")]
    table: str | None
    deck: bool | None
    draws: list[DrawJson] | None
    error: Annotated[str | None, Described("Why it failed. A failed roll counts all the same.")]
    warnings: Annotated[list[str], Described("Such as a name in `to` that nobody has.")]
    text: str


class RecordedRoll:
    """A roll in a campaign, as one reader may see it. ``str`` gives its caption and reading.

    What is withheld from that reader is None, or empty.

    Attributes:
        number: Its place among the campaign's rolls, from 1.
        withheld: Whether its request and its dice are hidden from the reader.
        revealed: Whether it was hidden, and has been made public.
        voided: Whether a game master has marked it as not counting.
        void_reason: Why it was voided, if a reason was given.
    """

    def __init__(
        self,
        row: Stored,
        reader: Reader,
        names: Mapping[str, str],
        parts: Sequence[Stored] = (),
        size_limit: bool = False,
    ) -> None:
        self.row = row
        self.parts = list(parts)  # a deal's shuffle and cards, or a game master's own lines
        self._reader = reader
        self._names = names  # the present name of each seat
        self._size_limit = size_limit  # if so, a roll that is too large is not replayed
        self.number: int = row["number"]
        self.position: int = row["position"]
        self.seat: str = row["seat"]
        self.current_player = names.get(self.seat, "")
        self.revealed: bool = row["revealed"]
        self.voided: bool = row["voided"]
        self.void_reason: str | None = row["void_reason"] or None
        self.withheld = not reader.sees(row)
        self.stamp_check: str = row["hashes"][:2].hex()
        self.reader_warnings: tuple[str, ...] = ()

    def seen_by(self, reader: Reader) -> RecordedRoll:
        return RecordedRoll(self.row, reader, self._names, self.parts, self._size_limit)

    # The record

    @cached_property
    def header(self) -> Fields:
        """If it is damaged, a stand-in made from the row's other columns."""
        indexed = {"player": self.current_player, "ordinal": 0, "time": ""}
        return records.header_of(self.row) or indexed | {"visibility": self.row["visibility"]}

    @cached_property
    def body(self) -> Fields:
        """Empty if it is withheld or damaged."""
        return {} if self.withheld else records.body_of(self.row, self.header)

    def _part_bodies(self, *kinds: str) -> list[Fields]:
        visible = (part for part in self.parts if part["kind"] in kinds and self._reader.sees(part))
        return list(map(records.body_of, visible))

    @property
    def _recorded(self) -> Fields:
        recorded: Fields = self.body.get("result", {})
        return recorded

    @property
    def damaged(self) -> bool:
        return not (self.withheld or self.body) or {} in self._part_bodies("cards", "show")

    @property
    def player(self) -> str:
        """Who rolled it."""
        return str(self.header["player"])

    @property
    def ordinal(self) -> int:
        """Its place among its player's rolls, from 1."""
        return int(self.header["ordinal"])

    @property
    def time(self) -> str:
        """When it was rolled, in UTC, as in ``2026-01-31T18:00:00Z``."""
        return str(self.header["time"])

    @property
    def visibility(self) -> Visibility:
        """``public``, ``secret``, ``private`` or ``blind``, as it was rolled."""
        visibility: Visibility = self.header["visibility"]
        return visibility

    # What was asked

    @cached_property
    def request(self) -> Request:
        if not self.body:
            return Request()
        request = Request.of(self.header, self.body)
        for own in self._part_bodies("sheet"):
            request = request._replace(sheet=own.get("sheet", ()))
        return request

    @property
    def notation(self) -> str | None:
        """What was rolled, or the name of the table that was drawn from."""
        return self.request.notation or None

    @property
    def dialect(self) -> str | None:
        """That of its notation. For a draw, ``table`` or ``deck``."""
        return self.request.dialect or None

    @property
    def variables(self) -> Mapping[str, int]:
        """The values of the names that its notation left open."""
        return self.request.values

    @property
    def sheet(self) -> tuple[str, ...]:
        """The saved rolls that it used, unless they are a game master's own."""
        return tuple(self.request.sheet)

    @property
    def label(self) -> str | None:
        """What it was for."""
        return self.request.label or None

    @property
    def character(self) -> str | None:
        """Whom its player rolled as."""
        return self.request.character or None

    @property
    def for_player(self) -> str | None:
        """The player for whom a game master rolled it."""
        return self.request.for_player or None

    @property
    def to(self) -> tuple[str, ...]:
        """Those whom it was sent to."""
        return tuple(self.request.to)

    @property
    def post(self) -> str | None:
        """The id of its post, if it is a tag's."""
        return self.request.post or None

    @property
    def nonce(self) -> str | None:
        """The random text that its player sent."""
        return self.request.nonce or None

    @property
    def current_readers(self) -> list[str]:
        """Those whom it was sent to, after any renaming."""
        seats = seats_in(self.row["readers"]) if self.to else []
        return sorted(self._names.get(seat, seat) for seat in seats)

    @property
    def is_sheet_withheld(self) -> bool:
        return self.request.hides_sheet and not self.request.sheet

    # What came of it

    @property
    def seed(self) -> bytes:
        return seeds.of_stored(self.row["campaign"], self.header, self.body)

    @cached_property
    def outcome(self) -> Outcome | None:
        """What its stored draws come to, if that is what was recorded.

        Setting it spares the replay, as for a roll that has just been made.
        """
        request = self.request
        if not self.body or request.is_draw or self._recorded == outcomes.FAULT:
            return None
        if self.is_sheet_withheld or not 1 <= request.algorithm <= ALGORITHM:
            return None
        with suppress(DiceError):
            if self._size_limit and not request.is_dice_tag:
                sizes.check_terms(request)
            outcome = outcomes.rebuild(request, self.body)
            return outcome if outcome and outcome.agrees_with(self.body) else None
        return None

    @property
    def result(self) -> Result | None:
        """None if it failed, is withheld, is a draw or a ``[dice]`` tag, or cannot be rebuilt."""
        return self.outcome.result if self.outcome else None

    @property
    def shown_result(self) -> Result | None:
        """None if it would show a hidden sheet. A game master still gets her roll's `result`."""
        return None if self.is_sheet_withheld else self.result

    @property
    def error(self) -> str | None:
        """Why it failed, or that its record is damaged."""
        if not self.is_sheet_withheld and (error := self.outcome and self.outcome.error):
            fault = f"Astragal met a fault ({type(error).__name__})."
            return error.message if isinstance(error, DiceError) else fault
        if self.damaged:
            return records.damage(f"Roll #{self.number}")
        if kind := self._recorded.get("error"):
            if kind == "limit" and self.request.algorithm > 1:  # too long to be replayed here
                return "It went past a limit."
            return "Its dice led to an error." if kind == "dice" else "Astragal met a fault."
        return None

    @property
    def lines(self) -> tuple[Line, ...]:
        """Of a ``[dice]`` tag."""
        if self.outcome:
            return self.outcome.lines
        return tuple(
            Line(self.request.notation, **line | {"faces": tuple(line["faces"])}, extra=False)
            for line in self._recorded.get("lines", ())
        )

    @property
    def value(self) -> Value | None:
        """What it came to. Unlike `result`, this needs no replay."""
        if drawn := self.draws:
            return drawn if len(drawn) > 1 else drawn[0]
        recorded = self._recorded
        if "lines" not in recorded or "error" in recorded:
            return _as_value(recorded["value"]) if "value" in recorded else None
        lines = recorded["lines"]
        totals = [line["faces"] if line["total"] is None else line["total"] for line in lines]
        return _as_value(totals if len(totals) > 1 else totals[0])

    @property
    def faces(self) -> tuple[Face, ...]:
        """Every face drawn, in draw order."""
        if "faces" in self._recorded:
            return tuple(self._recorded["faces"])
        of_lines = [face for line in self._recorded.get("lines", ()) for face in line["faces"]]
        return tuple(of_lines or (self.outcome.faces if self.outcome else ()))

    @property
    def warnings(self) -> tuple[str, ...]:
        """What its player should be told, such as that it went to someone unknown."""
        if self.shown_result:
            return (*self.reader_warnings, *self.shown_result.warnings)
        has_dice = self._recorded.keys() & {"value", "lines"}
        is_plain = has_dice and not (self.outcome or self.is_sheet_withheld)
        return (*self.reader_warnings, NOT_REBUILT) if is_plain else self.reader_warnings

    # Draws and deals

    @property
    def is_deal(self) -> bool:
        return "deck" in self.header

    @cached_property
    def cards(self) -> dict[int, Fields]:
        """Those of a deal that the reader may see, by their places."""
        bodies = self._part_bodies("cards", "show")
        opened = {card["place"]: card for body in bodies for card in body.get("cards", ())}
        return {place: opened[place] for place in self.header.get("places", ()) if place in opened}

    @property
    def cards_out(self) -> int:
        """How many were out before this deal, counting any from before an upgrade."""
        shuffles = (records.header_of(part) for part in self.parts if part["kind"] == "deck")
        return len(self.request.out) + sum(len(header.get("out", ())) for header in shuffles)

    @property
    def drawn_rows(self) -> list[Drawn]:
        if self.is_deal:
            return [Drawn(card["row"], wording.of_card(card)) for card in self.cards.values()]
        return [Drawn(**row) for row in self._recorded.get("rows", ())]

    @property
    def draws(self) -> tuple[str, ...]:
        """The text of each row of a draw. Of a withheld deal, the cards that have been shown."""
        return tuple(row.text for row in self.drawn_rows)

    # In words

    @property
    def words(self) -> str:
        """Its value as people read it. Empty if it has none."""
        if self.shown_result:
            return spell_result(self.shown_result)
        return self.body.get("words") or ("" if self.value is None else spell(self.value))

    @property
    def caption(self) -> str:
        return wording.caption(self.row, self.header, self.request, self.current_player)

    @property
    def wording(self) -> Wording:
        if self.withheld:
            lines = wording.of_withheld(self.visibility, self.is_deal, self.draws)
        elif self.shown_result:
            return Wording(self.caption, self.request, self.shown_result, self.warnings)
        elif (error := self.error) and self.damaged:
            lines = [error]
        elif self.request.is_draw and not error:
            lines = wording.of_draw(self.request, self.draws, self.cards_out)
        else:
            lines = wording.of_dice(self.notation or "", self.lines, self.faces, self.words, error)
        return Wording(self.caption, self.request, lines, self.warnings)

    def render(
        self,
        style: Literal["plain", "terminal", "markdown"] = "plain",
        *,
        max_length: int | None = None,
    ) -> str:
        """Its caption and its reading.

        Args:
            style: As for `Result.render`. Markdown escapes what players typed, mentions too.
            max_length: To fit this, dice are left out, and then the text is cut short.

        Returns:
            The caption's line, and below it the reading and any warnings.

        Raises:
            DiceError: There is no such style.
        """
        return self.wording.message(style, max_length)

    def as_json(self) -> Fields:
        """The roll as JSON data.

        Returns:
            What ``astragal campaign log --json`` prints. What is withheld is None.
        """
        is_draw, names = self.request.is_draw, self.shown_result.names if self.shown_result else ()
        return RecordedRollJson.of(
            self,
            to=self.to or None,
            variables=self.variables if self.body else None,
            value=json.loads(encode(self.value)),
            faces=json.loads(encode(self.faces)) if self.body else None,
            names=names if any(names) else None,
            **details_json(self.shown_result),
            sheet=self.sheet or None,
            table=self.notation if is_draw else None,
            deck=self.dialect == "deck" if is_draw else None,
            draws=[{"text": text} for text in self.draws] if is_draw or self.draws else None,
            text=self.wording.reading(),
        )

    def __str__(self) -> str:
        return self.wording.indented()

    def __repr__(self) -> str:
        return f"<RecordedRoll {self.caption}>"


def _as_value(stored: Value | list[Value]) -> Value:
    """JSON has lists where a value has tuples."""
    return tuple(map(_as_value, stored)) if isinstance(stored, list) else stored

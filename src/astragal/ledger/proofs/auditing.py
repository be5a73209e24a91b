"""The rules that a log's entries must keep, whoever signed them. docs/format.md lists them."""

import json
from collections import Counter
from hashlib import sha256
from typing import NamedTuple

from astragal.base.errors import DiceError
from astragal.ledger.proofs import outcomes, seeds, vrf
from astragal.ledger.proofs.batch_audit import BatchAudit
from astragal.ledger.proofs.checkpoints import origin_of
from astragal.ledger.proofs.deck_audit import DeckAudit
from astragal.ledger.proofs.encoding import Fields, encode
from astragal.ledger.proofs.export_format import Entry
from astragal.ledger.proofs.post_audit import PostAudit
from astragal.ledger.proofs.request_audit import NOT_SENT, could_use_a_sheet, request_in
from astragal.ledger.proofs.requests import ALGORITHM, Request, is_complete
from astragal.ledger.proofs.rules import (
    Broken,
    check_result,
    hex_bytes,
    numbers_in,
    require,
    require_types,
)
from astragal.ledger.proofs.table_audit import TableAudit, claimed_rows
from astragal.ledger.proofs.table_draws import MissingTable

_Kinds = dict[str, dict[str, type]]
_ROLL: dict[str, type] = {"number": int, "player": str, "visibility": str, "ordinal": int}
_KINDS_1: _Kinds = {
    "campaign": {"id": str, "name": str, "key": str},
    "batch": {"first": int, "root": str},
    "roll": _ROLL | {"slot": int},
    "reveal": {"roll": int},
    "void": {"roll": int},
    "rotate": {"slot": int},
    "post": {"player": str, "visibility": str},
}
_KINDS_2: _Kinds = _KINDS_1 | {
    "tables": {"visibility": str},
    "shuffle": {"table": str},
    "rename": {"player": str, "name": str},
}
_KINDS_3: _Kinds = {kind: members for kind, members in _KINDS_2.items() if kind != "batch"}
_KINDS_3 |= {
    "key": {"key": str},
    "rotate": {"key": str},
    "roll": _ROLL,
    "sheet": {"visibility": str},
    "shuffle": {},
    "deck": {"entry": int, "size": int, "root": str},
    "cards": {"roll": int, "visibility": str},
    "show": {"roll": int, "visibility": str},
    "discard": {},
    "open": {"deck": int, "visibility": str},
    "link": {},
    "revoke": {},
}
_HEADERS = {1: _KINDS_1, 2: _KINDS_2, ALGORITHM: _KINDS_3}
"""For each algorithm, its kinds of entry, and the members that the rules use."""
_VISIBILITIES = {
    "roll": ("public", "secret", "private", "blind"),
    "cards": ("public", "secret", "private", "blind"),
    "post": ("public", "secret", "private"),
    "tables": ("public", "secret"),
    "sheet": ("secret",),
    "show": ("public",),
    "open": ("public",),
}
"""For each kind that has a body."""


def _read(data: bytes) -> Fields:
    fields: Fields = json.loads(data, parse_float=str)  # so that a float fails the next check
    require(encode(fields) == data, "it is not spelt in the one way that the format allows")
    return fields


class Roll(NamedTuple):
    header: Fields
    body: Fields
    """Empty if it is withheld."""
    cards: list[Fields]
    """Those that have been opened since."""


class Audit:
    """Checks entries in order. A receipt holds only a few, so ``is_export`` is false for it."""

    def __init__(self, origin: str, public_key: bytes, *, is_export: bool) -> None:
        self.origin, self.public_key, self.is_export = origin, public_key, is_export
        self.name = ""
        self.counts: Counter[str] = Counter()
        """How many there are of each kind of entry, and of each thing that is left unproved."""
        self.unknown_algorithm: int | None = None
        self.number: int | None = None
        """Of the roll that is being checked."""
        self.last_roll = Roll({}, {}, [])
        self.sheet_hiders: set[str] = set()
        """The players who have rolled from a sheet that is kept apart."""
        self.upgraded_after: int | None = None
        """The number of rolls before the first dice key, if the log began without one."""
        self._last_header: Fields = {}
        self._campaign_id, self._dice_key, self._algorithm = "", b"", 1
        self._ordinals: Counter[str] = Counter()
        self._withheld = bytearray()  # by roll; a byte each keeps a long log small
        self._sheet: tuple[int, Fields | None] | None = None  # a position, and the body there
        self._batches, self._posts = BatchAudit(is_export=is_export), PostAudit()
        self._tables = TableAudit(self.counts)
        self._decks = DeckAudit(self._tables, self.counts, is_export=is_export)

    def check(self, entry: Entry) -> None:
        header = _read(entry.header)
        require_types(header, {"kind": str, "algorithm": int})
        if self.unknown_algorithm is None and header["algorithm"] not in _HEADERS:
            self.unknown_algorithm = header["algorithm"]
        if self.unknown_algorithm is not None:
            return
        self._check_header(entry.position, header)
        body = _body_of(header, entry.body)
        self.counts[header["kind"]] += 1
        try:
            self._check_kind(entry.position, header, body)
        except DiceError as error:
            raise Broken(f"its notation cannot be rolled. {error.message.rstrip('.')}") from None
        except MissingTable:
            raise Broken("it draws from a table that it does not list") from None
        if self.is_export:
            self._posts.follow(header, body)
        self._last_header = header

    def _check_header(self, position: int, header: Fields) -> None:
        kind, algorithm = header["kind"], header["algorithm"]
        require(kind in _HEADERS[max(algorithm, 2)], "it is of no known kind")
        is_blind = header.get("visibility") == "blind"
        is_its_own = kind in _HEADERS[algorithm] and not (is_blind and algorithm == 1)
        require(is_its_own, "it is later than its algorithm")
        require_types(header, _HEADERS[algorithm][kind])
        self.number = header["number"] if kind == "roll" else None
        # Otherwise the host could work out a roll under each algorithm, and log the better one.
        require(algorithm >= 3 or self._algorithm < 3, "it goes back to an earlier algorithm")
        self._algorithm = algorithm
        require((kind == "campaign") == (position == 0), "a log starts with its campaign")
        require(kind == "campaign" or self._campaign_id, "the campaign's own entry is missing")
        # A key that came later, as after an invitation, could be chosen to suit a request.
        needs_key = algorithm >= 3 and kind not in ("campaign", "key", "rotate")
        if needs_key and (self.is_export or kind == "roll"):
            require(self._dice_key, "no dice key comes before it")
        is_due = self.is_export and self._decks.unopened
        require(kind == "cards" or not is_due, "the deal before it is not opened")

    def _check_kind(self, position: int, header: Fields, body: Fields | None) -> None:
        match header["kind"]:
            case "campaign":
                self._campaign(header)
            case "batch":
                self._batches.batch(header)
            case "rotate" if self._algorithm < 3:
                self._batches.rotate(header)
            case "shuffle" if self._algorithm < 3:
                self._batches.out.pop(header["table"], None)
            case "key" | "rotate":
                self._new_key(header)
            case "roll":
                self._roll(position, header, body)
            case "reveal" | "void":
                self._reveal_or_void(header)
            case "rename":
                self._rename(header["player"], header["name"])
            case "sheet":
                if body is not None:
                    require_types(body, {"sheet": list})
                self._sheet = position, body
            case "tables":
                self._tables.load(position, header, body)
            case "deck":
                self._decks.shuffle(position, header, self._last_header, self._batches.out)
            case "cards":
                self._decks.open_dealt(header, body)
                self.last_roll.cards.extend(body["cards"] if body else ())
            case "show":
                self._decks.open_cards(header, body or {})
                self.last_roll.cards.extend(body["cards"] if body else ())
            case "open":
                self._decks.open_shuffle(header, body or {})

    def _campaign(self, header: Fields) -> None:
        self._campaign_id, self.name = header["id"], header["name"]
        require(origin_of(self._campaign_id) == self.origin, "it is of another campaign")
        require(header["key"] == self.public_key.hex(), "the campaign has another key")

    def _new_key(self, header: Fields) -> None:
        is_rotation = header["kind"] == "rotate" or not self._dice_key
        require(is_rotation, "it changes the dice key without a rotation")
        if self.is_export and header["kind"] == "key" and self._last_header["algorithm"] < 3:
            self.upgraded_after = self.counts["roll"]
        self._dice_key = hex_bytes(header["key"], 32)
        require(vrf.has_prime_order(self._dice_key), "its dice key is not a valid one")

    def _rename(self, old: str, new: str) -> None:
        rolls = self._ordinals.pop(old, 0)
        require(not self._ordinals[new], "it gives a player the name of another who has rolled")
        self._ordinals[new] = rolls

    def _reveal_or_void(self, header: Fields) -> None:
        place = header["roll"] - (1 if self.is_export else self.last_roll.header.get("number", 1))
        require(0 <= place < len(self._withheld), "it is about a roll that is not before it")
        hidden = header["kind"] == "reveal" and self._withheld[place]
        require(not hidden, "the roll that it reveals is withheld")

    def _roll(self, position: int, header: Fields, body: Fields | None) -> None:
        if self.is_export:
            self._ordinals[header["player"]] += 1
            number, ordinal = self.counts["roll"], self._ordinals[header["player"]]
            require(header["number"] == number, "a roll's number is skipped or repeated")
            require(header["ordinal"] == ordinal, "its player's count of rolls is wrong")
        if self._algorithm < 3:
            require("sheet_entry" not in header, "it is later than its algorithm")
            self._batches.spend(header["slot"])
        else:
            if "sheet_entry" in header:
                require_types(header, {"sheet_entry": int})
                is_last = self._sheet and self._sheet[0] == header["sheet_entry"]
                require(is_last, "its sheet is not the last one before it")
                self.sheet_hiders.add(header["player"])
            if "deck" in header:
                self._decks.take_places(position, header)
        self._withheld.append(body is None)
        self.last_roll = Roll(header, body or {}, [])
        if body is None:
            self.counts["withheld"] += 1
            return
        request = request_in(header, body)
        seed = self._seed(header, body, request)
        is_deal = self._algorithm >= 3 and request.dialect == "deck"
        has_deck = self._algorithm >= 3 and "deck" in header
        require(is_deal == has_deck, "it is a deal in only its header or its body")
        if request.is_draw:
            self._tables.check_draw(request, position)
        if is_deal:
            self._decks.check_deal(header["number"], request, seed, body)
        elif request.is_draw:
            self._draw(position, request, seed, body)
        else:
            check_result(self._dice(request, body), seed, body, self.counts)

    def _seed(self, header: Fields, body: Fields, request: Request) -> bytes:
        if self._algorithm < 3:
            return self._batches.seed(self._campaign_id, header["slot"], body, request)
        proof = hex_bytes(body["proof"], 80)
        message = seeds.message(self._campaign_id, header["number"], request)
        is_proved = vrf.verify(self._dice_key, message, proof)
        require(is_proved, "its proof is not the dice key's for this request")
        return vrf.output(proof)

    def _draw(self, position: int, request: Request, seed: bytes, body: Fields) -> None:
        claimed_rows(body["result"], request.draw_count)
        links = numbers_in(body, "links") if self._algorithm >= 3 else []
        table_set = self._tables.table_set(request.entry, links, position)
        if request.dialect == "deck":
            self._batches.take_cards(request, body["result"], table_set)
        if table_set is None:
            require(body["draws"] or body["result"] == outcomes.FAULT, "it has no dice")
        attempt = table_set and outcomes.prepare(request, outcomes.replay_limits(body), table_set)
        self.counts["hidden table"] += not self._tables.replay(attempt, table_set, seed, body)

    def _dice(self, request: Request, body: Fields) -> outcomes.Attempt | None:
        if request.hides_sheet:
            assert self._sheet
            if (lines := self._sheet[1]) is None:
                require(could_use_a_sheet(request), "it hides a sheet that its notation cannot use")
                require(body["result"].keys() & {"value", "error"}, "it has no result")
                self.counts["hidden sheet"] += 1
                return None
            require(lines["sheet"], NOT_SENT)
            request = request._replace(sheet=lines["sheet"])
        require(request.is_dice_tag or is_complete(request), NOT_SENT)
        return outcomes.prepare(request, outcomes.replay_limits(body))


def _body_of(header: Fields, body: bytes | None) -> Fields | None:
    if header["kind"] not in _VISIBILITIES:
        require(body is None, "an entry of its kind has no body")
        return None
    require(header["visibility"] in _VISIBILITIES[header["kind"]], "it has no known visibility")
    hex_bytes(header["body_hash"], 32)
    if body is None:
        require(header["visibility"] != "public", "it is public, but its body is withheld")
        return None
    named = sha256(body).hexdigest() == header["body_hash"]
    require(named, "its body is not the one that its header names")
    return _read(body)

"""The rules for the decks of algorithm 3: no place is dealt twice, and no card is changed."""

from collections import Counter
from dataclasses import dataclass, field

from astragal.ledger.proofs import decks, merkle, outcomes
from astragal.ledger.proofs.encoding import Fields, encode
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.rules import (
    OTHER_RESULT,
    check_result,
    hex_bytes,
    numbers_in,
    require,
    require_types,
)
from astragal.ledger.proofs.table_audit import TableAudit, claimed_rows

_OTHER_CARD = "it opens a card that its shuffle did not commit to"
_CARD = {"place": int, "row": int, "salt": str, "path": list, "links": list, "result": dict}


@dataclass
class _Shuffle:
    entry: int
    size: int
    root: bytes
    copies: dict[int, int] | None
    """Of each row. None if the table is withheld."""
    dealt: set[int] = field(default_factory=set)
    rows: dict[int, int] = field(default_factory=dict)
    """For each place that this file opens."""


@dataclass
class _Deal:
    position: int
    shuffle: _Shuffle
    places: list[int]
    seed: bytes | None = None
    wordings: dict[int, bytes] = field(default_factory=dict)
    """For each place that has been opened, a hash of what it said."""


class DeckAudit:
    def __init__(self, tables: TableAudit, counts: Counter[str], *, is_export: bool) -> None:
        self._tables, self._counts, self._is_export = tables, counts, is_export
        self._shuffles: dict[int, _Shuffle] = {}  # by position
        self._current: dict[int, int] = {}  # for each table's entry, its shuffle's position
        self._deals: dict[int, _Deal] = {}  # by roll
        self.unopened: Fields | None = None
        """The header of a deal, until its ``cards`` entry."""

    def shuffle(
        self, position: int, header: Fields, before: Fields, out: dict[str, tuple[int, list[int]]]
    ) -> None:
        """``before`` is the last header, and ``out`` has the rows that algorithm 2 left out."""
        entry, size, left_out = header["entry"], header["size"], numbers_in(header, "out")
        require(0 <= size <= decks.MOST_CARDS, f"a deck has at most {decks.MOST_CARDS:,} cards")
        tables, copies = self._tables.tables_at(entry), None
        if self._is_export and entry != position - 1:
            # A host who could shuffle unseen would stack the deck once it knew the request.
            is_asked = before["kind"] == "shuffle" and entry in self._tables.in_play
            is_named = is_asked and before["table"] == self._tables.public_names.get(entry)
            require(is_named and not left_out, "it shuffles a deck unannounced")
        if tables:
            copies = decks.copies(tables[0], left_out)
            require(sum(copies.values()) == size, "its deck is not the size of its table")
            were_out = out.pop(tables[0]["name"], (0, []))[1]
            require(left_out == were_out or not self._is_export, "it leaves out the wrong cards")
        self._shuffles[position] = _Shuffle(entry, size, hex_bytes(header["root"], 32), copies)
        self._current[entry] = position
        self._tables.decks.add(entry)
        self._tables.in_play.discard(entry)
        if left_out:
            self._tables.in_play.add(entry)

    def take_places(self, position: int, header: Fields) -> None:
        require_types(header, {"deck": int, "places": list})
        shuffle, places = self._shuffles.get(header["deck"]), header["places"]
        is_current = shuffle and self._current.get(shuffle.entry) == header["deck"]
        require(is_current, "it deals from a shuffle that is not the deck's latest")
        assert shuffle
        self._tables.require_latest(shuffle.entry, position)
        in_deck = all(type(place) is int and 0 < place <= shuffle.size for place in places)
        require(places and in_deck, "it deals from a place that the deck does not have")
        is_new = len(set(places)) == len(places) and shuffle.dealt.isdisjoint(places)
        require(is_new, "it deals a card that was already out")
        shuffle.dealt.update(places)
        self._tables.in_play.add(shuffle.entry)
        self._deals[header["number"]], self.unopened = _Deal(position, shuffle, places), header

    def check_deal(self, number: int, request: Request, seed: bytes, body: Fields) -> None:
        deal = self._deals[number]
        shuffle, places, deal.seed = deal.shuffle, deal.places, seed
        tables = self._tables.tables_at(request.entry)
        is_named = not tables or tables[0]["name"] == request.notation
        require(request.entry == shuffle.entry and is_named, "it deals from another deck")
        dealt_before = sorted(shuffle.dealt.difference(places))
        is_same = not self._is_export or list(request.out) == dealt_before
        require(is_same, "the deck is not as the deals since its shuffle left it")
        is_whole = encode(body["result"]) == encode({"places": places})
        require(is_whole and len(places) == request.draw_count, "it has other places than it dealt")
        attempt = decks.dealing(shuffle.size, request.out, request.draw_count)
        check_result(attempt, seed, body, self._counts)

    def open_dealt(self, header: Fields, body: Fields | None) -> None:
        """A deal's ``cards`` entry, which is for the deal's own readers."""
        deal, self.unopened = self.unopened or {}, None
        follows = deal.get("number") == header["roll"]
        require(
            follows and deal["visibility"] == header["visibility"], "it does not follow its deal"
        )
        if body is not None:
            opened = [card["place"] for card in body["cards"]]
            require(opened == deal["places"], "it does not open the places that were dealt")
            self.open_cards(header, body)

    def open_cards(self, header: Fields, body: Fields) -> None:
        require(header["roll"] in self._deals, "it is about a deal that is not before it")
        require_types(body, {"cards": list})
        deal = self._deals[header["roll"]]
        for card in body["cards"]:
            require_types(card, _CARD)
            self._check_place(deal, card)
            self._check_wording(deal, card)

    def _check_place(self, deal: _Deal, card: Fields) -> None:
        shuffle, place, row = deal.shuffle, card["place"], card["row"]
        require(place in deal.places, "it opens a card that its roll did not deal")
        path = [hex_bytes(node, 32) for node in card["path"]]
        root = merkle.root_from_path(decks.leaf(card), place - 1, shuffle.size, path)
        require(root == shuffle.root and row > 0, _OTHER_CARD)
        shuffle.rows[place] = row
        if shuffle.copies is not None:
            seen = list(shuffle.rows.values()).count(row)
            require(seen <= shuffle.copies.get(row, 0), "its deck has no such card left")

    def _check_wording(self, deal: _Deal, card: Fields) -> None:
        said = encode([card[name] for name in ("seed", "links", "draws", "result")])
        if earlier := deal.wordings.get(card["place"]):
            require(earlier == merkle.leaf_hash(said), "it opens a card again, with other words")
            return
        deal.wordings[card["place"]] = merkle.leaf_hash(said)
        seed, row = hex_bytes(card["seed"], 32), card["row"]
        is_dealt = deal.seed is None or seed == decks.card_seed(deal.seed, card)
        require(is_dealt, "a card's seed is not the one that its deal gives")
        require(claimed_rows(card["result"], 1) in ([], [row]), OTHER_RESULT)
        links, is_replay = numbers_in(card, "links"), not outcomes.met_a_limit(card)
        table_set = self._tables.table_set(deal.shuffle.entry, links, deal.position)
        attempt = table_set and decks.wording(table_set, row, is_replay=is_replay)
        self._counts["hidden card"] += not self._tables.replay(attempt, table_set, seed, card, row)
        self._counts["card of a withheld deal"] += deal.seed is None

    def open_shuffle(self, header: Fields, body: Fields) -> None:
        require(header["deck"] in self._shuffles, "it opens a shuffle that is not before it")
        shuffle, tree = self._shuffles[header["deck"]], merkle.Tree()
        for card in body["cards"]:
            require_types(card, {"row": int, "salt": str})
            require(card["row"] > 0, _OTHER_CARD)
            tree.append(decks.leaf(card))
        require((tree.size, tree.root) == (shuffle.size, shuffle.root), _OTHER_CARD)
        rows = Counter(card["row"] for card in body["cards"])
        require(shuffle.copies in (None, rows), "its cards are not those of its table")
        if self._current.get(shuffle.entry) == header["deck"]:
            del self._current[shuffle.entry]

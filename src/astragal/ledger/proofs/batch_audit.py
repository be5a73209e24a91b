"""The rules that only algorithms 1 and 2 have. Nothing writes such entries any more.

The host committed to the secrets of 1,024 slots at a time, and each roll used the next slot.
A deck's draws were public, and took whole rows out of its table.
"""

from hashlib import sha256

from astragal.ledger.proofs import merkle, seeds
from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import DICE_TAG_DIALECTS, Request
from astragal.ledger.proofs.rules import hex_bytes, require
from astragal.ledger.proofs.table_draws import TableSet, named

BATCH = 1024


def slot_leaf(secret: bytes) -> bytes:
    return merkle.leaf_hash(sha256(secret).digest())


def _fits_algorithm_1(request: Request) -> bool:
    """Algorithm 1 had three dialects and the dice tag, with no sheets or characters."""
    is_plain = not request.post and request.dialect in ("native", *DICE_TAG_DIALECTS)
    return (is_plain or request.is_dice_tag) and not (request.sheet or request.character)


class BatchAudit:
    def __init__(self, *, is_export: bool) -> None:
        self._is_export = is_export
        self._roots: dict[int, bytes] = {}  # of the open batches, by their first slots
        self._slot = self._committed = 0
        self.out: dict[str, tuple[int, list[int]]] = {}
        """For each deck with cards out, its entry and those rows."""

    def batch(self, header: Fields) -> None:
        first = header["first"]
        follows = first == self._committed or not self._is_export
        require(follows, "its slots do not follow the last batch")
        self._roots[first], self._committed = hex_bytes(header["root"], 32), first + BATCH

    def rotate(self, header: Fields) -> None:
        is_next = header["slot"] == self._committed or not self._is_export
        require(is_next, "it must retire every open slot")
        self._slot, self._roots = self._committed, {}

    def spend(self, slot: int) -> None:
        first = slot - slot % BATCH
        require(first in self._roots, f"no open batch before it holds slot {slot}")
        if self._is_export:
            require(slot == self._slot, f"it uses slot {slot}, but slot {self._slot} was next")
            in_time = slot - first < BATCH // 2 or first + BATCH in self._roots
            require(in_time, "the next batch was due before it, and was committed late")
            self._roots.pop(first - BATCH, None)
            self._slot += 1

    def seed(self, campaign_id: str, slot: int, body: Fields, request: Request) -> bytes:
        is_its_own = request.algorithm > 1 or _fits_algorithm_1(request)
        require(is_its_own, "it is later than its algorithm")
        secret, path = hex_bytes(body["secret"], 32), [hex_bytes(node, 32) for node in body["path"]]
        found = merkle.root_from_path(slot_leaf(secret), slot % BATCH, BATCH, path)
        is_committed = found == self._roots[slot - slot % BATCH]
        require(is_committed, "its secret is not the one that the host committed to for its slot")
        return seeds.from_slot(secret, campaign_id, slot, request)

    def take_cards(self, request: Request, result: Fields, table_set: TableSet | None) -> None:
        require(request.visibility == "public", "a deck's draws are public")
        if table_set:
            size = len(named(table_set.tables, request.notation)["rows"])
            has_enough = len(request.out) + request.draw_count <= size
            require(has_enough, "its deck has too few cards left")
        out = [*request.out, *(row["row"] for row in result.get("rows", ()))]
        require(all(type(row) is int and row > 0 for row in out), "a row's number is wrong")
        require(len(set(out)) == len(out), "it draws a card that was already out")
        if self._is_export:
            before = self.out.get(request.notation, (request.entry, []))
            is_same = before == (request.entry, list(request.out))
            require(is_same, "the deck is not as the draws since its shuffle left it")
            if out:
                self.out[request.notation] = request.entry, sorted(out)

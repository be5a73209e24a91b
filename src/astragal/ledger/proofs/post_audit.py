"""A post's tags are rolled together and in order, or a host could try each order."""

from astragal.ledger.proofs.encoding import Fields
from astragal.ledger.proofs.requests import DICE_TAG_DIALECTS
from astragal.ledger.proofs.rules import require

_BETWEEN = {1: ("batch",), 2: ("batch", "tables"), 3: ("sheet", "cards")}
"""For each algorithm, the kinds of entry that may come between a post's rolls."""


class PostAudit:
    def __init__(self) -> None:
        self._shared: Fields = {}
        """What the tags that are shown so far have in common."""
        self._position = 0

    def follow(self, header: Fields, body: Fields | None) -> None:
        kind = header["kind"]
        if kind in _BETWEEN[header["algorithm"]]:
            return
        is_tag = kind == "roll" and body is not None and bool(body["request"]["post"])
        if self._shared or is_tag:
            belongs = kind == "post" or is_tag or (kind == "roll" and body is None)
            own = _shared_by(header, body) if belongs else {}
            agrees = all(self._shared.get(name, value) == value for name, value in own.items())
            require(belongs and agrees, "it interrupts the rolls of a post")
            self._shared |= own
        if body and is_tag:
            position = body["request"]["position"]
            require(position > self._position, "a post's tags are out of order")
            self._position = position
        if kind == "post":
            self._shared, self._position = {}, 0


def _shared_by(header: Fields, body: Fields | None) -> Fields:
    """From algorithm 3, the tags of an aside have readers of their own, and no ``post_hash``."""
    has_asides = header["algorithm"] >= 3
    shared = {"player": header["player"]}
    if not has_asides:
        shared["visibility"] = header["visibility"]
    if body is None:
        return shared
    asked = body["request"] if header["kind"] == "roll" else body
    shared |= {"post": asked["post"], "revision": body["revision"]}
    if header["kind"] == "roll":
        shared["nonce"] = asked["nonce"]
        if asked["post_hash"]:
            shared |= {"post_hash": asked["post_hash"], "to": asked["to"]}
        if asked["dialect"] in DICE_TAG_DIALECTS:
            shared["dialect"] = asked["dialect"]
    return shared

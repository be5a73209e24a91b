"""Where a roll's seed comes from, under each algorithm."""

from functools import lru_cache

from astragal.ledger.proofs import vrf
from astragal.ledger.proofs.encoding import Fields, framed, keyed_hash, without_space
from astragal.ledger.proofs.requests import Request


@lru_cache(64)
def dice_key(master: bytes, campaign_id: str, salt: bytes) -> vrf.PrivateKey:
    return vrf.PrivateKey(keyed_hash(master, "astragal/3 key", campaign_id, salt.hex()))


def message(campaign_id: str, number: int, request: Request) -> bytes:
    """Algorithm 3: what the dice key proves. The proof's output is the seed.

    It holds all that could change what the dice mean, so a seed that was seen before a rollback is
    no use for another request. A line "dex = 3" and a variable dex of 3 give the same message.
    """
    lines = [] if request.hides_sheet else list(map(without_space, request.sheet))
    named = sorted([*lines, *map("=".join, request.variables.items())])
    return framed("astragal/3 seed", campaign_id, number, *_asked(request), len(named), *named)


def from_slot(secret: bytes, campaign_id: str, slot: int, request: Request) -> bytes:
    """Algorithms 1 and 2, where the host had committed to a secret for each roll."""
    variables = {} if request.sheet else request.variables
    pairs = (part for pair in variables.items() for part in pair)
    return keyed_hash(
        secret, "astragal/1 seed", campaign_id, slot, *_asked(request), len(variables), *pairs
    )


def _asked(request: Request) -> tuple[object, ...]:
    return (
        *(request.player, without_space(request.notation), request.seeded_dialect),
        *(without_space(request.label), request.post, request.position, request.post_hash),
        *(request.visibility, request.nonce, len(request.to), *request.to),
    )


def of_stored(campaign_id: str, header: Fields, body: Fields) -> bytes:
    """A stored roll's seed. It is not checked against the host's commitments."""
    if header["algorithm"] >= 3:
        return vrf.output(bytes.fromhex(body["proof"]))
    secret = bytes.fromhex(body["secret"])
    return from_slot(secret, campaign_id, header["slot"], Request.of(header, body))

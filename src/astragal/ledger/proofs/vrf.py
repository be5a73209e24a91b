"""The verifiable random function ECVRF-EDWARDS25519-SHA512-TAI of RFC 9381, on libsodium.

A key has exactly one output for each input, and only its holder can find that output. The proof
lets anyone check it, and tells nothing of any other input's.

libsodium multiplies only canonical points of the prime-order subgroup, and never by zero. So we
refuse a few proofs that the RFC allows, none of which its proving algorithm makes.
"""

from contextlib import suppress
from hashlib import sha512
from itertools import count

from nacl import bindings as sodium
from nacl.exceptions import CryptoError

_SUITE = b"\x03"
_ENCODE, _CHALLENGE, _OUTPUT = b"\x01", b"\x02", b"\x03"
_add, _subtract = sodium.crypto_core_ed25519_add, sodium.crypto_core_ed25519_sub
_times = sodium.crypto_scalarmult_ed25519_noclamp
_times_base = sodium.crypto_scalarmult_ed25519_base_noclamp


class PrivateKey:
    """``secret`` is 32 bytes, as for Ed25519."""

    def __init__(self, secret: bytes) -> None:
        hashed = sha512(secret).digest()
        clamped = int.from_bytes(hashed[:32], "little") & (1 << 254) - 8 | 1 << 254
        self._scalar, self._nonce_key = _reduced(clamped.to_bytes(32, "little")), hashed[32:]
        self.public = _times_base(self._scalar)

    def prove(self, message: bytes) -> bytes:
        point = _encode_to_curve(self.public, message)
        gamma = _times(self._scalar, point)
        nonce = _reduced(sha512(self._nonce_key + point).digest())
        challenge = _challenge(self.public, point, gamma, _times_base(nonce), _times(nonce, point))
        product = sodium.crypto_core_ed25519_scalar_mul(_reduced(challenge), self._scalar)
        return gamma + challenge + sodium.crypto_core_ed25519_scalar_add(nonce, product)


def has_prime_order(point: bytes) -> bool:
    """It must be canonically encoded too. Libraries disagree about any other point."""
    return len(point) == 32 and sodium.crypto_core_ed25519_is_valid_point(point)


def verify(public: bytes, message: bytes, proof: bytes) -> bool:
    gamma, challenge, response = proof[:32], proof[32:48], proof[48:]
    if len(proof) != 80 or _reduced(response) != response:
        return False
    point, scalar = _encode_to_curve(public, message), _reduced(challenge)
    try:
        u = _subtract(_times_base(response), _times(scalar, public))
        v = _subtract(_times(response, point), _times(scalar, gamma))
    except CryptoError:
        return False
    return challenge == _challenge(public, point, gamma, u, v)


def output(proof: bytes) -> bytes:
    """The 64 random bytes that a proof stands for."""
    return _hash(_OUTPUT, _times_cofactor(proof[:32]))


def _hash(purpose: bytes, *parts: bytes) -> bytes:
    return sha512(b"".join([_SUITE, purpose, *parts, b"\x00"])).digest()


def _challenge(*points: bytes) -> bytes:
    return _hash(_CHALLENGE, *points)[:16]


def _reduced(number: bytes) -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(number.ljust(64, b"\x00"))


def _times_cofactor(point: bytes) -> bytes:
    for _ in range(3):
        point = _add(point, point)
    return point


def _encode_to_curve(public: bytes, message: bytes) -> bytes:
    for attempt in count():
        with suppress(CryptoError):  # half of all hashes are not points
            return _times_cofactor(_hash(_ENCODE, public, message, bytes([attempt]))[:32])
    raise AssertionError

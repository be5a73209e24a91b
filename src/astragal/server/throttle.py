"""Rate limits: a bucket of requests for each token and each address, in each server process."""

import asyncio
import contextlib
import ipaddress
import math
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator

from fastapi import HTTPException, Request

DEFAULT_BURST = 1000
_SECONDS_TO_REFILL = 50
_REQUESTS_PER_SECOND_OF_WORK = 100
_MOST_BUCKETS = 50_000


class Throttle:
    def __init__(self, burst: int) -> None:
        self._burst, self._rate = burst, burst / _SECONDS_TO_REFILL
        self._buckets: OrderedDict[object, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def admit(self, who: object) -> None:
        if (short := self._take(who, 1, may_owe=False)) > 0:
            wait = math.ceil(short / self._rate)
            raise HTTPException(
                429, f"Too many requests. Wait {wait} s.", {"Retry-After": str(wait)}
            )

    def charge_time(self, who: object, seconds: float) -> None:
        """For work that has been done, whether or not it could be afforded."""
        self._take(who, seconds * _REQUESTS_PER_SECOND_OF_WORK, may_owe=True)

    def seconds_in_debt(self, who: object) -> float:
        return max(0, self._take(who, 0, may_owe=True)) / self._rate

    def _take(self, who: object, requests: float, *, may_owe: bool) -> float:
        """Gives how many of these requests the bucket lacked, which is 0 or less if none."""
        with self._lock:
            now = time.monotonic()
            left, then = self._buckets.pop(who, (self._burst, now))
            left = min(self._burst, left + (now - then) * self._rate)
            self._buckets[who] = left - requests * (may_owe or left >= requests), now
            if len(self._buckets) > _MOST_BUCKETS:
                self._buckets.popitem(last=False)
            return requests - left


class Turns:
    """Each caller has a few things under way ``at_once``, and queues behind itself for more."""

    def __init__(self, what: str, *, at_once: int, most: int) -> None:
        self._what, self._at_once, self._most = what, at_once, most
        self._queues: dict[object, asyncio.Semaphore] = {}
        self._present = Counter[object]()

    @contextlib.asynccontextmanager
    async def taken(self, who: object) -> AsyncIterator[None]:
        if self._present[who] >= self._most:
            cause = f"Too many {self._what} at once: the limit is {self._most:,}."
            raise HTTPException(429, cause, {"Retry-After": "2"})
        self._present[who] += 1
        try:
            async with self._queues.setdefault(who, asyncio.Semaphore(self._at_once)):
                yield
        finally:
            self._present[who] -= 1
            if not self._present[who]:
                del self._present[who], self._queues[who]


def address_of(request: Request) -> object:
    """A visitor's IPv4 address or IPv6 /64. It is bytes, so that no token can equal it."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host.encode()
    return str(address.ipv4_mapped).encode() if address.ipv4_mapped else address.packed[:8]

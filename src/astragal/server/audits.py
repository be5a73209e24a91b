"""Holds each campaign's stored entries to its checkpoint, as often as that can be afforded.

A consistency proof is about checkpoints alone. It would not show an entry that was changed in the
database, and so on the pages, under a checkpoint that still stands for the true one.
"""

import time

from astragal.base.stack import processor_time
from astragal.ledger.campaign import Campaign

_REST = 100  # times as long as the last audit took


class Audits:
    def __init__(self) -> None:
        self._due: dict[str, float] = {}
        self._passed: dict[str, bool] = {}

    def passes(self, campaign: Campaign) -> bool:
        """Whether it passed its latest audit, which is made now if one is due."""
        if campaign.id not in self._passed or time.monotonic() >= self._due[campaign.id]:
            self._due[campaign.id], start = float("inf"), processor_time()  # others use the last
            try:
                self._passed[campaign.id] = campaign.prover.is_as_signed()
            finally:
                self._due[campaign.id] = time.monotonic() + _REST * (processor_time() - start)
        return self._passed[campaign.id]

"""Campaigns: append-only logs of rolls that anyone can verify offline.

Verifying needs no database, so the names that do need one are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from astragal.ledger.errors import Conflict, Forbidden, NotFound, StorageError
from astragal.ledger.proofs.verifying import Verdict, verify

if TYPE_CHECKING:
    from astragal.ledger.campaign import Campaign
    from astragal.ledger.posts.stored import SavedPost
    from astragal.ledger.rolls.recorded import RecordedRoll
    from astragal.ledger.store import Ledger
    from astragal.ledger.tables.hands import Card

__all__ = [
    "Campaign",
    "Card",
    "Conflict",
    "Forbidden",
    "Ledger",
    "NotFound",
    "RecordedRoll",
    "SavedPost",
    "StorageError",
    "Verdict",
    "verify",
]

_MODULES = {
    "Campaign": "campaign",
    "Card": "tables.hands",
    "Ledger": "store",
    "RecordedRoll": "rolls.recorded",
    "SavedPost": "posts.stored",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

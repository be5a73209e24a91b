"""The addresses of pages."""

import hmac
import os
from urllib.parse import quote

from fastapi import Request

from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import StorageError


def site(request: Request) -> str:
    return configured_site(str(request.base_url))


def configured_site(default: str) -> str:
    """Where players reach this service."""
    return (os.environ.get("ASTRAGAL_URL") or default).rstrip("/")


def thread(campaign: Campaign) -> str:
    return f"/campaigns/{quote(campaign.name, safe='')}"


def post(campaign: Campaign, id: str) -> str:
    return f"{thread(campaign)}/posts/{id}"


def receipt(campaign: Campaign, number: int) -> str:
    """Whoever has this address may see the roll as the public does. It cannot be guessed."""
    return f"{thread(campaign)}/rolls/{number}/{campaign.prover.receipt_code(number)}"


def receipt_if_possible(campaign: Campaign, number: int) -> str | None:
    """None while the master key is damaged or lost, so that the rest can still be read."""
    try:
        return receipt(campaign, number)
    except StorageError:
        return None


def opens_receipt(campaign: Campaign, number: int, given: str) -> bool:
    return hmac.compare_digest(
        given.encode(errors="replace"), campaign.prover.receipt_code(number).encode()
    )

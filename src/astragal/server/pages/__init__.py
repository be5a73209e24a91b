"""The pages. They only show: their scripts make changes through the API, with the cookie.

A *part* is a piece of a page that its script fetches.
"""

from fastapi import APIRouter, Depends

from astragal.server.pages import (
    assets,
    campaign,
    host,
    joining,
    odds,
    receipts,
    records,
    sheets,
    tables,
    thread,
    workbench,
)
from astragal.server.pages.refusals import mark_as_page, refuse

__all__ = ["refuse", "router"]

router = APIRouter(include_in_schema=False, dependencies=[Depends(mark_as_page)])
for _routes in (
    *(assets, host, joining, odds, tables, workbench),
    *(campaign, receipts, records, sheets, thread),
):
    router.include_router(_routes.router)

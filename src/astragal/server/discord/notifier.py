"""Tells each campaign's webhook of its new posts.

It reads them from the log, apart from any request. So no post waits for Discord, posts that come
close together make one message, and those of the command and the library are told too. While
Discord is out of reach they stay untold, and are tried again.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from fastapi.concurrency import run_in_threadpool

from astragal.base.errors import DiceError
from astragal.base.text import counted, listed
from astragal.ledger.campaign import Campaign
from astragal.ledger.errors import StorageError
from astragal.ledger.store import Ledger
from astragal.ledger.webhooks import Webhook
from astragal.server import links
from astragal.server.discord import messages
from astragal.server.discord.api import Api, Refused
from astragal.server.refusals import log

_LOOK_EVERY, _LEAST_PAUSE, _AFTER_FAILURE = 2, 2, 60  # seconds
_MOST_NAMED = 5
_GONE = (401, 403, 404)  # Discord restricts a host that goes on sending after these


class Notifier:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._api = ledger, Api()
        self._busy: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watching = asyncio.create_task(self._watch())
        try:
            yield
        finally:
            for task in (tasks := [watching, *self._busy.values()]):
                task.cancel()
            await asyncio.wait(tasks)

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            with suppress(StorageError):  # requests report it
                for campaign in await run_in_threadpool(self._ledger.with_unannounced_posts):
                    if campaign.id not in self._busy:
                        self._busy[campaign.id] = asyncio.create_task(self._notify_all(campaign))

    async def _notify_all(self, campaign: Campaign) -> None:
        try:
            with suppress(StorageError):
                while untold := await run_in_threadpool(campaign.discord.webhook.take_unannounced):
                    await asyncio.sleep(max(_LEAST_PAUSE, await self._notify(campaign, *untold)))
        finally:
            del self._busy[campaign.id]

    async def _notify(self, campaign: Campaign, webhook: Webhook, authors: list[str]) -> float:
        """Sends one message, and gives the seconds to wait before the next."""
        site = links.configured_site(webhook.site)
        content = f"{news(authors, campaign.name)}\n<{site}{links.thread(campaign)}>"
        problem, is_gone, is_settled = None, False, False
        try:
            pause = await self._api.execute_webhook(webhook, messages.payload(content))
            is_settled = True
        except Refused as error:
            pause, problem, is_gone, is_settled = 0, error.message, error.status in _GONE, True
        except DiceError as error:
            pause, problem = _AFTER_FAILURE, f"{error.message} It will be sent again."
        finally:
            if not is_settled:  # Discord is out of reach, or the server is stopping
                await run_in_threadpool(campaign.discord.webhook.put_back, webhook)
        if problem:
            log.error("Webhook %s was not told of a post. %s", webhook.id, problem)
        if problem != webhook.problem:
            await run_in_threadpool(campaign.discord.webhook.note, webhook, problem, is_gone)
        return pause


def news(authors: Sequence[str], campaign: str) -> str:
    """``authors`` has one name for each post."""
    names = list(dict.fromkeys(authors))
    if others := names[_MOST_NAMED:]:
        names[_MOST_NAMED:] = [counted(len(others), "other")]
    count = counted(len(authors), "new post") if authors[1:] else "A new post"
    return messages.plain(f"{count} in {campaign}, by {listed(names)}.")

"""Calls to Discord. Their addresses and headers hold tokens, so no error repeats them."""

import asyncio
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote

import httpx

from astragal import __version__
from astragal.base.errors import DiceError
from astragal.base.text import shorten
from astragal.ledger.webhooks import Webhook
from astragal.server.links import configured_site

ID = "[0-9]{1,20}"
_TIMEOUT = 10
_PAUSES = (0.5, 1, 2, 4)  # the least before each further try
_MOST_WAITING = 14 * 60  # an interaction's token lasts 15 minutes

_Errors = Mapping[str, "_Errors | list[dict[str, str]]"]
"""Discord nests them as the request was nested, with a list at each fault."""


def setting(name: str, pattern: str, meaning: str, default: str = "") -> str:
    value = os.environ.get(name, "").strip() or default
    if not re.fullmatch(pattern, value):
        raise DiceError(f"Set {name} to {meaning}.")
    return value


class Refused(DiceError):
    """Discord will not take it, however often it is sent. ``fields`` are those at fault."""

    def __init__(self, cause: str, status: int, fields: Collection[str]) -> None:
        super().__init__(cause)
        self.status, self.fields = status, fields


class Api:
    def __init__(self) -> None:
        self._base = setting(
            "ASTRAGAL_DISCORD_API",
            r"https?://[\w.:-]+(/[!-~]*)?",
            "an address that starts with https://, or leave it unset",
            "https://discord.com/api/v10",
        ).rstrip("/")

    def register(self, commands: list[dict[str, object]]) -> None:
        application = setting("ASTRAGAL_DISCORD_APPLICATION_ID", ID, "the app's Application ID")
        token = setting("ASTRAGAL_DISCORD_BOT_TOKEN", "[!-~]+", "the token of the app's bot")
        path = f"/applications/{application}/commands"
        asyncio.run(self._send("PUT", path, commands, {"Authorization": f"Bot {token}"}))

    async def complete(self, application: str, token: str, message: object) -> None:
        """Put a message in the place of a deferred answer."""
        path = f"/webhooks/{application}/{quote(token, safe='')}/messages/@original"
        await self._send("PATCH", path, message, {})

    async def follow_up(self, application: str, token: str, message: object) -> None:
        await self._send("POST", f"/webhooks/{application}/{quote(token, safe='')}", message, {})

    async def execute_webhook(self, webhook: Webhook, message: object) -> float:
        """Gives the seconds until the webhook may be used again."""
        # Unless it is asked to wait, Discord does not say that it has dropped a message.
        query = "wait=true" + (f"&thread_id={webhook.thread}" if webhook.thread else "")
        path = f"/webhooks/{webhook.id}/{webhook.token}?{query}"
        limits = (await self._send("POST", path, message, {})).headers
        with suppress(KeyError, ValueError):
            if int(limits["X-RateLimit-Remaining"]) == 0:
                return min(_MOST_WAITING, float(limits["X-RateLimit-Reset-After"]))
        return 0

    async def _send(
        self, method: str, path: str, body: object, headers: dict[str, str]
    ) -> httpx.Response:
        """Tries again while Discord is busy or out of reach, after as long as it asks."""
        site = quote(configured_site("http://localhost"), safe=":/")
        headers = headers | {"User-Agent": f"DiscordBot ({site}, {__version__})"}
        pauses, waited = list(_PAUSES), 0.0
        # Making a client loads the certificates, which would hold up every request meanwhile.
        client = await asyncio.to_thread(httpx.AsyncClient, headers=headers, timeout=_TIMEOUT)
        async with client:
            while True:
                try:
                    response = await client.request(method, self._base + path, json=body)
                except (httpx.HTTPError, httpx.InvalidURL) as error:
                    cause, wait = f"Cannot reach Discord: {type(error).__name__}.", 0.0
                else:
                    if response.is_success:
                        return response
                    refusal, wait = _refusal(response)
                    if not (response.status_code == 429 or response.is_server_error):
                        raise refusal
                    cause = refusal.message
                if not pauses or waited + wait > _MOST_WAITING:
                    raise DiceError(f"{cause} Try again in {wait:.0f} s." if wait else cause)
                waited += (wait := max(wait, pauses.pop(0)))
                await asyncio.sleep(wait)


def _refusal(response: httpx.Response) -> tuple[Refused, float]:
    """The refusal, and the seconds that it asks us to wait. One from a proxy has no JSON."""
    cause, faults, wait = response.reason_phrase, [], 0.0
    with suppress(ValueError):
        wait = float(response.headers.get("Retry-After", 0))
    with suppress(ValueError, LookupError, TypeError):
        said = response.json()
        cause, faults = str(said["message"]), list(_field_errors(said.get("errors", {})))
        wait = max(wait, float(said.get("retry_after", 0)))
    causes = [cause, *(f"{'.'.join(path) or 'The request'}: {why}" for path, why in faults[:9])]
    told = ". ".join(shorten(one, 200).rstrip(".") for one in causes)
    status, fields = response.status_code, {name for path, _ in faults for name in path}
    return Refused(f"Discord answered {status}: {told}.", status, fields), wait


def _field_errors(errors: _Errors, *path: str) -> Iterator[tuple[tuple[str, ...], str]]:
    for name in errors:
        if isinstance(inner := errors[name], list):
            yield from ((path, fault["message"]) for fault in inner)
        else:
            yield from _field_errors(inner, *path, name)

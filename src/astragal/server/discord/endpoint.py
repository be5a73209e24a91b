"""The one route that Discord calls: it checks the signature, and answers in time or defers."""

import asyncio
import os
from functools import partial

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from fastapi import APIRouter, BackgroundTasks, HTTPException, Request, Response

from astragal.base.errors import DiceError
from astragal.ledger.errors import StorageError
from astragal.server import links
from astragal.server.discord import commands, completions, interactions, messages
from astragal.server.discord.api import Api, setting
from astragal.server.discord.messages import Answer, payload
from astragal.server.refusals import Json, Refusal, log
from astragal.server.service import Service, Shared

_KEY = "ASTRAGAL_DISCORD_PUBLIC_KEY"
_PATIENCE = 1.5  # of Discord's 3 seconds; the rest is for the network
_HEAD_START = 0.5  # for a deferral, so that its edit does not reach Discord before it
_PONG, _MESSAGE, _DEFERRED, _CHOICES = 1, 4, 5, 8
_EPHEMERAL = {"flags": 1 << 6}
_ANSWERED_IN_PRIVATE = "Only the one who asked can see this answer."


def router() -> APIRouter:
    """Empty, unless Discord is set up."""
    routes = APIRouter(include_in_schema=False)
    if not os.environ.get(_KEY):
        return routes
    written = setting(_KEY, "[0-9a-fA-F]{64}", "the app's Public Key, of 64 hexadecimal digits")
    key, api = Ed25519PublicKey.from_public_bytes(bytes.fromhex(written)), Api()

    @routes.post("/discord/interactions")
    async def interact(request: Request, service: Shared, later: BackgroundTasks) -> Response:
        if (command := interactions.read(await _signed_body(request, key))) is None:
            return Json({"type": _PONG})
        if command.focused is not None:
            return Json({"type": _CHOICES, "data": {"choices": await _choices(command, service)}})
        work = asyncio.create_task(_answer(command, service, links.site(request)))
        await asyncio.wait([work], timeout=_PATIENCE)
        if not work.done():
            later.add_task(_complete, api, command, work)
            return Json({"type": _DEFERRED, "data": _EPHEMERAL if command.is_private else {}})
        answer = work.result()
        flags = _EPHEMERAL if command.is_private or answer.is_private else {}
        return Json({"type": _MESSAGE, "data": payload(answer.content) | flags})

    return routes


async def _signed_body(request: Request, key: Ed25519PublicKey) -> bytes:
    body = await request.body()
    try:
        signature = bytes.fromhex(request.headers["x-signature-ed25519"])
        key.verify(signature, request.headers["x-signature-timestamp"].encode() + body)
    except (KeyError, ValueError, InvalidSignature):
        raise HTTPException(401, "This request is not signed by Discord.") from None
    return body


async def _answer(command: interactions.Command, service: Service, site: str) -> Answer:
    try:
        return await commands.answer(command, service, site)
    except (StorageError, HTTPException) as error:
        return Answer(messages.plain(Refusal(error).message), is_private=True)
    except DiceError as error:
        return Answer(messages.refused(error), is_private=True)


async def _choices(command: interactions.Command, service: Service) -> list[dict[str, str]]:
    """Completions can be neither deferred nor refused. They have an allowance apart from rolls."""
    who = ("discord", command.interaction.user.id, "typing")
    work = commands.in_turn(who, service, partial(completions.choices, command, service.ledger))
    try:
        return await asyncio.wait_for(work, _PATIENCE)
    except (DiceError, HTTPException, TimeoutError):
        return []


async def _complete(api: Api, command: interactions.Command, work: asyncio.Task[Answer]) -> None:
    await asyncio.sleep(_HEAD_START)
    interaction, answer = command.interaction, await work
    where = interaction.application_id, interaction.token
    try:
        if answer.is_private and not command.is_private:
            # The deferral is public for good, and a follow-up that came first would only edit it.
            await api.complete(*where, payload(_ANSWERED_IN_PRIVATE))
            await api.follow_up(*where, payload(answer.content) | _EPHEMERAL)
        else:
            await api.complete(*where, payload(answer.content))
    except DiceError as error:
        log.error("The answer to interaction %s was not delivered. %s", interaction.id, error)

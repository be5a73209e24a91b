"""A request has one form. Any room to spell it in two ways would let a host try both."""

import re

from astragal.base.errors import DiceError
from astragal.language import nodes, traversal
from astragal.language.dialects import DIALECTS
from astragal.ledger.proofs import requests
from astragal.ledger.proofs.encoding import Fields, is_tidy
from astragal.ledger.proofs.requests import Request
from astragal.ledger.proofs.rules import numbers_in, require, require_types

NOT_SENT = "its request holds something that no player sends"
_REQUEST: dict[str, type] = dict.fromkeys(requests.MEMBERS, str)
_REQUEST |= {"variables": dict, "position": int, "to": list}
_OPTIONAL = {"character": str, "for_player": str, "sheet": list, "entry": int}
_WORD = re.compile("[!-~]*")
_HASH = re.compile("[0-9a-f]{64}")
_NUMBER = re.compile("0|-?[1-9][0-9]*")


def request_in(header: Fields, body: Fields) -> Request:
    require_types(fields := body["request"], _REQUEST)
    require_types(body, {name: wanted for name, wanted in _OPTIONAL.items() if name in body})
    numbers_in(body, "out")
    require(len(fields) == len(_REQUEST), NOT_SENT)
    agrees = all(fields[name] == header[name] for name in ("player", "visibility"))
    require(agrees, "its request is of another player or visibility than its header")
    request = Request.of(header, body)
    is_known = request.is_draw or request.dialect in DIALECTS
    require(is_known, "its dialect is not one that is recorded")
    is_plain = (
        _fits_its_post(request)
        and _fits_its_readers(request)
        and _fits_its_sheet(request)
        and _WORD.fullmatch(request.post + request.nonce)
        and all(map(_is_number, request.variables.values()))
    )
    require(is_plain, NOT_SENT)
    return request


def could_use_a_sheet(request: Request) -> bool:
    """Whether its notation has a name that is not one of its variables."""
    try:
        program = requests.plan_of(request, requests.REPLAY_LIMITS).checked.program
    except DiceError:
        return True
    return any(
        node.name not in request.variables
        if isinstance(node, nodes.Name)
        else isinstance(node, nodes.Apply | nodes.Call)
        for node in traversal.walk(program.body)
    )


def _is_number(value: object) -> bool:
    return isinstance(value, str) and bool(_NUMBER.fullmatch(value))


def _fits_its_post(request: Request) -> bool:
    if not request.post:
        return (request.position, request.post_hash) == (0, "")
    has_hash = request.algorithm < 3 or request.visibility == "public"
    return (
        request.position > 0
        and (bool(_HASH.fullmatch(request.post_hash)) if has_hash else not request.post_hash)
        and (request.is_draw or not request.variables)
        and (request.is_draw or request.is_dice_tag or request.dialect == "native")
        and request.visibility != "blind"
    )


def _fits_its_readers(request: Request) -> bool:
    is_aside = request.algorithm >= 3 and request.post and request.visibility == "secret"
    return (
        all(map(is_tidy, (request.player, *request.to)))
        and request.to == sorted(set(request.to))
        and bool(is_aside or bool(request.to) == (request.visibility == "private"))
    )


def _fits_its_sheet(request: Request) -> bool:
    if request.is_draw or request.is_dice_tag:
        return not (request.sheet or request.hides_sheet)
    return not (request.sheet and request.hides_sheet)

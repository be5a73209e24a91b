"""Every refusal has a status and a JSON body that names its cause."""

import json
import logging
from collections.abc import Mapping

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from pydantic_core import ErrorDetails
from starlette.exceptions import HTTPException

from astragal.base.errors import DiceError, SheetText
from astragal.base.text import printable, shorten
from astragal.ledger.errors import Conflict, Forbidden, NotFound, Stale, StorageError
from astragal.ledger.tables.changes import WouldReplace
from astragal.tables.files import Question

REFUSED = (DiceError, HTTPException, RequestValidationError)
_STATUSES = ((Stale, 412), (Conflict, 409), (NotFound, 404), (Forbidden, 403), (DiceError, 422))
log = logging.getLogger("uvicorn.error")


def log_failure(error: StorageError) -> None:
    log.error(printable(error.message))


class Json(JSONResponse):
    """In ASCII, so that it can carry back any text that a client sent."""

    def render(self, content: object) -> bytes:
        return json.dumps(content, default=str).encode()


class Problem(BaseModel):
    error: str
    position: int | None = Field(description="Where in the notation the fault is, from 0.")
    suggestions: dict[str, str] = Field(description="Spellings that work, and what each does.")
    dialects: list[str] = Field(description="Other dialects that read the notation as it is.")


class Refusal:
    def __init__(self, error: Exception) -> None:
        self.status, self.message = 422, str(error)
        self.headers: Mapping[str, str] = {}
        self.details: dict[str, object] = {"position": None, "suggestions": {}, "dialects": ()}
        match error:
            case StorageError():  # its words name the host's files and database
                log_failure(error)
                self.status, self.headers = 503, {"Retry-After": "5"}
                self.message = "The server cannot use its database or its keys just now. Try again."
            case DiceError():
                self.status = next(status for kind, status in _STATUSES if isinstance(error, kind))
                self.message = error.message
                if not isinstance(error.text, SheetText):  # a client would mark its own notation
                    self.details = {name: getattr(error, name) for name in self.details}
                if isinstance(error, Question):
                    self.details["choices"] = error.as_json()["choices"]
                if isinstance(error, WouldReplace):
                    self.details["would_replace"] = True
            case HTTPException():
                self.status, self.message = error.status_code, error.detail
                self.headers = error.headers or {}
            case RequestValidationError():
                self.message = " ".join(map(_fault, error.errors()[:3]))

    def response(self) -> Response:
        return Json({"error": self.message, **self.details}, self.status, self.headers)


def _fault(fault: ErrorDetails) -> str:
    if fault["type"] == "json_invalid" or isinstance(fault.get("input"), bytes):
        return "The body must be JSON, sent with Content-Type: application/json."
    place = shorten(".".join(map(str, fault["loc"])), 80)
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}."

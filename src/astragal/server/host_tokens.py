"""Tokens for what lies outside any campaign. Whoever can read the home folder is the host.

They are signed with a key of their own, so that deleting it ends them all and harms nothing else.
"""

import hmac
import re
import secrets
import tempfile
import time
from pathlib import Path
from typing import Literal

from astragal.ledger.errors import StorageError
from astragal.ledger.store import Ledger

Kind = Literal["link", "browser", "service"]
"""A link becomes a browser's cookie. A service's token can only start campaigns."""

SECONDS: dict[Kind, int] = {"link": 3600, "browser": 30 * 24 * 3600, "service": 2**32}
_TOKEN = re.compile(r"([0-9a-f]{12})[0-9a-f]{48}")


class HostTokens:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._file = ledger, ledger.home / "host.key"

    def new(self, kind: Kind) -> str:
        if not self._key():
            self.reset()
        return self._signed(kind, int(time.time()) + SECONDS[kind])

    def link(self, site: str) -> str:
        return f"{site.rstrip('/')}/host#token={self.new('link')}"

    def accepts(self, kind: Kind, token: str) -> bool:
        if not (found := _TOKEN.fullmatch(token)) or not self._key():
            return False
        expiry = int(found[1], 16)
        return time.time() < expiry and hmac.compare_digest(token, self._signed(kind, expiry))

    def reset(self) -> None:
        home = self._file.parent
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=home, delete=False) as file:  # of mode 0600
                file.write(f"{secrets.token_hex(32)}\n")
            Path(file.name).replace(self._file)
        except OSError as error:
            raise StorageError(f"Cannot write {self._file}: {error.strerror}.") from None

    def _key(self) -> bytes:
        """The signing key, which is empty if its file is missing or cut short."""
        try:
            key = self._file.read_bytes().strip()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise StorageError(f"Cannot read {self._file}: {error.strerror}.") from None
        return key if len(key) == 64 else b""

    def _signed(self, kind: Kind, expiry: int) -> str:
        # A link may be left in a log, so it ends as soon as it has served to start a campaign.
        campaigns = [one.id for one in self._ledger.campaigns()] if kind == "link" else []
        message = " ".join([kind, str(expiry), *campaigns]).encode()
        return f"{expiry:012x}{hmac.digest(self._key(), message, 'sha256').hex()[:48]}"

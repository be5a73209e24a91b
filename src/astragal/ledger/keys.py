"""The host's master secret and signing key, which are kept in files and never in the database."""

import contextlib
import os
import secrets
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InternalError, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from astragal.ledger.errors import StorageError
from astragal.ledger.proofs.encoding import keyed_hash
from astragal.ledger.scratch import sync_folder
from astragal.ledger.storage.sessions import Stored

FILES = _MASTER, _SIGNING = "master.key", "signing.key"


class Keys(NamedTuple):
    master: bytes
    signing: Ed25519PrivateKey

    def __repr__(self) -> str:
        return "<Keys>"

    @property
    def public(self) -> bytes:
        return self.signing.public_key().public_bytes_raw()


def master_check(master: bytes, campaign_id: str) -> bytes:
    return keyed_hash(master, "astragal/1 check", campaign_id)


class KeyFiles:
    """Gives a campaign's keys only if they are the ones that its row in the database names."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._checked: dict[str, Keys] = {}

    def master_of(self, campaign: Stored) -> bytes:
        """Receipts' addresses need only this, so pages still open if the signing key is damaged."""
        if campaign["id"] in self._checked:
            return self._checked[campaign["id"]].master
        master = _load_master(self._home)
        if master_check(master, campaign["id"]) != campaign["master_check"]:
            raise self._foreign(campaign, _MASTER)
        return master

    def of(self, campaign: Stored) -> Keys:
        if campaign["id"] not in self._checked:
            keys = load(self._home)._replace(master=self.master_of(campaign))
            if keys.public != campaign["public_key"]:
                raise self._foreign(campaign, _SIGNING)
            self._checked[campaign["id"]] = keys
        return self._checked[campaign["id"]]

    def _foreign(self, campaign: Stored, file: str) -> StorageError:
        return StorageError(
            f'The key files in {self._home} are not those of "{campaign["name"]}": {file} is '
            "damaged or another's. Restore its own, or set ASTRAGAL_HOME to their folder."
        )


def _load_master(home: Path) -> bytes:
    written = _read(home / _MASTER)
    with contextlib.suppress(ValueError):
        if len(master := bytes.fromhex(written.decode("ascii"))) == 32:
            return master
    raise _damaged(home / _MASTER)


def load(home: Path) -> Keys:
    master, written = _load_master(home), _read(home / _SIGNING)
    with contextlib.suppress(ValueError, TypeError, UnsupportedAlgorithm, InternalError):
        signing = serialization.load_pem_private_key(written, None)
        if isinstance(signing, Ed25519PrivateKey):
            return Keys(master, signing)
    raise _damaged(home / _SIGNING)


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        remedy = "Restore it from your backup, or set ASTRAGAL_HOME to the folder that has it."
        raise StorageError(f"Cannot read the key file {file}: {error.strerror}. {remedy}") from None


def _damaged(file: Path) -> StorageError:
    return StorageError(f"The key file {file} is damaged. Restore it from your backup.")


def create_missing(home: Path) -> None:
    pem = Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_missing(home, {_MASTER: f"{secrets.token_hex(32)}\n".encode(), _SIGNING: pem})


def write_missing(home: Path, files: dict[str, bytes]) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name, content in files.items():
            if not (home / name).exists():
                _write_once(home / name, content)
    except OSError as error:
        raise StorageError(f"Cannot write the key files in {home}: {error.strerror}.") from None


def _write_once(path: Path, content: bytes) -> None:
    """The file appears whole, with mode 0600. If another process is first, its file stays."""
    with tempfile.NamedTemporaryFile(dir=path.parent) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        if sys.platform == "darwin":  # whose fsync leaves the data in the drive's cache
            import fcntl

            with contextlib.suppress(OSError):  # not every file system can do better
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)
        with contextlib.suppress(FileExistsError):
            os.link(file.name, path)
    sync_folder(path.parent)

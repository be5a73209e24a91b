"""Folders for unfinished work. They hold keys, so none may outlast a process that was killed."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path

from astragal.ledger.storage.locking import FileLock

_PREFIX = ".astragal-unfinished-"
_LOCK, _ELSEWHERE = "lock", "elsewhere"


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default among the temporary files. Abandoned ones are removed first."""
    with _locked_folder(None) as temporary:
        if parent is None:
            yield temporary
            return
        # The next run looks only among the temporary files, so leave it a pointer.
        (temporary / _ELSEWHERE).write_bytes(os.fsencode(parent.absolute()))
        with _locked_folder(parent) as folder:
            yield folder


def sync_folder(folder: Path) -> None:
    """Make the folder's new files outlast a power cut, where the file system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextlib.contextmanager
def _locked_folder(parent: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent) as name:
        folder = Path(name)
        with contextlib.ExitStack() as stack:
            lock = stack.enter_context(contextlib.closing(FileLock(folder / _LOCK, timeout=5)))
            with contextlib.suppress(sqlite3.Error):  # then no other run can lock it either
                stack.enter_context(lock)
            _remove_abandoned(folder.parent, owner=folder.stat().st_uid)
            yield folder


def _remove_abandoned(parent: Path, owner: int) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError, sqlite3.Error):  # it is in use, or has just gone
            if folder.lstat().st_uid == owner and not folder.is_symlink() and _is_abandoned(folder):
                pointer = folder / _ELSEWHERE
                other = Path(os.fsdecode(pointer.read_bytes())) if pointer.exists() else parent
                if other != parent:
                    _remove_abandoned(other, owner)
                shutil.rmtree(folder)


def _is_abandoned(folder: Path) -> bool:
    """An empty one may be about to be locked."""
    if all(file.name == _LOCK for file in folder.iterdir()):
        return False
    with contextlib.closing(FileLock(folder / _LOCK, timeout=0)) as lock, lock:
        return True

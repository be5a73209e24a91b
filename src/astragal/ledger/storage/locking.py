"""One writer at a time in each campaign, and none that holds up another campaign."""

import contextlib
import sqlite3
import threading
from collections import deque
from pathlib import Path
from weakref import WeakValueDictionary, finalize

from astragal.ledger.errors import StorageError

LOCK_TIMEOUT = 30  # seconds to wait for another writer
_KEPT_OPEN = 32  # lock files


class FileLock:
    """The lock of an empty file, for one thread at a time.

    SQLite does the locking, since its locks work on every system and end with their process.
    """

    def __init__(self, file: Path, timeout: float) -> None:
        self.file, self._timeout = file, timeout
        self._holder: sqlite3.Connection | None = None

    def __enter__(self) -> None:
        """Raises `sqlite3.Error` if another has it for more than ``timeout`` seconds."""
        if self._holder is None:
            with contextlib.suppress(OSError):  # connecting then names the cause
                self.file.touch(mode=0o600)
            self._holder = sqlite3.connect(
                self.file, timeout=self._timeout, check_same_thread=False
            )
            self._holder.execute("PRAGMA journal_mode=MEMORY")
        self._holder.execute("BEGIN EXCLUSIVE")

    def __exit__(self, *_: object) -> None:
        assert self._holder
        self._holder.rollback()

    def close(self) -> None:
        if self._holder:
            self._holder.close()
            self._holder = None


class CampaignLock:
    """This process's threads wait for their turn here, where they hold no connection.

    It gives the lock file that keeps other processes out of a campaign in SQLite.
    """

    def __init__(self, file: Path) -> None:
        self._threads, self._processes = threading.Lock(), FileLock(file, LOCK_TIMEOUT)
        finalize(self, self._processes.close)

    def __enter__(self) -> FileLock:
        if not self._threads.acquire(timeout=LOCK_TIMEOUT):
            raise StorageError("The campaign is busy: another request has held it for too long.")
        return self._processes

    def __exit__(self, *_: object) -> None:
        self._threads.release()


class CampaignLocks:
    def __init__(self, file_prefix: str) -> None:
        self._file_prefix = file_prefix
        self._locks: WeakValueDictionary[str, CampaignLock] = WeakValueDictionary()
        self._recent: deque[CampaignLock] = deque(maxlen=_KEPT_OPEN)
        self._guard = threading.Lock()

    def of(self, campaign_id: str) -> CampaignLock:
        with self._guard:
            if (lock := self._locks.get(campaign_id)) is None:
                lock = self._locks[campaign_id] = CampaignLock(self._file(campaign_id))
                self._recent.append(lock)
            return lock

    def _file(self, campaign_id: str) -> Path:
        return Path(f"{self._file_prefix}-{campaign_id}")

    def forget(self, campaign_id: str) -> None:
        """Once the campaign is deleted."""
        self.close()
        self._file(campaign_id).unlink(missing_ok=True)

    def close(self) -> None:
        """A lock that is held stays open until it is let go."""
        self._recent.clear()

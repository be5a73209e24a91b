"""Runs heavy work in other processes, so that it never delays a roll."""

import asyncio
import importlib
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from functools import partial
from typing import TypeVar, TypeVarTuple

from fastapi import HTTPException

from astragal.base.errors import DiceError, LimitError
from astragal.server.throttle import Throttle, Turns

T = TypeVar("T")
A = TypeVarTuple("A")

_PROCESSES = 2
_MOST_WAITING = 32
_SECONDS = 10  # of processor time, as a backstop: the jobs have limits of their own


class _OutOfTime(BaseException):
    """Not a `DiceError`, which a job might catch and take for the fault of one of its parts."""


class Workers:
    def __init__(self, throttle: Throttle, seconds: float = _SECONDS) -> None:
        self._throttle, self._seconds = throttle, seconds
        self._pool: ProcessPoolExecutor | None = None
        self._turns = Turns("requests for odds", at_once=1, most=16)
        self._waiting = 0

    async def run(self, who: object, job: Callable[[*A], T], *arguments: *A) -> T:
        """``job`` must be found by its name in its module. Its time is charged to ``who``."""
        async with self._turns.taken(who):
            self._throttle.admit(who)
            outcome, seconds = await self._submit(partial(job, *arguments))
            self._throttle.charge_time(who, seconds)
        if isinstance(outcome, DiceError):
            raise outcome
        return outcome

    async def _submit(self, job: Callable[[], T]) -> tuple[T | DiceError, float]:
        if self._waiting >= _MOST_WAITING:
            raise HTTPException(
                429, "The server is busy with odds. Try again.", {"Retry-After": "2"}
            )
        pool = self._pool = self._pool or _new_pool()
        self._waiting += 1
        try:
            return await asyncio.wrap_future(pool.submit(_timed, self._seconds, job))
        except BrokenExecutor:
            self._pool = None if self._pool is pool else self._pool
            raise HTTPException(503, "A worker stopped. Try again.", {"Retry-After": "1"}) from None
        finally:
            self._waiting -= 1

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _new_pool() -> ProcessPoolExecutor:
    of_jobs = [name for name in list(sys.modules) if name.startswith("astragal.server.")]
    modules = [*of_jobs, "astragal.probability.exact"]
    return ProcessPoolExecutor(_PROCESSES, multiprocessing.get_context("spawn"), _start, (modules,))


def _start(modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    end_with_parent()
    for name in modules:  # at the low priority, this could take a minute on a busy machine
        importlib.import_module(name)
    if os.name == "posix":
        os.nice(10)
        signal.signal(signal.SIGPROF, _out_of_time)


def end_with_parent() -> None:
    """A process that is killed cannot stop its children, so they watch it."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def _out_of_time(*_: object) -> None:
    raise _OutOfTime


def _set_timer(seconds: float) -> None:
    """It counts processor time, so a busy machine makes no job fail. 0 stops it."""
    if os.name == "posix":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _timed(seconds: float, job: Callable[[], T]) -> tuple[T | DiceError, float]:
    start = time.process_time()
    outcome: T | DiceError
    try:
        try:
            _set_timer(seconds)
            outcome = job()
        finally:
            _set_timer(0)
    except DiceError as error:
        outcome = error
    except _OutOfTime:
        limit = f"{seconds:g} seconds of work, which is the service's limit"
        outcome = LimitError(f"In all, this takes more than {limit}. Ask for less at a time.")
    return outcome, time.process_time() - start

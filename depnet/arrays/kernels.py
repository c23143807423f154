"""Compiling and running numba kernels, and the small pieces that they share.

Kernels are serial and release the GIL; `in_threads` spreads them over the cores. numba's own
parallel mode is avoided because it aborts after a fork and under concurrent threads.
"""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numba import njit, types
from numba.core import event
from numba.extending import intrinsic

from depnet.arrays.kernel_cache import KernelCache

_FUNCTIONS: set[Callable[..., Any]] = set()  # ours, among all that the process compiles


def kernel(function: Callable[..., Any], **extra: Any) -> Any:
    """Compile on first use, and keep the result on disk if anywhere is writable."""
    compiled = njit(nogil=True, error_model="numpy", **extra)(function)
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    _FUNCTIONS.add(function)
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """A kernel that is pasted into its callers, which spares reference counts in hot loops."""
    return kernel(function, inline="always")


def uncounted(function: Callable[..., Any]) -> Any:
    """A kernel that allocates nothing, and so can skip the reference counts that slow hot loops."""
    return kernel(function, _nrt=False)


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, event: event.Event) -> None:
        if not self.said and event.data["dispatcher"].py_func in _FUNCTIONS:
            self.said = True
            logging.getLogger("depnet").warning("depnet: compiling kernels for their first use...")

    def on_end(self, event: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def thread_count() -> int:
    """The cores that this process may use, or the environment's DEPNET_THREADS."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("DEPNET_THREADS") or cores or 1))


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process id, because threads do not survive a fork."""
    return ThreadPoolExecutor(thread_name_prefix="depnet")


def in_threads(work: Callable[[int, int], object], steps: float) -> None:
    """Call `work(part, parts)` for each part of a job of about `steps` machine steps."""
    # A part of under about half a millisecond does not repay waking a thread.
    parts = max(1, min(thread_count(), int(steps // 400_000)))
    others = [_pool(os.getpid()).submit(work, part, parts) for part in range(1, parts)]
    work(0, parts)
    for future in others:
        future.result()


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


#: The number of set bits in a uint64; for use inside kernels.
popcount: Any = _popcount


def pack(flags: np.ndarray) -> np.ndarray:
    """Each row of a boolean matrix as 64-bit words."""
    # Padded first, since one flat array packs several times quicker than short rows.
    words = -(-flags.shape[1] // 64)
    padded = np.zeros((len(flags), words * 64), dtype=bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, bitorder="little").view(np.uint64).reshape(len(flags), words)


RANDOM_RANGE = 2**31


def random_key(rng: np.random.Generator) -> int:
    """The key of a stream for `random_at`."""
    return int(rng.integers(2**63))


@kernel
def random_at(key: int, position: int) -> np.int64:
    """Entry `position` of the SplitMix64 stream `key`, uniform below RANDOM_RANGE.

    Having no state, it vectorises, and gives the same numbers however threads share the work.
    """
    z = np.uint64(key) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z >> np.uint64(33))

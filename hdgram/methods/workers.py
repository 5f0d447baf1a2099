"""Threads for kernels that release the GIL.

numba's own pools abort when two Python threads enter them, or break after a fork, and their
kernels take several times as long to compile. These threads belong to one call and end with it.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, Self


def thread_count() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    import polars

    cores = polars.thread_pool_size()  # which heeds the affinity and a container's quota
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores


def interruptibly[R](work: Callable[[], R]) -> R:
    """Wait for a long call into a library where Ctrl-C is heard. The call itself runs on."""
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    (thread := threading.Thread(target=run, daemon=True)).start()
    while thread.is_alive():
        thread.join(0.1)
    return outcome.result()


class _SerialBlas:
    """Keeps BLAS on one thread while any caller needs that, since the setting is global."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit = _in_passing(
                    lambda: _blas("scipy.linalg" in sys.modules, per_thread=False).limit(limits=1)
                )
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    _in_passing(self._limit.restore_original_limits)


def _in_passing[R](change: Callable[[], R]) -> R:
    """The first thread to set OpenBLAS's limit owns it for life, so this one's life is short."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(change).result()


@cache
def _blas(with_scipy: bool, *, per_thread: bool) -> Any:
    """The BLAS libraries now loaded whose limit is each thread's own, or else the others.

    SciPy brings its own.
    """
    from threadpoolctl import ThreadpoolController

    every = ThreadpoolController().select(user_api="blas")
    paths = [
        about["filepath"]
        for about in every.info()
        if per_thread
        == (about["internal_api"] == "mkl" or about.get("threading_layer") == "openmp")
    ]
    return every.select(filepath=paths)


def _serial_on_this_thread() -> Any:
    return _blas("scipy.linalg" in sys.modules, per_thread=True).limit(limits=1)


_serial_blas = _SerialBlas()


class Workers:
    """The calling thread and a helper for each further core, with BLAS serial meanwhile."""

    def __init__(self, most: int | None = None) -> None:
        self.count = max(1, min(thread_count(), most or thread_count()))
        self._limits_blas = most != 1

    def __enter__(self) -> Self:
        self._exit = ExitStack()
        if self._limits_blas:
            self._exit.enter_context(_serial_blas.held())
            self._exit.enter_context(_serial_on_this_thread())
        helpers = ThreadPoolExecutor(max(1, self.count - 1), initializer=_serial_on_this_thread)
        self._pool = self._exit.enter_context(helpers)
        return self

    def __exit__(self, *error: object) -> None:
        self._exit.close()

    def map[T, R](self, task: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Run `task` on each item. An error or Ctrl-C drops the items not yet begun."""
        queue = deque(enumerate(items))
        results: list[Any] = [None] * len(queue)

        def drain() -> None:
            try:
                while True:
                    try:
                        place, item = queue.popleft()
                    except IndexError:
                        return
                    results[place] = task(item)
            finally:
                queue.clear()

        helpers = [self._pool.submit(drain) for _ in range(min(self.count, len(queue)) - 1)]
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return results


def parallel_map[T, R](task: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`Workers.map`, on threads that serve this alone. A single item keeps all of BLAS's."""
    with Workers(most=len(items) or 1) as workers:
        return workers.map(task, items)

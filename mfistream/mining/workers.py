"""The threads that one search may use, and the means to call it off."""

import os
import threading
from collections.abc import Callable

from mfistream.model.quantities import require_whole

# Item occurrences in a window below which handing work to a thread costs more than it saves.
WORTH_A_THREAD = 20_000


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class CalledOffError(Exception):
    """A search was abandoned."""


# Set when the process has been told to stop, and the work in hand has had its time.
overdue = threading.Event()


def give_up_if_overdue() -> None:
    if overdue.is_set():
        raise CalledOffError


class Core:
    """The core of a thread that has other work to do, and frees it when it has to wait."""

    def __init__(self) -> None:
        self._is_free = False
        self._changed = threading.Condition()

    def free(self) -> None:
        self._is_free = True
        self.wake()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def wait(self, is_over: Callable[[], bool]) -> bool:
        """Return whether it came free before the work was over."""
        with self._changed:
            self._changed.wait_for(lambda: self._is_free or is_over())
        return not is_over()


class Workers:
    """With a `last_core`, the last of the `threads` joins in only once that is free."""

    def __init__(self, threads: int | None = None, last_core: Core | None = None) -> None:
        self.threads = usable_cores() if threads is None else threads
        require_whole("`threads`", self.threads)
        self._last_core = last_core
        self._called_off = False
        self._above: Workers | None = None

    def beneath(self, threads: int | None = None) -> Workers:
        """For one attempt. They stop when these do, but a failure stops only them."""
        workers = Workers(threads or self.threads, self._last_core)
        workers._above = self
        return workers

    def call_off(self) -> None:
        self._called_off = True

    def poll(self) -> None:
        """Kernels call this now and then. Being Python, it also lets signal handlers run."""
        if self._called_off:
            raise CalledOffError
        self._above.poll() if self._above else give_up_if_overdue()

    def run(self, work: Callable[[int], None], threads: int) -> None:
        """Run `work(0)` here and `work(1)`, ... beside it. The first failure stops the rest, and is raised.

        The threads must share out the work as they go, so that none is left when `work(0)` returns.
        """
        failures: list[BaseException] = []
        finished: list[int] = []
        core = self._last_core

        def guarded(thread: int) -> None:
            try:
                if not (core and 0 < thread == threads - 1) or core.wait(lambda: bool(finished)):
                    work(thread)
            except BaseException as failure:
                failures.append(failure)
                self.call_off()
            finished.append(thread)
            if core:
                core.wake()

        helpers = [threading.Thread(target=guarded, args=(n,), daemon=True) for n in range(1, threads)]
        try:
            for helper in helpers:
                helper.start()
            guarded(0)
            for helper in helpers:
                helper.join()
        except BaseException:
            self.call_off()
            raise
        if failures:
            raise failures[0]

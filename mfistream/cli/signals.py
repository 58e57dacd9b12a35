"""Signals only leave a note, which the run reads between blocks of input."""

import os
import signal
from collections.abc import Callable

from mfistream.cli.status import Status
from mfistream.inputs.watchdog import StuckError, Watchdog
lazy from mfistream.mining.workers import overdue

_GRACE_SECONDS = 5


class Signals:
    def __init__(self) -> None:
        self.stop: Status | None = None
        self.before_sudden_exit: Callable[[], None] = lambda: None
        self._report_wanted = False
        self._waited = 0  # seconds since the stop
        self._task: object = None
        signal.signal(signal.SIGUSR1, self._want_report)
        signal.signal(signal.SIGINT, self._want_stop)
        signal.signal(signal.SIGTERM, self._want_stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._want_stop)
        signal.signal(signal.SIGALRM, self._keep_waiting)

    def allow_final_report(self) -> None:
        """The work that a signal found under way is over. The report that it asks for takes as long as it takes."""
        signal.alarm(0)
        overdue.clear()

    def take_report_request(self) -> bool:
        if not self._report_wanted:
            return False
        self._report_wanted = False
        return True

    def _want_report(self, *_: object) -> None:
        self._report_wanted = True

    def _want_stop(self, number: int, _: object) -> None:
        if self.stop and number == signal.SIGINT:
            self.before_sudden_exit()
            os._exit(Status.INTERRUPTED)
        if not self.stop:
            self._waited, self._task = 0, Watchdog.task
            signal.alarm(1)
        self.stop = self.stop or Status(128 + number)

    def _keep_waiting(self, *_: object) -> None:
        """Each second, until the work that a stop found under way is over."""
        self._waited += 1
        if self._waited >= _GRACE_SECONDS and self.stop != Status.INTERRUPTED:  # Ctrl-C can be pressed again
            overdue.set()
        signal.alarm(1)
        if Watchdog.task is not None and Watchdog.task is self._task:
            raise StuckError
        self._task = Watchdog.task

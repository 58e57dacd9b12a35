"""Signals only leave a note, which the run reads between blocks of input."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable

from mfistream.cli.status import Status

_GRACE_SECONDS = 5


class Signals:
    def __init__(self) -> None:
        self.stop: Status | None = None
        self.before_sudden_exit: Callable[[], None] = lambda: None
        self._report_wanted = False
        signal.signal(signal.SIGUSR1, self._want_report)
        signal.signal(signal.SIGINT, self._want_stop)
        signal.signal(signal.SIGTERM, self._want_stop)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._want_stop)
        signal.signal(signal.SIGALRM, self._give_up)

    def allow_final_report(self) -> None:
        """The work that a signal found under way is over. The report that it asks for takes as long as it takes."""
        from mfistream.mining.workers import overdue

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
        if not self.stop and number != signal.SIGINT:  # whoever presses Ctrl-C can press it again
            signal.alarm(_GRACE_SECONDS)
        self.stop = self.stop or Status(128 + number)

    def _give_up(self, *_: object) -> None:
        from mfistream.mining.workers import overdue

        overdue.set()

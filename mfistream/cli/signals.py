"""Signals only leave a note, which the run reads between blocks of input."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable

from mfistream.cli.status import Status


class Signals:
    def __init__(self) -> None:
        self.stop: Status | None = None
        self.before_sudden_exit: Callable[[], None] = lambda: None
        self._report_wanted = False
        signal.signal(signal.SIGUSR1, self._want_report)
        signal.signal(signal.SIGINT, self._want_stop)
        signal.signal(signal.SIGTERM, self._want_stop)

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
        self.stop = self.stop or Status(128 + number)

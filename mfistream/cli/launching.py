"""From parsed options to a session, with signals caught before the slow imports."""

import gc
from typing import Any

from mfistream.cli.signals import Signals


def launch(options: dict[str, Any]) -> int:
    signals = Signals()  # before the imports, so that an early signal is not fatal
    gc.disable()  # importing makes no garbage, only objects that every later collection would walk again
    from mfistream.cli.session import Session

    gc.freeze()
    gc.enable()
    return Session(options, signals).run()

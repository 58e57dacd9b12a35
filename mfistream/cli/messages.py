"""Notices and errors on stderr."""

import os
import sys
from contextlib import suppress

from mfistream import kernels
from mfistream.model.items import printable


def say(message: str) -> None:
    with suppress(OSError, AttributeError):  # a closed stderr must not stop the data
        sys.stderr.write(f"mfistream: {printable(message)}\n")
        sys.stderr.flush()


def warn_if_uncompiled() -> None:
    if kernels.BUILD == kernels.UNCOMPILED and os.environ.get("MFISTREAM_BUILD") != kernels.UNCOMPILED:
        say("running over 100 times slower, as there was no C compiler at install time; add one and reinstall")

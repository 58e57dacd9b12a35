"""Notices and errors on stderr."""

import os
import re
import sys
from contextlib import suppress

from mfistream import kernels
from mfistream.model.items import printable

_OPTION_OF = {"containing": "with", "if_": "if"}


def say(message: str) -> None:
    with suppress(OSError, AttributeError):  # a closed stderr must not stop the data
        sys.stderr.write(f"mfistream: {printable(message)}\n")
        sys.stderr.flush()


def in_option_words(message: str) -> str:
    """The library names a setting `like_this`; the command's user knows it as --like-this."""
    return re.sub(r"`([a-z_]+)`", lambda name: "--" + _OPTION_OF.get(name[1], name[1]).replace("_", "-"), message)


def warn_if_uncompiled() -> None:
    if kernels.BUILD == kernels.UNCOMPILED and os.environ.get("MFISTREAM_BUILD") != kernels.UNCOMPILED:
        say("running over 100 times slower, as there was no C compiler at install time; add one and reinstall")

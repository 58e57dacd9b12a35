"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_USAGE = 2
    WITHHELD = 3
    HUNG_UP = 129
    INTERRUPTED = 130
    READER_GONE = 141
    TERMINATED = 143

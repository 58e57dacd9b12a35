"""`--max-memory`: a bound that the system enforces, and the meter that lets a run stop short of it."""

import threading
from pathlib import Path
lazy import resource
lazy import sys

from mfistream.errors import SettingError
from mfistream.kernels.buffers import spare_memory

_STACK_BYTES = 1 << 20
_BYTES_A_THREAD = 16 << 20
_WORKING_BYTES = 8 << 20


def _status(*fields: str) -> list[int]:
    lines = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return [int(lines[field].split()[0]) << 10 for field in fields]


def peak_memory() -> int:
    if sys.platform == "linux":  # ru_maxrss would count the parent's peak too
        return _status("VmHWM")[0]
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class MemoryBound:
    def __init__(self, bound: int) -> None:
        self.bound = bound
        try:
            self._at_start, data = _status("VmRSS", "VmData")
        except OSError:
            raise SettingError("`max_memory` works on Linux only") from None
        if bound < self._at_start + 2 * _WORKING_BYTES:
            least = (self._at_start + 2 * _WORKING_BYTES) // 10**6 + 2
            raise SettingError(f"`max_memory` must leave room for the program itself: give at least {least}M")
        spare_memory(bound)
        threading.stack_size(_STACK_BYTES)
        self._data_limit = data + bound - self._at_start - _STACK_BYTES
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (self._data_limit if hard < 0 else min(hard, self._data_limit), hard))

    @property
    def most_threads(self) -> int:
        return max(1, (self.bound - self._at_start) // _BYTES_A_THREAD)

    def share_used(self) -> float:
        """How much of the budget above the start-up size is in use."""
        return (_status("VmRSS")[0] - self._at_start) / (self.bound - self._at_start)

    def leaves_room_for(self, footprint: int) -> bool:
        """Whether a window of this size could still move to a larger store, or be saved."""
        return _status("VmData")[0] + footprint * 3 // 2 + _WORKING_BYTES < self._data_limit

"""When each stored transaction happened: the paper's TU-list, kept as runs of arrivals in the same second."""

from cython import Py_ssize_t as Index, int as Int, longlong as Long, ulonglong as Word
from cython import cclass, cfunc, declare, exceptval, final

from mfistream.kernels.buffers import grown, zeros


@final
@cclass
class Timeline:
    """Run `r` is the store's transactions from `starts[r]` to `starts[r + 1]`, numbered from `numbers[r]`.

    Runs are in order of arrival. Those before `head` have expired, and those from `ordered` on never go back
    in time, so they are searched by bisection.
    """

    seconds: Long[::1]
    numbers: Long[::1]
    starts: Long[::1]
    size: Index
    head: Index
    ordered: Index
    newest = declare(Long, visibility="readonly")

    def __init__(self) -> None:
        self.seconds = zeros("q", 64)
        self.numbers = zeros("q", 64)
        self.starts = zeros("q", 64)
        self.size = self.head = self.ordered = 0
        self.newest = -(1 << 62)

    def note(self, times: Long[::1], number: Long) -> None:
        """The next transactions in the store have these times, and are numbered from `number`."""
        for at in range(len(times)):
            self.extend(times[at], number + at, 1)

    def restore(self, runs: Long[::1]) -> None:
        """The inverse of `runs`."""
        for run in range(len(runs) // 3):
            self.extend(runs[3 * run], runs[3 * run + 1], runs[3 * run + 2])

    def runs(self, low: Long, first_row: Long = 0) -> memoryview:
        """The second, first number and size of each run from second `low` on, less the rows before `first_row`."""
        result = zeros("q", 3 * (self.size - self.head))
        runs: Long[::1] = result
        used: Index = 0
        for run in range(self.head, self.size):
            start: Long = max(self.starts[run], first_row)
            runs[used] = self.seconds[run]
            runs[used + 1] = self.numbers[run] + start - self.starts[run]
            runs[used + 2] = self.starts[run + 1] - start
            used += 3 * (self.seconds[run] >= low and start < self.starts[run + 1])
        return result[:used]

    def mark(self) -> tuple[int, int, int, int, int]:
        return self.size, self.head, self.ordered, self.newest, self.starts[self.size]

    def rewind(self, mark: tuple[int, int, int, int, int]) -> None:
        self.size, self.head, self.ordered, self.newest, stop = mark
        self.starts[self.size] = stop

    @property
    def is_in_order(self) -> bool:
        return self.ordered <= self.head

    def first_row(self) -> int:
        """All the rows before this one have expired."""
        return self.starts[self.head]

    def first_from(self, low: Long) -> int:
        """The earliest second from `low` on that has a transaction, or one that never comes."""
        ordered: Index = max(self.head, self.ordered)
        run: Index = self.bisect(ordered, low)
        first: Long = self.seconds[run] if run < self.size else 1 << 62
        for run in range(self.head, ordered):
            if self.seconds[run] >= low:
                first = min(first, self.seconds[run])
        return first

    def expire(self, low: Long) -> None:
        while self.head < self.size and self.seconds[self.head] < low:
            self.head += 1

    def select(self, low: Long, high: Long) -> tuple[memoryview, int, int]:
        """The store's (start, stop) ranges from second `low` up to `high`, and their first and last numbers."""
        ordered: Index = max(self.head, self.ordered)
        result = zeros("q", 2 * (ordered - self.head + 1))
        ranges: Long[::1] = result
        used: Index = 0
        first: Index = -1
        last: Index = -1
        for run in range(self.head, ordered + 1):
            begin: Index = run
            end: Index = run
            if run == ordered:
                begin, end = self.bisect(ordered, low), self.bisect(ordered, high)
            elif low <= self.seconds[run] < high:
                end += 1
            if begin < end:
                if not used or ranges[used - 1] != self.starts[begin]:
                    ranges[used] = self.starts[begin]
                    used += 2
                ranges[used - 1] = self.starts[end]
                first = begin if first < 0 else first
                last = end - 1
        if not used:
            return result[:0], 0, 0
        return (result[:used], self.numbers[first], self.numbers[last] + self.starts[last + 1] - self.starts[last] - 1)

    def arrivals(self, low: Long, high: Long, since: Long, seen: Long) -> tuple[memoryview, memoryview]:
        """How many seconds after `low` each run is that lies before `high`, and its (start, stop) range.

        Before second `since`, only the transactions count that are numbered above `seen`.
        """
        result = zeros("Q", self.size - self.head + 1), zeros("q", 2 * (self.size - self.head + 1))
        delays: Word[::1] = result[0]
        ranges: Long[::1] = result[1]
        runs: Index = 0
        for run in range(self.head, self.size):
            second = self.seconds[run]
            start: Long = self.starts[run] + (max(0, seen + 1 - self.numbers[run]) if second < since else 0)
            delays[runs], ranges[2 * runs], ranges[2 * runs + 1] = max(0, second - low), start, self.starts[run + 1]
            runs += low <= second < high and start < self.starts[run + 1]
        return result[0][:runs], result[1][: 2 * runs]

    @cfunc
    @exceptval(check=False)
    def bisect(self, low: Index, second: Long) -> Index:
        high: Index = self.size
        while low < high:
            middle = (low + high) >> 1
            if self.seconds[middle] < second:
                low = middle + 1
            else:
                high = middle
        return low

    @cfunc
    @exceptval(-1)
    def extend(self, second: Long, number: Long, count: Long) -> Index:
        last: Index = self.size - 1
        if (
            last < self.head
            or self.seconds[last] != second
            or self.numbers[last] + self.starts[self.size] - self.starts[last] != number
        ):
            if self.size + 1 == len(self.starts):
                self.seconds = grown(self.seconds, 0)
                self.numbers = grown(self.numbers, 0)
                self.starts = grown(self.starts, 0)
            if last >= 0 and second < self.seconds[last]:
                self.ordered = self.size
            self.seconds[self.size] = second
            self.numbers[self.size] = number
            self.starts[self.size + 1] = self.starts[self.size]
            self.size += 1
            self.newest = max(self.newest, second)
        self.starts[self.size] += count
        return 0


def rearranged(low: Long, delays: Word[::1], ranges: Long[::1], order: Int[::1]) -> tuple[memoryview, memoryview]:
    """The `arrivals` in this `order`: the second of each of their transactions, and their ranges."""
    rows: Index = 0
    for run in range(len(order)):
        rows += ranges[2 * run + 1] - ranges[2 * run]
    result = zeros("q", rows), zeros("q", len(ranges))
    row_seconds: Long[::1] = result[0]
    new_ranges: Long[::1] = result[1]
    rows = 0
    for place in range(len(order)):
        run = order[place]
        new_ranges[2 * place], new_ranges[2 * place + 1] = ranges[2 * run], ranges[2 * run + 1]
        for _ in range(ranges[2 * run], ranges[2 * run + 1]):
            row_seconds[rows] = low + delays[run]
            rows += 1
    return result


def first_outside(values: Long[::1], start: Index, stop: Index, low: Long, high: Long) -> int:
    """The first place from `start` whose value is not from `low` up to `high`; `stop` if there is none."""
    while start < stop and low <= values[start] < high:
        start += 1
    return start


def last_highest(values: Long[::1]) -> int:
    """The last place of the highest value."""
    highest: Index = 0
    for at in range(len(values)):
        if values[at] >= values[highest]:
            highest = at
    return highest


def net_steps(values: Long[::1], last: Long) -> int:
    """Two for each step up, from `last` on, less one for each step down."""
    net: Index = 0
    for at in range(len(values)):
        net += 2 * (values[at] > last) - (values[at] < last)
        last = values[at]
    return net


def divide(values: Long[::1], divisor: Long) -> None:
    for at in range(len(values)):
        values[at] //= divisor
